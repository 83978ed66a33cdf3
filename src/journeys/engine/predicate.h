// Adobe's filter definition JSON, read and checked.
#pragma once

#include "journeys/engine/comparison.h"
#include "journeys/engine/model.h"

namespace feature_ext::journeys {

struct Predicate;

struct Rule {
    enum class Subject { own_value, dimension, distinct_count, metric };
    // Which of a dimension's values count.
    enum class AllocationModel { repeating, instance, nonrepeating };

    Verb verb;
    Subject subject = Subject::own_value;
    Comparison *comparison = nullptr;
    const Dimension *dimension = nullptr;
    const Metric *metric = nullptr;
    AllocationModel allocation = AllocationModel::repeating;
    GroupScope allocation_scope = GroupScope::person;
};

// These mirror kernels/sequence.h.
struct SequenceDefinition {
    struct Step {
        kernels::SequenceStep::Kind kind = kernels::SequenceStep::Kind::any_of;
        const Predicate *predicate = nullptr;
        GroupScope scope = GroupScope::event; // what the predicate is judged on
        Vector<Step> members = {};
    };

    struct Limit {
        enum class Unit { microseconds, months, events, sessions, values };

        bool wants_within;
        Unit unit;
        int64 count;
        const Dimension *dimension = nullptr;
    };

    struct Gap {
        Step excluded;
        Vector<Limit> limits;
    };

    GroupScope scope;
    kernels::KeptEvents keep = kernels::KeptEvents::whole;
    Vector<Step> steps = {};
    Vector<Gap> gaps = Vector<Gap>(1);
};

struct Predicate {
    enum class Kind { all_of, any_of, negation, container, rule, sequence };

    // Not counting its sequences.
    bool reads(Rule::Subject subject) const;

    Kind kind;
    Vector<const Predicate *> parts = {};
    GroupScope scope = GroupScope::event; // of a container
    const Rule *rule = nullptr;
    const SequenceDefinition *sequence = nullptr;
};

// Takes any node, or a whole saved filter. It is to be judged on single events.
const Predicate *read_filter(const Json &filter, Model &model);

// A test of one value of the component `own_id`, which may be null, and of the event that holds it. Its verbs
// heed case unless they say otherwise. The type is as Comparison takes it.
const Predicate *read_include(const Json &test, const char *own_id, Model &model, Oid own_type = JSONBOID);
// Judges one of those on the elements that are chosen.
bool holds_for_choice(const Predicate &include, ValueId own_value);

} // namespace feature_ext::journeys
