// Applies a condition to a chunk of rows at once. AND and OR narrow a list of places, in the order written,
// and an integer column is compared with a constant in a loop. Any other test is left to the executor, row by
// row.
#pragma once

#include "window/evaluate/evaluator.h"
#include "window/evaluate/row_walker.h"

namespace feature_ext::window {

class ChunkFilter {
public:
    using Places = Evaluator::Wanted;

    class Rows {
    public:
        virtual bool passes(ExprState *condition, uint16 at) = 0;
        // For a by-value column of the scan tuple: arrays.
        virtual Column by_place(int column) const = 0;
    };

    ChunkFilter(Expr *condition, PlanState *node);

    // The candidates for which the condition is true. The result lasts until the next call.
    Places select(Places candidates, Rows &rows);

private:
    enum class Kind { all_of, any_of, comparison, other };

    bool take_comparison(Expr *condition);
    Places select_any(Places candidates, Rows &rows);
    template <typename Test>
    Places select_where(Places candidates, const Test &test);

    Kind kind_ = Kind::other;
    Vector<ChunkFilter *> parts_;
    ExprState *other_ = nullptr;

    int column_ = 0;
    ValueType type_{};
    int64 constant_ = 0;
    std::array<bool, 3> accepts_{}; // less, equal, greater

    std::array<uint16, chunk_rows> selected_{};
};

} // namespace feature_ext::window
