// One LastJoin: reads the children, and gives batches of scan tuples.
//
// A join that was planned with a hash table turns to a merge if the right side does not fit after all. It
// then reads the right side again.
#pragma once

#include "engine/partition/parallel_partitioning.h"
#include "nodes/asof/execute/both_sides.h"
#include "nodes/asof/execute/entity_pairs.h"
#include "nodes/asof/execute/output.h"
#include "nodes/asof/execute/right_scan.h"
#include "nodes/asof/execute/right_table.h"

namespace feature_ext::join {

class Joiner final : public engine::BatchSource, private engine::ScanPart {
public:
    struct Statistics {
        size_t table_bytes;
        std::optional<engine::EntitySource::Statistics> merge;
    };

    Joiner(ScanState *node, PlanState *left, PlanState *right);

    void start() override;
    const Batch *next() override;
    // Ends the scan, but keeps a hash table for the next one.
    void close() override;
    // With a hash table, the join can be divided as its left side can.
    bool list_parts(Vector<engine::ScanPart *> &parts) override;
    // Call this when the right side's rows may have changed.
    void drop_table();

    // For the callbacks of a parallel-aware node.
    size_t shared_bytes();
    void initialize_shared(const ParallelContext *workers, void *memory);
    void reinitialize_shared(const ParallelContext *workers, void *memory);
    void attach(void *memory);
    void detach();

    Statistics statistics() const;

private:
    // The parts of the shared memory, as offsets. The left side's scan comes first.
    struct SharedLayout {
        size_t filter;
        size_t partitioning;
    };

    // The join lists itself as a ScanPart of size 0, only to ask for few ranges: once the hash table has not
    // fitted, each range of the left side costs a whole merge.
    int64 size() override { return 0; }
    void limit_to_range(int64 /*begin*/, int64 /*end*/) override {}
    bool wants_few_ranges() const override { return table_is_too_large_; }

    SharedLayout shared_layout();
    void share_filter(KeyFilter::Shared *filter);
    void initialize_inputs(const ParallelContext *workers, void *memory);
    void make_merge();
    bool load_table();
    bool join_batch(const Batch &left);

    ScanState *node_;
    MemoryContext memory_ = CurrentMemoryContext;
    NodeSpec spec_;
    double left_rows_; // as estimated
    double right_rows_;
    engine::PlanScan left_plan_;
    engine::DividedScan divided_left_;
    BatchSource &left_;
    RightScan right_;
    engine::DividedScan divided_right_;
    JoinCondition condition_;
    OutputBuilder output_;
    MemoryContext scratch_ = new_context(CurrentMemoryContext, "LastJoin batch");

    MemoryContext table_memory_ = new_context(CurrentMemoryContext, "LastJoin table");
    RightTable *table_ = nullptr;
    bool table_is_too_large_ = false;
    size_t table_bytes_ = 0; // the most so far

    BothSides *both_sides_ = nullptr; // unless it is a self-join
    EntityPairs *pairs_ = nullptr;
    BatchSource *merged_rows_ = nullptr;                   // in the order that the plan needs
    engine::ParallelPartitioning *partitioning_ = nullptr; // if processes share the merge
    bool is_merging_ = false;
    bool is_attached_ = false;
};

} // namespace feature_ext::join
