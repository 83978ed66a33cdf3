// Applies a plan node's filter and target list to batches.
#pragma once

#include "engine/expression/expression.h"

namespace feature_ext::engine {

class Projection final : public BatchSource {
public:
    // Whether a Projection can evaluate the node's filter and target list. It cannot if they have a SubPlan,
    // because the node has initialized that already, and it must have only one state.
    static bool suits(const PlanState *node);

    // A Var in `filter` or `targets` names a column of `input` by its varattno, whatever its varno.
    Projection(BatchSource &input, Types input_types, List *filter, List *targets, PlanState *node);

    void start() override;
    const Batch *next() override;
    void close() override;
    bool list_parts(Vector<ScanPart *> &parts) override { return input_.list_parts(parts); }

private:
    struct Copied {
        int column;
        int input;
    };

    struct Computed {
        int column;
        int result;
    };

    bool filter_more_rows();
    void set_output(int column, const Column &values, Selection rows);

    BatchSource &input_;
    PlanState *node_;
    BatchBuffer output_;
    ExpressionContext context_;
    Filter filter_;
    ExpressionList expressions_{context_};
    Vector<Copied> copied_;
    Vector<Computed> computed_;
    // Set if both the filter and the target list are volatile. Their calls must then alternate row by row.
    bool filters_by_row_;

    const Batch *batch_ = nullptr;
    Selection unfiltered_;
    Selection passed_; // the rows that have passed the filter and are not yet output
};

} // namespace feature_ext::engine
