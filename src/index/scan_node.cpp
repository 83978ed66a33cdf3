#include "index/scan_node.h"

#include "engine/scan/batch_node.h"
#include "index/plan/conditions.h"
#include "index/rows/visible_rows.h"
#include "pg/explain.h"
#include "pg/expressions.h"

extern "C" {
#include <access/genam.h>
#include <pgstat.h>
}

namespace feature_ext::index {
namespace {

using engine::BatchNode;
using engine::block_rows;

// The node's batches. A range of the ScanPart stands for the same fraction of the range of hashes.
class IndexRows final : public engine::BatchSource, private engine::ScanPart {
public:
    IndexRows(BatchNode &node, Relation index)
        : node_(node), state_(&node.base.ss.ps), schema_(index), output_(schema_.types().size()),
          ctids_(make_array<ItemPointerData>(CurrentMemoryContext, block_rows)),
          size_(nth<Integer>(castNode(CustomScan, state_->plan)->custom_private, 1)->ival) {
        for (const SkipCondition &found : find_skip_conditions(index, state_->plan->qual))
            conditions_.push_back(
                {found, ExecInitExpr(found.value, state_), ValueType::of(exprType(as_node(found.value)))});
        const engine::ColumnArrays &ctids = output_.write(schema_.address_column());
        for (int row = 0; row < block_rows; ++row)
            ctids.set(row, not_null(PointerGetDatum(&ctids_[row])));
        output_.write(schema_.hash_column())
            .fill(block_rows, not_null(ObjectIdGetDatum(index->rd_index->indrelid)));
    }

    Relation index() const { return schema_.index(); }

    void skip_before(const Expr *column, std::span<const Datum> seen) {
        if (reader_ == nullptr || !IsA(column, Var) ||
            reinterpret_cast<const Var *>(column)->varattno - 1 != schema_.time_column())
            return;
        int64 latest = PG_INT64_MIN;
        for (const Datum time : seen)
            latest = std::max(latest, schema_.time_of(not_null(time)));
        reader_->rows().skip_before(latest);
    }

    void start() override {
        close();
        limit_to_range(0, size_);
    }

    const Batch *next() override {
        if (!is_reading_ && !begin_range())
            return nullptr;
        const Batch *batch = reader_->rows().next();
        if (batch == nullptr) {
            is_reading_ = false;
            // Free the reader after the last range, since an Append may have many more tables to read.
            if (end_ == size_)
                close();
            return nullptr;
        }

        std::copy_n(batch->columns.begin(), schema_.columns(), output_.batch.columns.begin());
        const Datum *addresses = batch->columns[schema_.address_column()].values;
        for (int64 row = 0; addresses != nullptr && row < batch->rows; ++row)
            ItemPointerSet(&ctids_[row], block_of(addresses[row]), offset_of(addresses[row]));
        output_.batch.rows = batch->rows;
        const int64 from_table = reader_->rows().unstored_rows();
        pgstat_count_index_tuples(index(), batch->rows - from_table);
        // These two counters are borrowed for EXPLAIN's rows from the index and from the table, because
        // PostgreSQL adds them up over the workers.
        InstrCountTuples2(state_, static_cast<double>(batch->rows - from_table));
        InstrCountFiltered2(state_, static_cast<double>(from_table));
        return &output_.batch;
    }

    void close() override {
        if (reader_ != nullptr)
            std::exchange(reader_, nullptr)->close();
        MemoryContextReset(memory_);
        is_reading_ = false;
        begin_ = end_;
    }

    bool list_parts(Vector<ScanPart *> &parts) override {
        parts.push_back(this);
        return true;
    }

private:
    struct Condition {
        SkipCondition found;
        ExprState *value;
        ValueType type;
    };

    int64 size() override { return size_; }

    bool wants_few_ranges() const override { return false; }

    void limit_to_range(int64 begin, int64 end) override {
        Assert(!is_reading_);
        begin_ = begin;
        end_ = end;
    }

    bool begin_range() {
        if (begin_ >= end_)
            return false;
        const int64 begin = std::exchange(begin_, end_);
        if (reader_ == nullptr) {
            MemoryContextReset(memory_);
            const MemoryScope scope(memory_);
            bounds_ = evaluate_bounds();
        }
        ScanBounds bounds = bounds_;
        bounds.least_hash = std::max(bounds.least_hash, (begin << 32) / size_);
        bounds.greatest_hash = std::min(bounds.greatest_hash, (end_ << 32) / size_ - 1);
        if (bounds.least_hash > bounds.greatest_hash)
            return false;
        if (reader_ == nullptr) {
            const MemoryScope scope(memory_);
            reader_ = make<IndexReader>(schema_, node_.base.ss.ss_currentRelation, state_->state->es_snapshot,
                                        wanted_columns(), get_hash_memory_limit());
            pgstat_count_index_scan(index());
        }
        reader_->rows().seek(bounds);
        return is_reading_ = true;
    }

    Bitmapset *wanted_columns() const {
        Bitmapset *wanted = nullptr;
        for (const int column : columns_read_by(list_of(state_->plan->qual, state_->plan->targetlist))) {
            if (column <= schema_.address_column() && !bms_is_member(column, node_.ignored_columns))
                wanted = bms_add_member(wanted, column);
        }
        return wanted;
    }

    // Turns the skip conditions into ranges of hashes and times. A NULL value makes the ranges empty.
    ScanBounds evaluate_bounds() const {
        ScanBounds bounds;
        Vector<NullableDatum> entity(schema_.entity_columns(), null_datum);
        for (const auto &[found, expression, type] : conditions_) {
            const NullableDatum value = evaluate(expression, state_->ps_ExprContext);
            if (value.isnull)
                return {.least_hash = 1, .greatest_hash = 0};
            if (found.column != schema_.time_column()) {
                entity[found.column] = not_null(type.by_value ? type.widen(value.value) : value.value);
                continue;
            }
            if (found.strategy >= BTEqualStrategyNumber)
                bounds.least_time = std::max(bounds.least_time, type.widen(value.value));
            if (found.strategy <= BTEqualStrategyNumber)
                bounds.greatest_time = std::min(bounds.greatest_time, type.widen(value.value));
        }
        if (std::ranges::none_of(entity, &NullableDatum::isnull))
            bounds.least_hash = bounds.greatest_hash = schema_.hash(entity.data());
        return bounds;
    }

    const BatchNode &node_;
    PlanState *state_;
    Schema schema_;
    Vector<Condition> conditions_;
    engine::BatchBuffer output_;
    ItemPointerData *ctids_;
    int64 size_;
    MemoryContext memory_ = new_context(CurrentMemoryContext, "event index scan");

    IndexReader *reader_ = nullptr;
    ScanBounds bounds_;
    int64 begin_ = 0; // the range that has not been begun yet
    int64 end_ = 0;
    bool is_reading_ = false;
};

BatchNode &batches_of(CustomScanState *node) {
    return *reinterpret_cast<BatchNode *>(node);
}

IndexRows &rows_of(CustomScanState *node) {
    return *static_cast<IndexRows *>(batches_of(node).source);
}

void begin(CustomScanState *node, EState * /*executor*/, int /*flags*/) {
    const auto id =
        static_cast<Oid>(nth<Integer>(castNode(CustomScan, node->ss.ps.plan)->custom_private, 0)->ival);
    batches_of(node).source = make<IndexRows>(batches_of(node), index_open(id, AccessShareLock));
}

void end(CustomScanState *node) {
    rows_of(node).close();
    index_close(rows_of(node).index(), NoLock);
}

void rescan(CustomScanState *node) {
    rows_of(node).close();
    batches_of(node).rescan();
}

void explain(CustomScanState *node, List * /*ancestors*/, ExplainState *output) {
    ExplainPropertyText("Event Index", RelationGetRelationName(rows_of(node).index()), output);
    if (const Instrumentation *counts = node->ss.ps.instrument; output->analyze && counts != nullptr) {
        ExplainPropertyFloat("Rows from Index", nullptr, counts->ntuples2, 0, output);
        ExplainPropertyFloat("Rows from Table", nullptr, counts->nfiltered2, 0, output);
    }
}

constexpr CustomExecMethods exec_methods = [] {
    CustomExecMethods methods{};
    methods.CustomName = node_name;
    methods.BeginCustomScan = begin;
    methods.ExecCustomScan = BatchNode::next_row;
    methods.EndCustomScan = end;
    methods.ReScanCustomScan = rescan;
    methods.ExplainCustomScan = explain;
    return methods;
}();

} // namespace

const CustomScanMethods scan_methods{node_name, BatchNode::create<BatchNode, exec_methods>};

void skip_before(PlanState *node, int column, std::span<const Datum> seen) {
    if (IsA(node, CustomScanState) && castNode(CustomScanState, node)->methods == &exec_methods)
        rows_of(castNode(CustomScanState, node))
            .skip_before(nth<TargetEntry>(node->plan->targetlist, column)->expr, seen);
}

} // namespace feature_ext::index
