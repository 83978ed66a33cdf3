// count_where(v, c) is count(v) FILTER (WHERE c), and likewise for sum, avg, min and max wherever the
// result's type agrees too. Rewritten that way, they get the fast evaluators of PostgreSQL's own aggregates.
#include "functions/aggregates/recognized.h"
#include "nodes/window/evaluate/evaluator.h"
#include "pg/expressions.h"

extern "C" {
#include <utils/fmgroids.h>
}

namespace feature_ext::window {
namespace {

struct Equivalent {
    PGFunction transition;
    Oid value_type;
    Oid aggregate;
};

constexpr std::array equivalents{
    Equivalent{feature_ext_count_where_add, ANYOID, F_COUNT_ANY},
    Equivalent{feature_ext_sum_where_add, FLOAT8OID, F_SUM_FLOAT8},
    Equivalent{feature_ext_avg_where_add, FLOAT4OID, F_AVG_FLOAT4},
    Equivalent{feature_ext_avg_where_add, FLOAT8OID, F_AVG_FLOAT8},
    Equivalent{feature_ext_min_where_add, INT4OID, F_MIN_INT4},
    Equivalent{feature_ext_min_where_add, INT8OID, F_MIN_INT8},
    Equivalent{feature_ext_min_where_add, FLOAT8OID, F_MIN_FLOAT8},
    Equivalent{feature_ext_max_where_add, INT4OID, F_MAX_INT4},
    Equivalent{feature_ext_max_where_add, INT8OID, F_MAX_INT8},
    Equivalent{feature_ext_max_where_add, FLOAT8OID, F_MAX_FLOAT8},
};

} // namespace

Evaluator *make_conditional_evaluator(const CallSite &site) {
    const PGFunction transition = transition_function_of(site.call);
    const auto *found = std::ranges::find_if(equivalents, [&](const Equivalent &equivalent) {
        return equivalent.transition == transition &&
               (equivalent.value_type == ANYOID ||
                equivalent.value_type == exprType(as_node(site.argument(0))));
    });
    if (found == equivalents.end())
        return nullptr;

    WindowFunc plain = *site.call;
    plain.winfnoid = found->aggregate;
    plain.args = list_of(site.argument(0));
    plain.aggfilter = only_when(site.call->aggfilter, site.argument(1));
    return make_fold_evaluator({&plain, site.frame_options, site.arguments, site.occurrences});
}

} // namespace feature_ext::window
