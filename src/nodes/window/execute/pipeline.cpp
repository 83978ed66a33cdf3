#include "nodes/window/execute/pipeline.h"

#include "engine/partition/grouped_entities.h"
#include "index/scan_node.h"
#include "nodes/window/evaluate/stored_results.h"

namespace feature_ext::window {
namespace {

// Times and measurements seldom repeat, so a dictionary of them would cost more than it saves.
bool tends_to_repeat(const ValueType &type) {
    return type.oid != TIMESTAMPOID && type.oid != TIMESTAMPTZOID && type.oid != FLOAT4OID &&
           type.oid != FLOAT8OID;
}

// The rows of a batch, in an Ordering's order.
class OrderedRows final : public ChunkSource {
public:
    explicit OrderedRows(Ordering &ordering) : ordering_(ordering) {
        for (const Ordering::Call &call : ordering.calls())
            calls_.push_back({call.column, call.evaluator, call.frames->frames()});
    }

    std::span<const Call> calls() const override { return calls_; }
    void carry(int column) override { ordering_.carry(column); }
    void begin(Batch &batch) override { ordering_.begin(batch); }

    Chunk next() override {
        const RowWalker &walker = ordering_.chunk();
        return ordering_.next_chunk() ? Chunk{&walker.batch(), walker.first_row(), walker.rows()} : Chunk{};
    }

private:
    Ordering &ordering_;
    Vector<Call> calls_;
};

} // namespace

Pipeline::Pipeline(const NodeSpec &spec, BatchNode &node, PlanState *child)
    : batch_node_(node), node_(&node.base.ss), input_(child),
      scan_(input_, input_.types().size(), spec.numbers_rows),
      types_(types_of(node_->ss_ScanTupleSlot->tts_tupleDescriptor)), is_grouped_(spec.is_grouped) {
    if (const std::optional<EmitClause> emit = EmitClause::find(spec.calls))
        events_ = make<TimelineEvents>(*emit, spec, types_, scan_, &node_->ps);
    if (events_ != nullptr && spec.has_ticks) {
        ticks_ = make<TickStream>(spec, types_, *events_, node_);
        orderings_ = ticks_->orderings_of_events();
    }
    ChunkSource *chunks = ticks_ != nullptr ? ticks_ : make_orderings(spec);
    output_ = make<OutputBuilder>(*chunks, types_, node_);
    if (BatchFunction::has_summary(spec.calls))
        summarizer_ = make<Summarizer>(*orderings_.front());
    BatchSource &rows = events_ != nullptr ? static_cast<BatchSource &>(*events_) : scan_;
    const EntityLayout columns = layout(spec, *chunks, child->plan->plan_rows);
    DividedScan *divided = spec.divides_input ? &scan_ : nullptr;
    if (is_grouped_) {
        entities_ = make<GroupedEntities>(columns, rows);
        parallel_ = make<ParallelPartitioning>(divided);
        return;
    }
    auto *partitioner = make<Partitioner>(columns, rows);
    entities_ = partitioner;
    parallel_ = make<ParallelPartitioning>(divided, *partitioner, node_->ps.state);
}

ChunkSource *Pipeline::make_orderings(const NodeSpec &spec) {
    for (const WindowFunc *call : each<WindowFunc>(spec.calls)) {
        const WindowClause *window = spec.window_of(call);
        const auto found = std::ranges::find_if(stored_, [window](Ordering *o) { return o->serves(window); });
        Ordering *ordering =
            found != stored_.end()
                ? *found
                : stored_.emplace_back(make<Ordering>(window, types_, spec.position_column, node_));
        if (events_ == nullptr || call != events_->clause().call)
            ordering->add_call(call, window, spec.column_of_call(call, types_.size()));
    }
    orderings_ = stored_;

    // The output takes the order whose results would cost most to store. The other orderings store theirs.
    const auto costliest = std::ranges::max_element(stored_, {}, [this](const Ordering *ordering) {
        const auto is_large = [this](const Ordering::Call &call) { return !types_[call.column].by_value; };
        return std::pair(std::ranges::count_if(ordering->calls(), is_large), ordering->calls().size());
    });
    ChunkSource *chunks = make<OrderedRows>(**costliest);
    stored_.erase(costliest);
    return chunks;
}

EntityLayout Pipeline::layout(const NodeSpec &spec, const ChunkSource &chunks, double expected_rows) {
    auto *key = make<EntityKey>();
    for (const SortGroupClause *clause : each<SortGroupClause>(spec.entity_key))
        key->add(column_of(clause), Equality::of_operator(types_[column_of(clause)], clause->eqop));

    Bitmapset *coded = nullptr;
    size_t bytes_per_row = sizeof(int64) + (types_.size() - chunks.calls().size()) *
                                               (sizeof(Datum) + sizeof(bool) + sizeof(Code));
    for (const Ordering *ordering : orderings_) {
        bytes_per_row += ordering->bytes_per_row();
        for (const Argument *argument : ordering->arguments().all()) {
            if (const int column = argument->cached_column(); column >= 0 && tends_to_repeat(types_[column]))
                coded = bms_add_member(coded, column);
        }
    }

    const Types input_types = Types(types_).first(spec.input_columns(types_.size()));
    return {input_types, static_cast<int>(types_.size()), key, coded, bytes_per_row, expected_rows};
}

// The input is not read until next(), so that of several nodes below an Append only one holds rows at a time.
void Pipeline::start() {
    close();
    output_->ignore(batch_node_.ignored_columns);
    must_load_ = true;
}

void Pipeline::load() {
    ExprContext *context = node_->ps.ps_ExprContext;
    {
        MemoryContextReset(offsets_);
        const MemoryScope scope(offsets_);
        for (Ordering *ordering : orderings_)
            ordering->evaluate_offsets(context);
        if (events_ != nullptr)
            events_->evaluate_times(context);
    }
    // EMIT's horizon is the latest time of all entities, and the first entity needs it already. Grouped input
    // is not loaded in advance, so an extra scan finds that time.
    if (is_grouped_ && events_ != nullptr && events_->clause().until == nullptr) {
        scan_.start_undivided();
        const int time = events_->time_column();
        while (const Batch *seen = events_->next())
            index::skip_before(outerPlanState(node_), time,
                               std::span(seen->columns[time].values, seen->rows));
    }
    entities_->start();
    if (ticks_ != nullptr) {
        const MemoryScope scope(offsets_);
        ticks_->start(context);
    }
}

bool Pipeline::begin_next_entities() {
    Batch *batch = entities_->next();
    if (batch == nullptr)
        return false;
    for (Ordering *ordering : stored_) {
        while (!store_results(*ordering, *batch, node_->ps.ps_ExprContext->ecxt_per_tuple_memory))
            entities_->move_results_to_disk(*batch);
    }
    if (events_ != nullptr && ticks_ == nullptr)
        events_->add_horizons(*batch);
    output_->begin(*batch);
    return true;
}

const Batch *Pipeline::next() {
    const MemoryScope scope(node_->ps.state->es_query_cxt);
    if (std::exchange(must_load_, false))
        load();
    do {
        if (const Batch *batch = summarizer_ != nullptr ? summarizer_->next(*entities_) : output_->next())
            return batch;
    } while (summarizer_ == nullptr && begin_next_entities());
    close();
    return nullptr;
}

void Pipeline::close() {
    must_load_ = false;
    output_->stop();
    entities_->close();
}

} // namespace feature_ext::window
