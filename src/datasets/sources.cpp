#include "datasets/sources.h"

#include "pg/tables.h"
#include "snapshots/changes.h"
#include "snapshots/timeline.h"

extern "C" {
#include <access/xact.h>
#include <catalog/pg_inherits.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
#include <utils/numeric.h>
#include <utils/snapmgr.h>
}

namespace feature_ext::datasets {
namespace {

constexpr int max_tries = 3;
constexpr const char *has_later_writes = "has writes in sight that are later than its newest whole snapshot";

ImportSource find_source(Oid table) {
    const std::optional<snapshots::Tracked> tracked = snapshots::find_tracked(table);
    if (!tracked)
        return {table, {}, "is not tracked"};
    if (tracked->table != table)
        return {table, {}, "is a partition, which has no snapshots of its own"};
    if (!snapshots::may_read_some_column(table))
        return {table, {}, "can be read by the dataset's owner only through a view"};
    if (snapshots::has_changed(*tracked))
        return {table, {}, "has been written by this transaction"};
    const snapshots::SnapshotLog timeline(*tracked, snapshots::SnapshotLog::Sealing::first);
    timeline.check_rows_are_readable();
    return timeline.plain_scan_gives_newest() ? ImportSource{table, timeline.newest().id()}
                                              : ImportSource{table, {}, has_later_writes};
}

} // namespace

Vector<ImportSource> begin_reading(const List *relations) {
    // Or a partition could be truncated or attached between now and the planning.
    for (int at = 0; at < list_length(relations); at++) {
        find_all_inheritors(list_nth_oid(relations, at), AccessShareLock, nullptr);
        snapshots::lock_out_new_partitions(list_nth_oid(relations, at));
    }

    // Another session may give an earlier snapshot id to a commit that became visible later. Taking a new
    // MVCC snapshot resolves that.
    for (int tries = 1;; tries++) {
        PushCopiedSnapshot(GetTransactionSnapshot());
        UpdateActiveSnapshotCommandId();
        Vector<ImportSource> sources;
        for (int at = 0; at < list_length(relations); at++)
            sources.push_back(find_source(list_nth_oid(relations, at)));
        if (tries == max_tries || IsolationUsesXactSnapshot() ||
            std::ranges::count(sources, has_later_writes, &ImportSource::obstacle) == 0)
            return sources;
        PopActiveSnapshot();
    }
}

void add_hidden_reads(Vector<ImportSource> &sources, const List *tables) {
    std::erase_if(sources, [&](const ImportSource &source) { return list_member_oid(tables, source.table); });
    for (int at = 0; at < list_length(tables); at++)
        sources.push_back({list_nth_oid(tables, at), {}, "is read by a function"});
}

Jsonb *snapshots_as_json(const Vector<ImportSource> &sources) {
    JsonbParseState *state = nullptr;
    pushJsonbValue(&state, WJB_BEGIN_OBJECT, nullptr);
    for (const ImportSource &source : sources) {
        char *name = pstrdup(qualified_table_name(source.table));
        JsonbValue value{.type = jbvString, .val{}};
        value.val.string = {static_cast<int>(strlen(name)), name};
        pushJsonbValue(&state, WJB_KEY, &value);
        value.type = source.snapshot ? jbvNumeric : jbvNull;
        value.val.numeric = int64_to_numeric(source.snapshot.value_or(0));
        pushJsonbValue(&state, WJB_VALUE, &value);
    }
    return JsonbValueToJsonb(pushJsonbValue(&state, WJB_END_OBJECT, nullptr));
}

std::optional<int64> snapshot_in(Jsonb *snapshots_read, Oid table) {
    const char *name = qualified_table_name(table);
    const JsonbValue *value =
        getKeyJsonValueFromContainer(&snapshots_read->root, name, static_cast<int>(strlen(name)), nullptr);
    if (value == nullptr || value->type != jbvNumeric)
        return std::nullopt;
    return DatumGetInt64(DirectFunctionCall1(numeric_int8, NumericGetDatum(value->val.numeric)));
}

const char *table_without_snapshot(Jsonb *snapshots_read) {
    JsonbIterator *members = JsonbIteratorInit(&snapshots_read->root);
    const char *name = nullptr;
    JsonbValue value;
    while (const JsonbIteratorToken token = JsonbIteratorNext(&members, &value, true)) {
        if (token == WJB_KEY)
            name = pnstrdup(value.val.string.val, value.val.string.len);
        else if (token == WJB_VALUE && value.type == jbvNull)
            return name;
    }
    return nullptr;
}

} // namespace feature_ext::datasets
