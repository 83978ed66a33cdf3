// The SQL functions that report on a data view.
#include "journeys/query/reports.h"

#include "journeys/api/arguments.h"
#include "journeys/errors.h"
#include "journeys/sql.h"
#include "pg/arguments.h"

extern "C" {
#include <nodes/execnodes.h>
}

using namespace feature_ext;
using namespace feature_ext::journeys;

namespace {

// With no cast, a literal of JSON or of an array arrives as text.
Json as_meant(const DataView &dataview, const Json &given) {
    const char *text = given.is_string() ? given.plain() : "";
    const char *start = text + strspn(text, " \t\r\n");
    if (*start != '{' || !dataview.find_filter(text).is_null())
        return given;
    return strstr(start, "\"func\"") != nullptr
               ? Json::of(DirectFunctionCall1(jsonb_in, CStringGetDatum(text)))
               : text_array_from(text);
}

Datum report(FunctionCallInfo fcinfo, const char *(*query_for)(const DataView &, const Json &)) {
    const DataView dataview = DataView::find(required_text(fcinfo, 0, "dataviewId"), Access::read);
    const Json arguments = named_arguments(fcinfo, 1);
    Vector<Json> filters = dataview.global_filters();
    if (const Json given = as_meant(dataview, arguments["segmentid"]); !given.is_null()) {
        for (const Json &filter : given.is_array() ? given.items() : Vector<Json>{given})
            filters.push_back(filter.is_string() ? dataview.filter(filter.plain()) : filter);
    }
    return_rows(fcinfo, query_for(dataview, arguments.with(
                                                {{"filters", Json::array(filters)}, {"segmentid", Json()}})));
    return 0;
}

} // namespace

SQL_FUNCTION(feature_ext_freeform_table) {
    const auto *result = reinterpret_cast<const ReturnSetInfo *>(fcinfo->resultinfo);
    if (result == nullptr || !IsA(result, ReturnSetInfo) || result->expectedDesc == nullptr)
        fail(ERRCODE_FEATURE_NOT_SUPPORTED,
             "freeform_table must be called in FROM, with a list of its columns",
             "Write FROM freeform_table(...) AS t (dimension text, metric numeric).");
    return report(fcinfo, freeform_query);
}

SQL_FUNCTION(feature_ext_filter_events) {
    return report(fcinfo, filter_events_query);
}

SQL_FUNCTION(feature_ext_funnel) {
    return report(fcinfo, funnel_query);
}

SQL_FUNCTION(feature_ext_retention) {
    return report(fcinfo, retention_query);
}
