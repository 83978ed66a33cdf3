// A counter is a row of feature_ext.counters that is changed in place, as a sequence's row is. Its sequence
// holds the value that version 0.1.0 reached, here or in a dump, and so can move the counter only forward.
#include "pg/counters.h"

#include "pg/tables.h"

#include <optional>

extern "C" {
#include <access/generic_xlog.h>
#include <access/heapam.h>
#include <catalog/namespace.h>
#include <catalog/pg_authid.h>
#include <catalog/pg_class.h>
#include <storage/bufmgr.h>
#include <storage/lmgr.h>
#include <tcop/utility.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
#include <utils/snapmgr.h>
}

namespace feature_ext {
namespace {

// No sequence gets this far by counting. Following it further would let setval use up all numbers.
constexpr int64 highest_sequence_value = int64{1} << 52;

enum Column { value_column, sequence_column, column_count };

template <typename Work>
void as_superuser(const Work &work) {
    Oid user = InvalidOid;
    int restrictions = 0;
    GetUserIdAndSecContext(&user, &restrictions);
    SetUserIdAndSecContext(BOOTSTRAP_SUPERUSERID, restrictions | SECURITY_LOCAL_USERID_CHANGE);
    work();
    SetUserIdAndSecContext(user, restrictions);
}

int64 last_value_of(Oid sequence) {
    LOCAL_FCINFO(call, 1);
    InitFunctionCallInfoData(*call, nullptr, 1, InvalidOid, nullptr, nullptr);
    call->args[0] = not_null(ObjectIdGetDatum(sequence));
    Datum value = 0;
    as_superuser([&] { value = pg_sequence_last_value(call); });
    return call->isnull ? 0 : DatumGetInt64(value);
}

// Like a buffer's lock, this one is held only for a moment.
template <typename Work>
void exclusively(Oid sequence, const Work &work) {
    LockDatabaseObject(RelationRelationId, sequence, 0, ExclusiveLock);
    work();
    UnlockDatabaseObject(RelationRelationId, sequence, 0, ExclusiveLock);
}

// Takes the numbers from the sequence, in a database that awaits the update. It avoids nextval, which would
// change what lastval tells the user.
int64 draw_from_sequence(Oid sequence, int count) {
    int64 last = 0;
    exclusively(sequence, [&] {
        last = last_value_of(sequence);
        as_superuser([&] {
            DirectFunctionCall2(setval_oid, ObjectIdGetDatum(sequence), Int64GetDatum(last + count));
        });
    });
    return last + 1;
}

// A restore adds a second row if a number was drawn before it. The row that is furthest counts.
std::optional<ItemPointerData> find_row(Relation counters, Oid sequence) {
    std::optional<ItemPointerData> found;
    int64 highest = -1;
    scan_table(counters, SnapshotSelf, [&](TupleTableSlot *row) {
        slot_getallattrs(row);
        const int64 value = DatumGetInt64(row->tts_values[value_column]);
        if (DatumGetObjectId(row->tts_values[sequence_column]) == sequence && value > highest) {
            highest = value;
            found = row->tts_tid;
        }
        return true;
    });
    return found;
}

// The row is frozen, so that everybody sees it at once and a rollback leaves it.
ItemPointerData add_row(Relation counters, Oid sequence) {
    std::array<Datum, column_count> values{Int64GetDatum(0), ObjectIdGetDatum(sequence)};
    std::array<bool, column_count> nulls{};
    HeapTuple row = heap_form_tuple(RelationGetDescr(counters), values.data(), nulls.data());
    heap_insert(counters, row, FirstCommandId, HEAP_INSERT_FROZEN, nullptr);
    return row->t_self;
}

ItemPointerData row_of(Relation counters, Oid sequence) {
    std::optional<ItemPointerData> row = find_row(counters, sequence);
    if (row)
        return *row;
    ItemPointerData added{};
    exclusively(sequence, [&] {
        row = find_row(counters, sequence);
        added = row ? *row : add_row(counters, sequence);
    });
    return added;
}

// Whatever stores a number is logged after this change, so no crash keeps the one without the other.
int64 advance(Relation counters, ItemPointerData row, int64 floor, int count) {
    const Buffer buffer = ReadBuffer(counters, ItemPointerGetBlockNumber(&row));
    LockBuffer(buffer, BUFFER_LOCK_EXCLUSIVE);
    GenericXLogState *change = GenericXLogStart(counters);
    Page page = GenericXLogRegisterBuffer(change, buffer, 0);
    char *tuple = PageGetItem(page, PageGetItemId(page, ItemPointerGetOffsetNumber(&row)));
    static_assert(value_column == 0);
    int64 &value = *reinterpret_cast<int64 *>(tuple + reinterpret_cast<HeapTupleHeader>(tuple)->t_hoff);
    const int64 last = std::max(value, floor);
    value = last + count;
    GenericXLogFinish(change);
    UnlockReleaseBuffer(buffer);
    return last + 1;
}

} // namespace

int64 draw_numbers(const char *counter, int count) {
    Assert(count > 0);
    PreventCommandIfReadOnly("nextval()");
    PreventCommandIfParallelMode("nextval()");
    const Oid schema = get_namespace_oid("feature_ext", false);
    const Oid sequence = get_relname_relid(counter, schema);
    // The update waits for this lock, so nobody draws from the sequence once the table is there.
    LockRelationOid(sequence, RowExclusiveLock);
    const Oid table = get_relname_relid("counters", schema);
    if (!OidIsValid(table))
        return draw_from_sequence(sequence, count);

    const int64 floor = last_value_of(sequence);
    Relation counters = table_open(table, RowExclusiveLock);
    const int64 first =
        advance(counters, row_of(counters, sequence), floor <= highest_sequence_value ? floor : 0, count);
    table_close(counters, RowExclusiveLock);
    return first;
}

} // namespace feature_ext
