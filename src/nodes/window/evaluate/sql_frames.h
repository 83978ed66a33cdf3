// Computes the frames of standard SQL, with the same bounds as WindowAgg.
#pragma once

#include "nodes/window/evaluate/frames.h"
#include "nodes/window/evaluate/range_bound.h"

extern "C" {
#include <nodes/execnodes.h>
}

namespace feature_ext::window {

class SqlFrames final : public Frames {
public:
    // `options` replace the window's own frame options. The window's offsets are used only if `options` call
    // for them.
    SqlFrames(const WindowClause *window, int options, RowWalker &walker, PlanState *node);

    bool serves(const WindowClause *window, int options) const;
    // Call this once for each scan. The offsets' values go into the current memory context.
    void evaluate_offsets(ExprContext *context);
    void compute() override;
    // Ticks cannot have EXCLUDE, or GROUPS with an offset. With ROWS, the only offset allowed is a PRECEDING
    // start.
    void compute_at_ticks(Ticks ticks, kernels::Frame *frames) override;

private:
    struct Bound {
        enum class Kind { unbounded, peers, rows, range, groups };

        Kind kind = Kind::unbounded;
        bool is_end = false;
        bool preceding = false;
        Expr *offset_expression = nullptr;
        ExprState *offset_state = nullptr;
        int64 offset = 0; // for ROWS and GROUPS; negative if preceding
        RangeBound *range = nullptr;

        // The row that the bound has reached, for RANGE and GROUPS.
        int64 position = 0;
        kernels::Span with_keys{}; // the partition's rows whose key is not NULL
        int64 groups_ahead = 0;    // how many groups `position` is ahead of the current row's
        int64 tick_position = 0;
    };

    Bound make_bound(const WindowClause *window, bool is_end, PlanState *node);
    template <bool is_end>
    void compute_bound(Bound &bound);
    template <bool is_end>
    void compute_range_bound(Bound &bound);
    template <bool is_end>
    void compute_groups_bound(Bound &bound);
    int64 bound_at_tick(Bound &bound, const Tick &tick) const;
    kernels::Span rows_with_keys(const Column &keys, kernels::Span partition) const;

    int options_;
    RowWalker &walker_;
    Bound start_;
    Bound end_;
};

} // namespace feature_ext::window
