// Judges filters on the events of a batch.
#pragma once

#include "journeys/engine/predicate.h"

namespace feature_ext::journeys {

class FilterJudge {
public:
    // Filters see only the events of these groups.
    FilterJudge(const Events &events, const LocalClock &clock, const Groups &visible)
        : events_(events), clock_(clock), visible_(visible) {}

    // Marks each event of each group that passes. The marks of events that are not visible mean nothing.
    Marks judge(const Predicate &predicate, Scope scope) const;

private:
    void spread(Marks &marks, Scope scope) const;

    Marks judge_rule(const Rule &rule, Scope scope) const;
    Marks judge_totals(const Rule &rule, Scope scope) const;
    Marks judge_distinct_counts(const Rule &rule, Scope scope) const;
    const ValueColumn &values_read_by(const Rule &rule, ValueColumn &storage) const;

    Marks judge_sequence(const SequenceDefinition &definition) const;
    kernels::Step make_step(const SequenceDefinition::Step &definition, Vector<Marks> &storage) const;
    kernels::Limit make_limit(const SequenceDefinition::Limit &definition,
                              Vector<Vector<int64>> &storage) const;
    Vector<int64> scale_of(const SequenceDefinition::Limit &limit) const;

    const Events &events_;
    const LocalClock &clock_;
    const Groups &visible_;
};

} // namespace feature_ext::journeys
