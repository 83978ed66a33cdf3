// The entry points through which PostgreSQL's WindowAgg runs the window functions.
#include "functions/window_functions.h"

#include "pg/memory.h"
#include "pg/window_agg_rows.h"

extern "C" {
#include <nodes/supportnodes.h>
}

namespace feature_ext {
namespace {

template <typename Function>
Datum evaluate(FunctionCallInfo fcinfo) {
    struct State {
        explicit State(FunctionCallInfo fcinfo)
            : rows(fcinfo), function(castNode(WindowFunc, fcinfo->flinfo->fn_expr)),
              frame_options(effective_frame_options(rows.written_frame_options(), function.natural_frame())) {
        }

        WindowAggRows rows;
        Function function;
        int frame_options;
    };

    if (fcinfo->flinfo->fn_extra == nullptr) {
        const MemoryScope scope(fcinfo->flinfo->fn_mcxt);
        fcinfo->flinfo->fn_extra = make<State>(fcinfo);
    }
    auto &[rows, function, frame_options] = *static_cast<State *>(fcinfo->flinfo->fn_extra);
    if (rows.enter_partition())
        function.reset();
    const NullableDatum result = function.at(rows.frame(frame_options), rows);
    fcinfo->isnull = result.isnull;
    return result.value;
}

} // namespace

bool is_our_window_function(Oid function) {
#define ADDRESS_OF(entry_point, Function) entry_point,
    static constexpr std::array entry_points{FOR_EACH_WINDOW_FUNCTION(ADDRESS_OF)};
    return std::ranges::find(entry_points, entry_point_of(function)) != entry_points.end();
}

} // namespace feature_ext

#define DEFINE_ENTRY_POINT(entry_point, Function)                                                            \
    SQL_FUNCTION(entry_point) {                                                                              \
        using namespace feature_ext;                                                                         \
        return evaluate<Function>(fcinfo);                                                                   \
    }
FOR_EACH_WINDOW_FUNCTION(DEFINE_ENTRY_POINT)

// The planner support function answers no request. Being asked loads the library while there is still time to
// offer FeatureWindow, and lets a bad call fail even if the query finds no rows.
SQL_FUNCTION(feature_ext_window_support) {
    const auto *request = reinterpret_cast<const SupportRequestCost *>(PG_GETARG_POINTER(0));
    if (IsA(request, SupportRequestCost) && request->node != nullptr && IsA(request->node, WindowFunc))
        feature_ext::visit_window_function(castNode(WindowFunc, request->node), [](const auto &) {});
    PG_RETURN_POINTER(nullptr);
}
