// What the planner tells the executor, and how that is stored in a CustomScan.
//
// The child computes every key, argument and filter. The node's scan tuple holds the child's first columns,
// which include the keys, and then one partial state for each call.
#pragma once

#include "pg/nodes.h"

extern "C" {
#include <nodes/extensible.h>
}

namespace feature_ext::aggregate {

struct NodeSpec {
    struct Call {
        List *arguments; // columns of the child, counted from 0
        int filter;      // the child's column for the FILTER, or -1
        bool is_distinct;

        List *as_list() const;
        static Call of(const List *stored);
    };

    // In `keys` and `distinct_key`, tleSortGroupRef is a column of the child, counted from 0.
    List *keys = NIL;
    SortGroupClause *distinct_key = nullptr; // the argument of every count(DISTINCT)
    List *calls = NIL;                       // each made by Call::as_list()

    // Whether the node must partition its input by the distinct key. It need not if there is no such key, or
    // if the rows come grouped by it.
    bool partitions = false;
    bool divides_input = false; // whether a parallel plan must divide the input, which is not partial

    void store_in(CustomScan *scan) const;
    static NodeSpec of(const CustomScan *scan);
};

inline int column_of(const SortGroupClause *clause) {
    return static_cast<int>(clause->tleSortGroupRef);
}

inline List *NodeSpec::Call::as_list() const {
    return list_of(arguments, makeInteger(filter), makeBoolean(is_distinct));
}

inline NodeSpec::Call NodeSpec::Call::of(const List *stored) {
    return {nth<List>(stored, 0), nth<Integer>(stored, 1)->ival, nth<Boolean>(stored, 2)->boolval};
}

inline void NodeSpec::store_in(CustomScan *scan) const {
    // Citus reads the first item of any custom scan's list, so that must not be NIL.
    scan->custom_private =
        list_of(makeBoolean(partitions), makeBoolean(divides_input), keys, distinct_key, calls);
}

inline NodeSpec NodeSpec::of(const CustomScan *scan) {
    const List *stored = scan->custom_private;
    return {nth<List>(stored, 2), nth<SortGroupClause>(stored, 3), nth<List>(stored, 4),
            nth<Boolean>(stored, 0)->boolval, nth<Boolean>(stored, 1)->boolval};
}

} // namespace feature_ext::aggregate
