// first_non_null and last_non_null need only find a row, and so keep no copies of values.
#include "functions/aggregates/recognized.h"
#include "functions/frame_values.h"
#include "nodes/window/evaluate/row_function.h"

namespace feature_ext::window {
namespace {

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

Evaluator *make_non_null_evaluator(const CallSite &site) {
    const PGFunction transition = transition_function_of(site.call);
    if (transition == feature_ext_first_non_null_add)
        return make_outermost<kernels::End::first>(site);
    return transition == feature_ext_last_non_null_add ? make_outermost<kernels::End::last>(site) : nullptr;
}

} // namespace feature_ext::window
