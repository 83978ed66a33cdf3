#include "nodes/asof/execute/joiner.h"

#include "nodes/asof/execute/left_order.h"
#include "nodes/asof/execute/merge.h"
#include "nodes/asof/execute/one_scan.h"

namespace feature_ext::join {
namespace {

void *at_offset(void *memory, size_t offset) {
    return static_cast<char *>(memory) + offset;
}

// When a row that a statement locks or updates has changed meanwhile, PostgreSQL runs the plan again for its
// new version (EvalPlanQual). Every other relation then gives just the row that it gave before, and so must
// the lateral subquery that LastJoin replaces.
//
// Returns the right columns of that row, or no row if there was no match, in the current memory context.
// Returns null unless such a recheck is running.
const Batch *earlier_match(const ScanState *node, int left_width) {
    const EPQState *recheck = node->ps.state->es_epq_active;
    if (recheck == nullptr)
        return nullptr;
    const List *outputs = list_copy_tail(castNode(CustomScan, node->ps.plan)->custom_scan_tlist, left_width);
    if (outputs == NIL)
        return nullptr;
    // A join within a subquery of the statement has no mark.
    const ExecAuxRowMark *mark =
        recheck->relsubs_rowmark[castNode(Var, nth<TargetEntry>(outputs, 0)->expr)->varno - 1];
    if (mark == nullptr)
        return nullptr;
    Assert(mark->rowmark->markType == ROW_MARK_COPY);

    NullableDatum row;
    row.value = ExecGetJunkAttribute(recheck->origslot, mark->wholeAttNo, &row.isnull);
    auto *match = make<Batch>();
    match->rows = row.isnull ? 0 : 1;
    for (const TargetEntry *output : each<TargetEntry>(outputs)) {
        NullableDatum value = row;
        if (const AttrNumber number = castNode(Var, output->expr)->varattno; number != 0 && !row.isnull)
            value.value = GetAttributeByNum(DatumGetHeapTupleHeader(row.value), number, &value.isnull);
        const engine::ColumnArrays column(CurrentMemoryContext, 1);
        column.set(0, value);
        match->columns.push_back(column.column());
    }
    return match;
}

} // namespace

Joiner::Joiner(ScanState *node, PlanState *left, PlanState *right)
    : node_(node), spec_(NodeSpec::of(castNode(CustomScan, node->ps.plan))),
      left_rows_(left->plan->plan_rows), right_rows_(right->plan->plan_rows), left_plan_(left),
      divided_left_(left_plan_, left_plan_.types().size(), false),
      left_(spec_.divides_left ? static_cast<BatchSource &>(divided_left_) : left_plan_),
      right_(right, spec_,
             node->ss_ScanTupleSlot->tts_tupleDescriptor->natts -
                 static_cast<int>(left_plan_.types().size())),
      divided_right_(right_, right_.types().size(), false),
      condition_(spec_, node, left_plan_.types(), right_.types()), output_(condition_, false) {
    Assert(node->ps.plan->parallel_aware ? !spec_.keeps_order : !spec_.divides_left);
    if (!spec_.merges)
        return;
    make_merge();
    if (!node->ps.plan->parallel_aware || spec_.is_grouped)
        return;
    engine::DividedScan *right_scan = spec_.is_self_join() ? nullptr : &divided_right_;
    partitioning_ = make<engine::ParallelPartitioning>(right_scan, pairs_->partitioner(), node->ps.state);
}

void Joiner::make_merge() {
    if (spec_.is_self_join()) {
        pairs_ = make<EntityPairs>(*make<OneScan>(spec_, condition_, left_), left_rows_, spec_.is_grouped);
    } else {
        both_sides_ = make<BothSides>(condition_, left_, divided_right_);
        pairs_ = make<EntityPairs>(*both_sides_, left_rows_ + right_rows_, false);
    }
    merged_rows_ = make<Merge>(condition_, *pairs_);
    if (spec_.keeps_order)
        merged_rows_ = make<LeftOrder>(*merged_rows_, condition_.scan_types);
}

void Joiner::start() {
    close();
    // OneScan starts its input itself.
    if (!spec_.is_self_join())
        left_.start();
}

// Builds the hash table. Returns false if the right side does not fit.
bool Joiner::load_table() {
    {
        const MemoryScope scope(table_memory_);
        table_ = make<RightTable>(condition_, right_rows_);
    }
    right_.start();
    while (const Batch *batch = table_is_too_large_ ? nullptr : right_.next()) {
        reset_memory(scratch_);
        const MemoryScope scope(scratch_);
        table_->add(*batch);
        table_is_too_large_ = table_->exceeds(get_hash_memory_limit());
    }
    right_.close();
    table_bytes_ = std::max(table_bytes_, table_->bytes());
    if (!table_is_too_large_) {
        table_->finish();
        return true;
    }
    table_ = nullptr;
    MemoryContextReset(table_memory_);
    return false;
}

// Leaves the batch's result in output_, or returns false if that takes a merge.
bool Joiner::join_batch(const Batch &left) {
    reset_memory(scratch_);
    int64 matches[block_rows];
    const Batch *right = nullptr;
    {
        const MemoryScope scope(scratch_);
        right = earlier_match(node_, condition_.left_width);
    }
    if (right != nullptr) {
        std::fill_n(matches, left.rows, right->rows > 0 ? 0 : no_match);
    } else {
        if (spec_.merges || table_is_too_large_ || (table_ == nullptr && !load_table()))
            return false;
        const MemoryScope scope(scratch_);
        table_->probe(left, matches);
        right = &table_->rows();
    }
    output_.write(left, 0, std::span(matches, left.rows), *right);
    return true;
}

const Batch *Joiner::next() {
    const MemoryScope scope(memory_);
    // A process must take its share of the right rows and of the keys, even if it gets no left row.
    const bool merges_at_once = spec_.is_self_join() || (is_attached_ && partitioning_ != nullptr);
    if (merges_at_once && !std::exchange(is_merging_, true))
        merged_rows_->start();

    while (!is_merging_) {
        const Batch *left = left_.next();
        if (left == nullptr)
            return nullptr;
        if (!join_batch(*left)) {
            if (pairs_ == nullptr)
                make_merge();
            both_sides_->put_back(left);
            merged_rows_->start();
            is_merging_ = true;
        } else if (output_.batch().rows > 0) {
            return &output_.batch();
        }
    }

    if (const Batch *batch = merged_rows_->next())
        return batch;
    merged_rows_->close();
    // If the left side was listed in parts, it may get a new range, which takes a new merge.
    is_merging_ = merges_at_once;
    return nullptr;
}

void Joiner::close() {
    left_.close();
    if (merged_rows_ != nullptr)
        merged_rows_->close();
    is_merging_ = false;
}

bool Joiner::list_parts(Vector<engine::ScanPart *> &parts) {
    if (spec_.merges || !left_.list_parts(parts))
        return false;
    parts.push_back(this);
    return true;
}

void Joiner::drop_table() {
    table_ = nullptr;
    table_is_too_large_ = false;
    MemoryContextReset(table_memory_);
}

Joiner::SharedLayout Joiner::shared_layout() {
    const size_t filter = MAXALIGN(spec_.divides_left ? divided_left_.shared_bytes() : 0);
    return {filter, filter + MAXALIGN(sizeof(KeyFilter::Shared))};
}

size_t Joiner::shared_bytes() {
    const SharedLayout layout = shared_layout();
    return partitioning_ != nullptr ? layout.partitioning + partitioning_->estimate() : layout.filter;
}

void Joiner::share_filter(KeyFilter::Shared *filter) {
    if (both_sides_ != nullptr)
        both_sides_->share(filter);
}

void Joiner::initialize_inputs(const ParallelContext *workers, void *memory) {
    is_attached_ = true;
    if (spec_.divides_left)
        divided_left_.initialize_shared(memory, workers->nworkers + 1);
    if (partitioning_ == nullptr)
        return;
    auto *filter = static_cast<KeyFilter::Shared *>(at_offset(memory, shared_layout().filter));
    filter->initialize();
    share_filter(filter);
}

void Joiner::initialize_shared(const ParallelContext *workers, void *memory) {
    // If the server is out of shared memory segments, the leader runs the plan alone.
    if (workers->seg == nullptr)
        return;
    initialize_inputs(workers, memory);
    if (partitioning_ != nullptr)
        partitioning_->initialize(workers, at_offset(memory, shared_layout().partitioning));
}

void Joiner::reinitialize_shared(const ParallelContext *workers, void *memory) {
    if (!is_attached_)
        return;
    close();
    initialize_inputs(workers, memory);
    if (partitioning_ != nullptr)
        partitioning_->reinitialize();
}

void Joiner::attach(void *memory) {
    is_attached_ = true;
    if (spec_.divides_left)
        divided_left_.attach(memory);
    if (partitioning_ == nullptr)
        return;
    const SharedLayout layout = shared_layout();
    share_filter(static_cast<KeyFilter::Shared *>(at_offset(memory, layout.filter)));
    partitioning_->initialize_worker(at_offset(memory, layout.partitioning));
}

// The shared memory is about to go. A serial node must go on, since a cursor may fetch more.
void Joiner::detach() {
    if (!std::exchange(is_attached_, false))
        return;
    close();
    divided_left_.detach();
    if (partitioning_ == nullptr)
        return;
    share_filter(nullptr);
    partitioning_->shutdown();
}

Joiner::Statistics Joiner::statistics() const {
    return {table_bytes_, pairs_ != nullptr ? std::optional(pairs_->statistics()) : std::nullopt};
}

} // namespace feature_ext::join
