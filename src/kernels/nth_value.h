// The n-th of a sequence of values that leave oldest first. It keeps only those that may yet be the n-th.
#pragma once

#include "kernels/queue.h"

namespace feature_ext::kernels {

// Values has a type Value, keep(value), which makes a copy that lasts, and discard(copy).
template <typename Values>
class NthValue {
public:
    using Value = typename Values::Value;

    NthValue(Values values, bool moving) : values_(values), moving_(moving) {}

    // Call this before adding the first value. n counts from 1 at the oldest, or from -1 at the newest; 0 is
    // no value.
    void set_n(int64_t n) { n_ = n; }

    void add(Value value) {
        ++count_;
        if (n_ < 0 || (n_ > 0 && count_ >= n_ && (moving_ || count_ == n_)))
            kept_.push(values_.keep(value));
        if (n_ < 0 && kept_.size() + n_ > 0)
            values_.discard(kept_.pop());
    }

    void remove_oldest() {
        if (--count_ < 0) [[unlikely]]
            fail_unknown_row();
        if (n_ > 0 ? kept_.size() > 0 : kept_.size() > count_)
            values_.discard(kept_.pop());
    }

    // The n-th value, or nullptr if there are too few.
    const Value *get() const {
        const bool present = n_ < 0 ? kept_.size() + n_ == 0 : kept_.size() > 0;
        return present ? &kept_.at(kept_.positions().begin) : nullptr;
    }

    // With a negative n: the newest -n values.
    const Queue<Value> &kept() const { return kept_; }

private:
    Values values_;
    bool moving_;
    int64_t n_ = 0;
    int64_t count_ = 0;
    Queue<Value> kept_; // the n-th value, and later ones
};

} // namespace feature_ext::kernels
