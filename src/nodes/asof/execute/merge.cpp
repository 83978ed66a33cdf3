#include "nodes/asof/execute/merge.h"

#include "engine/sort/sorted_batch.h"

namespace feature_ext::join {
namespace {

const Batch *sorted(Batch &rows, const JoinSide &side) {
    return engine::sort_batch(rows, side.types, side.order, side.columns).batch;
}

} // namespace

Merge::Merge(const JoinCondition &condition, EntityPairs &input)
    : condition_(condition), input_(input), output_(condition, condition.left_number.has_value()) {}

void Merge::start() {
    close();
    input_.start();
}

void Merge::close() {
    input_.close();
    matched_ = {};
    next_row_ = 0;
}

const Batch *Merge::next() {
    for (;;) {
        while (next_row_ < matched_.end) {
            const std::span matches(matches_ + (next_row_ - matched_.begin), matched_.end - next_row_);
            next_row_ += output_.write(*left_, next_row_, matches, *right_);
            if (output_.batch().rows > 0)
                return &output_.batch();
        }
        if (matched_.begin == 0 && !load_entities())
            return nullptr;
        if (left_->resident())
            match_entities();
        else
            match_paged_rows();
        next_row_ = matched_.begin;
    }
}

bool Merge::load_entities() {
    while (const std::optional<BatchPair> pair = input_.next()) {
        CHECK_FOR_INTERRUPTS();
        const auto [left, right] = *pair;
        Assert(left->entity_ends.size() == right->entity_ends.size() &&
               left->resident() == right->resident());
        if (left->rows == 0)
            continue;
        const MemoryScope scope(left->memory);
        left_ = sorted(*left, condition_.left);
        right_ = sorted(*right, condition_.right);
        matches_ = make_array<int64>(left->memory, left->resident() ? left->rows : block_rows);
        matched_ = {left->rows, left->rows};
        right_end_ = right->rows;
        return true;
    }
    return false;
}

void Merge::match_entities() {
    Span left{};
    Span right{};
    for (size_t entity = 0; entity < left_->entity_ends.size(); ++entity) {
        left = {left.end, left_->entity_ends[entity]};
        right = {right.end, right_->entity_ends[entity]};
        match(left, right, matches_ + left.begin);
    }
    matched_ = {0, left_->rows};
}

void Merge::match_paged_rows() {
    matched_ = {std::max<int64>(matched_.begin - block_rows, 0), matched_.begin};
    right_end_ = match(matched_, {0, right_end_}, matches_);
}

// Matches rows of one entity. Returns the end of the right rows that earlier left rows may need.
int64 Merge::match(Span left, Span right, int64 *matches) const {
    const Bound &bound = condition_.bound;
    const bool compares_ranks = bound.has_ranks() && left_->resident();
    const Column limits = compares_ranks ? left_->columns[bound.columns().front().left] : Column{};
    const Datum *values = compares_ranks ? right_->columns[bound.columns().front().right].values : nullptr;
    for (int64 row = left.end - 1; row >= left.begin; --row) {
        CHECK_FOR_INTERRUPTS();
        if (!compares_ranks) {
            for (; !right.empty() && !bound.admits({*left_, row}, {*right_, right.end - 1}); --right.end)
                CHECK_FOR_INTERRUPTS();
        } else if (const std::optional<int64> limit = bound.highest_rank(limits, row)) {
            const SortKey &key = bound.keys().front();
            while (!right.empty() && key.rank(values[right.end - 1]) > *limit)
                --right.end;
        } else {
            right.end = right.begin;
        }
        matches[row - left.begin] = condition_.best_match({*left_, row}, *right_, right);
    }
    return right.end;
}

} // namespace feature_ext::join
