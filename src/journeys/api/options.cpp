#include "journeys/api/options.h"

#include "journeys/local_time.h"
#include "pg/durations.h"

namespace feature_ext::journeys {

void check_option(const Json &arguments, const char *option, const char *default_value, bool has_effect,
                  const char *needs) {
    const Json given = arguments[option];
    if (!has_effect && !given.is_null() &&
        (default_value == nullptr || pg_strcasecmp(given.plain(), default_value) != 0))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("\"%s\" has no effect without %s", option, needs));
}

void check_component_options(const Json &settings) {
    const char *model = settings.text_or("attribution", "same_touch");
    if (!settings["field"].is_null() && !settings["expression"].is_null())
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("a component takes a field or an expression, not both"));
    check_option(settings, "expiration", "session", !settings["allocation"].is_null(), "an allocation");
    check_option(settings, "lookback", "session", pg_strcasecmp(model, "same_touch") != 0,
                 "an attribution that looks back");
    check_option(settings, "half_life", "7 days", pg_strcasecmp(model, "time_decay") == 0,
                 "attribution \"time_decay\"");
    for (const char *extent : {"expiration", "lookback"}) {
        if (const char *text = settings.text_or(extent, ""); strchr(text, ':') == nullptr)
            require_units(text);
    }
}

void check_table_options(const Json &arguments) {
    const Vector<const char *> ids = arguments.texts("dimensions");
    const bool has_only_dates =
        std::ranges::all_of(ids, [](const char *id) { return period_of(id).has_value(); });
    const Vector<Json> tops = arguments.items("top");
    const bool has_top =
        std::ranges::any_of(tops, [](const Json &top) { return top.as_integer("top") != 0; });
    if (has_top && tops.size() == 1 && ids.size() <= 1 && has_only_dates)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("\"top\" has no effect without a dimension that is no date"),
                errhint("date_range limits the dates."));
    check_option(arguments, "fill_gaps", "false", !ids.empty() && period_of(ids.front()),
                 "a date as the first dimension");
    check_option(arguments, "page", "0", has_top, "\"top\"");
    check_option(arguments, "metricsort", "desc", !has_only_dates, "a dimension that is no date");
}

} // namespace feature_ext::journeys
