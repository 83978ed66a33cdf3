// What the planner tells the executor, and how that is stored in a CustomScan.
//
// The node's scan tuple holds the child's columns, then the input position if this node numbers rows, then
// a tick's time if it makes ticks, then one column for each call.
#pragma once

#include "pg/nodes.h"

extern "C" {
#include <nodes/extensible.h>
}

namespace feature_ext::window {

struct NodeSpec {
    // In the SortGroupClauses of this struct, tleSortGroupRef names a column of the scan tuple: see
    // column_of().
    List *entity_key; // SortGroupClauses that every window partitions by
    List *windows;    // WindowClauses, without the entity key
    List *calls;      // WindowFuncs

    // Windows with different entities need a stack of nodes. Unless `position` settles all ties, the lowest
    // node numbers the rows, and the nodes above break ties by that number.
    bool numbers_rows;
    int position_column;  // the column of a lower node's row numbers, or -1
    bool divides_input;   // whether a parallel plan must divide the input, which is not partial
    bool may_call_random; // see plan/random_calls.h
    bool has_ticks = false;
    // SortGroupClauses that break ties (query/position.h). NIL if the input comes in their order.
    List *position = NIL;
    bool is_grouped = false; // the input gives each entity's rows together, and in one morsel

    void store_in(CustomScan *scan) const;
    static NodeSpec of(const CustomScan *scan);

    const WindowClause *window_of(const WindowFunc *call) const;
    // The number of columns that come before the tick's time and the calls, in a scan tuple of this width.
    int input_columns(size_t width) const {
        return static_cast<int>(width) - list_length(calls) - (has_ticks ? 1 : 0);
    }
    int column_of_call(const WindowFunc *call, size_t width) const;
};

inline int column_of(const SortGroupClause *clause) {
    return static_cast<int>(clause->tleSortGroupRef) - 1;
}

inline void NodeSpec::store_in(CustomScan *scan) const {
    // The planner resolves the column references in custom_exprs, and tracks the parameters.
    scan->custom_exprs = list_of(windows, calls);
    // Citus reads the first item of any custom scan's list, so that must not be NIL.
    scan->custom_private = list_of(makeBoolean(numbers_rows), entity_key, makeInteger(position_column),
                                   makeBoolean(divides_input), makeBoolean(may_call_random),
                                   makeBoolean(has_ticks), position, makeBoolean(is_grouped));
}

inline NodeSpec NodeSpec::of(const CustomScan *scan) {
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

inline const WindowClause *NodeSpec::window_of(const WindowFunc *call) const {
    return *std::ranges::find(each<WindowClause>(windows), call->winref, &WindowClause::winref);
}

inline int NodeSpec::column_of_call(const WindowFunc *call, size_t width) const {
    const auto all = each<WindowFunc>(calls);
    return static_cast<int>(width - (all.end() - std::ranges::find(all, call)));
}

} // namespace feature_ext::window
