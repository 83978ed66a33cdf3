// Finds the first or last row of a span whose time lies in a range.
#include "kernels/time_index.h"

namespace feature_ext::kernels {

void TimeIndex::clear() {
    positions_.clear();
    for (Vector<int64_t> &level : times_)
        level.clear();
}

void TimeIndex::add(int64_t position, int64_t time) {
    positions_.push_back(position);
    times_[0].push_back(time);
    for (int level = 1; level < levels && size() % run_length(level) == 0; ++level) {
        Vector<int64_t> &times = times_[level];
        const auto run = times.insert(times.end(), times_[0].end() - run_length(level), times_[0].end());
        std::sort(run, times.end());
    }
}

int64_t TimeIndex::count_before(int64_t position) const {
    return std::ranges::lower_bound(positions_, position) - positions_.begin();
}

int64_t TimeIndex::find(End end, Span rows, TimeRange times) const {
    Span entries{count_before(rows.begin), count_before(rows.end)};
    int highest_level = levels - 1;
    while (!entries.empty()) {
        const int64_t edge = end == End::first ? entries.begin : entries.end;
        int level = highest_level;
        while (edge % run_length(level) != 0 || run_length(level) > entries.size())
            --level;
        const int64_t start = end == End::first ? edge : edge - run_length(level);

        if (run_holds(level, start, times)) {
            if (level == 0)
                return positions_[start];
            highest_level = level - 1;
        } else if (end == End::first) {
            entries.begin += run_length(level);
        } else {
            entries.end = start;
        }
    }
    return no_row;
}

bool TimeIndex::run_holds(int level, int64_t start, TimeRange times) const {
    const auto begin = times_[level].begin() + start;
    const auto end = begin + run_length(level);
    const auto found = std::lower_bound(begin, end, times.earliest);
    return found != end && *found <= times.latest;
}

} // namespace feature_ext::kernels
