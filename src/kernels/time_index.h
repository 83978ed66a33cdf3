// Finds the first or last row of a span whose time lies in a range, among rows whose times are in no order.
//
// Each level holds all the times, cut into runs that are sorted and 16 times longer than the level below's. A
// search steps over the longest runs that fit, and goes down into the first that holds a time in range.
#pragma once

#include "kernels/frame_search.h"

namespace feature_ext::kernels {

// Both ends are included.
struct TimeRange {
    int64_t earliest;
    int64_t latest;
};

class TimeIndex {
public:
    void clear();

    // Adds a row. Positions must increase from call to call.
    void add(int64_t position, int64_t time);

    int64_t size() const { return static_cast<int64_t>(positions_.size()); }
    int64_t count_before(int64_t position) const;
    int64_t find(End end, Span rows, TimeRange times) const;

private:
    static constexpr int levels = 5;

    static int64_t run_length(int level) { return int64_t{1} << (4 * level); }
    bool run_holds(int level, int64_t start, TimeRange times) const;

    Vector<int64_t> positions_;
    std::array<Vector<int64_t>, levels> times_; // whole runs only
};

} // namespace feature_ext::kernels
