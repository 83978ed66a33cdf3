// The right child's rows, less those with a NULL that rules out any match.
//
// It also makes the order cheap. A ctid that only breaks ties becomes a bigint, which needs no dictionary, or
// is left out if the rows come in that order anyway.
#pragma once

#include "engine/scan/plan_scan.h"
#include "nodes/asof/node_spec.h"

namespace feature_ext::join {

class RightScan final : public engine::BatchSource {
public:
    // Changes the order in `spec` to suit the columns that it gives. The first `outputs` columns keep their
    // types.
    RightScan(PlanState *node, NodeSpec &spec, int outputs);

    void start() override { input_.start(); }
    const engine::Batch *next() override;
    void close() override { input_.close(); }
    bool list_parts(Vector<engine::ScanPart *> &parts) override { return input_.list_parts(parts); }

    engine::Types types() const { return types_; }

private:
    void simplify_order(const Plan *plan, NodeSpec &spec, int outputs);
    engine::Selection rows_that_can_match(const engine::Batch &batch);

    engine::PlanScan input_;
    Vector<ValueType> types_;
    Vector<int> required_; // the columns that must not be NULL
    Vector<int> ctids_;    // the columns that become bigints
    engine::BatchBuffer output_;
    std::array<uint16, engine::block_rows> selected_{};
};

} // namespace feature_ext::join
