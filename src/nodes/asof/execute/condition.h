// The conditions and order of a NodeSpec, ready to be applied.
//
// Both methods keep a key's right rows in ascending order, the best last, because events are usually stored
// that way. Of rows that tie, the one that was read last wins.
#pragma once

#include "engine/sort/sort_key.h"
#include "engine/vector/entity_key.h"
#include "kernels/frame.h"
#include "nodes/asof/node_spec.h"
#include "pg/expressions.h"

namespace feature_ext::join {

using engine::Batch;
using engine::block_rows;
using engine::Column;
using engine::SortKey;
using engine::Types;
using kernels::Span;

// Stands for the number of a right row, if a left row has no match.
inline constexpr int64 no_match = -1;

struct BatchRow {
    NullableDatum operator[](int column) const { return batch.columns[column][number]; }

    const Batch &batch;
    int64 number;
};

// An inequality between the sides. When right rows are sorted by keys(), those that a left row admits come
// first.
class Bound {
public:
    Bound(const BoundSpec &spec, Types right_types);

    bool exists() const { return !keys_.empty(); }
    // Whether it compares a single number or time, whose values map to int64 ranks of the same order.
    bool has_ranks() const { return keys_.size() == 1 && keys_.front().has_ranks(); }
    bool is_strict() const { return spec_.is_strict; }
    std::span<const ColumnPair> columns() const { return spec_.columns; }
    std::span<const SortKey> keys() const { return keys_; }

    bool admits(BatchRow left, BatchRow right) const;
    // The highest rank that a left value admits, or nothing if it admits none. Requires has_ranks().
    std::optional<int64> highest_rank(const Column &left, int64 row) const {
        Assert(has_ranks());
        if (left.nulls[row])
            return std::nullopt;
        const int64 rank = keys_.front().rank(left.values[row]);
        if (!spec_.is_strict)
            return rank;
        return rank > PG_INT64_MIN ? std::optional(rank - 1) : std::nullopt;
    }

private:
    BoundSpec spec_;
    Vector<SortKey> keys_;
};

// What the node needs of one child.
struct JoinSide {
    explicit JoinSide(Types types) : types(types.begin(), types.end()) {}

    Vector<ValueType> types;
    engine::EntityKey key;
    Vector<SortKey> order; // for the left side: by the bound, so that later rows admit more
    Vector<int> outputs;   // the columns that the node's filter and target list read
    Vector<int> columns;   // those, and all that the conditions and the order read besides the key
};

class JoinCondition {
public:
    JoinCondition(const NodeSpec &spec, ScanState *node, Types left_types, Types right_types);

    // The last of `candidates` that meets all the conditions. They have the left row's key, and the bound
    // admits the last of them.
    int64 best_match(BatchRow left_row, const Batch &right_rows, Span candidates) const {
        if (candidates.begin == candidates.end)
            return no_match;
        return tests_candidates_ ? test_in_turn(left_row, right_rows, candidates) : candidates.end - 1;
    }

    JoinSide left;
    JoinSide right;
    Bound bound;
    Vector<ValueType> scan_types; // the left child's columns, then the first of the right's
    int left_width;               // the number of the left child's columns
    // If the left rows' order must be kept: a further left column, in which a merge numbers them.
    std::optional<int> left_number;
    bool keeps_unmatched;

private:
    void list_columns(const NodeSpec &spec, const Plan *plan);
    int64 test_in_turn(BatchRow left_row, const Batch &right_rows, Span candidates) const;

    Bound stop_;
    ExprState *residual_;
    Vector<int> residual_columns_;
    bool tests_candidates_;
    ExprContext *context_;
};

} // namespace feature_ext::join
