#include "pg/bulk_insert.h"

#include "pg/expressions.h"

extern "C" {
#include <access/genam.h>
#include <access/table.h>
#include <access/tableam.h>
#include <access/xact.h>
#include <commands/trigger.h>
#include <parser/parse_relation.h>
#include <utils/acl.h>
#include <utils/rel.h>
}

namespace feature_ext {
namespace {

// The limits of COPY's own buffer.
constexpr size_t most_rows = 1000;
constexpr size_t most_bytes = size_t{64} * 1024;

bool has_other_triggers(Relation table, std::string_view ignored) {
    const TriggerDesc *all = table->trigdesc;
    return all != nullptr &&
           std::ranges::any_of(std::span(all->triggers, all->numtriggers),
                               [ignored](const Trigger &one) { return one.tgname != ignored; });
}

bool has_computed_index(Relation table) {
    const List *indexes = RelationGetIndexList(table);
    bool found = false;
    for (int at = 0; at < list_length(indexes) && !found; at++) {
        Relation index = index_open(list_nth_oid(indexes, at), RowExclusiveLock);
        found = RelationGetIndexExpressions(index) != NIL || RelationGetIndexPredicate(index) != NIL;
        index_close(index, NoLock);
    }
    return found;
}

bool has_computed_column(TupleDesc columns) {
    for (int column = 0; column < columns->natts; column++) {
        const auto *attribute = TupleDescAttr(columns, column);
        if (attribute->attgenerated != '\0' || attribute->attidentity != '\0')
            return true;
    }
    return false;
}

// The executor finds in the range table which columns an error may show.
void open_target(EState *executor, ResultRelInfo *target, Oid table) {
    ParseState *state = make_parsestate(nullptr);
    Relation relation = table_open(table, RowExclusiveLock);
    addRangeTableEntryForRelation(state, relation, RowExclusiveLock, nullptr, false, false);
    table_close(relation, NoLock);
#if PG_VERSION_NUM >= 180000
    ExecInitRangeTable(executor, state->p_rtable, state->p_rteperminfos, bms_make_singleton(1));
#elif PG_VERSION_NUM >= 160000
    ExecInitRangeTable(executor, state->p_rtable, state->p_rteperminfos);
#else
    ExecInitRangeTable(executor, state->p_rtable);
#endif
    ExecInitResultRelation(executor, target, 1);
}

} // namespace

bool BulkInsert::suits(Oid table, const char *ignored) {
    Relation relation = table_open(table, RowExclusiveLock);
    TupleDesc columns = RelationGetDescr(relation);
    const bool is_plain = relation->rd_tableam == GetHeapamTableAmRoutine() &&
                          !relation->rd_rel->relispartition && relation->rd_rules == nullptr &&
                          !has_other_triggers(relation, ignored) &&
                          (columns->constr == nullptr || columns->constr->num_check == 0) &&
                          !has_computed_column(columns) && !has_computed_index(relation);
    table_close(relation, NoLock);
    return is_plain && pg_class_aclcheck(table, GetUserId(), ACL_INSERT) == ACLCHECK_OK;
}

BulkInsert::BulkInsert(Oid table)
    : executor_(CreateExecutorState()), target_(makeNode(ResultRelInfo)), command_(GetCurrentCommandId(true)),
      pages_(GetBulkInsertState()) {
    GetCurrentTransactionId(); // none can be assigned in parallel mode
    open_target(executor_, target_, table);
    table_ = target_->ri_RelationDesc;
    ExecOpenIndices(target_, false);
}

void BulkInsert::add(const TupleTableSlot *row) {
    if (waiting_rows_ == slots_.size()) {
        const MemoryScope scope(executor_->es_query_cxt);
        slots_.push_back(table_slot_create(table_, &executor_->es_tupleTable));
    }
    TupleTableSlot *slot = ExecClearTuple(slots_[waiting_rows_++]);
    for (int column = 0, given = 0; column < slot->tts_tupleDescriptor->natts; column++) {
        const bool is_dropped = TupleDescAttr(slot->tts_tupleDescriptor, column)->attisdropped;
        set_column(slot, column,
                   is_dropped ? null_datum : NullableDatum{row->tts_values[given], row->tts_isnull[given]});
        given += static_cast<int>(!is_dropped);
    }
    ExecStoreVirtualTuple(slot);
    if (slot->tts_tupleDescriptor->constr != nullptr)
        ExecConstraints(target_, slot, executor_);
    waiting_bytes_ += ExecFetchSlotHeapTuple(slot, /* materialize */ true, nullptr)->t_len;
    if (waiting_rows_ == most_rows || waiting_bytes_ >= most_bytes)
        flush();
}

void BulkInsert::flush() {
    const MemoryScope scope(GetPerTupleMemoryContext(executor_));
    table_multi_insert(table_, slots_.data(), static_cast<int>(waiting_rows_), command_, 0, pages_);
    for (TupleTableSlot *slot : std::span(slots_).first(waiting_rows_)) {
#if PG_VERSION_NUM >= 160000
        ExecInsertIndexTuples(target_, slot, executor_, false, false, nullptr, NIL, false);
#else
        ExecInsertIndexTuples(target_, slot, executor_, false, false, nullptr, NIL);
#endif
        ExecClearTuple(slot);
    }
    ResetPerTupleExprContext(executor_);
    waiting_rows_ = waiting_bytes_ = 0;
}

void BulkInsert::finish() {
    if (waiting_rows_ > 0)
        flush();
    FreeBulkInsertState(pages_);
    ExecResetTupleTable(executor_->es_tupleTable, false);
    ExecCloseResultRelations(executor_);
    ExecCloseRangeTableRelations(executor_);
    FreeExecutorState(executor_);
    CommandCounterIncrement();
}

} // namespace feature_ext
