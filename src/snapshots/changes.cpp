#include "snapshots/changes.h"

#include "pg/counters.h"
#include "pg/scoped_value.h"

extern "C" {
#include <access/xact.h>
#include <utils/syscache.h>
#include <utils/timestamp.h>
}

namespace feature_ext::snapshots {
namespace {

// What one level of subtransactions did to one table.
struct Change {
    int level;
    Tracked tracked;
    int64 rows = 0;
    int64 bytes = 0;
    bool rewrote = false;
    List *truncated = NIL;
};

struct Transaction {
    Stamp stamp = no_stamp;
    Vector<Change> changes; // by level
};

Transaction *transaction = nullptr;

Transaction &this_transaction() {
    if (transaction == nullptr) {
        const MemoryScope scope(TopTransactionContext);
        transaction = make<Transaction>();
    }
    return *transaction;
}

// Finds or adds the table's entry for a level of subtransactions. No deeper level may have changes.
Change &change_at(int level, const Tracked &tracked) {
    Vector<Change> &changes = this_transaction().changes;
    Assert(changes.empty() || changes.back().level <= level);
    for (auto change = changes.rbegin(); change != changes.rend() && change->level == level; ++change) {
        if (change->tracked.history == tracked.history)
            return *change;
    }
    return changes.emplace_back(Change{level, tracked});
}

Change &current_change(const Tracked &tracked) {
    transaction_stamp();
    return change_at(GetCurrentTransactionNestLevel(), tracked);
}

void record_commit() {
    if (transaction->changes.empty())
        return;
    // The commit order is drawn now, so that every commit that this transaction saw sorts before this one.
    int64 order = 0;
    // SET TRANSACTION READ ONLY may have followed the writes.
    with_value(XactReadOnly, false, [&] { order = draw_stamp(); });
    const TimestampTz now = GetCurrentTimestamp();
    for (const Change &change : transaction->changes) {
        // The table may have been dropped or untracked since.
        if (SearchSysCacheExists1(RELOID, ObjectIdGetDatum(change.tracked.history)))
            add_unsealed_commit(change.tracked.table,
                                {order, transaction->stamp, now, std::max<int64>(change.rows, 0),
                                 std::max<int64>(change.bytes, 0), change.rewrote});
    }
}

void on_transaction_event(XactEvent event, void * /*argument*/) {
    if (transaction == nullptr)
        return;
    if (event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE)
        record_commit();
    else
        transaction = nullptr;
}

void on_subtransaction_event(SubXactEvent event, SubTransactionId /*own*/, SubTransactionId /*parent*/,
                             void * /*argument*/) {
    if (transaction == nullptr || (event != SUBXACT_EVENT_PRE_COMMIT_SUB && event != SUBXACT_EVENT_ABORT_SUB))
        return;
    const int level = GetCurrentTransactionNestLevel();
    Vector<Change> &changes = transaction->changes;
    const auto first = std::ranges::lower_bound(changes, level, {}, &Change::level);
    if (event == SUBXACT_EVENT_ABORT_SUB) {
        changes.erase(first, changes.end());
        return;
    }
    const MemoryScope scope(TopTransactionContext);
    const Vector<Change> finished(first, changes.end());
    changes.erase(first, changes.end());
    for (const Change &change : finished) {
        Change &outer = change_at(level - 1, change.tracked);
        outer.rows += change.rows;
        outer.bytes += change.bytes;
        outer.rewrote |= change.rewrote;
        outer.truncated = list_concat(outer.truncated, change.truncated);
    }
}

} // namespace

void install_transaction_callbacks() {
    RegisterXactCallback(on_transaction_event, nullptr);
    RegisterSubXactCallback(on_subtransaction_event, nullptr);
}

Stamp draw_stamp() {
    return draw_numbers("stamps");
}

Stamp transaction_stamp() {
    Stamp &stamp = this_transaction().stamp;
    if (stamp == no_stamp)
        stamp = draw_stamp();
    return stamp;
}

Stamp transaction_stamp_if_any() {
    return transaction == nullptr ? no_stamp : transaction->stamp;
}

bool is_own_stamp(NullableDatum stamp) {
    return !stamp.isnull && transaction_stamp_if_any() != no_stamp &&
           DatumGetInt64(stamp.value) == transaction_stamp_if_any();
}

void note_change(const Tracked &tracked, int64 rows, int64 bytes) {
    Change &change = current_change(tracked);
    change.rows += rows;
    change.bytes += bytes;
}

bool has_changed(const Tracked &tracked) {
    return transaction != nullptr && std::ranges::any_of(transaction->changes, [&](const Change &change) {
               return change.tracked.history == tracked.history;
           });
}

void note_rewrite(const Tracked &tracked) {
    current_change(tracked).rewrote = true;
}

void note_truncation(const Tracked &tracked, Oid leaf) {
    note_rewrite(tracked);
    Change &change = current_change(tracked);
    const MemoryScope scope(TopTransactionContext);
    change.truncated = list_append_unique_oid(change.truncated, leaf);
}

bool was_truncated(const Tracked &tracked, Oid leaf) {
    return std::ranges::any_of(this_transaction().changes, [&](const Change &change) {
        return change.tracked.history == tracked.history && list_member_oid(change.truncated, leaf);
    });
}

} // namespace feature_ext::snapshots

SQL_FUNCTION(feature_ext_current_stamp) {
    PG_RETURN_INT64(feature_ext::snapshots::transaction_stamp());
}
