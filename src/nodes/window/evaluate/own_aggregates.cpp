// Fast evaluators for some of the extension's own aggregates. Distinct counts are in distinct_count.cpp, and
// the others run through their transition functions, in transition_aggregate.cpp.
#include "functions/aggregates/recognized.h"
#include "functions/frame_values.h"
#include "nodes/window/evaluate/evaluator.h"
#include "nodes/window/evaluate/row_function.h"
#include "pg/expressions.h"

extern "C" {
#include <utils/fmgroids.h>
}

namespace feature_ext::window {
namespace {

// count_where(v, c) is count(v) FILTER (WHERE c), and likewise for sum, avg, min and max wherever the
// result's type agrees too. Rewritten that way, they get the fast evaluators of PostgreSQL's own aggregates.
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

// first_non_null and last_non_null need only find a row, and so keep no copies of values.
template <kernels::End end>
struct OutermostNonNull {
    void reset() { search.reset(); }

    template <typename Rows>
    NullableDatum at(const kernels::Frame &frame, Rows &rows) {
        return value_on(search.in(frame, has_value(rows)), rows);
    }

    kernels::OutermostMatch<end> search;
};

template <kernels::End end>
Evaluator *make_outermost(const CallSite &site) {
    const std::array arguments{site.arguments.find(only_when(site.call->aggfilter, site.argument(0)))};
    return make<RowFunction<OutermostNonNull<end>>>(
        OutermostNonNull<end>{}, arguments, site.call->wintype,
        RowFunctionOptions{site.frame_options, read_mode_for(site.frame_options)});
}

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

Evaluator *make_non_null_evaluator(const CallSite &site) {
    const PGFunction transition = transition_function_of(site.call);
    if (transition == feature_ext_first_non_null_add)
        return make_outermost<kernels::End::first>(site);
    return transition == feature_ext_last_non_null_add ? make_outermost<kernels::End::last>(site) : nullptr;
}

} // namespace feature_ext::window
