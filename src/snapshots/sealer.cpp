#include "snapshots/sealer.h"

#include "pg/counters.h"
#include "pg/sql_values.h"
#include "pg/worker.h"
#include "snapshots/reserve_sealer.h"
#include "snapshots/snapshots.h"

#include <atomic>

extern "C" {
#include <access/table.h>
#include <access/xact.h>
#include <catalog/pg_am.h>
#include <catalog/pg_inherits.h>
#include <mb/pg_wchar.h>
#include <storage/dsm.h>
#include <storage/ipc.h>
#include <storage/lmgr.h>
#include <storage/proc.h>
#include <utils/array.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
#include <utils/timestamp.h>
}

namespace feature_ext::snapshots {
namespace {

constexpr const char *worker_type = "feature_ext sealer";
constexpr int wait_for_start_milliseconds = 30'000;
constexpr long retry_milliseconds = 10;

// A request in dynamic shared memory, followed by the positions of the commits to seal. The sealer takes no
// other commits: it could order one that the caller cannot see before them, which would hide them from the
// caller too.
struct Request {
    Oid database;
    Oid table;
    Latch *caller;
    size_t count;
    std::atomic<TransactionId> transaction = InvalidTransactionId;
    std::atomic<bool> sealer_has_left = false;
    int error_code = ERRCODE_INTERNAL_ERROR;
    std::array<char, 256> error{};

    Datum *positions() { return reinterpret_cast<Datum *>(this + 1); }
};

bool are_sealed(Oid table, const Vector<Commit> &commits) {
    Assert(std::ranges::is_sorted(commits, {}, &Commit::position));
    return std::ranges::none_of(unsealed_commits(table, nullptr), [&](const Commit &unsealed) {
        return std::ranges::binary_search(commits, unsealed.position, {}, &Commit::position);
    });
}

bool has_passed(TimestampTz start, int milliseconds) {
    return TimestampDifferenceExceeds(start, GetCurrentTimestamp(), milliseconds);
}

// Returns a new worker's handle, or nullptr if the reserve took the request. Returns nullopt if another
// session's sealer did the work while no worker was free.
std::optional<BackgroundWorkerHandle *> start_sealer(Oid table, const Vector<Commit> &commits,
                                                     dsm_handle request) {
    Worker sealer{"feature_ext_sealer_main", worker_type, InvalidOid, InvalidOid};
    sealer.with_argument(request);
    for (const TimestampTz start = GetCurrentTimestamp(); !are_sealed(table, commits);) {
        if (BackgroundWorkerHandle *handle = try_start_worker(sealer);
            handle != nullptr || call_reserve_sealer(request))
            return handle;
        if (has_passed(start, wait_for_start_milliseconds))
            fail_for_lack_of_workers(worker_type);
        wait_for_latch(retry_milliseconds);
    }
    return std::nullopt;
}

// The sealer may come to wait for a lock that the caller holds. So the caller waits for its transaction as
// for any other, which the deadlock detector sees, and only briefly for that transaction to begin.
void wait_for_sealer(BackgroundWorkerHandle *sealer, const Request &request) {
    const TimestampTz start = GetCurrentTimestamp();
    while (request.transaction == InvalidTransactionId && !request.sealer_has_left &&
           (sealer == nullptr || !has_ended(sealer)) && !has_passed(start, wait_for_start_milliseconds))
        wait_for_latch(retry_milliseconds);
    if (request.transaction != InvalidTransactionId)
        XactLockTableWait(request.transaction, nullptr, nullptr, XLTW_None);
}

void seal(Request &request) {
    request.transaction = GetTopTransactionId();
    SetLatch(request.caller);
    lock_out_sealers(request.table);
    // An id that has been seen must survive a crash.
    ForceSyncCommit();
    const ArrayType *positions = construct_array(request.positions(), static_cast<int>(request.count),
                                                 INT8OID, sizeof(int64), true, TYPALIGN_DOUBLE);
    const SnapshotId first_id = draw_numbers("snapshot_ids", static_cast<int>(request.count));
    run_as_extension_owner(R"(
        WITH taken AS (
            DELETE FROM feature_ext.unsealed_commits WHERE relation = $1 AND commit_order = ANY ($2) RETURNING *
        ), numbered AS (
            SELECT $3 - 1 + row_number() OVER (ORDER BY commit_order) AS id, * FROM taken
        )
        INSERT INTO feature_ext.snapshots
        SELECT $1, new.id, new.stamp, greatest(last.committed_at, max(new.committed_at) OVER so_far),
               new.row_count, new.byte_count, new.rewrote, lag(new.id, 1, last.id) OVER so_far,
               last.generation + row_number() OVER so_far, greatest(last.highest_stamp, max(new.stamp) OVER so_far),
               last.rows_so_far + sum(new.row_count) OVER so_far
        FROM numbered AS new,
             (SELECT * FROM feature_ext.snapshots WHERE relation = $1 ORDER BY id DESC LIMIT 1) AS last
        WINDOW so_far AS (ORDER BY new.id))",
                           {request.table, {INT8ARRAYOID, PointerGetDatum(positions)}, bigint(first_id)});
}

void seal_and_report(Request &request) {
    PG_TRY();
    {
        run_in_transaction([&] { seal(request); });
    }
    PG_CATCH();
    {
        MemoryContextSwitchTo(TopMemoryContext);
        const ErrorData *error = CopyErrorData();
        request.error_code = error->sqlerrcode;
        const int length = pg_mbcliplen(error->message, strlen(error->message), request.error.size() - 1);
        memcpy(request.error.data(), error->message, length);
        PG_RE_THROW();
    }
    PG_END_TRY();
}

// Seals the commits of a request. Returns nullptr if the caller has given up.
const Request *serve(dsm_handle handle) {
    dsm_segment *segment = dsm_attach(handle);
    if (segment == nullptr)
        return nullptr;
    auto *request = static_cast<Request *>(dsm_segment_address(segment));
    const on_dsm_detach_callback note_leaving = [](dsm_segment *left, Datum) {
        static_cast<Request *>(dsm_segment_address(left))->sealer_has_left = true;
    };
    on_dsm_detach(segment, note_leaving, 0);
    connect_worker_to(request->database, InvalidOid);
    seal_and_report(*request);
    return request;
}

bool is_stamp_index(Oid table, Oid index) {
    Relation relation = index_open(index, AccessShareLock);
    const bool matches = relation->rd_rel->relam == BRIN_AM_OID &&
                         relation->rd_index->indkey.values[0] == get_attnum(table, stamp_column);
    index_close(relation, AccessShareLock);
    return matches;
}

// Summarises the new pages in the BRIN index on stamps, because every read scans all pages that are not
// summarised. A table that is busy is left to the next sealer, or to vacuum.
void summarize_new_pages(Oid table) {
    if (!ConditionalLockRelationOid(table, ShareUpdateExclusiveLock) ||
        get_rel_relkind(table) != RELKIND_RELATION)
        return;
    Relation relation = table_open(table, NoLock);
    const List *indexes = RelationGetIndexList(relation);
    table_close(relation, NoLock);
    for (int index = 0; index < list_length(indexes); index++) {
        if (is_stamp_index(table, list_nth_oid(indexes, index)))
            DirectFunctionCall1(brin_summarize_new_values, ObjectIdGetDatum(list_nth_oid(indexes, index)));
    }
}

void summarize_tree(Oid table) {
    List *members = NIL;
    run_in_transaction([&] {
        const std::optional<Tracked> tracked = find_tracked(table);
        const MemoryScope scope(TopMemoryContext);
        if (tracked)
            members = lappend_oid(find_all_inheritors(table, NoLock, nullptr), tracked->history);
    });
    for (int index = 0; index < list_length(members); index++)
        run_in_transaction([&] { summarize_new_pages(list_nth_oid(members, index)); });
}

} // namespace

void lock_out_sealers(Oid table) {
    LockDatabaseObject(RelationRelationId, table, 0, ExclusiveLock);
}

void seal_commits(Oid table, const Vector<Commit> &commits) {
    if (commits.empty())
        return;
    dsm_segment *segment = dsm_create(sizeof(Request) + commits.size() * sizeof(Datum), 0);
    auto *request =
        new (dsm_segment_address(segment)) Request{MyDatabaseId, table, &MyProc->procLatch, commits.size()};
    std::ranges::transform(commits, request->positions(),
                           [](const Commit &commit) { return Int64GetDatum(commit.position); });

    if (const auto sealer = start_sealer(table, commits, dsm_segment_handle(segment))) {
        wait_for_sealer(*sealer, *request);
        if (!are_sealed(table, commits))
            ereport(ERROR, errcode(request->error_code),
                    errmsg("could not make the newest snapshots of table \"%s\"", get_rel_name(table)),
                    errdetail("The background worker failed: %s.",
                              request->error[0] != '\0' ? request->error.data() : "see the server's log"),
                    errhint("No write is lost. Try again, in a new transaction."));
    }
    dsm_detach(segment);
}

} // namespace feature_ext::snapshots

WORKER_MAIN(feature_ext_sealer_main) {
    using namespace feature_ext::snapshots;
    if (const Request *request = serve(feature_ext::worker_argument<dsm_handle>()))
        summarize_tree(request->table);
}

// The reserve leaves the indexes to the next sealer, because other sessions may be waiting for it.
WORKER_MAIN(feature_ext_reserve_sealer_main) {
    using namespace feature_ext::snapshots;
    serve(wait_for_call());
    // The postmaster restarts only a worker that has failed.
    proc_exit(1);
}
