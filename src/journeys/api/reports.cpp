// The SQL functions that report on a data view.
#include "journeys/query/reports.h"

#include "journeys/api/arguments.h"
#include "journeys/catalog/saved_filters.h"
#include "journeys/engine/components.h"
#include "journeys/sql.h"
#include "pg/arguments.h"
#include "pg/as_role.h"
#include "pg/durations.h"
#include "pg/names.h"
#include "pg/query_reading.h"
#include "pg/range_table.h"

extern "C" {
#include <nodes/execnodes.h>
#include <utils/json.h>
#include <utils/timestamp.h>
}

using namespace feature_ext;
using namespace feature_ext::journeys;

namespace {

// Parses segmentId if it is a literal of JSON or of an array. With no cast, such a literal arrives as text.
Json as_meant(const DataView &dataview, const Json &given) {
    const char *text = given.is_string() ? given.plain() : "";
    const char *start = text + strspn(text, " \t\r\n");
    if (*start != '{' || !dataview.find_filter(text).is_null())
        return given;
    return strstr(start, "\"func\"") != nullptr
               ? Json::of(DirectFunctionCall1(jsonb_in, CStringGetDatum(text)))
               : text_array_from(text);
}

// The days of date_range in ISO style, so that workers and shards read them alike.
Json days_from(const Json &given) {
    Vector<Json> days;
    for (const Json &day : given.items()) {
        const Timestamp time = day.is_null() ? 0 : time_from_text(day.plain());
        if (!TIMESTAMP_NOT_FINITE(time) && time % USECS_PER_DAY != 0)
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("date_range takes whole days, but \"%s\" has a time of day", day.plain()),
                    errhint("For a part of a day, pass a filter on daterangeminute as segmentId."));
        const Datum date = DirectFunctionCall1(timestamp_date, TimestampGetDatum(time));
        days.push_back(day.is_null() ? day : Json(JsonEncodeDateTime(nullptr, date, DATEOID, nullptr)));
    }
    return given.is_null() ? given : Json::array(days);
}

Datum report(FunctionCallInfo fcinfo, const char *(*query_for)(const DataView &, const Json &),
             const Json &arguments) {
    const DataView dataview = DataView::find(required_text(fcinfo, 0, "dataviewId"), Access::read);
    Vector<Json> filters = dataview.global_filters();
    if (!arguments["segmentid"].is_null()) {
        DataView named = dataview;
        named.definition = with_personal_filters(dataview.view, dataview.definition);
        const Json given = as_meant(named, arguments["segmentid"]);
        for (const Json &filter : given.is_array() ? given.items() : Vector<Json>{given})
            filters.push_back(filter.is_string() ? named.filter(filter.plain()) : filter);
    }
    const Json task = arguments.with({{"filters", Json::array(filters)},
                                      {"segmentid", Json()},
                                      {"date_range", days_from(arguments["date_range"])}});
    const char *text = nullptr;
    Query *query = nullptr;
    const auto write = [&] { query = analyse_as_user(text = query_for(dataview, task)); };
    if (dataview.lends_rights() && !is_security_invoker(dataview.view)) {
        // As in a view, the owner's names are looked up and the owner's tables read, but functions run as the
        // reader.
        dataview.check_may_lend_rights();
        const Oid owner = owner_of_view(dataview.view);
        run_restricted_as(owner, write);
        for_each_query(as_node(query), [owner](const Query *level) { check_tables_as(level, owner); });
    } else {
        write();
    }
    return_rows(fcinfo, query, text);
    return 0;
}

// The columns that the caller expects, or null if it takes no set of rows.
TupleDesc expected_columns(FunctionCallInfo fcinfo) {
    const auto *result = reinterpret_cast<const ReturnSetInfo *>(fcinfo->resultinfo);
    return result != nullptr && IsA(result, ReturnSetInfo) ? result->expectedDesc : nullptr;
}

// Columns are matched by position, so names in another order would swap the numbers.
void check_column_names(TupleDesc columns, const Json &arguments) {
    Vector<const char *> ids = arguments.texts("dimensions");
    std::ranges::copy(arguments.texts("metrics"), std::back_inserter(ids));
    for (int position = 0; columns->natts == std::ssize(ids) && position < columns->natts; ++position) {
        const char *name = NameStr(TupleDescAttr(columns, position)->attname);
        const auto is_named = [name](const char *id) {
            return same_name(name, id) || (counted_by(id) && counted_by(id) == counted_by(name));
        };
        if (!is_named(ids[position]) && std::ranges::any_of(ids, is_named))
            ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                    errmsg("column %d of the list is called \"%s\", but the report has \"%s\" there",
                           position + 1, name, ids[position]),
                    errhint("List the dimensions and then the metrics, in the order of the arguments."));
    }
}

// Parses the items of a feature_ext.list, which are text, as integers.
Json numbers_from(const Json &list) {
    Vector<Json> numbers;
    for (const Json &item : list.items())
        numbers.push_back(item.is_string() ? Json(pg_strtoint32(item.plain())) : item);
    return Json::array(numbers);
}

Json funnel_arguments(FunctionCallInfo fcinfo) {
    const Json arguments = named_arguments(fcinfo, 1);
    for (const Json &limit : arguments.items("step_within"))
        require_units(limit.plain());
    const bool has_gaps = arguments.items("steps").size() != 1;
    check_option(arguments, "within", nullptr, has_gaps, "a second step");
    check_option(arguments, "strict_order", "false", has_gaps, "a second step");
    return arguments.with({{"exclude_checkpoint", numbers_from(arguments["exclude_checkpoint"])}});
}

} // namespace

SQL_FUNCTION(feature_ext_freeform_table) {
    if (expected_columns(fcinfo) == nullptr)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("freeform_table must be called in FROM, with a list of its columns"),
                errhint("Write FROM freeform_table(...) AS t (dimension text, metric numeric)."));
    Json arguments = named_arguments(fcinfo, 1);
    arguments = arguments.with({{"top", numbers_from(arguments["top"])}});
    check_column_names(expected_columns(fcinfo), arguments);
    check_table_options(arguments);
    return report(fcinfo, freeform_query, arguments);
}

SQL_FUNCTION(feature_ext_filter_events) {
    return report(fcinfo, filter_events_query, named_arguments(fcinfo, 1));
}

SQL_FUNCTION(feature_ext_funnel) {
    return report(fcinfo, funnel_query, funnel_arguments(fcinfo));
}

SQL_FUNCTION(feature_ext_funnel_people) {
    return report(fcinfo, funnel_people_query, funnel_arguments(fcinfo));
}

SQL_FUNCTION(feature_ext_retention) {
    const Json arguments = named_arguments(fcinfo, 1);
    const bool has_returns = arguments.integer("periods") != 0;
    check_option(arguments, "on_or_after", "false", has_returns, "a later period");
    check_option(arguments, "return_event", nullptr, has_returns, "a later period");
    // The query gives only as many columns as are expected, because retention_v1 has fewer.
    TupleDesc columns = expected_columns(fcinfo);
    return report(fcinfo, retention_query,
                  arguments.with({{"columns", columns != nullptr ? columns->natts : 0}}));
}

SQL_FUNCTION(feature_ext_paths) {
    return report(fcinfo, paths_query, named_arguments(fcinfo, 1));
}
