#include "serving/analysis/sides.h"

extern "C" {
#include <rewrite/rewriteManip.h>
}

namespace feature_ext::serving {
namespace {

template <typename Test>
bool every_column(const Node *expression, const Test &test) {
    return !any_node(expression, [&](Node *part) {
        return IsA(part, SubLink) || (IsA(part, Var) && !test(castNode(Var, part)));
    });
}

template <typename IsInner, typename IsOuter>
void add_links(const Query *query, const List *conditions, const IsInner &is_inner, const IsOuter &is_outer,
               Vector<Link> &links) {
    for (const Node *condition : each<Node>(conditions)) {
        // Rows compare as their first fields do, unless those tie.
        const Vector<BtreeComparison> fields = as_row_comparison(condition);
        if (fields.empty())
            continue;
        for (const BtreeComparison &way : fields.front().both_ways()) {
            const bool is_constant = every_column(way.left, [](const Var * /*column*/) { return false; });
            if (!is_constant && every_column(way.left, is_inner) && every_column(way.right, is_outer))
                links.push_back({query, way.left, way.right, way.strategy, way.opno});
        }
    }
}

// The links that a subquery has in its own conditions, `depth` levels below the query that has the side.
void add_inner_links(const Query *query, Index depth, Vector<Link> &links) {
    check_stack_depth();
    Vector<Link> own;
    add_links(
        query, conjuncts(query->jointree->quals), [](const Var *column) { return column->varlevelsup == 0; },
        [depth](const Var *column) { return column->varlevelsup >= depth; }, own);
    for (Link link : own) {
        link.outer = copy_node(link.outer);
        IncrementVarSublevelsUp(link.outer, -static_cast<int>(depth), 1);
        links.push_back(link);
    }
    for (int item = 1; item <= list_length(query->rtable); item++) {
        const RangeTblEntry *entry = entry_of(query, item);
        const bool gives_rows = query->setOperations != nullptr || item == first_item(query);
        if (entry->rtekind == RTE_SUBQUERY && gives_rows)
            add_inner_links(entry->subquery, depth + 1, links);
    }
}

// `conditions` are those that every row of the node must meet.
void add_sides(const Query *query, Node *node, JoinExpr *join, const List *conditions, Vector<Side> &sides) {
    check_stack_depth();
    if (IsA(node, JoinExpr)) {
        auto *inner = castNode(JoinExpr, node);
        const List *both = list_concat_copy(conditions, conjuncts(inner->quals));
        add_sides(query, inner->larg, join, inner->jointype == JOIN_INNER ? both : conditions, sides);
        add_sides(query, inner->rarg, inner, both, sides);
        return;
    }
    const int item = reinterpret_cast<const RangeTblRef *>(node)->rtindex;
    if (item == first_item(query))
        return;
    const RangeTblEntry *entry = entry_of(query, item);
    Side &side =
        sides.emplace_back(entry->rtekind == RTE_SUBQUERY ? side_of_subquery(entry->subquery) : Side{});
    side.item = item;
    side.join = join;
    // The range table is in the order of FROM.
    add_links(
        query, conditions,
        [item](const Var *column) { return column->varlevelsup == 0 && column->varno == item; },
        [item](const Var *column) { return column->varlevelsup > 0 || column->varno < item; }, side.links);
}

} // namespace

Vector<Side> sides_in_from(const Query *query) {
    Vector<Side> sides;
    for (Node *node : each<Node>(query->jointree->fromlist))
        add_sides(query, node, nullptr, conjuncts(query->jointree->quals), sides);
    return sides;
}

Side side_of_subquery(Query *subquery) {
    Side side;
    side.subquery = subquery;
    add_inner_links(subquery, 1, side.links);
    return side;
}

} // namespace feature_ext::serving
