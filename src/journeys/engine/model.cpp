#include "journeys/engine/model.h"

#include "journeys/errors.h"

namespace feature_ext::journeys {

Model::Model(const Json &definition, FieldBinder &binder)
    : clock(definition), definition_(definition), binder_(binder),
      session_timeout_(duration_of("session_timeout", definition.text("session_timeout"))) {}

Component *Model::find(const char *id) const {
    const auto found = std::ranges::find(components_, std::string_view(id), &Component::id);
    return found != components_.end() ? *found : nullptr;
}

const char *Model::kind_of(const char *id) const {
    if (is_builtin_dimension(id) || counted_by(id))
        return counted_by(id) ? "metric" : "dimension";
    if (const Json settings = definition_["components"][id]; !settings.is_null())
        return settings.text("kind");
    return std::ranges::count(session_metrics, std::string_view(id)) > 0 ? "metric" : nullptr;
}

// The settings of a component, or null for a built-in one. It raises an error unless the component is of this
// kind.
Json Model::settings_of(const char *id, const char *kind) const {
    const char *actual = kind_of(id);
    if (actual == nullptr)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT), errmsg("%s \"%s\" does not exist", kind, id),
                errhint("A column must first be added with add_%s. get_%ss('data view') lists those that "
                        "exist. Letter case matters.",
                        kind, kind));
    if (strcmp(actual, kind) != 0)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
                errmsg("\"%s\" is a %s, not a %s", id, actual, kind));
    return is_builtin_dimension(id) || counted_by(id) ? Json() : definition_["components"][id];
}

template <typename Make>
Component *Model::component(const char *id, const Make &make_one) {
    if (Component *known = find(id))
        return known;
    if (std::ranges::count(unfinished_, std::string_view(id)) > 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("component \"%s\" depends on itself", id));
    check_stack_depth();
    const ErrorContext context("component", id);
    unfinished_.push_back(id);
    Component *made = make_one();
    unfinished_.pop_back();
    made->id = id;
    return components_.emplace_back(made);
}

Dimension *Model::dimension(const char *id) {
    const Json settings = settings_of(id, "dimension");
    return static_cast<Dimension *>(component(id, [&] {
        return settings.is_null() ? make_builtin_dimension(id, *this) : make_dimension(id, settings, *this);
    }));
}

Metric *Model::table_metric(const char *id) {
    const Json settings = settings_of(id, "metric");
    return static_cast<Metric *>(component(id, [&] {
        return settings.is_null() ? make_builtin_metric(id, *this) : make_metric(id, settings, *this);
    }));
}

Metric *Model::metric(const char *id) {
    Metric *found = table_metric(id);
    if (found->total != Metric::Total::sum)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("metric \"%s\" is no sum, so only freeform_table and formulas can use it", id));
    return found;
}

Metric *Model::added_metric(const char *setting, const char *id) {
    Metric *found = metric(id);
    if (found->counts || found->needs_sessions_to_be_set)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("%s cannot use the built-in metric \"%s\"", setting, id));
    return found;
}

FieldReader *Model::field_of(const char *id, const Json &settings) {
    if (const char *expression = settings.text_or("expression", nullptr))
        return make<FieldReader>(binder_.bind_expression(id, expression), fields_);
    const char *path = settings.text_or("field", id);
    for (const auto &[known, field] : bound_) {
        if (strcmp(known, path) == 0)
            return field;
    }
    return bound_.emplace_back(path, make<FieldReader>(binder_.bind(path), fields_)).second;
}

void Model::finish() {
    if (!needs_sessions_)
        return;
    for (const char *id : definition_.texts("new_session_metrics"))
        session_starters_.push_back(added_metric("new_session_metrics", id));
}

Json Model::used_definition() const {
    Vector<Json::Member> used;
    for (const Component *component : components_)
        used.emplace_back(component->id, definition_["components"][component->id]);
    Vector<Json::Member> all{{"components", Json::object(used)}};
    for (const char *setting :
         {"session_timeout", "new_session_metrics", "time_zone", "calendar", "first_month", "first_weekday"})
        all.emplace_back(setting, definition_[setting]);
    return Json::object(all);
}

void Model::compute(const engine::Batch &batch, std::span<const TaskInput> inputs) {
    events.read(batch, inputs[person_input], inputs[time_input]);
    fields_.begin(inputs);
    for (const Stage stage : {Stage::events, Stage::sessions, Stage::deduplication, Stage::persistence}) {
        if (stage == Stage::sessions && needs_sessions_) {
            Marks starts(session_starters_.empty() ? 0 : events.size());
            for (const Metric *metric : session_starters_)
                events.groups.for_each_event(
                    [&](int64 event) { starts[event] |= static_cast<int>(metric->is_carried_by(event)); });
            events.cut_sessions(session_timeout_, starts);
        }
        for (Component *component : components_)
            component->compute(stage);
    }
}

} // namespace feature_ext::journeys
