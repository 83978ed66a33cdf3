#include "serving/analysis/sides.h"

extern "C" {
#include <rewrite/rewriteManip.h>
}

namespace feature_ext::serving {
namespace {

template <typename Test>
bool every_column(const Node *expression, const Test &test) {
    return !any_node(expression, [&](Node *node) {
        return IsA(node, SubLink) || (IsA(node, Var) && !test(castNode(Var, node)));
    });
}

template <typename IsInner, typename IsOuter>
void add_comparisons(const Query *query, const List *quals, const IsInner &is_inner, const IsOuter &is_outer,
                     Vector<JoinComparison> &comparisons) {
    for (const Node *qual : each<Node>(quals)) {
        // Rows compare as their first fields do, unless those tie.
        const Vector<BtreeComparison> fields = as_row_comparison(qual);
        if (fields.empty())
            continue;
        for (const BtreeComparison &way : fields.front().both_ways()) {
            const bool is_constant = every_column(way.left, [](const Var * /*column*/) { return false; });
            if (!is_constant && every_column(way.left, is_inner) && every_column(way.right, is_outer))
                comparisons.push_back({query, way.left, way.right, way.strategy, way.opno});
        }
    }
}

// Adds the comparisons in a subquery's own WHERE clause. The subquery is `depth` levels below the query that
// joins it.
void add_inner_comparisons(const Query *query, Index depth, Vector<JoinComparison> &comparisons) {
    check_stack_depth();
    Vector<JoinComparison> own;
    add_comparisons(
        query, conjuncts(query->jointree->quals), [](const Var *column) { return column->varlevelsup == 0; },
        [depth](const Var *column) { return column->varlevelsup >= depth; }, own);
    for (JoinComparison comparison : own) {
        comparison.outer = copy_node(comparison.outer);
        IncrementVarSublevelsUp(comparison.outer, -static_cast<int>(depth), 1);
        comparisons.push_back(comparison);
    }
    for (int rt_index = 1; rt_index <= list_length(query->rtable); rt_index++) {
        const RangeTblEntry *entry = entry_of(query, rt_index);
        const bool gives_rows = query->setOperations != nullptr || rt_index == first_item(query);
        if (entry->rtekind == RTE_SUBQUERY && gives_rows)
            add_inner_comparisons(entry->subquery, depth + 1, comparisons);
    }
}

// Adds the inputs under a node of the join tree. `quals` are the conditions that each row of the node must
// meet.
void add_inputs(const Query *query, Node *node, JoinExpr *join, const List *quals,
                Vector<JoinedInput> &inputs) {
    check_stack_depth();
    if (IsA(node, JoinExpr)) {
        auto *inner = castNode(JoinExpr, node);
        const List *both = list_concat_copy(quals, conjuncts(inner->quals));
        add_inputs(query, inner->larg, join, inner->jointype == JOIN_INNER ? both : quals, inputs);
        add_inputs(query, inner->rarg, inner, both, inputs);
        return;
    }
    const int rt_index = reinterpret_cast<const RangeTblRef *>(node)->rtindex;
    if (rt_index == first_item(query))
        return;
    const RangeTblEntry *entry = entry_of(query, rt_index);
    JoinedInput &input = inputs.emplace_back(entry->rtekind == RTE_SUBQUERY ? as_joined_input(entry->subquery)
                                                                            : JoinedInput{});
    input.rt_index = rt_index;
    input.join = join;
    // The range table is in the order of FROM.
    add_comparisons(
        query, quals,
        [rt_index](const Var *column) { return column->varlevelsup == 0 && column->varno == rt_index; },
        [rt_index](const Var *column) { return column->varlevelsup > 0 || column->varno < rt_index; },
        input.comparisons);
}

} // namespace

Vector<JoinedInput> joined_inputs(const Query *query) {
    Vector<JoinedInput> inputs;
    for (Node *node : each<Node>(query->jointree->fromlist))
        add_inputs(query, node, nullptr, conjuncts(query->jointree->quals), inputs);
    return inputs;
}

JoinedInput as_joined_input(Query *subquery) {
    JoinedInput input;
    input.subquery = subquery;
    add_inner_comparisons(subquery, 1, input.comparisons);
    return input;
}

} // namespace feature_ext::serving
