// Parses and checks Adobe's filter definition JSON.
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

// A sequence as the filter defines it. For each batch it becomes the Sequence of kernels/sequence.h.
struct SequenceDefinition {
    struct Step {
        kernels::SequenceStep::Kind kind = kernels::SequenceStep::Kind::any_of;
        const Predicate *predicate = nullptr;
        GroupScope scope = GroupScope::event; // what the predicate is evaluated on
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

    // Whether any rule outside a sequence has this subject.
    bool reads(Rule::Subject subject) const;

    Kind kind;
    Vector<const Predicate *> parts = {};
    GroupScope scope = GroupScope::event; // of a container
    const Rule *rule = nullptr;
    const SequenceDefinition *sequence = nullptr;
};

// Parses any part of a filter, or a whole saved filter. The result is to be evaluated on single events.
const Predicate *read_filter(const Json &filter, Model &model);

// Parses an include or a search. It tests one value of the component `own_id`, which may be null, and the
// event that holds the value. Its verbs are case-sensitive unless they say otherwise. The type is as
// Comparison takes it.
const Predicate *read_include(const Json &test, const char *own_id, Model &model, Oid own_type = JSONBOID);
// Evaluates the result of read_include on a value, and on the elements that are chosen.
bool holds_for_choice(const Predicate &include, ValueId own_value);

} // namespace feature_ext::journeys
