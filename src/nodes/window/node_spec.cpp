#include "nodes/window/node_spec.h"

namespace feature_ext::window {

void NodeSpec::store_in(CustomScan *scan) const {
    // The planner resolves the column references in custom_exprs, and tracks the parameters.
    scan->custom_exprs = list_of(windows, calls);
    // Citus reads the first item of any custom scan's list, so that must not be NIL.
    scan->custom_private = list_of(makeBoolean(numbers_rows), entity_key, makeInteger(position_column),
                                   makeBoolean(divides_input), makeBoolean(may_call_random),
                                   makeBoolean(has_ticks), position, makeBoolean(is_grouped));
}

NodeSpec NodeSpec::of(const CustomScan *scan) {
    return {nth<List>(scan->custom_private, 1),
            nth<List>(scan->custom_exprs, 0),
            nth<List>(scan->custom_exprs, 1),
            nth<Boolean>(scan->custom_private, 0)->boolval,
            nth<Integer>(scan->custom_private, 2)->ival,
            nth<Boolean>(scan->custom_private, 3)->boolval,
            nth<Boolean>(scan->custom_private, 4)->boolval,
            nth<Boolean>(scan->custom_private, 5)->boolval,
            nth<List>(scan->custom_private, 6),
            nth<Boolean>(scan->custom_private, 7)->boolval};
}

const WindowClause *NodeSpec::window_of(const WindowFunc *call) const {
    return *std::ranges::find(each<WindowClause>(windows), call->winref, &WindowClause::winref);
}

int NodeSpec::column_of_call(const WindowFunc *call, size_t width) const {
    const auto all = each<WindowFunc>(calls);
    return static_cast<int>(width - (all.end() - std::ranges::find(all, call)));
}

} // namespace feature_ext::window
