// Evaluates filters on the events of a batch.
#pragma once

#include "journeys/engine/predicate.h"

namespace feature_ext::journeys {

class FilterEvaluator {
public:
    // Filters see only the events of these groups.
    FilterEvaluator(const Events &events, const LocalClock &clock, const Groups &visible)
        : events_(events), clock_(clock), visible_(visible) {}

    // Marks each event of each group that passes. The marks of events that are not visible mean nothing.
    Marks evaluate(const Predicate &predicate, GroupScope scope) const;

private:
    void spread(Marks &marks, GroupScope scope) const;

    Marks evaluate_rule(const Rule &rule, GroupScope scope) const;
    Marks evaluate_totals(const Rule &rule, GroupScope scope) const;
    Marks evaluate_distinct_counts(const Rule &rule, GroupScope scope) const;
    const ValueColumn &values_read_by(const Rule &rule, ValueColumn &storage) const;

    Marks evaluate_sequence(const SequenceDefinition &definition) const;
    kernels::SequenceStep make_step(const SequenceDefinition::Step &definition, Vector<Marks> &storage) const;
    kernels::SequenceLimit make_limit(const SequenceDefinition::Limit &definition,
                                      Vector<Vector<int64>> &storage) const;
    Vector<int64> scale_of(const SequenceDefinition::Limit &limit) const;

    const Events &events_;
    const LocalClock &clock_;
    const Groups &visible_;
};

} // namespace feature_ext::journeys
