// Runs one scan of FeatureWindow: loads and groups the input, and then evaluates and outputs batch after
// batch.
#pragma once

#include "engine/partition/parallel_partitioning.h"
#include "engine/scan/batch_node.h"
#include "engine/scan/plan_scan.h"
#include "nodes/window/execute/summarizer.h"
#include "nodes/window/node_spec.h"
#include "nodes/window/output/output_builder.h"
#include "nodes/window/ticks/tick_stream.h"

namespace feature_ext::window {

// The pipeline's batches hold the scan tuples that pass the node's filter. The rows of an entity follow each
// other.
class Pipeline final : public BatchSource {
public:
    Pipeline(const NodeSpec &spec, BatchNode &node, PlanState *child);

    void start() override;
    // The first call reads the input. Returns null once this process's entities are done.
    const Batch *next() override;
    void close() override;

    ParallelPartitioning &parallel() const { return *parallel_; }
    bool applies_filter() const { return summarizer_ == nullptr; }
    TimelineEvents *events() const { return events_; }
    bool reads_pages() const { return input_.reads_pages(); }
    size_t orders() const { return stored_.size() + 1; }
    EntitySource::Statistics statistics() const { return entities_->statistics(); }

private:
    ChunkSource *make_orderings(const NodeSpec &spec);
    EntityLayout layout(const NodeSpec &spec, const ChunkSource &chunks, double expected_rows);
    void load();
    bool begin_next_entities();

    const BatchNode &batch_node_;
    ScanState *node_;
    PlanScan input_;
    DividedScan scan_;
    Vector<ValueType> types_;          // of the scan tuple
    TimelineEvents *events_ = nullptr; // null without EMIT
    TickStream *ticks_ = nullptr;
    Vector<Ordering *> orderings_; // all orderings that read the batches of entities
    Vector<Ordering *> stored_;    // those whose results are stored, as the output has another order
    OutputBuilder *output_;
    Summarizer *summarizer_ = nullptr; // if set, it makes the rows in place of output_
    EntitySource *entities_;
    ParallelPartitioning *parallel_;
    bool is_grouped_;
    bool must_load_ = false;
    MemoryContext offsets_ = new_small_context(CurrentMemoryContext, "FeatureWindow offsets");
};

} // namespace feature_ext::window
