#include "serving/analysis/joins.h"

#include "pg/indexes.h"
#include "serving/analysis/window_extent.h"

extern "C" {
#include <optimizer/planmain.h>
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
        const bool gives_rows = query->setOperations != nullptr || rt_index == first_rt_index(query);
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
    if (rt_index == first_rt_index(query))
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

// The columns of a range table entry that are each equated with one value, and the operators.
struct Equalities {
    void add(Node *inner, int rt_index, Oid operation) {
        const auto *column = reinterpret_cast<const Var *>(strip_implicit_coercions(inner));
        if (IsA(column, Var) && column->varlevelsup == 0 && column->varno == rt_index &&
            column->varattno > 0) {
            columns = lappend_int(columns, column->varattno);
            operations = lappend_oid(operations, operation);
        }
    }

    List *columns = NIL;
    List *operations = NIL;
};

bool is_grouped(const Query *query) {
    return query->groupClause != NIL || query->groupingSets != NIL;
}

bool gives_exactly_one_row(const RangeTblEntry *entry) {
    if (entry->rtekind == RTE_FUNCTION)
        return std::ranges::none_of(
            each<RangeTblFunction>(entry->functions),
            [](const RangeTblFunction *function) { return expression_returns_set(function->funcexpr); });
    const Query *query = entry->subquery;
    if (entry->rtekind != RTE_SUBQUERY || query->setOperations != nullptr || query->hasTargetSRFs ||
        is_grouped(query) || query->havingQual != nullptr || query->limitCount != nullptr ||
        query->limitOffset != nullptr)
        return false;
    return query->hasAggs || (query->jointree->fromlist == NIL && query->jointree->quals == nullptr);
}

bool matches_at_most_once(const RangeTblEntry *entry, const Equalities &equalities) {
    check_stack_depth();
    if (gives_exactly_one_row(entry))
        return true;
    if (is_read_relation(entry) && !is_read_view(entry))
        return has_unique_index(entry->relid, equalities.columns, entry->inh);
    if (entry->rtekind != RTE_SUBQUERY && !is_read_view(entry))
        return false;

    Query *query = is_read_view(entry) ? view_query(entry->relid) : entry->subquery;
    if (query->limitCount != nullptr && query->limitOption != LIMIT_OPTION_WITH_TIES &&
        integer_value(query->limitCount) == 1)
        return true;
    if (query_supports_distinctness(query))
        return query_is_distinct_for(query, equalities.columns, equalities.operations);
    const int rt_index = first_rt_index(query);
    if (query->setOperations != nullptr || query->hasTargetSRFs || rt_index == 0 || refusal_of_joins(query))
        return false;

    Equalities inner;
    for (int at = 0; at < list_length(equalities.columns); at++)
        inner.add(output_of(query, list_nth_int(equalities.columns, at)), rt_index,
                  list_nth_oid(equalities.operations, at));
    for (const JoinComparison &comparison : as_joined_input(query).comparisons) {
        if (comparison.query == query && comparison.is_equality())
            inner.add(comparison.inner, rt_index, comparison.operation);
    }
    return matches_at_most_once(entry_of(query, rt_index), inner);
}

// Whether the join tree is left-deep. The proof does not follow a join on the right of another.
bool joins_from_the_left(const Node *member) {
    for (; IsA(member, JoinExpr); member = reinterpret_cast<const JoinExpr *>(member)->larg) {
        if (IsA(reinterpret_cast<const JoinExpr *>(member)->rarg, JoinExpr))
            return false;
    }
    return true;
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

Refusal refusal_of_joins(const Query *query) {
    const auto members = each<Node>(query->jointree->fromlist);
    for (const Node *member : members) {
        if (!joins_from_the_left(member) || (member != members.front() && IsA(member, JoinExpr)))
            return {"The right side of one of its joins is a join.", "Put that join in a subquery."};
    }
    for (const JoinedInput &input : joined_inputs(query)) {
        const RangeTblEntry *entry = entry_of(query, input.rt_index);
        const char *name = entry->eref->aliasname;
        const bool always_matches = input.join_type() == JOIN_INNER && gives_exactly_one_row(entry) &&
                                    (input.condition() == nullptr || is_true_constant(input.condition()));
        if (input.join_type() != JOIN_LEFT && !always_matches)
            return {psprintf("Its join with \"%s\" can drop or add rows.", name),
                    "Use LAST JOIN, or LEFT JOIN on a unique key."};
        Equalities equalities;
        for (const JoinComparison &comparison : input.comparisons) {
            if (comparison.query == query && comparison.is_equality())
                equalities.add(comparison.inner, input.rt_index, comparison.operation);
        }
        if (!matches_at_most_once(entry, equalities))
            return {psprintf("Its join with \"%s\" can find several matches for a row.", name),
                    "Use LAST JOIN, or join on a unique key."};
    }
    return {};
}

} // namespace feature_ext::serving
