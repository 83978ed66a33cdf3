#include "journeys/engine/filter.h"

namespace feature_ext::journeys {
namespace {

void negate(Marks &marks) {
    for (uint8 &mark : marks)
        mark ^= 1;
}

void fill(Marks &marks, Span group, bool mark) {
    std::fill(marks.begin() + group.begin, marks.begin() + group.end, mark);
}

bool any_value(const ValueColumn &column, int64 event) {
    return std::ranges::any_of(column.in_event(event), [](ValueId id) { return id != no_value; });
}

int64 count_new(std::span<const ValueId> ids, Span group, SeenInGroup &seen) {
    return std::ranges::count_if(ids, [&](ValueId id) { return id != no_value && seen.is_first(id, group); });
}

int64 count_distinct(const ValueColumn &column, Span group, SeenInGroup &seen) {
    int64 count = 0;
    for (int64 event = group.begin; event < group.end; ++event) {
        kernels::check_interrupts_at(event);
        count += count_new(column.in_event(event), group, seen);
    }
    return count;
}

// As count_distinct, for allocation "all". There each event's values are a prefix of one list for its session
// or person.
int64 count_gathered(const ValueColumn &column, Span group, SeenInGroup &seen) {
    const Span last = column.level->in_event(group.end - 1);
    const Span all{column.level->in_event(group.begin).begin, last.end};
    return all.begin == last.begin ? last.size()
                                   : count_new(part_of(std::span(column.ids), all), group, seen);
}

// Evaluates one rule of an include, ignoring "not-". Another component is read at the elements that are
// chosen.
bool rule_holds_for_choice(const Rule &rule, ValueId own_value) {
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

// Marks all events of each group in which some event is marked.
void FilterEvaluator::spread(Marks &marks, GroupScope scope) const {
    if (scope == GroupScope::event)
        return;
    for (const Span group : visible_.of(scope)) {
        if (memchr(&marks[group.begin], 1, group.size()) != nullptr)
            fill(marks, group, true);
    }
}

Marks FilterEvaluator::evaluate(const Predicate &predicate, GroupScope scope) const {
    using enum Predicate::Kind;
    CHECK_FOR_INTERRUPTS();
    if (predicate.kind == rule)
        return evaluate_rule(*predicate.rule, scope);
    if (predicate.kind == sequence) {
        Marks marks = evaluate_sequence(*predicate.sequence);
        if (predicate.sequence->keep != kernels::KeptEvents::whole)
            spread(marks, scope);
        return marks;
    }

    Marks marks = evaluate(*predicate.parts.front(), predicate.kind == container ? predicate.scope : scope);
    if (predicate.kind == container && predicate.scope < scope)
        spread(marks, scope);
    if (predicate.kind == negation)
        negate(marks);
    for (const Predicate *part : std::span(predicate.parts).subspan(1)) {
        if (predicate.kind == all_of)
            std::ranges::transform(marks, evaluate(*part, scope), marks.begin(), std::bit_and());
        else
            std::ranges::transform(marks, evaluate(*part, scope), marks.begin(), std::bit_or());
    }
    return marks;
}

const ValueColumn &FilterEvaluator::values_read_by(const Rule &rule, ValueColumn &storage) const {
    const ValueColumn &set = rule.dimension->set;
    if (rule.allocation != Rule::AllocationModel::nonrepeating)
        return rule.allocation == Rule::AllocationModel::repeating ? *rule.dimension->values : set;

    storage = set;
    kernels::KeyMap<WordKeys, int64> last_set_by(word_keys); // one more than the event
    visible_.for_each(rule.allocation_scope, [&](Span group) {
        int64 previous = -1;
        for (int64 event = group.begin; event < group.end; ++event) {
            if (!any_value(set, event))
                continue;
            const Span elements = set.level->in_event(event);
            for (int64 element = elements.begin; element < elements.end; ++element) {
                if (last_set_by.find_or_add(set.ids[element]).value == previous)
                    storage.ids[element] = no_value;
            }
            previous = event + 1;
            for (const ValueId id : set.in_event(event))
                last_set_by.find_or_add(id).value = previous;
        }
    });
    return storage;
}

Marks FilterEvaluator::evaluate_rule(const Rule &rule, GroupScope scope) const {
    if (rule.subject != Rule::Subject::dimension)
        return rule.subject == Rule::Subject::metric ? evaluate_totals(rule, scope)
                                                     : evaluate_distinct_counts(rule, scope);

    ValueColumn storage{nullptr};
    const ValueColumn &column = values_read_by(rule, storage);
    const auto passes = [&comparison = *rule.comparison](ValueId id) { return comparison.passes(id); };
    Marks marks(events_.size());
    if (column.level->parent == nullptr) {
        std::ranges::transform(column.ids, marks.begin(), passes);
    } else {
        // With allocation "all", events share their elements, so each is tested only once.
        Vector<int64> passed_before{0};
        for (const ValueId id : column.ids)
            passed_before.push_back(passed_before.back() + (passes(id) ? 1 : 0));
        visible_.for_each_event([&](int64 event) {
            const Span elements = column.level->in_event(event);
            marks[event] = passed_before[elements.end] > passed_before[elements.begin];
        });
    }

    // "not-exists" holds if no event of the group has a value. Another negation holds if it does for some
    // event.
    const bool negates_group = rule.verb.operation == Verb::Operation::exists;
    if (rule.verb.is_negated && !negates_group)
        negate(marks);
    spread(marks, scope);
    if (rule.verb.is_negated && negates_group)
        negate(marks);
    return marks;
}

Marks FilterEvaluator::evaluate_totals(const Rule &rule, GroupScope scope) const {
    const Metric &metric = *rule.metric;
    Marks marks(events_.size());
    visible_.for_each(scope, [&](Span group) {
        Sum total;
        bool exists = metric.counts.has_value();
        if (metric.counts == GroupScope::session)
            total.add(Amount::whole(events_.session_numbers[group.end - 1] -
                                    events_.session_numbers[group.begin] + 1));
        else if (metric.counts)
            total.add(Amount::whole(metric.counts == GroupScope::event ? group.size() : 1));
        for (int64 event = group.begin; !metric.counts && event < group.end; ++event) {
            for (const Amount amount : metric.in_event(event)) {
                exists = exists || amount.exists();
                total.add(amount);
            }
        }
        const bool passes =
            rule.verb.operation == Verb::Operation::exists ? exists : rule.comparison->passes(total);
        fill(marks, group, passes != rule.verb.is_negated);
    });
    return marks;
}

Marks FilterEvaluator::evaluate_distinct_counts(const Rule &rule, GroupScope scope) const {
    ValueColumn storage{nullptr};
    const ValueColumn &column = values_read_by(rule, storage);
    SeenInGroup seen;
    Marks marks(events_.size());
    visible_.for_each(scope, [&](Span group) {
        const int64 count = column.level == rule.dimension->set.level ? count_distinct(column, group, seen)
                                                                      : count_gathered(column, group, seen);
        fill(marks, group, rule.comparison->passes(Sum(Amount::whole(count))) != rule.verb.is_negated);
    });
    return marks;
}

kernels::SequenceStep FilterEvaluator::make_step(const SequenceDefinition::Step &definition,
                                                 Vector<Marks> &storage) const {
    kernels::SequenceStep step{definition.kind};
    if (definition.predicate != nullptr)
        step.marks = storage.emplace_back(evaluate(*definition.predicate, definition.scope)).data();
    if (definition.kind == kernels::SequenceStep::Kind::span)
        step.spans = visible_.of(definition.scope);
    for (const SequenceDefinition::Step &member : definition.members)
        step.members.push_back(make_step(member, storage));
    return step;
}

Vector<int64> FilterEvaluator::scale_of(const SequenceDefinition::Limit &limit) const {
    using enum SequenceDefinition::Limit::Unit;
    if (limit.unit != events && limit.unit != values)
        return limit.unit == sessions ? events_.session_numbers : events_.times;
    Vector<int64> scale(events_.size());
    int64 count = 0;
    visible_.for_each_event([&](int64 event) {
        count += limit.unit == events || any_value(limit.dimension->set, event) ? 1 : 0;
        scale[event] = count;
    });
    return scale;
}

kernels::SequenceLimit FilterEvaluator::make_limit(const SequenceDefinition::Limit &definition,
                                                   Vector<Vector<int64>> &storage) const {
    Vector<int64> scale = scale_of(definition);
    Vector<int64> bounds = scale;
    if (definition.unit == SequenceDefinition::Limit::Unit::months) {
        clock_.add_months(bounds, definition.count);
    } else {
        for (int64 &bound : bounds)
            bound = std::min(bound, PG_INT64_MAX - definition.count) + definition.count;
    }
    return {definition.wants_within, storage.emplace_back(std::move(scale)).data(),
            storage.emplace_back(std::move(bounds)).data()};
}

Marks FilterEvaluator::evaluate_sequence(const SequenceDefinition &definition) const {
    // A vector that moves keeps its elements where they are.
    Vector<Marks> marks;
    Vector<Vector<int64>> scales;
    kernels::Sequence sequence;
    for (const SequenceDefinition::Step &step : definition.steps)
        sequence.steps.push_back(make_step(step, marks));
    for (const SequenceDefinition::Gap &gap : definition.gaps) {
        sequence.gaps.push_back({make_step(gap.excluded, marks)});
        for (const SequenceDefinition::Limit &limit : gap.limits)
            sequence.gaps.back().limits.push_back(make_limit(limit, scales));
    }
    Vector<Span> single_events;
    if (definition.scope == GroupScope::event)
        visible_.for_each(GroupScope::event, [&](Span event) { single_events.push_back(event); });
    return match_sequence(sequence, definition.keep,
                          definition.scope == GroupScope::event ? single_events
                                                                : visible_.of(definition.scope),
                          events_.size());
}

bool holds_for_choice(const Predicate &include, ValueId own_value) {
    const auto holds = [own_value](const Predicate *part) { return holds_for_choice(*part, own_value); };
    switch (include.kind) {
    case Predicate::Kind::rule:
        return rule_holds_for_choice(*include.rule, own_value) != include.rule->verb.is_negated;
    case Predicate::Kind::any_of:
        return std::ranges::any_of(include.parts, holds);
    case Predicate::Kind::negation:
        return std::ranges::none_of(include.parts, holds);
    default:
        return std::ranges::all_of(include.parts, holds);
    }
}

} // namespace feature_ext::journeys
