// Judges the `include` of a component, or a search, on one value.
#include "journeys/engine/predicate.h"

namespace feature_ext::journeys {
namespace {

// Without any "not-". Another component is read where it meets the elements that are chosen.
bool passes(const Rule &rule, ValueId own_value) {
    bool found = false;
    if (rule.subject == Rule::Subject::own_value)
        return rule.comparison->passes(own_value);
    if (rule.subject == Rule::Subject::dimension) {
        const ValueColumn &column = rule.dimension->set;
        column.level->for_each_choice(
            [&](int64 element) { found = found || rule.comparison->passes(column.ids[element]); });
        return found;
    }
    Sum total;
    rule.metric->level->for_each_choice([&](int64 element) {
        found = found || rule.metric->amounts[element].exists();
        total.add(rule.metric->amounts[element]);
    });
    return rule.verb.operation == Verb::Operation::exists ? found : rule.comparison->passes(total);
}

} // namespace

bool holds_for_choice(const Predicate &include, ValueId own_value) {
    const auto holds = [own_value](const Predicate *part) { return holds_for_choice(*part, own_value); };
    switch (include.kind) {
    case Predicate::Kind::rule:
        return passes(*include.rule, own_value) != include.rule->verb.is_negated;
    case Predicate::Kind::any_of:
        return std::ranges::any_of(include.parts, holds);
    case Predicate::Kind::negation:
        return std::ranges::none_of(include.parts, holds);
    default:
        return std::ranges::all_of(include.parts, holds);
    }
}

} // namespace feature_ext::journeys
