// Folds a span of rows that only moves forwards, in amortised constant time a row.
//
// The span is split at a pivot. Rows after the pivot are folded as they arrive; for rows before it, the
// fold of every suffix is known. When the span's start passes the pivot, the pivot jumps to the span's end.
// Nothing is ever subtracted, so minima work, and a float sum keeps no trace of rows that have left.
//
// Only one block of suffixes is stored, plus one checkpoint a block from which to rebuild the others. So a
// span of millions of rows takes kilobytes.
#pragma once

#include "kernels/frame.h"
#include "kernels/host.h"

namespace feature_ext::kernels {

// A Fold has a type State, whose default value stands for no rows, and an associative
// State combine(State earlier, State later).
template <typename Fold, int64_t block_rows = 2048>
class SlidingFold {
public:
    using State = typename Fold::State;

    explicit SlidingFold(Fold fold = {}) : fold_(fold) {}

    // Lets the next span start anywhere.
    void reset() { end_ = 0; }

    // `lift(position)` gives the State of one row. It is asked only about rows of `rows`.
    template <typename Lift>
    [[gnu::always_inline]] State over(Span rows, const Lift &lift) {
        if (rows.begin >= end_) {
            pivot_ = end_ = rows.begin;
            after_pivot_ = State{};
        } else if (rows.begin > pivot_) {
            move_pivot(rows, lift);
        }
        State after = after_pivot_;
        int64_t end = end_;
        for (; end < rows.end; ++end) {
            check_interrupts_at(end);
            after = fold_.combine(after, lift(end));
        }
        after_pivot_ = after;
        end_ = end;
        return rows.begin == pivot_ ? after : fold_.combine(suffix_from(rows.begin, lift), after);
    }

private:
    // Blocks are counted backwards from the pivot.
    uint64_t distance_of(int64_t position) const { return static_cast<uint64_t>(pivot_ - 1 - position); }

    template <typename Lift>
    void move_pivot(Span rows, const Lift &lift) {
        pivot_ = end_ = rows.end;
        after_pivot_ = State{};
        if (const auto needed = static_cast<size_t>(std::min(rows.size(), block_rows));
            suffixes_.size() < needed)
            suffixes_.resize(needed);
        checkpoints_.clear();
        const uint64_t last_block = distance_of(rows.begin) / block_rows;
        for (uint64_t block = 0; block < last_block; ++block) {
            check_interrupts();
            load_block(block, rows.begin, lift);
            checkpoints_.push_back(suffixes_.back());
        }
        load_block(last_block, rows.begin, lift);
    }

    template <typename Lift>
    void load_block(uint64_t block, int64_t first_row, const Lift &lift) {
        const int64_t end = pivot_ - static_cast<int64_t>(block) * block_rows;
        const int64_t count = std::min(end - first_row, block_rows);
        State suffix = block == 0 ? State{} : checkpoints_[block - 1];
        State *suffixes = suffixes_.data();
        for (int64_t back = 0; back < count; ++back)
            suffixes[back] = suffix = fold_.combine(lift(end - 1 - back), suffix);
        loaded_block_ = block;
    }

    template <typename Lift>
    [[gnu::always_inline]] State suffix_from(int64_t position, const Lift &lift) {
        const uint64_t distance = distance_of(position);
        if (distance / block_rows != loaded_block_) [[unlikely]]
            load_block(distance / block_rows, position, lift);
        return suffixes_[distance % block_rows];
    }

    [[no_unique_address]] Fold fold_;
    int64_t pivot_ = 0;
    int64_t end_ = 0;
    State after_pivot_{};
    uint64_t loaded_block_ = 0;
    Vector<State> suffixes_;    // of the loaded block
    Vector<State> checkpoints_; // [b] folds the blocks 0 to b
};

} // namespace feature_ext::kernels
