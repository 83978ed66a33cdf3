// The rows of a child plan, in batches.
//
// Where it can, PlanScan does the work of the child's nodes itself, which is several times faster than asking
// them for a row at a time. The nodes stay in the plan, so privileges are checked and EXPLAIN shows them.
#pragma once

#include "engine/vector/batch_source.h"

extern "C" {
#include <nodes/execnodes.h>
}

namespace feature_ext::engine {

class PlanScan final : public BatchSource, private ScanPart {
public:
    // The `ignored` columns, counted from 0, may be NULL instead of what the plan says.
    explicit PlanScan(PlanState *node, const Bitmapset *ignored = nullptr);

    // Every call after the first rescans the node.
    void start() override;
    const Batch *next() override;
    void close() override { source_->close(); }
    // A plan that cannot be divided is one part, which one process reads whole.
    bool list_parts(Vector<ScanPart *> &parts) override;

    Types types() const { return types_; }
    bool replaces_node() const { return replaces_node_; }
    bool reads_pages() const { return replaces_node_ && IsA(node_, SeqScanState); }

private:
    int64 size() override;
    void limit_to_range(int64 begin, int64 end) override { is_ours_ = begin == 0 && end > 0; }
    bool wants_few_ranges() const override { return false; }

    PlanState *node_;
    Vector<ValueType> types_;
    BatchSource *source_;
    bool replaces_node_;
    bool has_started_ = false;
    bool is_ours_ = true; // false if the current morsel does not include this undividable plan
};

} // namespace feature_ext::engine
