#include "window/load/heap_reader.h"

#include "pg/expressions.h"

extern "C" {
#include <access/tableam.h>
#include <executor/executor.h>
#include <nodes/nodeFuncs.h>
#include <optimizer/clauses.h>
#include <pgstat.h>
#include <storage/bufmgr.h>
#include <utils/rel.h>
#include <utils/snapmgr.h>
}

namespace feature_ext::window {
namespace {

// These tell where a row is stored.
bool is_position(const Var *column) {
    return column != nullptr && (column->varattno == SelfItemPointerAttributeNumber ||
                                 column->varattno == TableOidAttributeNumber);
}

} // namespace

HeapReader *HeapReader::replacing(SeqScanState *scan) {
    const PlanState *child = &scan->ss.ps;
    if (child->plan->parallel_aware)
        return nullptr;
    Relation table = scan->ss.ss_currentRelation;
    if (table->rd_tableam != GetHeapamTableAmRoutine() || table->rd_rel->relrowsecurity ||
        child->state->es_snapshot == nullptr || !IsMVCCSnapshot(child->state->es_snapshot))
        return nullptr;

    List *expressions = list_copy(child->plan->qual);
    for (TargetEntry *entry : each<TargetEntry>(child->plan->targetlist)) {
        if (!is_position(as_column(entry->expr)))
            expressions = lappend(expressions, entry);
    }
    Bitmapset *attributes = nullptr;
    for (const int attribute : columns_read_by(expressions)) {
        if (attribute < 0) // a system column or the whole row
            return nullptr;
        attributes = bms_add_member(attributes, attribute);
    }
    return contain_subplans(as_node(expressions)) ? nullptr : make<HeapReader>(scan, attributes);
}

HeapReader::HeapReader(SeqScanState *child, const Bitmapset *attributes)
    : child_(child), table_(child->ss.ss_currentRelation), page_(RelationGetDescr(table_), attributes),
      filter_(ExecInitQual(child->ss.ps.plan->qual, nullptr)),
      context_(CreateExprContext(child->ss.ps.state)) {
    List *computed = list_copy(child->ss.ps.plan->qual);
    for (const TargetEntry *entry : each<TargetEntry>(child->ss.ps.plan->targetlist)) {
        if (const Var *column = as_column(entry->expr)) {
            plain_.push_back({entry->resno - 1, source_of(column->varattno)});
            continue;
        }
        computed_.push_back({entry->resno - 1, ExecInitExpr(entry->expr, nullptr),
                             ValueType::of(exprType(as_node(entry->expr)))});
        computed = lappend(computed, entry->expr);
    }
    computes_ = computed != NIL;
    expression_attributes_ = columns_read_by(computed);
    context_->ecxt_scantuple =
        ExecInitExtraTupleSlot(child->ss.ps.state, RelationGetDescr(table_), &TTSOpsVirtual);
    ExecStoreAllNullTuple(context_->ecxt_scantuple);
}

const RowBlock::Values *HeapReader::source_of(AttrNumber attribute) {
    if (attribute > 0)
        return page_.column(attribute - 1);
    if (attribute == TableOidAttributeNumber)
        return repeated(not_null(ObjectIdGetDatum(RelationGetRelid(table_))));
    if (ctids_ == nullptr) {
        ctids_ = make<Ctids>();
        for (int row = 0; row < RowBlock::capacity; ++row)
            ctids_->column.set(row, not_null(PointerGetDatum(&ctids_->pointers[row])));
    }
    return &ctids_->column;
}

bool HeapReader::sift(Sieve *sieve, int column) {
    const Var *key = as_column(nth<TargetEntry>(child_->ss.ps.plan->targetlist, column)->expr);
    if (key == nullptr || key->varattno <= 0)
        return false;
    page_.sift(sieve, key->varattno - 1);
    return true;
}

void HeapReader::close() {
    if (scan_ != nullptr)
        table_endscan(&std::exchange(scan_, nullptr)->rs_base);
    page_rows_ = next_row_ = 0;
}

bool HeapReader::read(RowBlock &block, ValueArena &arena) {
    while (block.rows == 0 && (next_row_ < page_rows_ || load_page()))
        take_rows(block, arena);
    return block.rows > 0;
}

bool HeapReader::load_page() {
    EState *executor = child_->ss.ps.state;
    const MemoryScope scope(executor->es_query_cxt);
    if (scan_ == nullptr) {
        scan_ = reinterpret_cast<HeapScanDesc>(
            table_beginscan_strat(table_, executor->es_snapshot, 0, nullptr, true, /* allow_sync */ false));
    }
    if (heap_getnext(&scan_->rs_base, ForwardScanDirection) == nullptr)
        return false;

    // The scan now stands on the first visible row of a pinned page, and has listed the others. Take them
    // all, and leave it on the last.
    const std::span<const OffsetNumber> visible(scan_->rs_vistuples, scan_->rs_ntuples);
    scan_->rs_cindex = scan_->rs_ntuples - 1;
    for (size_t row = 1; row < visible.size(); ++row)
        pgstat_count_heap_getnext(table_);

    page_.load(BufferGetPage(scan_->rs_cbuf), visible);
    page_rows_ = page_.size();
    next_row_ = 0;
    for (int row = 0; ctids_ != nullptr && row < page_rows_; ++row)
        ItemPointerSet(&ctids_->pointers[row], scan_->rs_cblock, page_.item(row));
    return true;
}

void HeapReader::take_rows(RowBlock &block, ValueArena &arena) {
    uint16 taken[RowBlock::capacity]{};
    const int first_row = next_row_;
    if (computes_) {
        compute_rows(block, arena, taken);
    } else {
        block.rows = page_rows_;
        next_row_ = page_rows_;
    }

    const int rows = block.rows;
    for (const Plain &plain : plain_) {
        const RowBlock::Values *source = plain.source;
        RowBlock::Values &target = block.columns[plain.column];
        if (!computes_ || rows == next_row_ - first_row) {
            std::copy_n(source->values + first_row, rows, target.values);
            std::copy_n(source->nulls + first_row, rows, target.nulls);
            continue;
        }
        for (int row = 0; row < rows; ++row)
            target.set(row, (*source)[taken[row]]);
    }
}

// Applies the filter, and fills the computed columns.
void HeapReader::compute_rows(RowBlock &block, ValueArena &arena, uint16 *taken) {
    TupleTableSlot *slot = context_->ecxt_scantuple;
    const MemoryScope scope(context_->ecxt_per_tuple_memory);
    while (next_row_ < page_rows_ && arena.used() < RowBlock::copied_bytes) {
        const int row = next_row_++;
        CHECK_FOR_INTERRUPTS();
        reset_memory(context_->ecxt_per_tuple_memory);
        for (const int attribute : expression_attributes_)
            set_column(slot, attribute, (*page_.column(attribute))[row]);
        if (!ExecQual(filter_, context_)) {
            InstrCountFiltered1(child_, 1);
            continue;
        }
        for (const Computed &computed : computed_) {
            NullableDatum value = evaluate(computed.expression, context_);
            value.value = value.isnull ? 0 : arena.copy(value.value, computed.type);
            block.columns[computed.column].set(block.rows, value);
        }
        taken[block.rows++] = static_cast<uint16>(row);
    }
}

} // namespace feature_ext::window
