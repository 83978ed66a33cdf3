#include "journeys/query/views.h"

#include "journeys/engine/predicate.h"
#include "journeys/query/call.h"
#include "journeys/query/expression.h"
#include "pg/tables.h"

extern "C" {
#include <utils/builtins.h>
}

namespace feature_ext::journeys {
namespace {

bool is_metric(const Json::Member &component) {
    return strcmp(component.second.text("kind"), "metric") == 0;
}

// Adds a component to the model, and returns the nesting level of its values.
const NestingLevel *read_component(const Json::Member &component, Model &model) {
    return is_metric(component) ? model.table_metric(component.first)->level
                                : model.dimension(component.first)->set.level;
}

// Each column is a call of its own, so that the planner drops those that a query does not read, and their
// fields. Only the components in arrays share one, which gives the rows of an event.
class ViewWriter {
public:
    explicit ViewWriter(const DataView &dataview) : dataview_(dataview), source_(dataview.connection, true) {}

    const char *query();

private:
    void divide_components();
    const char *computed(const char *call);
    const char *dimension(const char *id);
    const char *on_event_rows(const char *value) const;
    const char *component(const Json::Member &component);
    const char *element_rows();

    const DataView &dataview_;
    EventSource source_;
    Vector<Json::Member> columns_;
    Vector<const char *> nested_dimensions_;
    Vector<const char *> nested_metrics_;
    SqlList computed_;
    int computed_count_ = 0;
};

void ViewWriter::divide_components() {
    EventSource unused(dataview_.connection, true);
    Model &model = make<CallWriter>(dataview_, unused)->model();
    for (const Json::Member &component : dataview_.components()) {
        const bool is_nested = read_component(component, model)->parent != nullptr;
        // A metric has a column only if the sum over rows is its total.
        if (const Metric *metric = is_metric(component) ? model.table_metric(component.first) : nullptr;
            metric != nullptr && (metric->attribution || metric->total != Metric::Total::sum))
            continue;
        columns_.push_back(component);
        if (is_nested)
            (is_metric(component) ? nested_metrics_ : nested_dimensions_).push_back(component.first);
    }
}

const char *ViewWriter::computed(const char *call) {
    computed_.add(psprintf("%s AS v%d", call, ++computed_count_));
    return psprintf("j.v%d", computed_count_);
}

const char *ViewWriter::dimension(const char *id) {
    auto &call = *make<CallWriter>(dataview_, source_);
    if (const Dimension *found = call.model().dimension(id); found->type != TEXTOID && found->copied_input)
        return computed(call.input(*found->copied_input));
    return computed(call.write(Json::object({{"kind", "column"}, {"dimension", id}})));
}

const char *ViewWriter::on_event_rows(const char *value) const {
    return nested_dimensions_.empty() && nested_metrics_.empty()
               ? value
               : psprintf("CASE WHEN r.is_event THEN %s END", value);
}

const char *ViewWriter::component(const Json::Member &component) {
    const Vector<const char *> &nested = is_metric(component) ? nested_metrics_ : nested_dimensions_;
    if (const auto found = std::ranges::find(nested, component.first); found != nested.end())
        return psprintf("r.c%zu", (is_metric(component) ? nested_dimensions_.size() : 0) +
                                      (found - nested.begin()) + 1);
    if (!is_metric(component))
        return dimension(component.first);
    return on_event_rows(computed(
        call_for(Json::object({{"kind", "column"}, {"metric", component.first}}), dataview_, source_)));
}

const char *ViewWriter::element_rows() {
    if (nested_dimensions_.empty() && nested_metrics_.empty())
        return "";
    const auto as_json = [](const Vector<const char *> &ids) {
        return Json::array(Vector<Json>(ids.begin(), ids.end()));
    };
    const Json task = Json::object({{"kind", "elements"},
                                    {"dimensions", as_json(nested_dimensions_)},
                                    {"metrics", as_json(nested_metrics_)}});
    auto &call = *make<CallWriter>(dataview_, source_);
    SqlList columns;
    for (size_t column = 0; column < nested_dimensions_.size() + nested_metrics_.size(); ++column) {
        const Oid type = column < nested_dimensions_.size()
                             ? call.model().dimension(nested_dimensions_[column])->type
                             : NUMERICOID;
        columns.add(psprintf("c%zu %s", column + 1, type_sql(type)));
    }
    return psprintf("CROSS JOIN LATERAL jsonb_to_recordset(%s) AS r (is_event boolean, %s)",
                    computed(call.write(task)), columns.text());
}

const char *ViewWriter::query() {
    divide_components();
    const char *person = computed(EventSource::person);
    const char *session = dimension("session_number");
    const char *event = computed(call_for(
        Json::object({{"kind", "event_number"}, {"filters", Json::array(dataview_.global_filters())}}),
        dataview_, source_));

    SqlList output;
    const auto add = [&](const char *value, const char *name) {
        output.add(psprintf("%s AS %s", value, quote_identifier(name)));
    };
    add(person, "person_id");
    add(psprintf("%s || ':' || %s::text", person, session), "session_id");
    add(event, "event_number");
    add(computed(source_.column("timestamp").sql), "timestamp");
    for (const char *id : period_dimensions)
        add(dimension(id), id);
    add(computed(source_.column("dataset_id").sql), "dataset_id");
    add(session, "session_number");
    for (const char *id : {"session_type", "hour_of_day", "day_of_week"})
        add(dimension(id), id);
    add(on_event_rows("1"), "events");
    for (const Json::Member &column : columns_)
        add(component(column), column.first);

    const char *elements = element_rows();
    const char *connection =
        psprintf("%s::regclass", quote_literal_cstr(qualified_table_name(dataview_.connection.view)));
    SqlList conditions(" AND ");
    conditions.add(definition_clause(dataview_.definition, connection));
    EventSource unused(dataview_.connection, true);
    for (const auto &[id, settings] : dataview_.components()) {
        if (const char *expression = settings.text_or("expression", nullptr))
            conditions.add(expression_clause(id, uses_of_expression(unused, expression)));
    }
    return psprintf("SELECT %s FROM (SELECT %s FROM %s %s) AS j %s WHERE %s IS NOT NULL AND %s",
                    output.text(), computed_.text(), source_.from(), source_.window(), elements, event,
                    conditions.text());
}

template <typename Read>
bool reads_component(const DataView &dataview, const char *id, const Read &read) {
    EventSource source(dataview.connection, false);
    Model &model = make<CallWriter>(dataview, source)->model();
    read(model);
    return model.uses(id);
}

} // namespace

const char *connection_query(const Connection &connection) {
    return EventSource(connection, true).union_query(connection.definition_sql());
}

const char *dataview_query(const DataView &dataview) {
    return ViewWriter(dataview).query();
}

void check_filter(const DataView &dataview, const Json &filter) {
    EventSource source(dataview.connection, false);
    call_for(Json::object({{"kind", "event_number"}, {"filters", Json::list({filter})}}), dataview, source);
}

const char *user_of_component(const DataView &dataview, const char *id) {
    if (std::ranges::count(dataview.definition.texts("new_session_metrics"), std::string_view(id)) > 0)
        return "new_session_metrics";
    for (const Json::Member &other : dataview.components()) {
        if (strcmp(other.first, id) != 0 &&
            reads_component(dataview, id, [&](Model &model) { read_component(other, model); }))
            return psprintf("component \"%s\"", other.first);
    }
    for (const Json &filter : dataview.definition.items("filters")) {
        if (reads_component(dataview, id, [&](Model &model) { read_filter(filter, model); }))
            return psprintf("filter \"%s\"", filter.text("name"));
    }
    return nullptr;
}

} // namespace feature_ext::journeys
