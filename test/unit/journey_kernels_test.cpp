// The kernels behind journey reports, each against a model that tries every choice of events.
#include "kernels/funnel.h"
#include "kernels/sequence.h"
#include "kernels/touch_credits.h"
#include "random_frames.h"

#include <cmath>
#include <deque>
#include <gtest/gtest.h>
#include <map>
#include <set>

namespace feature_ext::kernels {
namespace {

Marks random_marks(RandomFrames &random, int64_t events, int64_t rarity) {
    Marks marks(events);
    for (uint8_t &mark : marks)
        mark = random.one_in(rarity) ? 1 : 0;
    return marks;
}

// Times that never fall, and often tie.
std::vector<int64_t> random_times(RandomFrames &random, int64_t events) {
    std::vector<int64_t> times(events);
    for (int64_t now = 0; int64_t & time : times)
        time = now += random.between(0, 3);
    return times;
}

// A random sequence over random groups, which owns all that the sequence points to.
class RandomSequence {
public:
    static constexpr int64_t events = 24;

    explicit RandomSequence(uint64_t seed) : random_(seed), times_(random_times(random_, events)) {
        // Some events are in no group.
        for (int64_t begin = random_.between(0, 1); begin < events; begin += random_.between(0, 1)) {
            const int64_t end = std::min(begin + random_.between(1, 14), events);
            groups.push_back({begin, end});
            for (; begin < end; begin = sessions_.back().end)
                sessions_.push_back({begin, std::min(begin + random_.between(1, 3), end)});
        }
        const int64_t steps = random_.between(0, 3);
        for (int64_t number = 0; number <= steps; ++number) {
            SequenceGap &gap = sequence.gaps.emplace_back();
            if (steps == 0 || random_.one_in(3))
                gap.excluded.members.push_back(random_step(1));
            const bool is_inner = number > 0 && number < steps;
            while (steps > 0 && (is_inner || !gap.excluded.members.empty()) && random_.one_in(3))
                gap.limits.push_back(random_limit());
            if (number < steps)
                sequence.steps.push_back(random_step(2));
        }
    }

    std::vector<Span> groups;
    Sequence sequence;

private:
    SequenceStep random_step(int depth) {
        SequenceStep step{static_cast<SequenceStep::Kind>(random_.between(0, depth > 0 ? 3 : 1))};
        if (step.kind == SequenceStep::Kind::span)
            step.spans = sessions_;
        if (step.kind <= SequenceStep::Kind::span) {
            step.marks = marks_.emplace_back(random_marks(random_, events, 3)).data();
            return step;
        }
        for (int64_t members = random_.between(1, 3); members > 0; --members)
            step.members.push_back(random_step(depth - 1));
        return step;
    }

    SequenceLimit random_limit() {
        std::vector<int64_t> &bounds = bounds_.emplace_back(times_);
        for (const int64_t length = random_.between(0, 6); int64_t & bound : bounds)
            bound += length;
        return {random_.one_in(2), times_.data(), bounds.data()};
    }

    RandomFrames random_;
    std::vector<int64_t> times_;
    std::vector<Span> sessions_;
    std::deque<Marks> marks_;
    std::deque<std::vector<int64_t>> bounds_;
};

// The first and last event of each occurrence of a step.
using Occurrences = std::set<std::pair<int64_t, int64_t>>;

Occurrences together(const Occurrences &some, const Occurrences &others) {
    Occurrences both;
    for (const auto &[first, last] : some) {
        for (const auto &[other_first, other_last] : others)
            both.emplace(std::min(first, other_first), std::max(last, other_last));
    }
    return both;
}

Occurrences occurrences_of(const SequenceStep &step, Span group) {
    Occurrences found;
    for (int64_t event = group.begin; step.kind == SequenceStep::Kind::event && event < group.end; ++event) {
        if (step.marks[event] != 0)
            found.emplace(event, event);
    }
    for (const Span span : step.spans) {
        if (group.contains(span.begin) && step.marks[span.begin] != 0)
            found.emplace(span.begin, span.end - 1);
    }
    for (const SequenceStep &member : step.members) {
        if (step.kind == SequenceStep::Kind::all_of && &member != &step.members.front())
            found = together(found, occurrences_of(member, group));
        else
            found.merge(occurrences_of(member, group));
    }
    return found;
}

bool keeps_limits(const SequenceGap &gap, int64_t end, int64_t start) {
    return end < start && std::ranges::all_of(gap.limits, [&](const SequenceLimit &limit) {
               return (limit.scale[start] <= limit.bounds[end]) == limit.wants_within;
           });
}

// Tries every occurrence of every step in one group.
struct SequenceModel {
    void extend(size_t step, int64_t first_end, int64_t start, int64_t end) {
        const SequenceGap &gap = sequence.gaps[step];
        const Occurrences excluded = occurrences_of(gap.excluded, group);
        if (step == sequence.steps.size()) {
            const auto follows = [&](const auto &other) {
                return step == 0 || keeps_limits(gap, end, other.first);
            };
            if (std::ranges::none_of(excluded, follows))
                matches.emplace(first_end, start);
            return;
        }
        for (const auto &next : occurrences_of(sequence.steps[step], group)) {
            const auto is_in_the_way = [&](const auto &other) {
                return step == 0 ? keeps_limits(gap, other.second, next.first)
                                 : end < other.first && other.second < next.first;
            };
            if ((step == 0 || keeps_limits(gap, end, next.first)) &&
                std::ranges::none_of(excluded, is_in_the_way))
                extend(step + 1, step == 0 ? next.second : first_end, next.first, next.second);
        }
    }

    const Sequence &sequence;
    Span group;
    std::set<std::pair<int64_t, int64_t>> matches =
        {}; // the end of the first step, and the start of the last
};

Marks kept_by_model(const RandomSequence &given, KeptEvents keep) {
    Marks kept(RandomSequence::events);
    for (const Span group : given.groups) {
        SequenceModel model{given.sequence, group};
        // With no steps, a match keeps the whole group.
        model.extend(0, group.end - 1, group.begin, group.begin);
        for (const auto &[first_end, last_start] : model.matches)
            std::fill(kept.begin() + (keep == KeptEvents::after ? last_start : group.begin),
                      kept.begin() + (keep == KeptEvents::before ? first_end + 1 : group.end), 1);
    }
    return kept;
}

TEST(Sequence, AgreesWithTryingEveryOccurrence) {
    int matches_of_three_steps = 0;
    for (uint64_t seed = 0; seed < 2000; ++seed) {
        const RandomSequence given(seed);
        for (const KeptEvents keep : {KeptEvents::whole, KeptEvents::before, KeptEvents::after}) {
            const Marks kept = match_sequence(given.sequence, keep, given.groups, RandomSequence::events);
            ASSERT_EQ(kept, kept_by_model(given, keep)) << seed << " " << static_cast<int>(keep);
            matches_of_three_steps +=
                given.sequence.steps.size() == 3 && std::ranges::count(kept, 1) > 0 ? 1 : 0;
        }
    }
    EXPECT_GT(matches_of_three_steps, 100);
}

// Tries every chain.
struct FunnelModel {
    bool may_follow(const std::vector<int32_t> &chain, int32_t event) const {
        const FunnelStep &step = steps[chain.size()];
        const int64_t wait = times[event] - times[chain.back()];
        const auto is_excluded = [&](int32_t other) {
            return chain.back() < other && other < event && !step.excluded.empty() &&
                   step.excluded[other] != 0;
        };
        return event > chain.back() && step.events[event] != 0 && wait <= step.within &&
               (!is_strict || wait > 0) && times[event] - times[chain.front()] <= within &&
               std::ranges::none_of(events, is_excluded);
    }

    // The longest chain that begins with this one, and the earliest of those.
    std::vector<int32_t> best_from(const std::vector<int32_t> &chain) const {
        std::vector<int32_t> best = chain;
        for (const int32_t event : events) {
            if (chain.size() == steps.size() || !may_follow(chain, event))
                continue;
            std::vector<int32_t> longer = chain;
            longer.push_back(event);
            if (longer = best_from(longer); longer.size() > best.size())
                best = longer;
        }
        return best;
    }

    std::vector<int64_t> times;
    int64_t within;
    bool is_strict;
    std::vector<FunnelStep> steps = {};
    std::vector<int32_t> events = {};
};

FunnelModel random_funnel(uint64_t seed) {
    constexpr int32_t events = 16;
    RandomFrames random(seed);
    FunnelModel model{random_times(random, events), random.one_in(2) ? forever : random.between(0, 12),
                      random.one_in(2)};
    model.steps.resize(random.between(1, 4));
    for (FunnelStep &step : model.steps) {
        step.events = random_marks(random, events, 2);
        if (&step != &model.steps.front() && random.one_in(4))
            step.within = random.between(0, 4);
        if (&step != &model.steps.front() && random.one_in(4))
            step.excluded = random_marks(random, events, 4);
    }
    for (int32_t event = 0; event < events; ++event) {
        if (!random.one_in(5))
            model.events.push_back(event);
    }
    return model;
}

TEST(Funnel, FindsTheBestChainFromEachStart) {
    for (uint64_t seed = 0; seed < 3000; ++seed) {
        const FunnelModel model = random_funnel(seed);
        std::vector<std::vector<int32_t>> expected;
        for (const int32_t start : model.events) {
            if (model.steps.front().events[start] != 0)
                expected.push_back(model.best_from({start}));
        }
        std::vector<std::vector<int32_t>> found;
        ChainFinder(model.steps, model.times.data(), model.within, model.is_strict)
            .for_each_chain(model.events,
                            [&](Chain chain) { found.emplace_back(chain.begin(), chain.end()); });
        std::ranges::sort(found);
        ASSERT_EQ(found, expected) << seed;
    }
}

TEST(Funnel, PrefersTheLongerChainAndThenTheEarlier) {
    EXPECT_TRUE(is_better(std::array{5, 6}, std::array{1}));
    EXPECT_TRUE(is_better(std::array{1, 6}, std::array{1, 7}));
    EXPECT_FALSE(is_better(std::array{1, 6}, std::array{1, 6}));
}

double weight_in(Span touches, int64_t touch, const CreditModel &model, std::span<const int64_t> times) {
    if (model.half_life > 0)
        return std::exp2(static_cast<double>(times[touch]) / model.half_life);
    if (!model.by_position)
        return 1;
    const auto [first, middle, last] = *model.by_position;
    // If no touch has any weight, they share alike.
    if (touches.size() == 1 || (touches.size() == 2 && first + last == 0))
        return 1;
    return touch == touches.begin     ? first
           : touch == touches.end - 1 ? last
                                      : middle / static_cast<double>(touches.size() - 2);
}

void check_credits(const CreditModel &model, uint64_t seed) {
    constexpr int64_t size = 30;
    RandomFrames random(seed);
    const std::vector<int64_t> times = random_times(random, size);
    Touches touches(model);
    for (const int64_t time : times)
        touches.add(time);

    std::vector<Conversion> conversions;
    std::map<int64_t, double> shared;
    std::map<int64_t, double> whole;
    for (Span own{0, random.between(1, 5)}; own.end <= size; own.end += random.between(0, 3)) {
        own.begin = std::min(own.begin + random.between(0, 3), own.end - 1);
        const auto amount = static_cast<double>(random.between(-20, 100));
        conversions.push_back({own, amount});
        double all_weights = 0;
        for (int64_t touch = own.begin; touch < own.end; ++touch)
            all_weights += weight_in(own, touch, model, times);
        for (int64_t touch = own.begin; touch < own.end; ++touch) {
            shared[touch] += amount * weight_in(own, touch, model, times) / all_weights;
            whole[touch] += amount;
        }
    }

    const TouchCredits credits(touches, conversions);
    for (const auto &[touch, credit] : shared) {
        ASSERT_NEAR(credits.credit(touch), credit, 1e-9) << seed << " " << touch;
        ASSERT_EQ(credits.total(credits.conversions_with(touch)), whole[touch]) << seed << " " << touch;
    }
}

TEST(TouchCredits, AgreeWithDividingEachConversion) {
    using Weights = std::array<double, 3>;
    for (const CreditModel &model :
         {CreditModel{}, CreditModel{std::nullopt, 2.5}, CreditModel{Weights{40, 20, 40}},
          CreditModel{Weights{20, 20, 60}}, CreditModel{Weights{0, 1, 0}}}) {
        for (uint64_t seed = 0; seed < 300 && !HasFailure(); ++seed)
            check_credits(model, seed);
    }
}

} // namespace
} // namespace feature_ext::kernels
