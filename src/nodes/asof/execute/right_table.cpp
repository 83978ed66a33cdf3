#include "nodes/asof/execute/right_table.h"

#include "engine/sort/sorted_batch.h"

namespace feature_ext::join {
namespace {

// The bytes that a row takes outside the store: its columns, a sorted copy of them, and its suffix minimum.
size_t bytes_per_row(const JoinCondition &condition) {
    const size_t columns =
        condition.right.columns.size() * (sizeof(Datum) + sizeof(bool) + sizeof(engine::Code));
    const size_t sorting = condition.right.order.empty() ? 0 : columns + 3 * sizeof(int64);
    return columns + sorting + (condition.bound.exists() ? sizeof(int64) : 0);
}

engine::EntityLayout layout_of(JoinCondition &condition, double expected_rows) {
    const Types types = condition.right.types;
    return {types,   static_cast<int>(types.size()), &condition.right.key,
            nullptr, bytes_per_row(condition),       expected_rows};
}

} // namespace

RightTable::RightTable(JoinCondition &condition, double expected_rows)
    : condition_(condition), layout_(layout_of(condition, expected_rows)),
      dictionaries_(layout_, get_hash_memory_limit()),
      store_(layout_, dictionaries_, get_hash_memory_limit() / 4) {}

size_t RightTable::bytes() const {
    return store_.bytes() + dictionaries_.bytes() + store_.rows() * layout_.bytes_per_row;
}

void RightTable::finish() {
    const MemoryScope scope(memory_);
    store_.group();
    // If there is a key, entity 0 is that of NULL and of unknown keys. It has no rows, and so no group.
    if (!condition_.right.key.parts().empty() || store_.rows() == 0)
        starts_.push_back(0);
    for (size_t group = 0; group <= store_.groups(); ++group)
        starts_.push_back(store_.first_row_of(group));

    auto *all = make<Batch>();
    all->rows = store_.rows();
    all->entity_ends = std::span(starts_).subspan(1);
    all->columns.resize(layout_.types.size());
    for (const int column : condition_.right.columns)
        all->columns[column] = store_.gather(column, 0, store_.groups(), memory_);
    rows_ = engine::sort_batch(*all, layout_.types, condition_.right.order, condition_.right.columns).batch;
    if (condition_.bound.exists())
        compute_suffix_minimums();
}

void RightTable::compute_suffix_minimums() {
    const std::span<const SortKey> keys = condition_.bound.keys();
    const bool has_ranks = condition_.bound.has_ranks();
    const Datum *values = rows_->columns[keys.front().column()].values;
    suffix_min_.resize(rows_->rows);
    for (size_t entity = 0; entity + 1 < starts_.size(); ++entity) {
        const int64 best = starts_[entity + 1] - 1;
        for (int64 row = best; row >= starts_[entity]; --row) {
            CHECK_FOR_INTERRUPTS();
            const int64 own = has_ranks ? keys.front().rank(values[row]) : row;
            const bool is_new_minimum =
                row == best ||
                (has_ranks ? own < suffix_min_[row + 1]
                           : engine::compare_rows(*rows_, keys, row, suffix_min_[row + 1]) < 0);
            suffix_min_[row] = is_new_minimum ? own : suffix_min_[row + 1];
        }
    }
}

// All the batch's binary searches take each step together, with no branch, so that their cache misses
// overlap.
void RightTable::apply_bound_by_ranks(const Batch &left, Span *candidates) const {
    struct Search {
        int64 limit;
        int64 begin;
        int64 size;
        int row;
    };
    Search searches[block_rows];
    const Bound &bound = condition_.bound;
    const Column values = left.columns[bound.columns().front().left];
    int open = 0;
    for (int row = 0; row < left.rows; ++row) {
        Span &range = candidates[row];
        const std::optional<int64> limit = bound.highest_rank(values, row);
        searches[open] = {limit.value_or(0), range.begin, range.size(), row};
        open += static_cast<int>(limit && !range.empty());
        range.end = range.begin;
    }
    const int64 *suffix_min = suffix_min_.data();
    while (open > 0) {
        for (Search search : std::span(searches, std::exchange(open, 0))) {
            const int64 half = search.size / 2;
            const auto is_admitted = static_cast<int64>(suffix_min[search.begin + half] <= search.limit);
            search.begin += is_admitted * (half + 1);
            search.size = (search.size - is_admitted) / 2;
            __builtin_prefetch(suffix_min + search.begin + search.size / 2);
            candidates[search.row].end = search.begin;
            searches[open] = search;
            open += static_cast<int>(search.size > 0);
        }
    }
}

void RightTable::apply_bound_by_rows(const Batch &left, Span *candidates) const {
    for (int row = 0; row < left.rows; ++row) {
        const auto is_admitted = [&](int64 least_row) {
            return condition_.bound.admits({left, row}, {*rows_, least_row});
        };
        Span &range = candidates[row];
        range.end = std::partition_point(suffix_min_.begin() + range.begin, suffix_min_.begin() + range.end,
                                         is_admitted) -
                    suffix_min_.begin();
    }
}

// A loop for each step lets the cache misses of several rows overlap.
void RightTable::probe(const Batch &left, int64 *matches) const {
    engine::Code entities[block_rows];
    condition_.left.key.hash(left);
    store_.look_up(condition_.left.key, static_cast<int>(left.rows), entities);
    Span candidates[block_rows];
    for (int row = 0; row < left.rows; ++row)
        candidates[row] = {starts_[entities[row]], starts_[entities[row] + 1]};
    if (condition_.bound.has_ranks())
        apply_bound_by_ranks(left, candidates);
    else if (condition_.bound.exists())
        apply_bound_by_rows(left, candidates);
    for (int row = 0; row < left.rows; ++row)
        matches[row] = condition_.best_match({left, row}, *rows_, candidates[row]);
}

} // namespace feature_ext::join
