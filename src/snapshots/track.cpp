#include "snapshots/track.h"

#include "pg/counters.h"
#include "pg/extension.h"
#include "pg/preload.h"
#include "pg/sql_values.h"
#include "snapshots/application_code.h"
#include "snapshots/changes.h"
#include "snapshots/history.h"
#include "snapshots/publications.h"
#include "snapshots/sealer.h"
#include "snapshots/snapshots.h"
#include "snapshots/subscriptions.h"
#include "snapshots/tracking_objects.h"
#include "snapshots/trigger_definitions.h"

extern "C" {
#include <access/xact.h>
#include <catalog/dependency.h>
#include <storage/lmgr.h>
#include <tcop/utility.h>
#include <utils/builtins.h>
#include <utils/inval.h>
#include <utils/lsyscache.h>
#include <utils/snapmgr.h>
#include <utils/timestamp.h>
}

namespace feature_ext::snapshots {
namespace {

TableSummary measure_latest(Oid table) {
    Snapshot latest = register_latest_snapshot();
    const TableSummary contents = measure(table, latest);
    UnregisterSnapshot(latest);
    return contents;
}

// The first snapshot holds the rows that are there now, and this transaction can read it at once.
void check_sees_all_rows(Oid table, const TableSummary &contents) {
    if (!IsolationUsesXactSnapshot())
        return;
    Snapshot own = RegisterSnapshot(GetTransactionSnapshot());
    if (measure(table, own) != contents)
        ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
                errmsg("could not track table \"%s\" due to a concurrent write", get_rel_name(table)),
                errhint("Retry the transaction."));
    UnregisterSnapshot(own);
}

// Nobody else can see the table as tracked yet, so these snapshots need no sealing.
void start_snapshots(Oid table, Oid history, Stamp stamp, const TableSummary &contents) {
    const SnapshotId first = draw_numbers("snapshot_ids", contents.rows > 0 ? 2 : 1);
    run_as_extension_owner(
        R"(
        WITH tracked AS (INSERT INTO feature_ext.tracked_tables VALUES ($1, $2, $6))
        INSERT INTO feature_ext.snapshots
        SELECT $1, $6, 0, clock_timestamp(), 0, 0, false, 0, 0, 0, 0
        UNION ALL
        SELECT $1, $6 + 1, $3, clock_timestamp(), $4, $5, false, $6, 1, $3, $4 WHERE $4 > 0)",
        {table, history, bigint(stamp), bigint(contents.rows), bigint(contents.bytes), bigint(first)});
}

void track(Oid table) {
    if (get_rel_relispartition(table))
        ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
                errmsg("cannot track partition \"%s\" alone", get_rel_name(table)),
                errhint("Track the partitioned table."));
    if (find_tracked(table)) {
        ereport(NOTICE, errmsg("table \"%s\" is already tracked", get_rel_name(table)));
        return;
    }
    require_update("track()");
    check_trackable(table);
    check_subscriptions_of(table);
    const Vector<CodeFailure> failures = find_failures(table);
    const TableSummary contents = measure_latest(table);
    check_sees_all_rows(table, contents);

    // A copy of a tracked table, or one from a partial dump, has triggers and stamps that mean nothing here.
    remove_triggers(table);
    if (contents.rows > 0)
        remove_stamp_column(table);
    const Stamp stamp = draw_stamp();
    add_stamp_column(table, stamp);
    refuse_new_failures(table, failures);
    check_publications_of(table);
    add_stamp_index(table);
    add_row_triggers(table);
    add_truncate_triggers(table);
    prepare_for_subscriptions(table);
    if (contents.rows > 0)
        analyze_stamps(table);
    start_snapshots(table, create_history(table), stamp, contents);

    if (!is_preloaded())
        ereport(WARNING,
                errmsg("COPY and INSERT into \"%s\" will need a column list, because the server did not "
                       "preload feature_ext",
                       get_rel_name(table)),
                errhint_preload());
}

void untrack(Oid table) {
    const Tracked tracked = require_tracked(table);
    lock_tree(table);
    forget_snapshots(tracked);
    drop_history(tracked);
    remove_triggers(table);
    remove_stamp_column(table);
}

// Deletes old snapshots, and the history's rows that they or the oldest remaining snapshot removed. Returns
// the number of snapshots.
int64 expire(const Tracked &tracked, Datum older_than) {
    seal_commits(tracked.table, unsealed_commits(tracked.table, nullptr));
    // One expiry at a time. Readers and writers go on.
    LockRelationOid(tracked.history, ShareUpdateExclusiveLock);
    const char *sql = psprintf(R"(
        WITH oldest_kept AS (
            SELECT id, stamp FROM feature_ext.snapshots
            WHERE relation = $1 AND (committed_at >= (SELECT clock_timestamp() - $2)
                                     OR id = (SELECT max(id) FROM feature_ext.snapshots WHERE relation = $1))
            ORDER BY id LIMIT 1
        ), expired AS (
            DELETE FROM feature_ext.snapshots WHERE relation = $1 AND id < (SELECT id FROM oldest_kept)
            RETURNING stamp
        ), erased AS (
            DELETE FROM %s WHERE %s IN (SELECT stamp FROM expired UNION ALL SELECT stamp FROM oldest_kept)
        )
        SELECT count(*) FROM expired)",
                               qualified_table_name(tracked.history), removed_column);
    return DatumGetInt64(run_as_extension_owner(sql, {tracked.table, {INTERVALOID, older_than}})[0].datum(0));
}

} // namespace

void forget_snapshots(const Tracked &tracked) {
    lock_out_sealers(tracked.table);
    // Sessions remember which tables are tracked until they hear of a change.
    if (get_rel_name(tracked.history) != nullptr)
        CacheInvalidateRelcacheByRelid(tracked.history);
    for (const char *catalog : {"tracked_tables", "unsealed_commits", "snapshots"})
        run_as_extension_owner(psprintf("DELETE FROM feature_ext.%s WHERE relation = $1", catalog),
                               {tracked.table});
}

void drop_history(const Tracked &tracked) {
    if (get_rel_name(tracked.history) != nullptr)
        run_as_extension_owner(psprintf("DROP TABLE %s", qualified_table_name(tracked.history)));
}

// The dependency ends with the command, which drops both tables or is rolled back.
void include_histories_in_drop(Oid role) {
    for (const SqlRow &row : run_as_extension_owner(R"(
            SELECT oid FROM feature_ext.tracked_tables JOIN pg_class ON oid = relation
            WHERE relowner = $1 ORDER BY oid)",
                                                    {role})) {
        const ObjectAddress table{RelationRelationId, DatumGetObjectId(row.datum(0)), 0};
        LockRelationOid(table.objectId, AccessExclusiveLock);
        if (const std::optional<Tracked> tracked = find_tracked(table.objectId)) {
            const ObjectAddress history{RelationRelationId, tracked->history, 0};
            recordDependencyOn(&history, &table, DEPENDENCY_AUTO);
        }
    }
    CommandCounterIncrement();
}

void adopt_partition(const Tracked &tracked, Oid partition) {
    check_trackable(partition);
    const TableSummary contents = measure_latest(partition);
    const Vector<CodeFailure> failures = find_failures(partition);
    remove_triggers(partition);
    remove_stamp_column(partition);
    add_stamp_column(partition, transaction_stamp());
    if (!awaits_update())
        refuse_new_failures(partition, failures);
    add_truncate_triggers(partition);
    // Even with no rows now, an older MVCC snapshot may see some, and must know their stamp to be new.
    note_change(tracked, contents.rows, contents.bytes);
}

} // namespace feature_ext::snapshots

SQL_FUNCTION(feature_ext_track) {
    PreventCommandIfReadOnly("track()");
    feature_ext::lock_table_as_its_owner(PG_GETARG_OID(0), AccessExclusiveLock);
    feature_ext::snapshots::track(PG_GETARG_OID(0));
    PG_RETURN_VOID();
}

// The update script calls this for each tracked table.
SQL_FUNCTION(feature_ext_update_tracking) {
    using namespace feature_ext::snapshots;
    feature_ext::lock_table_as_its_owner(PG_GETARG_OID(0), AccessExclusiveLock);
    align_history(require_tracked(PG_GETARG_OID(0)));
    update_triggers(PG_GETARG_OID(0));
    prepare_for_subscriptions(PG_GETARG_OID(0));
    PG_RETURN_VOID();
}

SQL_FUNCTION(feature_ext_untrack) {
    PreventCommandIfReadOnly("untrack()");
    feature_ext::lock_table_as_its_owner(PG_GETARG_OID(0), AccessExclusiveLock);
    feature_ext::snapshots::untrack(PG_GETARG_OID(0));
    PG_RETURN_VOID();
}

SQL_FUNCTION(feature_ext_expire_snapshots) {
    using namespace feature_ext::snapshots;
    PreventCommandIfReadOnly("expire_snapshots()");
    feature_ext::lock_table_as_its_owner(PG_GETARG_OID(0), AccessShareLock);
    const Interval zero{};
    if (DatumGetBool(DirectFunctionCall2(interval_lt, PG_GETARG_DATUM(1), PointerGetDatum(&zero))))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("older_than must not be negative"),
                errhint("Give the age of the oldest snapshot to keep, such as '30 days'."));
    PG_RETURN_INT64(expire(require_tracked(PG_GETARG_OID(0)), PG_GETARG_DATUM(1)));
}
