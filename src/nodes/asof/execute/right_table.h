// The hash method: the whole right side in memory, grouped by key, and each key's rows in order.
//
// The bound need not be on the first key of the order, so its column need not be sorted. Each row therefore
// has a suffix minimum: the least bound value among it and the later, better rows of its key. Those minimums
// never fall, so a binary search on them finds the last row that the bound admits.
#pragma once

#include "engine/partition/row_store.h"
#include "nodes/asof/execute/condition.h"

namespace feature_ext::join {

class RightTable {
public:
    // Lives in the current memory context.
    RightTable(JoinCondition &condition, double expected_rows);

    // This and probe() leave garbage in the current memory context.
    void add(const Batch &batch) { store_.add(batch); }
    // The memory in use, plus what finish() will take.
    size_t bytes() const;
    bool exceeds(size_t limit) const { return bytes() > limit || store_.rows() > PG_INT32_MAX / 2; }
    void finish();

    // Gives the number of each left row's match in rows().
    void probe(const Batch &left, int64 *matches) const;
    const Batch &rows() const { return *rows_; }

private:
    void compute_suffix_minimums();
    void apply_bound_by_ranks(const Batch &left, Span *candidates) const;
    void apply_bound_by_rows(const Batch &left, Span *candidates) const;

    JoinCondition &condition_;
    MemoryContext memory_ = CurrentMemoryContext;
    engine::EntityLayout layout_;
    engine::ValueDictionaries dictionaries_;
    engine::RowStore store_;

    Vector<int64> starts_; // of each entity's rows, and the end of the last
    const Batch *rows_ = nullptr;
    Vector<int64> suffix_min_; // a rank if the bound has ranks, or else a row number
};

} // namespace feature_ext::join
