#include "nodes/asof/plan/split.h"

#include "query/comparisons.h"
#include "query/subqueries.h"

extern "C" {
#include <nodes/makefuncs.h>
#include <optimizer/optimizer.h>
#include <optimizer/paths.h>
#include <optimizer/restrictinfo.h>
#include <optimizer/subselect.h>
#include <optimizer/tlist.h>
#include <parser/parse_coerce.h>
#include <rewrite/rewriteManip.h>
#include <utils/lsyscache.h>
#include <utils/typcache.h>
}

namespace feature_ext::join {
namespace {

// A condition that compares the two sides of the join in the default order of some type.
struct JoinComparison {
    // Both operands have the same type and collation.
    struct Part {
        Expr *left;
        Expr *right;
        Oid sort_operator; // the condition holds where the right sorts first
    };

    // The condition belongs to a lateral subquery: its own columns are the right's, and those one level up
    // the left's. An equality counts only if it can be hashed.
    static std::optional<JoinComparison> of(Node *condition);

    Vector<Part> parts; // several for (a, b) < (c, d)
    bool is_equality = false;
    bool is_strict = false;
};

// An operator between two of these types compares its operands as values of the later one.
constexpr std::array<Oid, 10> widening_order{INT2OID, INT4OID,      INT8OID,        FLOAT4OID, FLOAT8OID,
                                             DATEOID, TIMESTAMPOID, TIMESTAMPTZOID, NAMEOID,   TEXTOID};

Oid common_type(Oid a, Oid b) {
    if (a == b)
        return a;
    const auto *later = std::max(std::ranges::find(widening_order, a), std::ranges::find(widening_order, b));
    return later != widening_order.end() ? *later : InvalidOid;
}

Expr *converted(Node *value, Oid type, Oid collation) {
    Node *cast =
        coerce_type(nullptr, value, exprType(value), type, -1, COERCION_IMPLICIT, COERCE_IMPLICIT_CAST, -1);
    return canonicalize_ec_expression(as_expression(cast), type, collation);
}

bool reads_only(Node *operand, int level) {
    return contain_vars_of_level(operand, level) && !contain_vars_of_level(operand, 1 - level);
}

// `field` has the join's right side as its left operand.
std::optional<JoinComparison::Part> part_for(const BtreeComparison &field) {
    const Oid type = common_type(getBaseType(exprType(field.left)), getBaseType(exprType(field.right)));
    if (!OidIsValid(type))
        return std::nullopt;
    const TypeCacheEntry *order =
        lookup_type_cache(type, TYPECACHE_EQ_OPR | TYPECACHE_LT_OPR | TYPECACHE_GT_OPR);
    if (!OidIsValid(order->lt_opr) || !OidIsValid(order->gt_opr) ||
        (field.is_equality() && !op_hashjoinable(order->eq_opr, type)))
        return std::nullopt;
    return JoinComparison::Part{converted(field.right, type, field.collation),
                                converted(field.left, type, field.collation),
                                field.is_greater() ? order->gt_opr : order->lt_opr};
}

std::optional<JoinComparison> JoinComparison::of(Node *condition) {
    const Vector<BtreeComparison> fields = as_row_comparison(condition);
    List *first = NIL;
    List *second = NIL;
    for (const BtreeComparison &field : fields) {
        first = lappend(first, field.left);
        second = lappend(second, field.right);
    }
    const bool right_is_first = reads_only(as_node(first), 0);
    if (fields.empty() || !reads_only(as_node(first), right_is_first ? 0 : 1) ||
        !reads_only(as_node(second), right_is_first ? 1 : 0))
        return std::nullopt;

    JoinComparison comparison{{}, fields.front().is_equality(), fields.front().is_strict()};
    for (const BtreeComparison &field : fields) {
        const std::optional<Part> part = part_for(right_is_first ? field : field.commuted());
        if (!part)
            return std::nullopt;
        comparison.parts.push_back(*part);
    }
    return comparison;
}

// The index of an expression in the list, to which it is added if it is new.
int index_in(List *&expressions, void *expression) {
    expressions = list_append_unique(expressions, expression);
    const auto all = each<void>(expressions);
    return static_cast<int>(std::ranges::find_if(all, [&](void *other) { return equal(other, expression); }) -
                            all.begin());
}

class SubquerySplitter {
public:
    SubquerySplitter(PlannerInfo *root, const RelOptInfo *lateral)
        : root_(root), lateral_(lateral), entry_(root->simple_rte_array[lateral->relid]),
          query_(copy_node(entry_->subquery)) {}

    SplitSubquery *split() {
        for (Node *condition : each<Node>(conjuncts(query_->jointree->quals)))
            classify(condition);
        choose_bounds();
        if (!refer_to_outputs(as_node(residual_)))
            return nullptr;

        // The columns that the join's query reads come first in the right side's target list.
        List *read =
            list_of(lateral_->reltarget->exprs, extract_actual_clauses(lateral_->baserestrictinfo, false));
        for (const Var *column : each<Var>(list_concat(columns_of(read, lateral_), residual_columns_)))
            add_output(column);
        fill_spec();
        Query *right = right_query();
        if (contain_vars_of_level(as_node(right), 1))
            return nullptr;

        result_.right_query = right;
        result_.left_columns = castNode(List, preprocessed(as_node(left_columns_)));
        if (residual_ != NIL)
            result_.spec.residual =
                make_ands_implicit(as_expression(preprocessed(as_node(make_ands_explicit(residual_)))));
        return make<SplitSubquery>(result_);
    }

private:
    struct Inequality {
        Node *condition;
        JoinComparison comparison;
    };

    void classify(Node *condition) {
        if (!contain_vars_of_level(condition, 1)) {
            right_filter_ = lappend(right_filter_, condition);
        } else if (!contain_vars_of_level(condition, 0)) {
            // As a key, a condition on the left row is tested once, not for each candidate.
            keys_.push_back({as_expression(condition), as_expression(makeBoolConst(true, false)),
                             lookup_type_cache(BOOLOID, TYPECACHE_LT_OPR)->lt_opr});
        } else if (const std::optional<JoinComparison> comparison = JoinComparison::of(condition);
                   !comparison) {
            residual_ = lappend(residual_, condition);
        } else if (comparison->is_equality) {
            keys_.push_back(comparison->parts.front());
            result_.compares_keys = true;
        } else {
            inequalities_.push_back({condition, *comparison});
        }
    }

    // Moves the first inequality that passes the test into a bound.
    template <typename Test>
    void take(JoinComparison &bound, const Test &test) {
        const auto found = std::ranges::find_if(inequalities_, test, &Inequality::comparison);
        if (!bound.parts.empty() || found == inequalities_.end())
            return;
        bound = found->comparison;
        inequalities_.erase(found);
    }

    // Chooses the inequalities that become the bound and the stop condition; see NodeSpec. Any can be the
    // bound, but the most useful one rules out the rows that come first in the order.
    void choose_bounds() {
        auto *first = nth<SortGroupClause>(query_->sortClause, 0);
        Node *key = get_sortgroupclause_expr(first, query_->targetList);
        const auto compares_key = [&](const JoinComparison &comparison, Oid sort_operator) {
            const JoinComparison::Part &part = comparison.parts.front();
            return equal(part.right, key) && part.sort_operator == sort_operator;
        };
        take(stop_, [&](const JoinComparison &one) {
            return one.parts.size() == 1 && compares_key(one, first->sortop);
        });
        take(bound_,
             [&](const JoinComparison &one) { return compares_key(one, get_commutator(first->sortop)); });
        take(bound_, [](const JoinComparison &) { return true; });
        for (const Inequality &other : inequalities_)
            residual_ = lappend(residual_, other.condition);
    }

    // Rewrites the right side's Vars as output columns of the subquery, which is how the join's query sees
    // them. Returns false if one is not among the outputs.
    bool refer_to_outputs(Node *conditions) {
        bool are_outputs = true;
        for_each_var(conditions, [&](Var *column, Index depth) {
            if (column->varlevelsup != depth)
                return;
            column->varlevelsup = 0;
            TargetEntry *output = tlist_member(as_expression(column), query_->targetList);
            are_outputs = are_outputs && output != nullptr && !output->resjunk;
            if (!are_outputs)
                return;
            *column = *makeVarFromTargetEntry(static_cast<int>(lateral_->relid), output);
            residual_columns_ = lappend(residual_columns_, copy_node(column));
            column->varlevelsup = depth + 1;
        });
        return are_outputs;
    }

    Expr *whole_row(Oid type) const {
        auto *row = makeNode(RowExpr);
        for (const TargetEntry *output : each<TargetEntry>(query_->targetList)) {
            if (!output->resjunk)
                row->args = lappend(row->args, output->expr);
        }
        row->row_typeid = type;
        row->colnames = type == RECORDOID ? entry_->eref->colnames : NIL;
        row->location = -1;
        return as_expression(row);
    }

    void add_output(const Var *column) {
        if (std::ranges::count(each<Var>(result_.outputs), column->varattno, &Var::varattno) > 0)
            return;
        result_.outputs = lappend(result_.outputs, copy_node(column));
        right_columns_ =
            lappend(right_columns_, column->varattno == 0
                                        ? whole_row(column->vartype)
                                        : nth<TargetEntry>(query_->targetList, column->varattno - 1)->expr);
    }

    Vector<ColumnPair> columns_for(const Vector<JoinComparison::Part> &parts) {
        Vector<ColumnPair> pairs;
        for (const JoinComparison::Part &part : parts)
            pairs.push_back({index_in(left_columns_, part.left), index_in(right_columns_, part.right),
                             part.sort_operator});
        return pairs;
    }

    void fill_spec() {
        NodeSpec &spec = result_.spec;
        spec.keys = columns_for(keys_);
        spec.bound = {columns_for(bound_.parts), bound_.is_strict};
        spec.stop = {columns_for(stop_.parts), stop_.is_strict};
        for (SortGroupClause *key : each<SortGroupClause>(query_->sortClause))
            spec.order.push_back({index_in(right_columns_, get_sortgroupclause_expr(key, query_->targetList)),
                                  key->sortop, key->nulls_first});
    }

    Query *right_query() {
        query_->targetList = NIL;
        for (AttrNumber number = 1; const Expr *column : each<Expr>(right_columns_))
            query_->targetList =
                lappend(query_->targetList, makeTargetEntry(copy_node(column), number++, nullptr, false));
        query_->jointree->quals = right_filter_ != NIL ? as_node(make_ands_explicit(right_filter_)) : nullptr;
        query_->sortClause = NIL;
        query_->limitCount = nullptr;
        return query_;
    }

    // Moves an expression up to the join's query, and preprocesses it as the planner has that query's others.
    Node *preprocessed(Node *expression) const {
        expression = copy_node(expression);
        IncrementVarSublevelsUp(expression, -1, 1);
        expression = SS_process_sublinks(root_, eval_const_expressions(root_, expression), false);
        return SS_replace_correlation_vars(root_, expression);
    }

    PlannerInfo *root_;
    const RelOptInfo *lateral_;
    const RangeTblEntry *entry_;
    Query *query_;
    SplitSubquery result_;

    List *right_filter_ = NIL;
    Vector<JoinComparison::Part> keys_;
    Vector<Inequality> inequalities_;
    JoinComparison bound_;
    JoinComparison stop_;
    List *residual_ = NIL;
    List *residual_columns_ = NIL;
    List *left_columns_ = NIL;
    List *right_columns_ = NIL;
};

} // namespace

SplitSubquery *SplitSubquery::of(PlannerInfo *root, const RelOptInfo *lateral) {
    const Query *subquery = root->simple_rte_array[lateral->relid]->subquery;
    // The node sorts in the reverse order, so each sort operator needs a commutator.
    const auto has_reverse = [](const SortGroupClause *key) {
        return OidIsValid(get_commutator(key->sortop));
    };
    if (contain_volatile_functions(as_node(subquery)) ||
        !std::ranges::all_of(each<SortGroupClause>(subquery->sortClause), has_reverse))
        return nullptr;
    return SubquerySplitter(root, lateral).split();
}

List *columns_of(const void *expression, const RelOptInfo *relation) {
    List *columns = NIL;
    for (Var *column : each<Var>(pull_var_clause(as_node(expression), PVC_RECURSE_PLACEHOLDERS))) {
        if (column->varno == static_cast<int>(relation->relid))
            columns = lappend(columns, column);
    }
    return columns;
}

} // namespace feature_ext::join
