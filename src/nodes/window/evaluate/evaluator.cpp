// Chooses the fastest evaluator for a call.
#include "nodes/window/evaluate/evaluator.h"

#include "functions/window_functions.h"
#include "nodes/window/evaluate/batch_function.h"
#include "nodes/window/evaluate/row_function.h"
#include "pg/entry_point.h"
#include "pg/privileges.h"

extern "C" {
#include <catalog/pg_aggregate.h>
#include <optimizer/optimizer.h>
#include <utils/syscache.h>
}

namespace feature_ext::window {

PGFunction transition_function_of(const WindowFunc *aggregate) {
    return entry_point_of(GetSysCacheOid1(AGGFNOID, Anum_pg_aggregate_aggtransfn, aggregate->winfnoid));
}

bool can_evaluate(const WindowFunc *call) {
    return call->winagg || is_builtin_window_function(call->winfnoid) ||
           is_our_window_function(call->winfnoid) || BatchFunction::maker_for(call) != nullptr;
}

Evaluator *make_extension_evaluator(const CallSite &site) {
    Evaluator *evaluator = nullptr;
    visit_window_function(site.call, [&](auto function) {
        const int options = effective_frame_options(site.frame_options, function.natural_frame());
        evaluator = make_row_function(std::move(function), site, {options, ReadMode::all_rows});
    });
    return evaluator;
}

Evaluator *make_evaluator(const CallSite &site) {
    check_execute_privilege(site.call->winfnoid, GetUserId());
    if (const BatchFunction::Maker make_own = BatchFunction::maker_for(site.call))
        return make_own(site);
    if (!site.call->winagg) {
        Evaluator *builtin = make_builtin_evaluator(site);
        return builtin != nullptr ? builtin : make_extension_evaluator(site);
    }
    // A kernel may read a row more than once, and expects the same value each time.
    if (!contain_volatile_functions(as_node(site.call))) {
        for (const auto make_kernel : {make_fold_evaluator, make_conditional_evaluator,
                                       make_distinct_evaluator, make_non_null_evaluator}) {
            if (Evaluator *evaluator = make_kernel(site))
                return evaluator;
        }
    }
    return make_transition_evaluator(site);
}

} // namespace feature_ext::window
