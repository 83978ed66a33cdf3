#include "journeys/query/call.h"

#include "journeys/query/expression.h"
#include "journeys/tasks/task.h"

namespace feature_ext::journeys {

CallWriter::CallWriter(const DataView &dataview, EventSource &source)
    : view_(dataview.view), source_(source), model_(dataview.definition, *this) {}

int CallWriter::input_for(const char *expression) {
    const size_t position = std::ranges::find(inputs_, std::string_view(expression)) - inputs_.begin();
    if (position == inputs_.size())
        inputs_.push_back(expression);
    return static_cast<int>(position);
}

Json CallWriter::bind(const char *field) {
    return fields_.emplace_back(field, binding_of(find_field(source_, field))).second;
}

Json CallWriter::bind_expression(const char *component, const char *expression) {
    FieldSource found{};
    as_owner_of_view(view_, [&] { found = field_from_expression(source_, expression); });
    return expressions_.emplace_back(component, binding_of(found)).second;
}

Json CallWriter::binding_of(const FieldSource &found) {
    Vector<Json> lookups;
    for (const char *lookup : found.lookups)
        lookups.emplace_back(input_for(lookup));
    return Json::object(
        {{"input", input_for(found.input)},
         {"type", found.type},
         {"sql_type", can_be_kept(found.sql_type) ? Json(static_cast<int>(found.sql_type)) : Json()},
         {"within", found.within.empty() ? Json() : Json::array(found.within)},
         {"lookups", lookups.empty() ? Json() : Json::array(lookups)}});
}

const char *CallWriter::write(const Json &task) {
    const Oid type = make_task(task, model_)->result_type();
    // Two arguments are the result's type and the plan.
    if (inputs_.size() + 2 > FUNC_MAX_ARGS)
        ereport(ERROR, errcode(ERRCODE_TOO_MANY_ARGUMENTS),
                errmsg("one report, or the arrays of one data view, cannot read more than %d fields",
                       FUNC_MAX_ARGS - 4));
    SqlList arguments;
    arguments.add(cast_sql("NULL", type));
    arguments.add(json_literal(model_.used_definition().with(
        {{"task", task},
         {"fields", Json::object(fields_)},
         {"expressions", expressions_.empty() ? Json() : Json::object(expressions_)}})));
    for (const char *input : inputs_)
        arguments.add(input);
    return psprintf("feature_ext.journey(%s) OVER w", arguments.text());
}

} // namespace feature_ext::journeys
