#include "journeys/api/arguments.h"

#include "journeys/local_time.h"
#include "pg/durations.h"
#include "pg/extension.h"
#include "pg/scoped_value.h"

extern "C" {
#include <access/transam.h>
#include <catalog/pg_proc.h>
#include <common/jsonapi.h>
#include <funcapi.h>
#include <parser/parse_coerce.h>
#include <utils/array.h>
#include <utils/builtins.h>
#include <utils/float.h>
#include <utils/fmgroids.h>
#include <utils/json.h>
#include <utils/lsyscache.h>
#include <utils/syscache.h>
}

namespace feature_ext::journeys {
namespace {

char *printed(Datum value, Oid type) {
    Oid function = InvalidOid;
    bool is_varlena = false;
    getTypeOutputInfo(type, &function, &is_varlena);
    return OidOutputFunctionCall(function, value);
}

bool is_own_type(Oid type, const char *name) {
    return type >= FirstNormalObjectId &&
           type == GetSysCacheOid2(TYPENAMENSP, Anum_pg_type_oid, CStringGetDatum(name),
                                   ObjectIdGetDatum(own_schema()));
}

Json to_json(NullableDatum given, Oid type);

Json array_to_json(Datum array, Oid element_type) {
    Vector<Json> items;
    ArrayIterator iterator = array_create_iterator(DatumGetArrayTypeP(array), 0, nullptr);
    for (NullableDatum item{}; array_iterate(iterator, &item.value, &item.isnull);)
        items.push_back(to_json(item, element_type));
    return Json::array(items);
}

Json to_json(NullableDatum given, Oid type) {
    CHECK_FOR_INTERRUPTS();
    if (given.isnull)
        return {};
    type = is_own_type(type, "duration") ? INTERVALOID : getBaseType(type);
    if (is_own_type(type, "list"))
        return list_from(TextDatumGetCString(given.value));
    if (const Oid element_type = get_element_type(type); OidIsValid(element_type))
        return array_to_json(given.value, element_type);
    const char *text = nullptr;
    switch (type) {
    case BOOLOID:
        return DatumGetBool(given.value);
    case JSONBOID:
        return Json::of(given.value);
    case JSONOID:
        return Json::of(DirectFunctionCall1(jsonb_in, CStringGetDatum(printed(given.value, type))));
    case INTERVALOID:
        with_value(IntervalStyle, INTSTYLE_POSTGRES, [&] { text = printed(given.value, type); });
        return text;
    case DATEOID:
    case TIMESTAMPOID:
    case TIMESTAMPTZOID: {
        constexpr int utc = 0;
        return JsonEncodeDateTime(nullptr, given.value, type, type == TIMESTAMPTZOID ? &utc : nullptr);
    }
    default:
        with_value(extra_float_digits, 1, [&] { text = printed(given.value, type); });
        // JSON has no NaN or infinities.
        if (TypeCategory(type) == TYPCATEGORY_NUMERIC &&
            IsValidJsonNumber(text, static_cast<int>(strlen(text))))
            return Json::of(DirectFunctionCall1(jsonb_in, CStringGetDatum(text)));
        return text;
    }
}

} // namespace

Json named_arguments(FunctionCallInfo fcinfo, int skipped) {
    HeapTuple function = SearchSysCache1(PROCOID, ObjectIdGetDatum(fcinfo->flinfo->fn_oid));
    if (!HeapTupleIsValid(function))
        elog(ERROR, "cache lookup failed for function %u", fcinfo->flinfo->fn_oid);
    Oid *types = nullptr;
    char **names = nullptr;
    char *modes = nullptr;
    get_func_arg_info(function, &types, &names, &modes);
    ReleaseSysCache(function);

    Vector<Json::Member> members;
    for (int number = skipped; number < PG_NARGS(); ++number) {
        const Oid type =
            IsPolymorphicType(types[number]) ? get_fn_expr_argtype(fcinfo->flinfo, number) : types[number];
        members.emplace_back(names[number], to_json(fcinfo->args[number], type));
    }
    return Json::object(members);
}

Json text_array_from(const char *literal) {
    return array_to_json(OidInputFunctionCall(F_ARRAY_IN, pstrdup(literal), TEXTOID, -1), TEXTOID);
}

Json list_from(const char *text) {
    const std::string_view start = text + strspn(text, " \t\r\n");
    const bool has_bounds = start.starts_with('[') && start.find("]={") != std::string_view::npos;
    return start.starts_with('{') || has_bounds ? text_array_from(text) : Json::list({text});
}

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
    for (const char *window : {"expiration", "lookback"}) {
        if (const char *text = settings.text_or(window, ""); strchr(text, ':') == nullptr)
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

SQL_FUNCTION(feature_ext_to_list) {
    const Oid type = get_fn_expr_argtype(fcinfo->flinfo, 0);
    const char *text = nullptr;
    feature_ext::with_value(DateStyle, USE_ISO_DATES,
                            [&] { text = feature_ext::journeys::printed(PG_GETARG_DATUM(0), type); });
    return CStringGetTextDatum(text);
}
