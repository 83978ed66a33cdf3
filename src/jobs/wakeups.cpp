#include "jobs/wakeups.h"

#include "jobs/shared_state.h"
#include "pg/preload.h"
#include "pg/trigger_calls.h"

extern "C" {
#include <access/xact.h>
#include <commands/dbcommands.h>
#include <commands/defrem.h>
#include <storage/ipc.h>
#include <storage/lock.h>
#include <tcop/utility.h>
}

namespace feature_ext::jobs {
namespace {

// Advisory locks that SQL cannot name. A session holds one in share mode as a flag, which others test by
// trying a conflicting mode.
enum class FlagLock { queue_changed, restoring };
constexpr uint16 flag_lock_class = 0xFE47;

struct Cancellation {
    pg_uuid_t job;
    TransactionId subtransaction;
};

bool enabled = false;
List *visits_at_transaction_end = NIL;
List *cancellations = NIL;
bool restoring = false;

LOCKTAG tag_of(FlagLock flag) {
    LOCKTAG tag;
    SET_LOCKTAG_ADVISORY(tag, MyDatabaseId, 0, static_cast<uint32>(flag), flag_lock_class);
    return tag;
}

bool is_held_by_others(FlagLock flag) {
    const LOCKTAG tag = tag_of(flag);
    if (LockAcquire(&tag, RowExclusiveLock, false, true) == LOCKACQUIRE_NOT_AVAIL)
        return true;
    LockRelease(&tag, RowExclusiveLock, false);
    return false;
}

void visit_at_transaction_end(VisitRequest request) {
    const ListCell *cell = nullptr;
    foreach (cell, visits_at_transaction_end)
        if (*static_cast<VisitRequest *>(lfirst(cell)) == request)
            return;
    const MemoryScope scope(TopTransactionContext);
    visits_at_transaction_end = lappend(visits_at_transaction_end, make<VisitRequest>(request));
}

void forget_undone_cancellations() {
    ListCell *cell = nullptr;
    foreach (cell, cancellations)
        if (!TransactionIdIsCurrentTransactionId(static_cast<Cancellation *>(lfirst(cell))->subtransaction))
            cancellations = foreach_delete_current(cancellations, cell);
}

// Sends the requests for visits when the transaction ends. A rollback sends them too, because the dispatcher
// has skipped the rows that the transaction locked.
void on_transaction_event(XactEvent event, void * /*argument*/) {
    if (event == XACT_EVENT_PRE_COMMIT)
        forget_undone_cancellations();
    if (event != XACT_EVENT_COMMIT && event != XACT_EVENT_ABORT && event != XACT_EVENT_PREPARE)
        return;
    const ListCell *cell = nullptr;
    foreach (cell, visits_at_transaction_end)
        request_visit(*static_cast<VisitRequest *>(lfirst(cell)));
    if (event == XACT_EVENT_COMMIT)
        foreach (cell, cancellations)
            ask_to_stop(static_cast<Cancellation *>(lfirst(cell))->job);
    visits_at_transaction_end = NIL;
    cancellations = NIL;
}

void note_queue_change() {
    if (!enabled)
        return;
    // A prepared transaction keeps this lock, also across a restart, for whoever ends it to see.
    const LOCKTAG tag = tag_of(FlagLock::queue_changed);
    LockAcquire(&tag, ShareLock, false, false);
    visit_at_transaction_end({MyDatabaseId});
}

void visit_at_exit(int /*code*/, Datum /*argument*/) {
    if (restoring)
        request_visit({MyDatabaseId});
}

// Holds the session lock exactly once, whether or not DISCARD ALL or pg_advisory_unlock_all() has released it
// since the last call.
void hold_restoring_flag() {
    const LOCKTAG tag = tag_of(FlagLock::restoring);
    if (LockAcquire(&tag, ShareLock, true, false) != LOCKACQUIRE_OK)
        LockRelease(&tag, ShareLock, true);
}

void note_restore() {
    if (!enabled)
        return;
    static bool exit_is_watched = false;
    if (!std::exchange(exit_is_watched, true))
        on_shmem_exit(visit_at_exit, 0);
    hold_restoring_flag();
    restoring = true;
}

bool has_running_jobs() {
    return std::ranges::count(read_slots(), MyDatabaseId, &WorkerSlot::database) > 0;
}

// Whether the statement may change the queue without firing a trigger.
bool may_change_queue(Node *statement) {
    if (IsA(statement, DropStmt))
        return castNode(DropStmt, statement)->removeType == OBJECT_EXTENSION && has_running_jobs();
    if (IsA(statement, AlterExtensionStmt))
        return strcmp(castNode(AlterExtensionStmt, statement)->extname, "feature_ext") == 0;
    if (!IsA(statement, TransactionStmt))
        return false;
    const TransactionStmtKind kind = castNode(TransactionStmt, statement)->kind;
    return (kind == TRANS_STMT_COMMIT_PREPARED || kind == TRANS_STMT_ROLLBACK_PREPARED) &&
           is_held_by_others(FlagLock::queue_changed);
}

const char *template_of(const CreatedbStmt *statement) {
    ListCell *cell = nullptr;
    foreach (cell, statement->options) {
        auto *option = lfirst_node(DefElem, cell);
        if (strcmp(option->defname, "template") == 0 && option->arg != nullptr)
            return defGetString(option);
    }
    return "template1";
}

// A copy of a database has its schedules, and one that allows connections again may have work waiting.
void note_database_change(Node *statement) {
    if (IsA(statement, CreatedbStmt)) {
        CommandCounterIncrement();
        const auto *creation = castNode(CreatedbStmt, statement);
        visit_at_transaction_end(
            {get_database_oid(creation->dbname, true), get_database_oid(template_of(creation), true)});
    } else {
        const Oid database = get_database_oid(castNode(AlterDatabaseStmt, statement)->dbname, true);
        visit_at_transaction_end({database, database});
    }
}

} // namespace

void enable_wakeups() {
    enabled = true;
    RegisterXactCallback(on_transaction_event, nullptr);
}

void run_and_wake_launcher(const UtilityCall &call, NextUtility next) {
    if (!may_start_workers())
        return next(call);
    Node *statement = call.statement();
    // A connection pooler ends a client's session with DISCARD ALL.
    if (IsA(statement, DiscardStmt) && castNode(DiscardStmt, statement)->target == DISCARD_ALL)
        end_own_restore();
    if (may_change_queue(statement))
        visit_at_transaction_end({MyDatabaseId});
    // Some other statements, such as ROLLBACK, free their own tree.
    const bool concerns_database = IsA(statement, CreatedbStmt) || IsA(statement, AlterDatabaseStmt);
    next(call);
    if (concerns_database)
        note_database_change(statement);
}

void suppress_wakeups() {
    enabled = false;
}

void stop_at_commit(const pg_uuid_t &job) {
    const MemoryScope scope(TopTransactionContext);
    if (enabled)
        cancellations =
            lappend(cancellations, make<Cancellation>(Cancellation{job, GetCurrentTransactionId()}));
}

bool restore_is_in_progress() {
    return is_held_by_others(FlagLock::restoring);
}

void end_own_restore() {
    if (!std::exchange(restoring, false))
        return;
    hold_restoring_flag();
    const LOCKTAG tag = tag_of(FlagLock::restoring);
    LockRelease(&tag, ShareLock, true);
    request_visit({MyDatabaseId});
}

} // namespace feature_ext::jobs

SQL_FUNCTION(feature_ext_note_queue_change) {
    feature_ext::trigger_call(fcinfo);
    feature_ext::jobs::note_queue_change();
    PG_RETURN_POINTER(nullptr);
}

// A row that is inserted outside a restricted operation comes from a restore, because the extension's own SQL
// always runs in one.
SQL_FUNCTION(feature_ext_note_restore) {
    feature_ext::trigger_call(fcinfo);
    if (!InSecurityRestrictedOperation())
        feature_ext::jobs::note_restore();
    PG_RETURN_POINTER(nullptr);
}
