#include "datasets/incremental/changes.h"

#include "datasets/query.h"
#include "dialect/stored_text.h"
#include "pg/expressions.h"
#include "pg/query_building.h"
#include "pg/query_reading.h"
#include "pg/statements.h"
#include "pg/tables.h"
#include "snapshots/history_access.h"
#include "snapshots/read_query.h"

extern "C" {
#include <access/table.h>
#include <catalog/pg_collation.h>
#include <catalog/pg_inherits.h>
#include <storage/bufmgr.h>
#include <utils/acl.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
#include <utils/rls.h>
#include <utils/snapmgr.h>
}

namespace feature_ext::datasets {
namespace {

// The set is held in memory, and the planner copies it.
constexpr int64 max_entities = 1'000'000;
constexpr size_t max_entity_bytes = 64 << 20;

// What it costs to find, sort and compute a changed entity's row, where a row of a full import costs 1.
constexpr double cost_of_changed_row = 3;
// In the same unit. It keeps a small table from being refreshed in full for no gain.
constexpr double negligible_cost = 300;
constexpr double sampled_pages = 32;

constexpr const char *own_query_text = "changed entities";

Bitmapset *columns_of(const Node *key) {
    Bitmapset *columns = nullptr;
    for (const int column : columns_read_by(key))
        columns = bms_add_member(columns, column + 1);
    return columns;
}

// Whether the current user may read the key in every row. The query may have read it through a view, with the
// rights of the view's owner.
bool may_read_all_keys(const KeyedScan &scan) {
    const auto may_read = [&](int column) {
        return pg_attribute_aclcheck(scan.table, static_cast<AttrNumber>(column + 1), GetUserId(),
                                     ACL_SELECT) == ACLCHECK_OK;
    };
    return check_enable_rls(scan.table, InvalidOid, true) != RLS_ENABLED &&
           (pg_class_aclcheck(scan.table, GetUserId(), ACL_SELECT) == ACLCHECK_OK ||
            std::ranges::all_of(columns_read_by(scan.key), may_read));
}

Vector<KeyedScan> without_repeats(const Vector<KeyedScan> &scans) {
    Vector<KeyedScan> distinct;
    for (const KeyedScan &scan : scans) {
        if (std::ranges::none_of(distinct, [&](const KeyedScan &other) {
                return other.table == scan.table && equal(other.key, scan.key);
            }))
            distinct.push_back(scan);
    }
    return distinct;
}

Expr *text_constant(const char *text) {
    return as_expression(
        makeConst(TEXTOID, -1, DEFAULT_COLLATION_OID, -1, CStringGetTextDatum(text), false, false));
}

double pages_of(Oid table) {
    const List *tree = find_all_inheritors(table, NoLock, nullptr);
    double pages = 0;
    for (int at = 0; at < list_length(tree); at++) {
        Relation part = table_open(list_nth_oid(tree, at), AccessShareLock);
        pages += part->rd_rel->relkind == RELKIND_RELATION ? RelationGetNumberOfBlocks(part) : 0;
        table_close(part, NoLock);
    }
    return pages;
}

// Estimates the entities' share of all rows from a sample, because a key that is an expression, or a table
// that is new, has no statistics.
bool is_full_import_cheaper(const Entities &entities, const Vector<KeyedScan> &scans) {
    double all_rows = 0;
    double their_rows = 0;
    for (const KeyedScan &scan : scans) {
        const double weight = std::max(1.0, pages_of(scan.table) / sampled_pages);
        const char *sql = psprintf("SELECT FROM %s TABLESAMPLE pg_catalog.system (%.9f) REPEATABLE (0)",
                                   qualified_table_name(scan.table), 100 / weight);
        Query *sample = dialect::analyse_text(sql, dialect::Dialect::off);
        add_output(sample, entities.condition_on(scan.key), "is_theirs");
        RowReceiver receiver([&](TupleTableSlot *row) {
            all_rows += weight;
            their_rows += is_true({row->tts_values[0], row->tts_isnull[0]}) ? weight : 0;
        });
        run_query(sample, sql, &receiver);
    }
    return cost_of_changed_row * their_rows > all_rows + negligible_cost;
}

} // namespace

Changes::Changes(const Vector<ImportSource> &sources, Jsonb *snapshots_read) {
    for (const ImportSource &source : sources) {
        const char *name = get_rel_name(source.table);
        const std::optional<int64> after = snapshot_in(snapshots_read, source.table);
        if (!after || !source.snapshot) {
            obstacle_ = psprintf("the last import did not read table \"%s\" at a snapshot", name);
            return;
        }
        const auto kept = snapshots::first_sealed(source.table, GetActiveSnapshot(), *after);
        if (!kept || kept->id() != *after) {
            obstacle_ = psprintf("table \"%s\" no longer has the snapshot that the last import read", name);
            return;
        }
        if (*after != *source.snapshot)
            ranges_.push_back({source.table, *after, *source.snapshot});
    }
    if (const char *name = table_without_snapshot(snapshots_read))
        obstacle_ = psprintf("a function read table %s in the last import", name);
}

const Changes::SnapshotRange *Changes::range_of(Oid table) const {
    const auto range = std::ranges::find(ranges_, table, &SnapshotRange::table);
    return range != ranges_.end() ? &*range : nullptr;
}

const char *Changes::obstacle_to(const Separation &separation) const {
    for (const SnapshotRange &range : ranges_) {
        if (list_member_oid(separation.shared_tables, range.table))
            return psprintf("table \"%s\" has changed, and the query reads it across entities",
                            get_rel_name(range.table));
    }
    for (const KeyedScan &scan : separation.scans) {
        if (!may_read_all_keys(scan))
            return psprintf("the dataset's owner may not read the entities of table \"%s\" directly",
                            get_rel_name(scan.table));
        const SnapshotRange *range = range_of(scan.table);
        if (range != nullptr && snapshots::hides_removed_rows(scan.table, range->after, range->last))
            return psprintf("rows of table \"%s\" were replaced or deleted, and the dataset's owner has not "
                            "been granted its history",
                            get_rel_name(scan.table));
    }
    return nullptr;
}

// A query for the keys of all rows that were written or removed. Null if no table has changed.
Query *Changes::changed_keys(const Vector<KeyedScan> &scans, Oid key_type) const {
    Query *keys = nullptr;
    for (const KeyedScan &scan : scans) {
        const SnapshotRange *range = range_of(scan.table);
        if (range == nullptr)
            continue;
        const snapshots::Tracked tracked = snapshots::open_for_reading(scan.table);
        const char *after = psprintf(INT64_FORMAT, range->after);
        const char *last = psprintf(INT64_FORMAT, range->last);
        for (const snapshots::SliceRows rows :
             {snapshots::SliceRows::written, snapshots::SliceRows::removed}) {
            Query *read = select_all_from(snapshots::make_read_query(
                {tracked, rows, text_constant(after), text_constant(last),
                 snapshots::estimate_share(tracked, after, last, rows), columns_of(scan.key)}));
            read->targetList = NIL;
            add_output(read, coerced(copy_node(scan.key), key_type), "key");
            keys = keys == nullptr ? read : union_all(keys, read);
        }
    }
    return keys;
}

std::optional<Entities> Changes::entities_worth_recomputing(const Separation &separation) const {
    const Vector<KeyedScan> scans = without_repeats(separation.scans);
    Entities entities(separation.key_type);
    Query *keys = changed_keys(scans, separation.key_type);
    if (keys == nullptr)
        return entities;

    Query *distinct = select_all_from(keys);
    distinct->distinctClause = list_of(sort_key(distinct, output_of(distinct, 1), SORTBY_ASC));
    const auto are_too_many = [&] {
        return entities.count() > max_entities || entities.bytes() > max_entity_bytes;
    };
    RowReceiver receiver([&](TupleTableSlot *row) {
        if (!are_too_many())
            entities.add({row->tts_values[0], row->tts_isnull[0]});
    });
    run_query(distinct, own_query_text, &receiver);
    if (are_too_many() || is_full_import_cheaper(entities, scans))
        return std::nullopt;
    return entities;
}

} // namespace feature_ext::datasets
