// A fold (see sliding_fold.h) of values that are handed over one at a time, as they are to an aggregate.
#pragma once

#include "kernels/queue.h"
#include "kernels/sliding_fold.h"

#include <type_traits>

namespace feature_ext::kernels {

// Values leave in the order in which they came. Each costs amortised constant time.
template <typename Fold, typename Value>
class FoldQueue {
public:
    int64_t size() const { return values_.size(); }
    void push(Value value) { values_.push(value); }
    Value pop() { return values_.pop(); }

    typename Fold::State state() {
        return fold_.over(values_.positions(),
                          [&](int64_t position) { return Fold::of(values_.at(position)); });
    }

private:
    Queue<Value> values_;
    SlidingFold<Fold> fold_;
};

// No value ever leaves, so none is kept.
template <typename Fold, typename Value>
class RunningFold {
public:
    void push(Value value) { state_ = Fold::combine(state_, Fold::of(value)); }
    [[noreturn]] Value pop() { fail_unknown_row(); }
    typename Fold::State state() const { return state_; }

private:
    typename Fold::State state_;
};

template <typename Fold, typename Value, bool moving>
using AggregateFold = std::conditional_t<moving, FoldQueue<Fold, Value>, RunningFold<Fold, Value>>;

} // namespace feature_ext::kernels
