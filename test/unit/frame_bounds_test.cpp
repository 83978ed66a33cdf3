// The kernels that find the bounds of OpenMLDB's frames and of timeline frames, each against a model that
// tests every row.
#include "kernels/openmldb_frame.h"
#include "kernels/recent_windows.h"
#include "random_frames.h"

#include <gtest/gtest.h>

namespace feature_ext::kernels {
namespace {

ParsedFrame parse(std::string_view text) {
    std::vector<std::string_view> words;
    while (!text.empty()) {
        words.push_back(text.substr(0, text.find(' ')));
        text.remove_prefix(std::min(words.back().size() + 1, text.size()));
    }
    return parse_openmldb_frame(words);
}

TEST(OpenmldbFrame, ParsesEveryPartOfTheClause) {
    const ParsedFrame parsed = parse("rows_range BETWEEN 2h OPEN PRECEDING AND 5 PRECEDING MAXSIZE 7 EXCLUDE "
                                     "CURRENT_TIME EXCLUDE CURRENT ROW INSTANCE_NOT_IN_WINDOW");
    EXPECT_EQ(parsed.error, nullptr);
    EXPECT_EQ(parsed.frame, (OpenmldbFrame{true, true, {7'200'000, true}, {5, false}, 7, true, true, true}));
    EXPECT_EQ(parse("ROWS UNBOUNDED PRECEDING").frame, OpenmldbFrame().unbounded());
    EXPECT_EQ(parse_duration("7D"), 604'800'000);
    EXPECT_EQ(parse_duration("9223372036854775807s"), std::nullopt);
}

TEST(OpenmldbFrame, PointsAtTheWordThatIsWrong) {
    const std::array<std::pair<std::string_view, size_t>, 7> mistakes{{
        {"RANGE 1 PRECEDING", 0},
        {"ROWS 1s PRECEDING", 1},
        {"ROWS 1 FOLLOWING", 2},
        {"ROWS BETWEEN 1 PRECEDING", 4},
        {"ROWS BETWEEN 1 PRECEDING AND 2 PRECEDING", 5},
        {"ROWS_RANGE 1 PRECEDING MAXSIZE 0", 4},
        {"ROWS 1 PRECEDING EXCLUDE TIES", 4},
    }};
    for (const auto &[text, word] : mistakes) {
        EXPECT_NE(parse(text).error, nullptr) << text;
        EXPECT_EQ(parse(text).error_word, word) << text;
    }
}

OpenmldbFrame random_clause(RandomFrames &random) {
    OpenmldbFrame clause;
    clause.by_time = random.one_in(2);
    clause.end = {random.one_in(2) ? 0 : random.between(0, 3), random.one_in(4)};
    clause.start = {clause.end.amount + random.between(0, 6), random.one_in(3)};
    if (random.one_in(5))
        clause.start = {OpenmldbFrame::endless};
    if (clause.by_time && random.one_in(3))
        clause.max_size = random.between(1, 4);
    clause.excludes_current_time = random.one_in(3);
    clause.excludes_current_row = random.one_in(3);
    clause.excludes_primary_rows = random.one_in(3);
    return clause;
}

using Times = std::vector<std::optional<int64_t>>;

// Appends rows in the order of their times, with NULLs last.
void add_rows(RandomFrames &random, Times &times) {
    for (int64_t rows = random.between(0, 12), now = 0; rows > 0; --rows)
        times.emplace_back(now += random.between(0, 2));
    times.resize(times.size() + random.between(0, 2));
}

// The frame of a row, whose other rows must be among `candidates`.
std::vector<int64_t> frame_by_model(const OpenmldbFrame &clause, int64_t unit, const Times &times,
                                    int64_t row, Span candidates) {
    std::vector<int64_t> earlier;
    const int64_t now = times[row].value_or(INT64_MIN);
    for (int64_t other = candidates.begin; other < candidates.end; ++other) {
        if (const int64_t time = times[other].value_or(INT64_MAX);
            time < now || (time == now && !clause.excludes_current_time))
            earlier.push_back(other);
    }
    // The distance is in microseconds, and a row counts as a millisecond.
    const auto is_in_bounds = [&](int64_t distance) {
        const bool is_too_far = clause.start.amount != OpenmldbFrame::endless &&
                                distance + (clause.start.is_open ? 1 : 0) > clause.start.amount * 1000;
        return !is_too_far && distance - (clause.end.is_open ? 1 : 0) >= clause.end.amount * 1000;
    };
    std::vector<int64_t> rows;
    for (int64_t rows_back = std::ssize(earlier); const int64_t other : earlier) {
        if (is_in_bounds(clause.by_time ? (now - times[other].value_or(0)) * unit : rows_back * 1000))
            rows.push_back(other);
        --rows_back;
    }
    if (is_in_bounds(0) && !clause.excludes_current_row)
        rows.push_back(row);
    rows.erase(rows.begin(), rows.end() - std::min(std::ssize(rows), clause.max_size));
    return rows;
}

void check_frames(uint64_t seed) {
    RandomFrames random(seed);
    const OpenmldbFrame clause = random_clause(random);
    const int64_t unit = std::array{400, 1000, 2500}[seed % 3];
    OpenmldbFrameFinder finder(clause, unit);
    Times times;
    for (int partitions = 0; partitions < 3; ++partitions) {
        const int64_t begin = std::ssize(times);
        if (clause.excludes_primary_rows)
            add_rows(random, times);
        const int64_t first_primary = std::ssize(times);
        add_rows(random, times);
        for (int64_t row = begin; row < std::ssize(times); ++row) {
            const Frame frame = finder.next(row, {begin, std::ssize(times)}, row >= first_primary,
                                            [&](int64_t other) { return times[other]; });
            const Span candidates{begin, clause.excludes_primary_rows ? first_primary : row};
            ASSERT_EQ(rows_where(frame, [](int64_t) { return true; }),
                      row >= first_primary ? frame_by_model(clause, unit, times, row, candidates)
                                           : std::vector<int64_t>())
                << seed << " " << row;
        }
    }
}

TEST(OpenmldbFrame, HoldsTheRowsThatTheClauseDescribes) {
    for (uint64_t seed = 0; seed < 3000 && !HasFailure(); ++seed)
        check_frames(seed);
}

TEST(OpenmldbFrame, CountsNoCurrentRowAtAnInstant) {
    OpenmldbFrameFinder finder(parse("ROWS_RANGE 10 PRECEDING MAXSIZE 2").frame, 1000);
    const Times times{1, 5, 6, 7};
    const auto time_of = [&](int64_t row) { return times[row]; };
    EXPECT_EQ(finder.at_instant(8, 4, time_of).begin, 2);
    EXPECT_EQ(finder.at_instant(17, 4, time_of).begin, 3);
    EXPECT_TRUE(finder.at_instant(18, 4, time_of).empty());
}

TEST(RecentPeriods, BeginAtTheFirstRowOfTheLatestWindows) {
    // In units of six hours, a day ends at each multiple of 4.
    Calendar days(Period::day, 4);
    for (uint64_t seed = 0; seed < 300; ++seed) {
        RandomFrames random(seed);
        const int64_t windows = random.between(1, 4);
        RecentPeriods recent(days, windows);
        std::vector<int64_t> times;
        for (int partitions = 0; partitions < 3; ++partitions) {
            const int64_t first = std::ssize(times);
            recent.start_at(first);
            for (int64_t now = -30; now < 30; now += random.between(0, random.one_in(8) ? 20 : 4)) {
                // The other times are ticks, which have no row.
                if (random.one_in(2))
                    times.push_back(now);
                int64_t boundary = now;
                while (boundary % 4 != 0)
                    ++boundary;
                const auto has_left = [&](int64_t time) { return time <= boundary - 4 * windows; };
                ASSERT_EQ(recent.begin_at(now, std::ssize(times), [&](int64_t row) { return times[row]; }),
                          first + std::count_if(times.begin() + first, times.end(), has_left))
                    << seed << " " << now;
            }
        }
    }
}

TEST(RecentRuns, BeginAtTheFirstRowOfTheLatestWindows) {
    for (uint64_t seed = 0; seed < 300; ++seed) {
        RandomFrames random(seed);
        const int64_t windows = random.between(1, 4);
        const std::vector<bool> opens = random.flags(120);
        RecentRuns recent(windows);
        for (const Span partition : {Span{0, 50}, Span{50, 120}}) {
            recent.start_at(partition.begin);
            for (int64_t row = partition.begin; row < partition.end; row += random.between(0, 3)) {
                int64_t begin = row;
                for (int64_t seen = 0; begin > partition.begin && (!opens[begin] || ++seen < windows);)
                    --begin;
                ASSERT_EQ(recent.begin_at(row, [&](int64_t other) { return opens[other]; }), begin)
                    << seed << " " << row;
            }
        }
    }
}

} // namespace
} // namespace feature_ext::kernels
