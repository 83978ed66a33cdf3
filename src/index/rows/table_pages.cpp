#include "index/rows/table_pages.h"

#include "pg/expressions.h"

extern "C" {
#include <access/heapam.h>
}

namespace feature_ext::index {

TablePages::TablePages(const Schema &schema, Relation table, const Bitmapset *wanted,
                       BufferAccessStrategy strategy)
    : table_(table), strategy_(strategy), executor_(CreateExecutorState()),
      slot_(MakeSingleTupleTableSlot(CreateTupleDescCopyConstr(RelationGetDescr(table)), &TTSOpsHeapTuple)),
      predicate_(ExecPrepareQual(RelationGetIndexPredicate(schema.index()), executor_)) {
    GetPerTupleExprContext(executor_)->ecxt_scantuple = slot_;
    const List *expressions = RelationGetIndexExpressions(schema.index());
    for (int column = 0, next_expression = 0; column < schema.columns(); ++column) {
        const AttrNumber number = schema.index()->rd_index->indkey.values[column];
        const FormData_pg_attribute *stored =
            number != 0 ? TupleDescAttr(RelationGetDescr(table), number - 1) : nullptr;
        Expr *value = stored != nullptr ? as_expression(makeVar(1, number, stored->atttypid,
                                                                stored->atttypmod, stored->attcollation, 0))
                                        : nth<Expr>(expressions, next_expression++);
        const bool is_needed = column <= schema.time_column() || bms_is_member(column, wanted);
        columns_.push_back(is_needed ? ExecPrepareExpr(value, executor_) : nullptr);
    }
    loaded_.reserve(MaxHeapTuplesPerPage);
}

inline HeapTupleData TablePages::tuple_at(OffsetNumber offset) const {
    Page page = BufferGetPage(buffer_);
    ItemId item = PageGetItemId(page, offset);
    HeapTupleData tuple{ItemIdGetLength(item),
                        {},
                        RelationGetRelid(table_),
                        reinterpret_cast<HeapTupleHeader>(PageGetItem(page, item))};
    ItemPointerSet(&tuple.t_self, block_, offset);
    return tuple;
}

void TablePages::lock(BlockNumber block) {
    CHECK_FOR_INTERRUPTS();
    if (block != block_) {
        if (BufferIsValid(buffer_))
            ReleaseBuffer(std::exchange(buffer_, InvalidBuffer));
        buffer_ = ReadBufferExtended(table_, MAIN_FORKNUM, block, RBM_NORMAL, strategy_);
        block_ = block;
    }
    loaded_.clear();
    view_ = {};
    LockBuffer(buffer_, BUFFER_LOCK_SHARE);
}

// Loads the rows for which `is_wanted` holds. All are tested under one buffer lock, so that no HOT update
// comes between two of them.
template <typename Test>
void TablePages::load(BlockNumber block, const Test &is_wanted) {
    lock(block);
    Page page = BufferGetPage(buffer_);
    const OffsetNumber last = PageGetMaxOffsetNumber(page);
    for (OffsetNumber offset = FirstOffsetNumber; offset <= last; ++offset)
        __builtin_prefetch(page + ItemIdGetOffset(PageGetItemId(page, offset)));
    for (OffsetNumber offset = FirstOffsetNumber; offset <= last; ++offset) {
        ItemId item = PageGetItemId(page, offset);
        HeapTupleData tuple = ItemIdIsNormal(item) ? tuple_at(offset) : HeapTupleData{};
        if (tuple.t_data == nullptr || !is_wanted(tuple)) {
            view_.is_whole = view_.is_whole && !ItemIdIsUsed(item);
            continue;
        }
        const uint16 flags = tuple.t_data->t_infomask;
        view_.has_old =
            view_.has_old || ((flags & HEAP_XMAX_INVALID) == 0 && !HEAP_XMAX_IS_LOCKED_ONLY(flags));
        view_.has_moved = view_.has_moved || HeapTupleIsHeapOnly(&tuple);
        loaded_.push_back(offset);
        roots_[offset - 1] = offset;
    }
    if (view_.has_moved)
        heap_get_root_tuples(page, roots_.data());
    LockBuffer(buffer_, BUFFER_LOCK_UNLOCK);

    for (const OffsetNumber offset : loaded_) {
        if (roots_[offset - 1] == InvalidOffsetNumber)
            ereport(
                ERROR, errcode(ERRCODE_DATA_CORRUPTED),
                errmsg_internal("failed to find parent tuple for heap-only tuple at (%u,%u) in table \"%s\"",
                                block, offset, RelationGetRelationName(table_)));
        view_.roots[roots_[offset - 1]] = true;
    }
}

// Raises "snapshot too old", in the versions that have old_snapshot_threshold.
void TablePages::check_age([[maybe_unused]] Snapshot snapshot) const {
#if PG_VERSION_NUM < 170000
    TestForOldSnapshot(snapshot, table_, BufferGetPage(buffer_));
#endif
}

bool TablePages::is_plainly_visible(BlockNumber block, Snapshot snapshot) {
    lock(block);
    Page page = BufferGetPage(buffer_);
    // On an all-visible page, every row that a HOT update has moved has a redirect.
    bool is_plain = PageIsAllVisible(page) && !snapshot->takenDuringRecovery;
    const OffsetNumber last = PageGetMaxOffsetNumber(page);
    for (OffsetNumber offset = FirstOffsetNumber; is_plain && offset <= last; ++offset)
        is_plain = ItemIdIsNormal(PageGetItemId(page, offset)) || !ItemIdIsUsed(PageGetItemId(page, offset));
    LockBuffer(buffer_, BUFFER_LOCK_UNLOCK);
    check_age(snapshot);
    return is_plain;
}

const TablePages::BlockVisibility &TablePages::load_visible(BlockNumber block, Snapshot snapshot) {
    // This decides visibility, and checks for serialization conflicts, as a sequential scan does.
    const bool is_serializable = IsolationIsSerializable();
    // A cache, since most rows of a block have the same xmin.
    TransactionId visible_inserter = InvalidTransactionId;
    load(block, [&](HeapTupleData &tuple) {
        constexpr uint16 only_inserted = HEAP_XMIN_COMMITTED | HEAP_XMAX_INVALID;
        const TransactionId inserter = HeapTupleHeaderGetRawXmin(tuple.t_data);
        const bool is_plain =
            (tuple.t_data->t_infomask & (HEAP_XMIN_FROZEN | HEAP_XMAX_INVALID)) == only_inserted;
        const bool is_visible =
            (is_plain && inserter == visible_inserter) ||
            (PageIsAllVisible(BufferGetPage(buffer_)) && !snapshot->takenDuringRecovery) ||
            HeapTupleSatisfiesVisibility(&tuple, snapshot, buffer_);
        if (is_plain && is_visible)
            visible_inserter = inserter;
        if (is_serializable)
            HeapCheckForSerializableConflictOut(is_visible, table_, &tuple, buffer_, snapshot);
        return is_visible;
    });
    check_age(snapshot);
    return view_;
}

bool TablePages::load_live(BlockNumber block) {
    bool is_settled = true;
    load(block, [&](HeapTupleData &tuple) {
        TransactionId deleter = InvalidTransactionId;
        const HTSV_Result state = HeapTupleSatisfiesVacuumHorizon(&tuple, buffer_, &deleter);
        is_settled =
            is_settled && state != HEAPTUPLE_INSERT_IN_PROGRESS && state != HEAPTUPLE_DELETE_IN_PROGRESS;
        return state == HEAPTUPLE_LIVE;
    });
    return is_settled;
}

void TablePages::add_to(Sorter &sorter, bool as_roots) {
    ExprContext *context = GetPerTupleExprContext(executor_);
    const MemoryScope scope(context->ecxt_per_tuple_memory);
    Datum values[INDEX_MAX_KEYS];
    bool nulls[INDEX_MAX_KEYS];
    for (const OffsetNumber offset : loaded_) {
        reset_memory(context->ecxt_per_tuple_memory);
        HeapTupleData tuple = tuple_at(offset);
        ExecStoreHeapTuple(&tuple, slot_, false);
        if (!ExecQual(predicate_, context))
            continue;
        for (size_t column = 0; column < columns_.size(); ++column) {
            nulls[column] = true;
            values[column] =
                columns_[column] != nullptr ? ExecEvalExpr(columns_[column], context, &nulls[column]) : 0;
        }
        sorter.add(values, nulls, address_of(block_, as_roots ? roots_[offset - 1] : offset));
    }
    ExecClearTuple(slot_);
}

void TablePages::close() {
    if (BufferIsValid(buffer_))
        ReleaseBuffer(buffer_);
    FreeExecutorState(executor_);
}

} // namespace feature_ext::index
