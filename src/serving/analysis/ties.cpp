#include "serving/analysis/ties.h"

#include "dialect/constructs/window_union.h"

extern "C" {
#include <optimizer/optimizer.h>
#include <rewrite/rewriteManip.h>
}

namespace feature_ext::serving {
namespace {

List *written_keys(const Query *query, List *clauses) {
    List *keys = NIL;
    for (Node *key : each<Node>(get_sortgrouplist_exprs(clauses, query->targetList))) {
        if (!dialect::is_source_key(query, key))
            keys = lappend(keys, strip_implicit_coercions(key));
    }
    return keys;
}

List *keys_of(const Query *query, const WindowClause *window) {
    return written_keys(query, list_concat_copy(window->partitionClause, window::sorting_clauses(window)));
}

List *arranging_keys(const Query *query) {
    List *keys = written_keys(query, list_concat_copy(query->groupClause, query->distinctClause));
    for (const WindowFunc *call : each<WindowFunc>(window_calls(query)))
        keys = list_concat(keys, keys_of(query, Reach(query, call).window));
    return keys;
}

// `keys` are expressions of the query in which the rows agree.
bool is_shuffled_below(const Query *query, const List *keys) {
    check_stack_depth();
    const int first = first_item(query);
    const int last = query->setOperations != nullptr ? list_length(query->rtable) : first;
    for (int item = first; item != 0 && item <= last; item++) {
        if (entry_of(query, item)->rtekind != RTE_SUBQUERY)
            continue;
        List *lowered = NIL;
        for (Node *key : each<Node>(copy_node(keys))) {
            ChangeVarNodes(key, first, item, 0);
            lowered = lappend(lowered, strip_implicit_coercions(in_terms_of_item(query, item, key)));
        }
        const Query *below = entry_of(query, item)->subquery;
        if (list_difference(arranging_keys(below), lowered) != NIL || is_shuffled_below(below, lowered))
            return true;
    }
    return false;
}

} // namespace

bool has_shuffled_ties(const Query *query, const Reach &reach) {
    List *further = list_copy_tail(window::sorting_clauses(reach.window), reach.time_key + 1);
    return reach.depends_on_order_of_ties && written_keys(query, further) == NIL &&
           is_shuffled_below(query, keys_of(query, reach.window));
}

} // namespace feature_ext::serving
