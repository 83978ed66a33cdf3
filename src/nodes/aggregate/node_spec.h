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

} // namespace feature_ext::aggregate
