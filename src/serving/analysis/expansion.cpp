#include "serving/analysis/expansion.h"

extern "C" {
#include <rewrite/rewriteManip.h>
}

namespace feature_ext::serving {
namespace {

// Queries that each read the one before twice would double the tree at each step.
constexpr int most_expansions = 1000;

class Expansion {
public:
    explicit Expansion(const ViewChoice &is_chosen) : is_chosen_(is_chosen) {}

    void apply(Query *query, bool is_first) {
        check_stack_depth();
        // A WITH query reads only earlier ones, unless the clause is recursive.
        while (query->cteList != NIL && !query->hasRecursive) {
            const auto *last = static_cast<CommonTableExpr *>(llast(query->cteList));
            query->cteList = list_delete_last(query->cteList);
            replace_references(as_node(query), last, 0);
        }
        const int first = first_item(query);
        for (int item = 1; item <= list_length(query->rtable); item++) {
            RangeTblEntry *entry = entry_of(query, item);
            if (is_read_view(entry) && is_chosen_(entry->relid, is_first && item == first)) {
                views_ = list_append_unique_oid(views_, entry->relid);
                replace(entry, view_query(entry->relid));
            }
        }
        const Query *first_query = first != 0 ? entry_of(query, first)->subquery : nullptr;
        descend(as_node(query), is_first ? first_query : nullptr);
    }

    List *views() const { return views_; }

private:
    void descend(Node *node, const Query *first_query) {
        check_stack_depth();
        for_each_child(node, [&](Node *child) {
            if (IsA(child, Query))
                apply(castNode(Query, child), castNode(Query, child) == first_query);
            else
                descend(child, nullptr);
        });
    }

    void replace(RangeTblEntry *entry, Query *query) {
        if (++expansions_ > most_expansions)
            ereport(ERROR, errcode(ERRCODE_STATEMENT_TOO_COMPLEX),
                    errmsg("a feature query cannot read views and WITH queries more than %d times",
                           most_expansions));
        hold_subquery(entry, query);
    }

    void replace_references(Node *node, const CommonTableExpr *with, Index depth) {
        check_stack_depth();
        for_each_child(
            node, [&](Node *child) { replace_references(child, with, depth + (IsA(child, Query) ? 1 : 0)); });
        for (RangeTblEntry *entry :
             each<RangeTblEntry>(IsA(node, Query) ? castNode(Query, node)->rtable : NIL)) {
            if (entry->rtekind != RTE_CTE || entry->ctelevelsup != depth ||
                strcmp(entry->ctename, with->ctename) != 0)
                continue;
            Node *copy = copy_node(with->ctequery);
            IncrementVarSublevelsUp(copy, static_cast<int>(depth), 1);
            replace(entry, castNode(Query, copy));
        }
    }

    const ViewChoice &is_chosen_;
    List *views_ = NIL;
    int expansions_ = 0;
};

} // namespace

List *expand(Query *query, const ViewChoice &is_chosen) {
    Expansion expansion(is_chosen);
    expansion.apply(query, true);
    return expansion.views();
}

Query *fully_expanded(Query *query) {
    expand(query, [](Oid /*view*/, bool /*is_first*/) { return true; });
    return query;
}

} // namespace feature_ext::serving
