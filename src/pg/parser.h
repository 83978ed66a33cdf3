// Where the parser and its trees differ between versions.
#pragma once

#include "pg/nodes.h"

extern "C" {
#include <parser/analyze.h>
}

namespace feature_ext {

// The ResTargets of the RETURNING clause of a raw INSERT, UPDATE, DELETE or MERGE.
List *returning_targets(const Node *statement);

// Computes the query's identifier, if those are enabled. Otherwise it returns nullptr.
JumbleState *jumble_query(Query *query, const char *text);

// Calls `visit` on each child of a node of a raw tree.
template <typename Visit>
void for_each_raw_child(Node *node, const Visit &visit) {
    bool (*call)(Node *, void *) = [](Node *child, void *context) {
        (*static_cast<const Visit *>(context))(child);
        return false;
    };
    raw_expression_tree_walker(node, tree_callback(call), const_cast<Visit *>(&visit));
}

// Calls `visit` on each child of a node of an analysed tree. A query's children include its range table
// entries, which have none of their own, and their subqueries.
template <typename Visit>
void for_each_child(Node *node, const Visit &visit) {
    bool (*call)(Node *, void *) = [](Node *child, void *context) {
        if (child != nullptr)
            (*static_cast<const Visit *>(context))(child);
        return false;
    };
    if (IsA(node, Query))
        query_tree_walker(castNode(Query, node), tree_callback(call), const_cast<Visit *>(&visit),
                          QTW_EXAMINE_RTES_BEFORE);
    else if (!IsA(node, RangeTblEntry))
        expression_tree_walker(node, tree_callback(call), const_cast<Visit *>(&visit));
}

} // namespace feature_ext
