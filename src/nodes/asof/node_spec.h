// What the planner tells the executor about a LastJoin.
//
// The node has two children, left and right. Its scan tuple is the left's columns, then the first columns of
// the right. For each left row it takes the first right row, in `order`, that meets all the conditions.
#pragma once

#include "pg/memory.h"
#include "pg/nodes.h"

extern "C" {
#include <nodes/plannodes.h>
}

namespace feature_ext::join {

// A column of each child, counted from 0. Both have one type and collation.
struct ColumnPair {
    int left;
    int right;
    Oid sort_operator;
};

// The right's columns, as a row, must sort before the left's, or equal them if the bound is not strict.
struct BoundSpec {
    Vector<ColumnPair> columns; // none if there is no such condition
    bool is_strict = false;
};

struct OrderColumn {
    bool is_descending_ctid() const;

    int right;
    Oid sort_operator;
    bool nulls_first;
};

struct NodeSpec {
    static constexpr int no_column = -1;

    static NodeSpec of(const CustomScan *scan);
    void store_in(CustomScan *scan) const;

    // The right columns in which a NULL rules out any match.
    Vector<int> required_columns() const;
    // Whether a right column is read only as one key of the order. The first `outputs` right columns are part
    // of the scan tuple.
    bool only_breaks_ties(int column, int outputs) const;
    bool is_self_join() const { return !right_in_left.empty(); }

    Vector<ColumnPair> keys; // must be equal
    BoundSpec bound;         // finds the first candidate
    BoundSpec stop;          // once a row fails this, so do all that follow in order
    List *residual = NIL;    // any other conditions, on the scan tuple
    Vector<OrderColumn> order;
    bool keeps_unmatched = true;

    bool merges = false;       // it does not try a hash table first
    bool keeps_order = false;  // rows come in the left's order even after a merge
    bool divides_left = false; // it is parallel-aware, and its left child is not a partial plan

    // In a self-join, the right child never runs, because the left child computes the right's columns as
    // well. The next three members are numbers of the left child's columns.
    Vector<int> right_in_left = {}; // the one that holds each right column
    int right_filter = no_column;   // true in the rows of the right side; no_column if all rows are
    int left_filter = no_column;    // true in the rows of the left side; no_column if all rows are
    bool is_grouped = false;        // the left child gives each key's rows together, and in one morsel
};

} // namespace feature_ext::join
