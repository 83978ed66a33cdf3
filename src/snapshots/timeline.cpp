#include "snapshots/timeline.h"

#include "snapshots/changes.h"
#include "snapshots/sealer.h"
#include "snapshots/snapshots.h"

extern "C" {
#include <access/xact.h>
#include <access/xlog.h>
#include <catalog/pg_class.h>
#include <funcapi.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
#include <utils/rls.h>
#include <utils/snapmgr.h>
#include <utils/timestamp.h>
}

namespace feature_ext::snapshots {

void fail_to_serialize(Oid table, const char *cause) {
    ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
            errmsg("could not read the snapshots of table \"%s\"", get_rel_name(table)),
            errdetail("%s", cause), errhint("Retry in a new transaction."));
}

SnapshotLog::SnapshotLog(const Tracked &tracked, Sealing sealing)
    : tracked_(tracked), snapshot_(GetActiveSnapshot()) {
    const std::optional<SealedCommit> oldest = first_sealed(tracked.table, snapshot_);
    const std::optional<SealedCommit> newest = last_sealed(tracked.table, snapshot_);
    if (!oldest || !newest || oldest->id() < tracked.first_snapshot)
        fail_to_serialize(tracked.table, "The table was tracked after this statement or transaction began.");
    oldest_ = *oldest;
    newest_seen_ = *newest;

    const Vector<Commit> unsealed = unsealed_commits(tracked.table, snapshot_);
    if (sealing == Sealing::first && !RecoveryInProgress())
        seal_commits(tracked.table, unsealed);
    else if (sealing == Sealing::first && !unsealed.empty())
        ereport(
            WARNING,
            errmsg("the latest writes to table \"%s\" are in no snapshot yet", get_rel_name(tracked.table)),
            errdetail("A standby cannot make snapshots."),
            errhint("Call history_meta() for the table on the primary."));
    catch_up(unsealed);
}

void SnapshotLog::catch_up(const Vector<Commit> &unsealed) {
    Vector<Stamp> seen;
    for (const Commit &commit : unsealed)
        seen.push_back(commit.stamp);
    std::ranges::sort(seen);
    const auto is_seen = [&](const Commit &commit) { return std::ranges::binary_search(seen, commit.stamp); };

    // Even a commit that the MVCC snapshot does not see may have visible rows: COPY FREEZE and ATTACH
    // PARTITION show theirs to everybody. ATTACH PARTITION waits for the history's lock, so it affects only
    // an MVCC snapshot that is older than the lock.
    const bool may_have_new_partitions =
        IsolationUsesXactSnapshot() && get_rel_relkind(tracked_.table) == RELKIND_PARTITIONED_TABLE;
    const auto leave_out = [&](const Commit &commit) {
        excluded_stamps_.push_back(commit.stamp);
        may_have_lost_rows_ |= commit.rewrote && !is_seen(commit);
        may_see_later_commits_ |= is_seen(commit) || may_have_new_partitions;
    };

    // On a standby sealing goes on by itself, and the newest snapshot must not move during a statement.
    const bool may_extend = !RecoveryInProgress();
    Snapshot latest = register_latest_snapshot();
    SnapshotId previous = newest_seen_.id();
    each_sealed(tracked_.table, latest, previous + 1, [&](const SealedCommit &sealed) {
        // A gap means that snapshots have expired, and any of them may have rewritten the table.
        may_have_lost_rows_ |= sealed.parent != std::exchange(previous, sealed.id());
        if (may_extend && sealed.parent == newest().id() && is_seen(sealed))
            sealed_since_.push_back(sealed);
        else
            leave_out(sealed);
        return true;
    });
    for (const Commit &commit : unsealed_commits(tracked_.table, latest))
        leave_out(commit);
    UnregisterSnapshot(latest);

    if (transaction_stamp_if_any() != no_stamp)
        excluded_stamps_.push_back(transaction_stamp_if_any());
}

std::optional<SealedCommit> SnapshotLog::find(SnapshotId id) const {
    if (id >= tracked_.first_snapshot && id < oldest_.id())
        return {};
    if (const auto found = std::ranges::find(sealed_since_, id, &SealedCommit::id);
        found != sealed_since_.end())
        return *found;
    if (const std::optional<SealedCommit> found = first_sealed(tracked_.table, snapshot_, id);
        found && found->id() == id)
        return found;
    if (const std::optional<SealedCommit> found = first_sealed(tracked_.table, nullptr, id);
        found && found->id() == id)
        fail_to_serialize(
            tracked_.table,
            psprintf("Snapshot " INT64_FORMAT " is newer than this statement or transaction.", id));
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("table \"%s\" has no snapshot " INT64_FORMAT, get_rel_name(tracked_.table), id),
            errhint("Take a snapshot_id, not a generation, from history_meta() of this table."));
}

bool SnapshotLog::plain_scan_gives_newest() const {
    return !may_have_lost_rows_ && !may_see_later_commits_ && !has_changed(tracked_);
}

void SnapshotLog::check_rows_are_readable() const {
    if (may_have_lost_rows_)
        fail_to_serialize(tracked_.table,
                          "After this statement or transaction began, the table was truncated or "
                          "rewritten, lost a partition, or had newer snapshots expired.");
}

int64 newest_snapshot(Oid table) {
    return SnapshotLog(open_for_reading(table), SnapshotLog::Sealing::first).newest().id();
}

} // namespace feature_ext::snapshots

// history_meta(table): a row for each snapshot.
SQL_FUNCTION(feature_ext_history_meta) {
    using namespace feature_ext::snapshots;
    const Tracked tracked = open_for_reading(PG_GETARG_OID(0));
    const SnapshotLog timeline(tracked, SnapshotLog::Sealing::first);
    // The counts would tell of rows that the policies hide.
    const bool hides_counts = check_enable_rls(tracked.table, InvalidOid, true) == RLS_ENABLED;

    InitMaterializedSRF(fcinfo, 0);
    const auto *result = reinterpret_cast<ReturnSetInfo *>(fcinfo->resultinfo);
    timeline.each_after(no_snapshot, [&](const SealedCommit &sealed) {
        std::array values{DirectFunctionCall1(int84, Int64GetDatum(sealed.generation)),
                          TimestampTzGetDatum(sealed.time),
                          Int64GetDatum(sealed.id()),
                          Int64GetDatum(sealed.parent),
                          BoolGetDatum(true),
                          BoolGetDatum(sealed.id() == timeline.newest().id()),
                          Int64GetDatum(sealed.rows),
                          Int64GetDatum(sealed.bytes)};
        std::array nulls{false, false, false,        sealed.parent == no_snapshot,
                         false, false, hides_counts, hides_counts};
        tuplestore_putvalues(result->setResult, result->setDesc, values.data(), nulls.data());
    });
    return 0;
}
