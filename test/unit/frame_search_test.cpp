// The frame searches against looking at every row.
#include "kernels/frame_search.h"
#include "kernels/nth_match.h"

#include "random_frames.h"

#include <gtest/gtest.h>

namespace feature_ext::kernels {
namespace {

constexpr int64_t most_rows = 60;

// Calls `check(search, frame, test, matching rows of the frame)` with one search over many partitions.
template <typename Search, typename Check>
void for_random_frames(const Check &check) {
    RandomFrames random(1);
    Search search;
    for (int partition = 0; partition < 3000 && !testing::Test::HasFailure(); ++partition) {
        search.reset();
        const std::vector<bool> matches = random.flags(most_rows + 5);
        for (const Frame &frame : random.next_partition(most_rows)) {
            const auto test = [&](int64_t position) {
                EXPECT_TRUE(frame.partition.contains(position));
                return matches[position];
            };
            check(search, frame, test, rows_where(frame, test));
        }
    }
}

int64_t element(const std::vector<int64_t> &rows, int64_t index) {
    return index >= 0 && index < std::ssize(rows) ? rows[index] : no_row;
}

// The n-th of the rows that lie strictly on one side of `row`.
int64_t nth_from(const std::vector<int64_t> &rows, Direction direction, int64_t row, int64_t n) {
    return direction == Direction::backward
               ? element(rows, std::ranges::lower_bound(rows, row) - rows.begin() - n)
               : element(rows, std::ranges::upper_bound(rows, row) - rows.begin() + n - 1);
}

template <End end>
void check_outermost() {
    for_random_frames<OutermostMatch<end>>([](auto &search, const Frame &frame, auto test, const auto &rows) {
        EXPECT_EQ(search.in(frame, test), element(rows, end == End::first ? 0 : std::ssize(rows) - 1));
        const auto all = rows_where(frame, [](int64_t) { return true; });
        EXPECT_EQ(outermost_row<end>(frame), element(all, end == End::first ? 0 : std::ssize(all) - 1));
    });
}

template <Direction direction>
void check_nearest() {
    for_random_frames<NearestMatch<direction>>(
        [](auto &search, const Frame &frame, auto test, const auto &rows) {
            const Verdict found = search.in(frame, [&](int64_t position) {
                EXPECT_TRUE(frame.contains(position));
                return Verdict{test(position), position};
            });
            const int64_t just_past = frame.row + (direction == Direction::backward ? 1 : -1);
            EXPECT_EQ(found.matches ? found.value : no_row, nth_from(rows, direction, just_past, 1));
        });
}

template <Direction direction>
void check_nth(int64_t least, int64_t most) {
    RandomFrames random(2);
    for_random_frames<NthMatch<direction>>(
        [&](auto &search, const Frame &frame, auto test, const auto &rows) {
            const int64_t n = random.between(least, most);
            const Span side = side_of<direction>(frame, false);
            EXPECT_EQ(search.in(side, n, test), nth_from(rows, direction, frame.row, n));
            const auto all = rows_where(frame, [](int64_t) { return true; });
            EXPECT_EQ(nth_row<direction>(side, n), nth_from(all, direction, frame.row, n));
        });
}

TEST(FrameSearch, FindsTheFirstAndLastMatch) {
    check_outermost<End::first>();
    check_outermost<End::last>();
}

TEST(FrameSearch, FindsTheNearestMatch) {
    check_nearest<Direction::backward>();
    check_nearest<Direction::forward>();
}

TEST(FrameSearch, FindsTheNthMatch) {
    for (const auto &[least, most] : {std::pair{1, 1}, {3, 3}, {1, 8}}) {
        check_nth<Direction::backward>(least, most);
        check_nth<Direction::forward>(least, most);
    }
}

// A volatile argument may say something else each time that it is read.
TEST(FrameSearch, StaysInTheSpanWhenTheTestIsFickle) {
    RandomFrames random(3);
    const auto check = [&](auto &search, const Frame &frame, auto /*test*/, const auto & /*rows*/) {
        const int64_t found = search.in(frame.rows, 2, [&](int64_t position) {
            EXPECT_TRUE(frame.partition.contains(position));
            return random.one_in(2);
        });
        EXPECT_TRUE(found == no_row || frame.rows.contains(found));
    };
    for_random_frames<NthMatch<Direction::backward>>(check);
    for_random_frames<NthMatch<Direction::forward>>(check);
}

TEST(FrameSearch, TestsEachRowAFewTimes) {
    constexpr int64_t size = 20'000;
    for (const int64_t spacing : {int64_t{1}, size / 7, size}) {
        int64_t tests = 0;
        const auto test = [&](int64_t position) {
            ++tests;
            return position % spacing == 0;
        };
        OutermostMatch<End::first> first;
        OutermostMatch<End::last> last;
        NearestMatch<Direction::backward> previous;
        NearestMatch<Direction::forward> next;
        NthMatch<Direction::backward> nth_previous;
        NthMatch<Direction::forward> nth_next;
        for (int64_t row = 0; row < size; ++row) {
            const Frame frame = wide_frame_with_gap(row, size);
            first.in(frame, test);
            last.in(frame, test);
            previous.in(frame, test);
            next.in(frame, test);
            nth_previous.in(frame.before_gap(), 1000, test);
            nth_next.in(frame.after_gap(), 1000, test);
        }
        EXPECT_LT(tests, 6 * 4 * size);
    }
}

} // namespace
} // namespace feature_ext::kernels
