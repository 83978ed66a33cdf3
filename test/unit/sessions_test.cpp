// Sessionizer against working out each event's place from scratch, and the arithmetic of elapsed time.
#include "kernels/sessions.h"

#include "random_frames.h"

#include <gtest/gtest.h>

namespace feature_ext::kernels {
namespace {

std::optional<int64_t> gap_before(const std::vector<SessionEvent> &events, size_t index) {
    const std::optional<int64_t> now = events[index].time;
    if (!now)
        return std::nullopt;
    while (index-- > 0) {
        if (const std::optional<int64_t> then = events[index].time)
            return *now - *then;
    }
    return 0;
}

bool opens_session(const std::vector<SessionEvent> &events, size_t index) {
    return index == 0 || events[index].starts_session || events[index - 1].ends_session ||
           std::abs(gap_before(events, index).value_or(0)) > events[index].timeout;
}

TEST(Sessions, AgreeWithBruteForce) {
    RandomFrames random(1);
    Sessionizer sessionizer;
    for (int partition = 0; partition < 500; ++partition) {
        sessionizer.reset();
        std::vector<SessionEvent> events;
        for (int64_t left = random.between(1, 40); left > 0; --left) {
            events.push_back({random.one_in(5) ? std::nullopt : std::optional(random.between(-10, 10)),
                              random.one_in(3) ? forever : random.between(0, 15), random.one_in(9),
                              random.one_in(9)});
            sessionizer.add(events.back());

            int64_t number = 0;
            size_t start = 0;
            for (size_t index = 0; index < events.size(); ++index) {
                if (opens_session(events, index)) {
                    ++number;
                    start = index;
                }
            }
            ASSERT_EQ(sessionizer.place().gap, gap_before(events, events.size() - 1));
            ASSERT_EQ(sessionizer.place().number, number);
            ASSERT_EQ(sessionizer.place().depth, events.size() - start);
        }
    }
}

TEST(Elapsed, DropsTheFractionTowardZero) {
    using enum TimeUnit;
    for (const auto &[unit, length] : {std::pair{seconds, 1}, {minutes, 60}, {hours, 3600}, {days, 86400}}) {
        const int64_t three = 3 * microseconds_per_second * length;
        EXPECT_EQ(whole_units(three, unit), 3);
        EXPECT_EQ(whole_units(three - 1, unit), 2);
        EXPECT_EQ(whole_units(1 - three, unit), -2);
    }
}

TEST(Elapsed, RefusesToOverflow) {
    EXPECT_EQ(elapsed(forever, 0), -forever);
    EXPECT_THROW(elapsed(-1, forever), std::runtime_error);
}

} // namespace
} // namespace feature_ext::kernels
