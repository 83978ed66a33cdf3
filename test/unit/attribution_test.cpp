// The attribution kernels against looking at every row.
#include "kernels/attribution.h"

#include "random_frames.h"

#include <gtest/gtest.h>

#include <numeric>

namespace feature_ext::kernels {
namespace {

int64_t outermost(End end, const std::vector<int64_t> &rows) {
    if (rows.empty())
        return no_row;
    return end == End::first ? rows.front() : rows.back();
}

template <End end>
void check_segments() {
    RandomFrames random(1);
    TouchInSegment<end> search;
    for (int partition = 0; partition < 3000; ++partition) {
        search.reset();
        const std::vector<bool> touches = random.flags(65);
        const std::vector<bool> cuts = random.flags(65);
        std::vector<int> segments(cuts.size());
        std::inclusive_scan(cuts.begin(), cuts.end(), segments.begin(), std::plus{}, 0);

        for (const Frame &frame : random.next_partition(60)) {
            const auto starts_segment = [&](int64_t position) {
                EXPECT_TRUE(frame.partition.contains(position - 1) && frame.partition.contains(position));
                return cuts[position];
            };
            const auto eligible = rows_where(frame, [&](int64_t position) {
                return touches[position] && segments[position] == segments[frame.row];
            });
            ASSERT_EQ(search.in(
                          frame, [&](int64_t position) { return touches[position]; }, starts_segment),
                      outermost(end, eligible));
        }
    }
}

// Rising, falling or level; exactly, with some noise, or with a few outliers.
std::vector<int64_t> random_times(RandomFrames &random, int64_t count) {
    const int64_t slope = random.between(-1, 1);
    const int64_t noise = random.one_in(4) ? random.between(1, 200) : 0;
    const bool has_outliers = random.one_in(4);
    std::vector<int64_t> times;
    for (int64_t trend = 0; std::ssize(times) < count; trend += slope * random.between(0, 5)) {
        const int64_t jump = has_outliers && random.one_in(30) ? random.between(-100, 100) : 0;
        times.push_back(trend + random.between(0, noise) + jump);
    }
    return times;
}

template <End end>
void check_timeouts(int partitions, int64_t most_rows) {
    RandomFrames random(2);
    TouchInTime<end> search;
    for (int partition = 0; partition < partitions; ++partition) {
        search.reset();
        const std::vector<bool> touches = random.flags(most_rows + 5);
        const std::vector<int64_t> times = random_times(random, most_rows + 5);
        const auto touch = [&](int64_t position) { return Verdict{touches[position], times[position]}; };
        const bool timeout_varies = random.one_in(5);
        int64_t timeout = random.one_in(10) ? forever : random.between(0, 30);

        for (const Frame &frame : random.next_partition(most_rows)) {
            if (timeout_varies)
                timeout = random.between(0, 30);
            const auto eligible = rows_where(frame, [&](int64_t position) {
                return touches[position] && std::abs(times[position] - times[frame.row]) <= timeout;
            });
            ASSERT_EQ(search.in(frame, times[frame.row], timeout, touch), outermost(end, eligible));
        }
    }
}

TEST(Attribution, KeepsToTheSegment) {
    check_segments<End::first>();
    check_segments<End::last>();
}

TEST(Attribution, KeepsToTheTimeout) {
    check_timeouts<End::first>(4000, 60);
    check_timeouts<End::last>(4000, 60);
    check_timeouts<End::first>(40, 800);
    check_timeouts<End::last>(40, 800);
}

TEST(Attribution, ReadsOrderedTimesAFewTimesWithNoLimit) {
    constexpr int64_t size = 200'000;
    for (const int64_t slope : {1, -1}) {
        for (const int64_t spacing : {int64_t{1}, size / 7}) {
            TouchInTime<End::last> search;
            int64_t reads = 0;
            for (int64_t row = 0; row < size; ++row) {
                search.in(wide_frame_with_gap(row, size), slope * row, size / 20, [&](int64_t position) {
                    ++reads;
                    return Verdict{position % spacing == 0, slope * position};
                });
            }
            EXPECT_LT(reads, 10 * size);
        }
    }
}

TEST(Attribution, LimitsUnorderedTouchesByFrame) {
    constexpr int64_t limit = TouchInTime<End::first>::most_unordered_touches;
    constexpr int64_t size = 3 * limit;
    const auto touch = [](int64_t position) { return Verdict{true, position % 3}; };
    const auto frame = [](int64_t row, int64_t length) {
        return Frame{row, {0, size}, {row, row + length}, {0, 0}, false};
    };
    TouchInTime<End::first> search;
    for (int64_t row = 0; row < 2 * limit; row += 30'000)
        EXPECT_EQ(search.in(frame(row, limit), 2, 0, touch), row + 2);
    search.reset();
    EXPECT_THROW(search.in(frame(0, limit + 1), 2, 0, touch), std::runtime_error);
}

TEST(Attribution, TakesExtremeTimes) {
    const std::vector<int64_t> times{-forever + 1, 0, forever - 1};
    const auto touch = [&](int64_t position) { return Verdict{true, times[position]}; };
    const Frame frame{2, {0, 3}, {0, 3}, {0, 0}, false};
    EXPECT_EQ(TouchInTime<End::first>().in(frame, times[2], forever, touch), 0);
    EXPECT_EQ(TouchInTime<End::first>().in(frame, times[2], forever - 1, touch), 1);
    EXPECT_EQ(TouchInTime<End::last>().in(frame, times[0], forever - 1, touch), 1);
}

TEST(TimeIndex, AgreesWithAScanAtEveryLevel) {
    constexpr int64_t size = 140'000;
    RandomFrames random(3);
    std::vector<int64_t> times;
    TimeIndex index;
    for (int64_t position = 0; position < size; ++position) {
        times.push_back(random.between(0, size));
        index.add(position, times.back());
    }
    for (int query = 0; query < 100; ++query) {
        const Span rows{random.between(0, size / 2), random.between(size / 2, size)};
        const int64_t earliest = random.between(0, size);
        const TimeRange range{earliest, earliest + random.between(0, 3)};
        const auto eligible = rows_where({0, {0, size}, rows, {0, 0}, false}, [&](int64_t position) {
            return range.earliest <= times[position] && times[position] <= range.latest;
        });
        for (const End end : {End::first, End::last})
            ASSERT_EQ(index.find(end, rows, range), outermost(end, eligible));
    }
}

} // namespace
} // namespace feature_ext::kernels
