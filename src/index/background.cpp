#include "index/background.h"

#include "index/access_method.h"
#include "index/format/block_map.h"
#include "index/maintenance.h"
#include "pg/as_role.h"
#include "pg/attempt.h"
#include "pg/memory.h"
#include "pg/worker.h"

extern "C" {
#include <access/heapam.h>
#include <access/relation.h>
#include <access/table.h>
#include <catalog/index.h>
#include <commands/defrem.h>
#include <pgstat.h>
#include <storage/lmgr.h>
#include <storage/lock.h>
#include <utils/resowner.h>
#include <utils/timestamp.h>
}

namespace feature_ext::index {
namespace {

bool enabled = true;
bool is_worker_due = false;

// A segment is written for about this many uncovered blocks.
BlockNumber blocks_per_segment(BlockNumber heap_blocks) {
    return std::max<BlockNumber>(128, std::bit_floor(heap_blocks / 256));
}

// The worker skips a table that is locked, so it must start after the transaction has released its locks.
// XACT_EVENT_COMMIT comes before that. PREPARE TRANSACTION gets here with `is_commit` too. Its rows are still
// in progress, so the worker gives their blocks up, and a later worker or VACUUM covers them.
void on_resource_release(ResourceReleasePhase phase, bool is_commit, bool is_top_level, void * /*argument*/) {
    if (phase != RESOURCE_RELEASE_AFTER_LOCKS || !is_top_level || !std::exchange(is_worker_due, false) ||
        !is_commit)
        return;
    // If no worker slot is free, a later transaction or VACUUM covers the blocks.
    try_start_worker({"feature_ext_maintain_event_indexes", "feature_ext event index maintenance",
                      MyDatabaseId, InvalidOid});
}

// In each database, one worker may work and one may wait for it, so that no commit goes unnoticed. Returns
// false in any further worker, which has nothing to do.
bool wait_for_turn(Oid access_method) {
    LOCKTAG waiting;
    LOCKTAG working;
    // Advisory locks are the only session locks that are released however the process ends. SQL cannot take
    // one with this value in the tag's last field.
    constexpr uint16 own_kind = 0x4556;
    SET_LOCKTAG_ADVISORY(waiting, MyDatabaseId, access_method, 1, own_kind);
    SET_LOCKTAG_ADVISORY(working, MyDatabaseId, access_method, 2, own_kind);
    if (LockAcquire(&waiting, ExclusiveLock, /* sessionLock */ true, /* dontWait */ true) ==
        LOCKACQUIRE_NOT_AVAIL)
        return false;
    LockAcquire(&working, ExclusiveLock, true, false);
    LockRelease(&waiting, ExclusiveLock, true);
    return true;
}

void list_indexes(Oid access_method, Vector<Oid> &indexes) {
    Relation classes = table_open(RelationRelationId, AccessShareLock);
    TableScanDesc scan = table_beginscan_catalog(classes, 0, nullptr);
    while (HeapTuple tuple = heap_getnext(scan, ForwardScanDirection)) {
        const auto *row = reinterpret_cast<Form_pg_class>(GETSTRUCT(tuple));
        if (row->relam == access_method && row->relkind == RELKIND_INDEX &&
            row->relpersistence != RELPERSISTENCE_TEMP)
            indexes.push_back(row->oid);
    }
    table_endscan(scan);
    table_close(classes, AccessShareLock);
}

// Returns null if the relation is gone or locked, since the worker must not wait for a user's command.
Relation try_open(Oid relation) {
    return OidIsValid(relation) && ConditionalLockRelationOid(relation, AccessShareLock)
               ? try_relation_open(relation, NoLock)
               : nullptr;
}

// Whether a command waits for our lock on the table or the index. LockHasWaiters() cannot be asked about a
// weak lock, which may have taken the fast path.
bool is_awaited(Relation table, Relation index) {
    LockData *all = GetLockStatusData();
    const bool is_found =
        std::ranges::any_of(std::span(all->locks, all->nelements), [=](const LockInstanceData &lock) {
            const Oid relation = lock.locktag.locktag_field2;
            return lock.waitLockMode == AccessExclusiveLock &&
                   lock.locktag.locktag_type == LOCKTAG_RELATION &&
                   lock.locktag.locktag_field1 == MyDatabaseId &&
                   (relation == RelationGetRelid(table) || relation == RelationGetRelid(index));
        });
    pfree(all->locks);
    pfree(all);
    return is_found;
}

// Writes a segment if at least half of blocks_per_segment() are uncovered. Cancels itself if it blocks a
// command.
void cover_if_due(Relation table, Relation index) {
    const BlockNumber blocks = RelationGetNumberOfBlocks(table);
    if (2 * (1 - BlockMap(index).estimate_coverage(read_meta(index), blocks)) * blocks <
        blocks_per_segment(blocks))
        return;
    pgstat_report_activity(STATE_RUNNING,
                           psprintf("maintaining event index %s", RelationGetRelationName(index)));
    constexpr int milliseconds_between_looks = 50;
    TimestampTz last_look = GetCurrentTimestamp();
    run_restricted_as(table->rd_rel->relowner, [&] {
        cover_blocks(table, index, GetAccessStrategy(BAS_BULKREAD), [&] {
            if (!TimestampDifferenceExceeds(last_look, GetCurrentTimestamp(), milliseconds_between_looks))
                return;
            last_look = GetCurrentTimestamp();
            if (is_awaited(table, index))
                ereport(
                    ERROR, errcode(ERRCODE_LOCK_NOT_AVAILABLE),
                    errmsg("canceling the maintenance of event index \"%s\", because a command waits for it",
                           RelationGetRelationName(index)));
        });
    });
}

void maintain_index(Oid id) {
    Relation table = try_open(IndexGetRelation(id, true));
    Relation index = table != nullptr ? try_open(id) : nullptr;
    if (index != nullptr && is_event_index(index) && index->rd_index->indisvalid &&
        index->rd_index->indrelid == RelationGetRelid(table))
        cover_if_due(table, index);
    for (Relation relation : {index, table}) {
        if (relation != nullptr)
            relation_close(relation, NoLock);
    }
}

void maintain_all() {
    Oid access_method = InvalidOid;
    run_in_transaction([&] { access_method = get_index_am_oid("event_index", true); });
    if (!OidIsValid(access_method))
        return;
    // This transaction takes no snapshot, which would hold back VACUUM while the worker waits.
    StartTransactionCommand();
    const bool has_turn = wait_for_turn(access_method);
    CommitTransactionCommand();
    if (!has_turn)
        return;

    Vector<Oid> indexes;
    run_in_transaction([&] { list_indexes(access_method, indexes); });
    for (const Oid index : indexes) {
        run_in_transaction([index] {
            if (ErrorData *error = attempt(CurrentMemoryContext, [index] { maintain_index(index); })) {
                error->elevel = LOG;
                ThrowErrorData(error);
            }
        });
    }
}

} // namespace

void install_background_maintenance() {
    DefineCustomBoolVariable("feature_ext.maintain_event_indexes",
                             "Lets a commit start the worker that brings new rows into event indexes.",
                             nullptr, &enabled, true, PGC_USERSET, 0, nullptr, nullptr, nullptr);
    RegisterResourceReleaseCallback(on_resource_release, nullptr);
}

void note_uncovered(Relation table, BlockNumber block) {
    // Every n-th block triggers the worker, so sessions need not share a count. The first test uses the least
    // n, and spares most rows the look at the table's size.
    const auto is_sampled = [block](BlockNumber heap_blocks) {
        return (block + 1) % blocks_per_segment(heap_blocks) == 0;
    };
    is_worker_due = is_worker_due || (enabled && is_sampled(0) && !RelationUsesLocalBuffers(table) &&
                                      is_sampled(RelationGetNumberOfBlocks(table)));
}

} // namespace feature_ext::index

WORKER_MAIN(feature_ext_maintain_event_indexes) {
    feature_ext::connect_worker();
    feature_ext::index::maintain_all();
}
