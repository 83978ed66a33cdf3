// The SQL functions that write Adobe's filter definition JSON. engine/predicate.cpp reads it.
#include "journeys/api/arguments.h"
#include "journeys/api/saving.h"
#include "journeys/engine/amount.h"
#include "journeys/errors.h"
#include "journeys/query/views.h"
#include "journeys/verbs.h"
#include "pg/arguments.h"
#include "pg/durations.h"

extern "C" {
#include <utils/lsyscache.h>
}

using namespace feature_ext;
using namespace feature_ext::journeys;

namespace {

Json reference(const char *function, const char *prefix, const char *id) {
    return Json::object({{"func", function}, {"name", psprintf("%s/%s", prefix, id)}});
}

Json container(GroupScope scope, const Json &predicate) {
    return Json::object({{"func", "container"}, {"context", name_of(scope)}, {"pred", predicate}});
}

Json excluded_if(const Json &arguments, const Json &predicate) {
    return arguments.flag_or("exclude", false) ? Json::object({{"func", "without"}, {"pred", predicate}})
                                               : predicate;
}

GroupScope scope_in(const Json &arguments, const char *key) {
    return scope_named(key, arguments.text(key));
}

// The parts of a filter that an argument lists. A saved or exported filter stands for its container.
Vector<Json> parts_in(const Json &arguments, const char *key) {
    Vector<Json> parts = arguments.items(key);
    if (parts.empty())
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("\"%s\" cannot be null or empty", key));
    for (Json &part : parts) {
        part = part["func"].is_null() && part["definition"].is_object() ? part["definition"] : part;
        part = part["container"].is_object() ? part["container"] : part;
        if (!part["func"].is_string())
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("%s in \"%s\" is no part of a filter", part.printed(), key),
                    errhint("filter_rule, filter_con, filter_then and filter_seq make them."));
    }
    return parts;
}

Json combined(const Json &arguments, const char *key) {
    const Vector<Json> parts = parts_in(arguments, key);
    const char *conjunction =
        choose("conjunction", arguments.text("conjunction"), {"and", "or"}) == 0 ? "and" : "or";
    const Json all = parts.size() == 1 ? parts.front()
                                       : Json::object({{"func", conjunction}, {"preds", Json::array(parts)}});
    return container(scope_in(arguments, "context"), excluded_if(arguments, all));
}

Json allocation_model(const Json &arguments) {
    enum { repeating, instance };
    const int kind =
        choose("attribution", arguments.text("attribution"), {"repeating", "instance", "nonrepeating"});
    check_option(arguments, "attribution_context", "visitors", kind > instance,
                 "attribution \"nonrepeating\"");
    if (kind == repeating || kind == instance)
        return kind == repeating ? Json() : Json::object({{"func", "allocation-instance"}});
    const GroupScope scope = scope_in(arguments, "attribution_context");
    if (scope == GroupScope::event)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("attribution_context is \"visitors\" or \"visits\""));
    const bool in_person = scope == GroupScope::person;
    return Json::object(
        {{"func", "allocation-dedupedInstance"}, {"context", in_person ? "visitors" : "sessions"}});
}

Json dimension_subject(const char *id, const Json &arguments) {
    const Json attribute = reference("attr", "variables", id);
    const Json subject = arguments.flag_or("is_distinct", false)
                             ? Json::object({{"func", "total-distinct"}, {"field", attribute}})
                             : attribute;
    return subject.with({{"allocation-model", allocation_model(arguments)}});
}

// One operand. For a verb that compares numbers, text that is not a number stays text, since it may be a
// date.
Json operand_for(const Verb &verb, const Json &given) {
    if (given.is_null() || given.is_array() || given.is_object())
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("verb \"%s\" needs %s as its object, not %s", verb.full_name(),
                       verb.takes_list() ? "values" : "one value", given.printed()));
    const Amount number = verb.compares_numbers ? Amount::parse(given.plain()) : Amount();
    return number.exists() ? Json(Sum(number).to_numeric()) : Json(given.plain());
}

Json::Member operand_of(const Verb &verb, const Json &object, bool is_interval) {
    if (verb.operation == Verb::Operation::exists) {
        if (!object.is_null())
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("verb \"%s\" takes no object", verb.full_name()));
        return {"str", Json()};
    }
    if (is_interval && !object.is_null())
        return {"ago", object};
    if (!verb.takes_list())
        return {verb.operand, operand_for(verb, object)};
    // With no cast, an array literal arrives as text.
    const std::string_view text = object.is_string() ? object.plain() : "";
    const Json list = text.starts_with('{') && text.ends_with('}') ? text_array_from(text.data()) : object;
    Vector<Json> operands;
    for (const Json &item : list.is_array() ? list.items() : Vector<Json>{list})
        operands.push_back(operand_for(verb, item));
    return {verb.operand, Json::array(operands)};
}

bool is_limit(const Json &item) {
    return std::string_view(item.text("func")).ends_with("-restriction");
}

Json sequence_from(const Json &arguments, const char *key, GroupScope step_scope) {
    enum { in_order, before, after, all, any };
    const int kind =
        choose("sequence", arguments.text("sequence"), {"in_order", "before", "after", "and", "or"});
    const GroupScope scope = scope_in(arguments, "context");
    Vector<int> excluded;
    for (const Json &position : arguments.items("exclude_checkpoint"))
        excluded.push_back(position.as_integer("exclude_checkpoint"));

    Vector<Json> stream;
    int steps = 0;
    int required_steps = 0;
    for (const Json &item : parts_in(arguments, key)) {
        const std::string_view function = item.text("func");
        const bool is_step = !is_limit(item) && function != "exclude-next-checkpoint";
        if (is_step && std::erase(excluded, ++steps) > 0)
            stream.push_back(Json::object({{"func", "exclude-next-checkpoint"}}));
        else
            required_steps += is_step ? 1 : 0;
        stream.push_back(is_step && function != "container" && !function.starts_with("sequence")
                             ? container(step_scope, item)
                             : item);
    }
    if (!excluded.empty())
        ereport(
            ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("exclude_checkpoint %d is not one of the sequence's %d steps", excluded.front(), steps),
            errhint("Steps count from 1, and filter_then is no step."));
    if (kind >= all && std::ssize(stream) > steps)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("a logic group has no order, so it cannot have limits or excluded steps"));
    if (kind < all && scope == GroupScope::event && required_steps > 1)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("a sequence of several steps cannot lie within one event"),
                errhint("Give it context => 'visits' or context => 'visitors'."));

    constexpr std::array functions{"sequence", "sequence-suffix", "sequence-prefix", "sequence-and",
                                   "sequence-or"};
    // "before" and "after" select single events, which a wider container would undo.
    const bool selects_events = kind == before || kind == after;
    const Json sequence = Json::object({{"func", functions[kind]},
                                        {kind >= all ? "checkpoints" : "stream", Json::array(stream)},
                                        {"context", selects_events ? name_of(scope) : nullptr}});
    return container(selects_events ? GroupScope::event : scope, excluded_if(arguments, sequence));
}

Json segment_of(const Json &whole) {
    return Json::object({{"func", "segment"}, {"version", Json::list({1, 0, 0})}, {"container", whole}});
}

// The definition of a filter, made from a rule, a container or a whole filter.
Json segment_from(const Json &definition) {
    const Json whole =
        parts_in(Json::object({{"definition", Json::list({definition})}}), "definition").front();
    return segment_of(strcmp(whole.text("func"), "container") == 0 ? whole
                                                                   : container(GroupScope::event, whole));
}

// Saves the filter, and returns it with its id.
Json save_filter(const char *id, const Json &filter, bool may_replace) {
    Json saved;
    change_filter(id, [&](DataView &dataview) {
        check_filter(dataview, filter);
        saved = dataview.add_filter(
            saves_shared_filters(dataview.view) ? filter : filter.with({{"personal", true}}), may_replace);
    });
    return saved;
}

// The name that the unit matches, or null.
const char *unit_among(const char *unit, std::initializer_list<const char *> names) {
    const std::optional<int> found = find_unit(unit, names);
    return found ? names.begin()[*found] : nullptr;
}

} // namespace

SQL_FUNCTION(feature_ext_filter_rule) {
    enum { object_argument = 3 };
    const Json arguments = named_arguments(fcinfo);
    const char *dimension = arguments.text_or("dimension", nullptr);
    const char *metric = arguments.text_or("metric", nullptr);
    if (dimension != nullptr && metric != nullptr)
        ereport(
            ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("a rule tests a dimension or a metric, not both"),
            errhint("Name the other arguments: filter_rule('action', verb => 'streq', object => 'buy')."));
    if (dimension == nullptr &&
        (arguments.flag_or("is_distinct", false) || !allocation_model(arguments).is_null()))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("is_distinct and attribution are only for a rule on a dimension"));
    Verb verb = Verb::named(arguments.text("verb"));
    const bool tests_existence = verb.operation == Verb::Operation::exists;
    check_option(arguments, "case_sensitive", nullptr, !tests_existence && !verb.compares_numbers,
                 "a verb that compares text");
    if (tests_existence)
        verb.name = metric != nullptr ? "event-exists" : "exists";

    Json::Member subject{"val", dimension != nullptr ? dimension_subject(dimension, arguments) : Json()};
    if (metric != nullptr) {
        const Json event = reference("event", "metrics", metric);
        subject = tests_existence ? Json::Member{"evt", event}
                                  : Json::Member{"val", Json::object({{"func", "total"}, {"evt", event}})};
    }
    const bool is_interval = getBaseType(get_fn_expr_argtype(fcinfo->flinfo, object_argument)) == INTERVALOID;
    return Json::object({{"func", verb.full_name()},
                         subject,
                         operand_of(verb, arguments["object"], is_interval),
                         {"description", arguments["description"]},
                         {"case_sensitive", arguments["case_sensitive"]}})
        .datum();
}

SQL_FUNCTION(feature_ext_filter_con) {
    return combined(named_arguments(fcinfo), "rules").datum();
}

SQL_FUNCTION(feature_ext_filter_then) {
    const Json arguments = named_arguments(fcinfo);
    if (arguments.integer("count") < 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("the count of a limit cannot be negative, as %d is", arguments.integer("count")));
    const Json limit = Json::object(
        {{"limit", choose("limit", arguments.text("limit"), {"within", "after"}) == 0 ? "within" : "after"},
         {"count", arguments["count"]}});
    const char *unit = arguments.text("unit");
    if (const char *time = unit_among(unit, {"minute", "hour", "day", "week", "month", "quarter", "year"}))
        return limit.with({{"func", "time-restriction"}, {"unit", time}}).datum();
    if (const char *counted = unit_among(unit, {"hit", "visit"}))
        return limit.with({{"func", "container-restriction"}, {"container", psprintf("%ss", counted)}})
            .datum();
    return limit
        .with({{"func", "dimension-restriction"}, {"attribute", reference("attr", "variables", unit)}})
        .datum();
}

SQL_FUNCTION(feature_ext_filter_seq) {
    return sequence_from(named_arguments(fcinfo), "rules", GroupScope::event).datum();
}

SQL_FUNCTION(feature_ext_filter_build) {
    const Json arguments = named_arguments(fcinfo);
    const bool saves = arguments.flag_or("create_filter", false);
    const bool may_replace = arguments.flag_or("or_replace", false);
    const char *id = required_text(fcinfo, 0, "dataviewId");
    check_option(arguments, "or_replace", "false", saves, "create_filter");

    Vector<const char *> given{"containers", "rules", "sequences"};
    std::erase_if(given, [&](const char *key) { return arguments[key].is_null(); });
    if (given.size() != 1)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("a filter takes exactly one of \"containers\", \"rules\" and \"sequences\""),
                errhint("\"containers\" may hold rules too."));
    const bool is_sequence = strcmp(given.front(), "sequences") == 0;
    check_option(arguments, "conjunction", "and", !is_sequence, "\"rules\" or \"containers\"");
    check_option(arguments, "sequence", "in_order", is_sequence, "\"sequences\"");
    check_option(arguments, "sequence_context", "hits", is_sequence, "\"sequences\"");
    const Json whole = is_sequence
                           ? sequence_from(arguments, given.front(), scope_in(arguments, "sequence_context"))
                           : combined(arguments, given.front());
    const Json filter = Json::object({{"name", arguments["name"]},
                                      {"description", arguments["description"]},
                                      {"dataId", arguments["dataviewid"]},
                                      {"definition", segment_of(whole)}});
    if (!saves) {
        check_filter(DataView::find(id, Access::read), filter);
        return filter.datum();
    }
    return save_filter(id, filter, may_replace).datum();
}

SQL_FUNCTION(feature_ext_import_filter) {
    const Json arguments = named_arguments(fcinfo);
    const char *id = required_text(fcinfo, 0, "dataviewId");
    const Json definition = Json::of(required(fcinfo, 2, "definition"));
    const Json filter = Json::object({{"name", arguments["name"]},
                                      {"description", arguments["description"]},
                                      {"dataId", id},
                                      {"definition", segment_from(definition)}});
    return save_filter(id, filter, arguments.flag_or("or_replace", false)).datum();
}

SQL_FUNCTION(feature_ext_alter_filter) {
    const Json changes = named_arguments(fcinfo, 2);
    change_filter(required_text(fcinfo, 0, "dataviewId"), [&](DataView &dataview) {
        Json filter = dataview.filter(required_text(fcinfo, 1, "segmentId"));
        for (const Json::Member &change : changes.members())
            filter = filter.with({change});
        if (!changes["definition"].is_null()) {
            filter = filter.with({{"definition", segment_from(changes["definition"])}});
            check_filter(dataview, filter);
        }
        dataview.replace_filter(filter);
    });
    PG_RETURN_VOID();
}
