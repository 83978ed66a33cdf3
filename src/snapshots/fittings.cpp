#include "snapshots/fittings.h"

#include "pg/citus.h"
#include "pg/commands.h"
#include "snapshots/history.h"
#include "snapshots/snapshots.h"

extern "C" {
#include <access/htup_details.h>
#include <access/table.h>
#include <catalog/namespace.h>
#include <catalog/pg_inherits.h>
#include <commands/trigger.h>
#include <common/hashfn.h>
#include <storage/lmgr.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
#include <utils/snapmgr.h>
#include <utils/syscache.h>
}

namespace feature_ext::snapshots {
namespace {

// Triggers fire in the order of their names. The user's must not see a row as changed by its stamp, nor
// put the old stamp back.
constexpr const char *restamp_trigger = "~feature_ext_restamp";
constexpr const char *new_row_trigger = "feature_ext_new_row";
constexpr const char *old_row_trigger = "feature_ext_old_row";
constexpr const char *truncate_trigger = "feature_ext_truncate";
constexpr std::array triggers{restamp_trigger, new_row_trigger, old_row_trigger, truncate_trigger};

template <typename Visit>
void each_in_tree(Oid table, const Visit &visit) {
    const List *tree = lock_tree(table);
    for (int index = 0; index < list_length(tree); index++)
        visit(list_nth_oid(tree, index));
}

template <typename Visit>
void each_leaf(Oid table, const Visit &visit) {
    each_in_tree(table, [&](Oid member) {
        if (get_rel_relkind(member) == RELKIND_RELATION)
            visit(member);
    });
}

// ENABLE ALWAYS, because session_replication_role and logical replication must not get round it.
void add_trigger(Oid table, const char *name, const char *events, const char *level) {
    const char *qualified = qualified_table_name(table);
    name = quote_identifier(name);
    run_command(psprintf("CREATE TRIGGER %s %s ON %s %s EXECUTE FUNCTION feature_ext.track_change()", name,
                         events, qualified, level));
    run_command(psprintf("ALTER TABLE %s ENABLE ALWAYS TRIGGER %s", qualified, name));
}

bool is_typed(Oid table) {
    Relation relation = table_open(table, NoLock);
    const bool has_type = OidIsValid(relation->rd_rel->reloftype);
    table_close(relation, NoLock);
    return has_type;
}

const char *obstacle_to_tracking(Oid table) {
    const char kind = get_rel_relkind(table);
    if (kind != RELKIND_RELATION && kind != RELKIND_PARTITIONED_TABLE)
        return "Only plain and partitioned tables, and such partitions, can be tracked.";
    if (get_rel_persistence(table) != RELPERSISTENCE_PERMANENT)
        return "A temporary or unlogged table can lose its rows without a trace.";
    if (is_typed(table))
        return "A typed table takes its columns from its type.";
    if (get_rel_namespace(table) == get_namespace_oid("feature_ext", false))
        return "It belongs to feature_ext.";
    if (citus::manages_table(table))
        return "Citus keeps its rows in shards, whose writes would make no snapshots.";
    if ((!get_rel_relispartition(table) && has_superclass(table)) ||
        (kind == RELKIND_RELATION && find_inheritance_children(table, NoLock) != NIL))
        return "It takes part in inheritance. Partitioning is supported instead.";
    return nullptr;
}

} // namespace

List *lock_tree(Oid table) {
    LockRelationOid(table, AccessExclusiveLock);
    return find_all_inheritors(table, AccessExclusiveLock, nullptr);
}

void check_trackable(Oid table) {
    each_in_tree(table, [](Oid member) {
        if (const char *obstacle = obstacle_to_tracking(member))
            ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
                    errmsg("cannot track \"%s\"", get_rel_name(member)), errdetail("%s", obstacle));
    });
}

// As the row triggers see it: with its toasted values.
int64 row_size(TupleTableSlot *row) {
    const Datum flat = ExecFetchSlotHeapTupleDatum(row);
    const int64 size = HeapTupleHeaderGetDatumLength(DatumGetHeapTupleHeader(flat));
    pfree(DatumGetPointer(flat));
    return size;
}

Contents measure(Oid table, Snapshot snapshot) {
    Contents contents;
    each_leaf(table, [&](Oid leaf) {
        Relation relation = table_open(leaf, NoLock);
        scan_table(relation, snapshot, [&](TupleTableSlot *row) {
            contents.rows++;
            contents.bytes += row_size(row);
            contents.checksum += hash_bytes_extended(reinterpret_cast<unsigned char *>(&row->tts_tid),
                                                     sizeof(row->tts_tid), leaf);
            return true;
        });
        table_close(relation, NoLock);
    });
    return contents;
}

bool has_rows(Oid leaf) {
    if (get_rel_relkind(leaf) != RELKIND_RELATION)
        return false;
    Relation relation = table_open(leaf, AccessExclusiveLock);
    Snapshot latest = register_latest_snapshot();
    bool found = false;
    scan_table(relation, latest, [&](TupleTableSlot * /*row*/) {
        found = true;
        return false;
    });
    UnregisterSnapshot(latest);
    table_close(relation, NoLock);
    return found;
}

void add_stamp_column(Oid table, Stamp stamp) {
    const char *name = qualified_table_name(table);
    if (stamp_column_of(table) == InvalidAttrNumber)
        run_command(psprintf("ALTER TABLE %s ADD %s feature_ext.stamp DEFAULT '" INT64_FORMAT "'", name,
                             stamp_column, stamp));
    run_command(
        psprintf("ALTER TABLE %s ALTER %s SET DEFAULT feature_ext.current_stamp()", name, stamp_column));
}

void remove_stamp_column(Oid table) {
    if (stamp_column_of(table) != InvalidAttrNumber)
        run_command(psprintf("ALTER TABLE %s DROP %s", qualified_table_name(table), stamp_column));
}

void add_index_and_row_triggers(Oid table) {
    run_command(psprintf("CREATE INDEX ON %s USING brin (%s) WITH (pages_per_range = %d)",
                         qualified_table_name(table), stamp_column, pages_per_range));
    add_trigger(table, restamp_trigger, "BEFORE UPDATE", "FOR EACH ROW");
    add_trigger(table, new_row_trigger, "AFTER INSERT OR UPDATE",
                psprintf("FOR EACH ROW WHEN (feature_ext.note_new_row(new.tableoid, new.%s) AND "
                         "feature_ext.measure_new_row(new.tableoid, new.*))",
                         stamp_column));
    add_trigger(
        table, old_row_trigger, "AFTER UPDATE OR DELETE",
        psprintf("FOR EACH ROW WHEN (feature_ext.keep_old_row(old.tableoid, old.*, old.%s))", stamp_column));
}

void add_truncate_triggers(Oid table) {
    each_leaf(table, [](Oid leaf) { add_trigger(leaf, truncate_trigger, "BEFORE TRUNCATE", ""); });
}

// Parents come first, and take the copies on their partitions with them.
void remove_triggers(Oid table) {
    each_in_tree(table, [](Oid member) {
        for (const char *name : triggers) {
            if (OidIsValid(get_trigger_oid(member, name, true)))
                run_command(
                    psprintf("DROP TRIGGER %s ON %s", quote_identifier(name), qualified_table_name(member)));
        }
    });
}

// Until it has statistics, the planner thinks a BRIN index useless.
void analyze_stamps(Oid table) {
    run_command(psprintf("ANALYZE %s (%s)", qualified_table_name(table), stamp_column));
}

bool is_stamp(const char *column, Oid type) {
    return strcmp(column, stamp_column) == 0 &&
           type == GetSysCacheOid2(TYPENAMENSP, Anum_pg_type_oid, CStringGetDatum("stamp"),
                                   ObjectIdGetDatum(get_namespace_oid("feature_ext", true)));
}

AttrNumber stamp_column_of(Oid table) {
    const AttrNumber column = get_attnum(table, stamp_column);
    return column != InvalidAttrNumber && is_stamp(stamp_column, get_atttype(table, column))
               ? column
               : InvalidAttrNumber;
}

// By the triggers, which a restore creates only once it has loaded the rows with the stamps that they had. In
// a parallel one, a partition may get copies of its root's before that, so only its own trigger counts.
AttrNumber find_stamp(Oid table) {
    Relation relation = RelationIdGetRelation(table);
    if (relation == nullptr)
        return InvalidAttrNumber;
    const TriggerDesc *present = relation->trigdesc;
    const bool needs_own =
        relation->rd_rel->relkind == RELKIND_RELATION && relation->rd_createSubid == InvalidSubTransactionId;
    const auto counts = [&](const Trigger &trigger) {
        return needs_own ? strcmp(trigger.tgname, truncate_trigger) == 0
                         : is_tracking_trigger(trigger.tgname);
    };
    const bool is_fitted =
        present != nullptr && std::ranges::any_of(std::span(present->triggers, present->numtriggers), counts);
    RelationClose(relation);
    return is_fitted ? stamp_column_of(table) : InvalidAttrNumber;
}

bool is_tracking_trigger(const char *name) {
    return std::ranges::any_of(triggers, [&](const char *trigger) { return strcmp(trigger, name) == 0; });
}

void refuse_given_stamp(Oid table) {
    ereport(ERROR, errcode(ERRCODE_GENERATED_ALWAYS),
            errmsg("cannot write a value into column \"%s\" of tracked table \"%s\"", stamp_column,
                   get_rel_name(table)),
            errdetail("The column records which transaction wrote the row."),
            errhint("List the columns that you write, and leave this one out."));
}

} // namespace feature_ext::snapshots
