// The middle of a bag of integers that come and go, in amortised logarithmic time each.
#pragma once

#include "kernels/queue.h"

#include <algorithm>
#include <span>
#include <utility>

namespace feature_ext::kernels {

// A max-heap from which any value can be removed. The value is only noted, and goes when it reaches the top
// or when such values fill half of the heap.
class RemovableHeap {
public:
    int64_t size() const { return std::ssize(values_) - std::ssize(removed_); }
    int64_t top() const { return values_.front(); }

    // In no order, and with removed values that have yet to go.
    std::span<const int64_t> stored() const { return values_; }

    void push(int64_t value) { push_onto(values_, value); }

    int64_t pop() {
        const int64_t value = pop_from(values_);
        settle();
        return value;
    }

    void remove(int64_t value) {
        if (size() == 0) [[unlikely]]
            fail_unknown_row();
        push_onto(removed_, value);
        settle();
        if (std::ssize(removed_) > size() + tolerated_removals)
            compact();
    }

private:
    static constexpr int64_t tolerated_removals = 32;

    static void push_onto(Vector<int64_t> &heap, int64_t value) {
        heap.push_back(value);
        std::push_heap(heap.begin(), heap.end());
    }

    static int64_t pop_from(Vector<int64_t> &heap) {
        std::pop_heap(heap.begin(), heap.end());
        const int64_t value = heap.back();
        heap.pop_back();
        return value;
    }

    void settle() {
        while (!removed_.empty() && removed_.front() >= values_.front()) {
            check_interrupts();
            pop_from(removed_);
            pop_from(values_);
        }
    }

    // Values in descending order are a heap.
    void compact() {
        Vector<int64_t> descending(values_.get_allocator());
        descending.reserve(size());
        while (!values_.empty()) {
            check_interrupts();
            descending.push_back(pop());
        }
        values_.swap(descending);
    }

    Vector<int64_t> values_;
    Vector<int64_t> removed_;
};

class Median {
public:
    int64_t size() const { return lower_.size() + upper_.size(); }

    void add(int64_t value) {
        if (belongs_in_lower(value))
            lower_.push(value);
        else
            upper_.push(~value);
        balance();
    }

    void remove(int64_t value) {
        if (belongs_in_lower(value))
            lower_.remove(value);
        else
            upper_.remove(~value);
        balance();
    }

    // The middle two values, or the middle one twice. There must be a value.
    std::pair<int64_t, int64_t> middle() const {
        return {lower_.top(), lower_.size() > upper_.size() ? lower_.top() : ~upper_.top()};
    }

    // Visits the values. This is valid only if no value was ever removed.
    template <typename Visit>
    void for_each(const Visit &visit) const {
        for (const int64_t value : lower_.stored())
            visit(value);
        for (const int64_t value : upper_.stored())
            visit(~value);
    }

private:
    bool belongs_in_lower(int64_t value) const { return lower_.size() == 0 || value <= lower_.top(); }

    void balance() {
        if (lower_.size() > upper_.size() + 1)
            upper_.push(~lower_.pop());
        else if (lower_.size() < upper_.size())
            lower_.push(~upper_.pop());
    }

    RemovableHeap lower_; // as many values as upper_, or one more
    RemovableHeap upper_; // complements, which reverse the order
};

} // namespace feature_ext::kernels
