#include "journeys/engine/predicate.h"

#include "journeys/errors.h"

namespace feature_ext::journeys {
namespace {

using Kind = Predicate::Kind;
using Step = SequenceDefinition::Step;
using Limit = SequenceDefinition::Limit;

constexpr int deepest_nesting = 100;

std::string_view function_of(const Json &node) {
    if (!node.is_object())
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("a part of a filter must be a JSON object, not %s", node.printed()),
                errhint("filter_rule, filter_con and filter_seq make them."));
    return node.text("func");
}

bool is_logic_group(std::string_view function) {
    return function == "sequence-and" || function == "sequence-or";
}

bool stands_between_steps(std::string_view function) {
    return function.ends_with("-restriction") || function == "exclude-next-checkpoint";
}

Vector<Json> parts_of(const Json &node, const char *key) {
    Vector<Json> parts = node.items(key);
    if (parts.empty())
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("\"%s\" of a filter's \"%s\" cannot be empty", key, node.text("func")));
    return parts;
}

// The id in a reference such as "variables/page" or "metrics/orders".
const char *id_in(const Json &reference, std::string_view prefix) {
    const char *name = reference.text("name");
    return std::string_view(name).starts_with(prefix) ? name + prefix.size() : name;
}

class PredicateParser {
public:
    PredicateParser(Model &model, bool is_include, const char *own_id, Oid own_type = JSONBOID)
        : model_(model), is_include_(is_include), own_id_(own_id), own_type_(own_type) {}

    const Predicate *predicate(const Json &node, GroupScope scope, int depth);

private:
    static int deeper(int depth);
    const Predicate *container(const Json &node, int depth);
    const Rule *rule(const Json &node);
    void read_subject(const Json &node, Rule &rule);
    void read_dimension(const Json &reference, const Json &subject, Rule &rule);
    void check_subject(const Rule &rule) const;
    bool is_own(const char *id) const { return own_id_ != nullptr && strcmp(id, own_id_) == 0; }

    const SequenceDefinition *sequence(const Json &node, GroupScope scope, int depth);
    void read_stream(const Json &node, SequenceDefinition &sequence, int depth);
    Step step(const Json &node, GroupScope scope, int depth);
    Limit limit(const Json &node);

    Model &model_;
    bool is_include_;
    const char *own_id_;
    Oid own_type_;
};

int PredicateParser::deeper(int depth) {
    if (depth >= deepest_nesting)
        ereport(ERROR, errcode(ERRCODE_STATEMENT_TOO_COMPLEX),
                errmsg("a filter cannot be nested more than %d levels deep", deepest_nesting));
    CHECK_FOR_INTERRUPTS();
    check_stack_depth();
    return depth + 1;
}

const Predicate *PredicateParser::predicate(const Json &node, GroupScope scope, int depth) {
    depth = deeper(depth);
    if (node["func"].is_null() && node["definition"].is_object())
        return predicate(node["definition"], scope, depth);
    const std::string_view function = function_of(node);
    if (function == "segment")
        return predicate(node["container"], scope, depth);
    if (function == "container")
        return container(node, depth);
    if (function == "without")
        return make<Predicate>(Predicate{Kind::negation, {predicate(node["pred"], scope, depth)}});
    if (function == "and" || function == "or") {
        auto *list = make<Predicate>(Predicate{function == "and" ? Kind::all_of : Kind::any_of});
        for (const Json &part : parts_of(node, "preds"))
            list->parts.push_back(predicate(part, scope, depth));
        return list;
    }
    if (stands_between_steps(function))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("\"%s\" can only stand between the steps of an ordered sequence", function.data()));
    if (function.starts_with("sequence"))
        return make<Predicate>(Predicate{.kind = Kind::sequence, .sequence = sequence(node, scope, depth)});
    return make<Predicate>(Predicate{.kind = Kind::rule, .rule = rule(node)});
}

const Predicate *PredicateParser::container(const Json &node, int depth) {
    const GroupScope scope = scope_named("context", node.text("context"));
    if (is_include_ && scope != GroupScope::event)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("include tests single events, so its context cannot be \"%s\"", name_of(scope)));
    model_.need(scope);
    model_.events_needed.whole_groups |= scope != GroupScope::event;
    return make<Predicate>(Predicate{Kind::container, {predicate(node["pred"], scope, depth)}, scope});
}

void PredicateParser::read_dimension(const Json &reference, const Json &subject, Rule &rule) {
    const char *id = id_in(reference, "variables/");
    if (is_own(id))
        return;
    rule.subject = Rule::Subject::dimension;
    rule.dimension = model_.dimension(id);
    const Json allocation = (subject["allocation-model"].is_null() ? reference : subject)["allocation-model"];
    if (allocation.is_null())
        return;
    rule.allocation = static_cast<Rule::AllocationModel>(
        choose("allocation-model", allocation.text("func"),
               {"allocation-repeating", "allocation-instance", "allocation-dedupedInstance"}));
    if (rule.allocation == Rule::AllocationModel::nonrepeating) {
        const char *context = allocation.text_or("context", "visitors");
        rule.allocation_scope = scope_named("context", context);
        model_.need(rule.allocation_scope);
        model_.events_needed.whole_groups = true;
    }
}

void PredicateParser::read_subject(const Json &node, Rule &rule) {
    enum { attribute, distinct_count, component };
    const Json subject = node["val"].is_null() ? node["evt"] : node["val"];
    if (subject.is_null())
        return;
    const int kind = choose("subject of a rule", subject.text("func"),
                            {"attr", "total-distinct", "component", "total", "event"});
    const char *actual = kind == component ? model_.kind_of(subject.text("name")) : nullptr;
    if (kind == attribute || (kind == component && (actual == nullptr || strcmp(actual, "dimension") == 0)))
        return read_dimension(subject, subject, rule);
    if (kind == distinct_count) {
        read_dimension(subject["field"], subject, rule);
        rule.subject = Rule::Subject::distinct_count;
        return;
    }
    const char *id = id_in(subject["evt"].is_null() ? subject : subject["evt"], "metrics/");
    if (is_own(id))
        return;
    rule.subject = Rule::Subject::metric;
    rule.metric = is_include_ ? model_.added_metric("include", id) : model_.metric(id);
}

void PredicateParser::check_subject(const Rule &rule) const {
    using enum Rule::Subject;
    const char *verb = rule.verb.full_name();
    const bool compares = rule.verb.operation != Verb::Operation::exists;
    if (rule.subject == own_value && !is_include_)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("a rule with verb \"%s\" names no dimension or metric", verb));
    if (is_include_ &&
        (rule.subject == distinct_count || rule.allocation == Rule::AllocationModel::nonrepeating))
        ereport(
            ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("include tests single events, so it cannot count distinct values or look for repeats"));
    if (!rule.verb.compares_numbers &&
        (rule.subject == distinct_count || (rule.subject == metric && compares)))
        ereport(
            ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("verb \"%s\" cannot compare the %s \"%s\"", verb,
                   rule.subject == metric ? "total of" : "distinct count of",
                   rule.subject == metric ? rule.metric->id : rule.dimension->id),
            errhint("The verbs for numbers are eq, not-eq, lt, le, gt, ge, eq-any-of and not-eq-any-of."));
    if (rule.subject != dimension)
        return;
    if (rule.verb.compares_numbers && rule.dimension->is_bucketed)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("verb \"%s\" compares numbers, but the values of \"%s\" are the labels of buckets",
                       verb, rule.dimension->id));
    if (is_include_ && rule.dimension->needs_sessions_to_be_set)
        ereport(
            ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("include cannot test \"%s\", because sessions are found after it", rule.dimension->id));
}

const Rule *PredicateParser::rule(const Json &node) {
    auto *rule = make<Rule>(Rule{Verb::named(node.text("func"))});
    rule->verb.ignores_case = rule->verb.ignores_case && !is_include_;
    read_subject(node, *rule);
    check_subject(*rule);
    Oid type = rule->subject == Rule::Subject::own_value ? own_type_ : JSONBOID;
    if (const Dimension *dimension = rule->dimension; rule->subject == Rule::Subject::dimension) {
        // A rule from SQL ignores the zone of a time that it compares with the start of a period. Adobe's
        // rules convert it.
        const Oid period_type = is_from_sql(node) ? TIMESTAMPOID : TIMESTAMPTZOID;
        type = dimension->period ? period_type : dimension->holds_json ? JSONBOID : dimension->type;
    }
    rule->comparison = make<Comparison>(node, rule->verb, type, model_.values, model_.clock);
    return rule;
}

const SequenceDefinition *PredicateParser::sequence(const Json &node, GroupScope scope, int depth) {
    if (is_include_)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("include tests single events, so it cannot hold a sequence"));
    model_.events_needed.whole_groups = true;
    auto *sequence = make<SequenceDefinition>(SequenceDefinition{scope});
    if (is_logic_group(function_of(node))) {
        sequence->steps.push_back(step(node, scope, depth));
        sequence->gaps.emplace_back();
        return sequence;
    }
    sequence->keep = static_cast<kernels::KeptEvents>(
        choose("sequence", node.text("func"), {"sequence", "sequence-suffix", "sequence-prefix"}));
    if (sequence->keep != kernels::KeptEvents::whole) {
        sequence->scope = scope_named("context", node.text_or("context", name_of(scope)));
        model_.need(sequence->scope);
    }
    read_stream(node, *sequence, depth);
    for (const SequenceDefinition::Gap *gap : {&sequence->gaps.front(), &sequence->gaps.back()}) {
        if (!gap->limits.empty() && (gap->excluded.members.empty() || sequence->steps.empty()))
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("a limit in a sequence needs a step on each side, of which one may be excluded"));
    }
    return sequence;
}

void PredicateParser::read_stream(const Json &node, SequenceDefinition &sequence, int depth) {
    depth = deeper(depth);
    bool excludes_next = false;
    for (const Json &item : parts_of(node, "stream")) {
        const std::string_view function = function_of(item);
        if (function == "exclude-next-checkpoint") {
            excludes_next = true;
        } else if (stands_between_steps(function)) {
            sequence.gaps.back().limits.push_back(limit(item));
        } else if (function == "sequence") {
            if (excludes_next)
                ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                        errmsg("a sequence cannot be an excluded step by itself"),
                        errhint("Put it in a \"visits\" container."));
            read_stream(item, sequence, depth);
        } else if (std::exchange(excludes_next, false)) {
            sequence.gaps.back().excluded.members.push_back(step(item, sequence.scope, depth));
        } else {
            sequence.steps.push_back(step(item, sequence.scope, depth));
            sequence.gaps.emplace_back();
        }
    }
    if (excludes_next)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("\"exclude-next-checkpoint\" has no step after it"));
}

Step PredicateParser::step(const Json &node, GroupScope scope, int depth) {
    depth = deeper(depth);
    const std::string_view function = function_of(node);
    if (function == "container" && is_logic_group(function_of(node["pred"])))
        return step(node["pred"], scope, depth);
    if (is_logic_group(function)) {
        Step group{function == "sequence-and" ? kernels::SequenceStep::Kind::all_of
                                              : kernels::SequenceStep::Kind::any_of};
        for (const Json &member : parts_of(node, "checkpoints"))
            group.members.push_back(step(member, scope, depth));
        return group;
    }
    const Json holder = function == "without" ? node["pred"] : node;
    const GroupScope own = function_of(holder) == "container" ? scope_named("context", holder.text("context"))
                                                              : GroupScope::event;
    const GroupScope taken = std::min(own, scope);
    return {taken == GroupScope::event ? kernels::SequenceStep::Kind::event
                                       : kernels::SequenceStep::Kind::span,
            predicate(node, taken, depth), taken};
}

Limit PredicateParser::limit(const Json &node) {
    enum { time, container };
    Limit limit{choose("limit", node.text("limit"), {"within", "after"}) == 0, Limit::Unit::values,
                node.integer("count")};
    if (limit.count < 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("the count of a limit cannot be negative, as %d is", node.integer("count")));
    const int kind = choose("limit", node.text("func"),
                            {"time-restriction", "container-restriction", "dimension-restriction"});
    if (kind == time) {
        const Period period = period_named("unit", node.text("unit"));
        const int64 months = kernels::months_in(period);
        const int64 size = months > 0 ? months : kernels::fixed_length_of(period, USECS_PER_DAY);
        limit.unit = months > 0 ? Limit::Unit::months : Limit::Unit::microseconds;
        limit.count = std::min(limit.count, PG_INT64_MAX / size) * size;
    } else if (kind == container) {
        const bool in_events =
            choose("container of a limit", node.text("container"), {"hits", "visits"}) == 0;
        limit.unit = in_events ? Limit::Unit::events : Limit::Unit::sessions;
        model_.need(in_events ? GroupScope::event : GroupScope::session);
    } else {
        const char *id = id_in(node["attribute"], "variables/");
        if (model_.kind_of(id) == nullptr)
            ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
                    errmsg("unit \"%s\" of a limit is neither a known unit nor a dimension", id),
                    errhint("The units are minute, hour, day, week, month, quarter, year, hit and visit."));
        limit.dimension = model_.dimension(id);
    }
    return limit;
}

} // namespace

bool Predicate::reads(Rule::Subject subject) const {
    return (rule != nullptr && rule->subject == subject) ||
           std::ranges::any_of(parts, [subject](const Predicate *part) { return part->reads(subject); });
}

const Predicate *read_filter(const Json &filter, Model &model) {
    return PredicateParser(model, false, nullptr).predicate(filter, GroupScope::event, 0);
}

const Predicate *read_include(const Json &test, const char *own_id, Model &model, Oid own_type) {
    return PredicateParser(model, true, own_id, own_type).predicate(test, GroupScope::event, 0);
}

} // namespace feature_ext::journeys
