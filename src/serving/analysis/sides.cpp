#include "serving/analysis/sides.h"

extern "C" {
#include <rewrite/rewriteManip.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::serving {
namespace {

// Each is opposite its mirror image.
constexpr std::array<std::string_view, 5> comparisons{"<", "<=", "=", ">=", ">"};

// Rows compare as their first fields do, unless those tie.
std::optional<Link> as_comparison(const Query *query, const Node *condition) {
    Link link{query, nullptr, nullptr, {}, InvalidOid};
    if (IsA(condition, RowCompareExpr)) {
        const auto *rows = reinterpret_cast<const RowCompareExpr *>(condition);
        link = {query, nth<Node>(rows->largs, 0), nth<Node>(rows->rargs, 0), {}, linitial_oid(rows->opnos)};
    } else if (is_opclause(condition) && get_rightop(condition) != nullptr) {
        link = {query,
                get_leftop(condition),
                get_rightop(condition),
                {},
                reinterpret_cast<const OpExpr *>(condition)->opno};
    } else {
        return std::nullopt;
    }
    link.name = get_opname(link.operation);
    return std::ranges::count(comparisons, link.name) > 0 ? std::optional(link) : std::nullopt;
}

Link mirrored(Link link) {
    std::swap(link.inner, link.outer);
    link.name = comparisons.rbegin()[std::ranges::find(comparisons, link.name) - comparisons.begin()];
    return link;
}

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
        const std::optional<Link> written = as_comparison(query, condition);
        if (!written)
            continue;
        for (const Link &link : {*written, mirrored(*written)}) {
            const bool is_constant = every_column(link.inner, [](const Var * /*column*/) { return false; });
            if (!is_constant && every_column(link.inner, is_inner) && every_column(link.outer, is_outer))
                links.push_back(link);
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
