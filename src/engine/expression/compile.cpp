// Compiles an expression into a tree of ExpressionNodes. A construct that has no node of its own is left to
// PostgreSQL's evaluator. So is any construct that reads a computed value of unbounded size, since only one
// such value may be in memory at a time.
#include "engine/expression/node.h"
#include "query/lineage.h"

extern "C" {
#include <utils/guc.h>
}

namespace feature_ext::engine {
namespace {

bool enabled = true;

// Each node has arrays of its own, so a huge expression would take too much memory.
constexpr int most_parts = 1000;

bool is_huge(const Expr *expression) {
    int parts = 0;
    return any_node(expression, [&parts](Node * /*part*/) { return ++parts > most_parts; });
}

constexpr int no_column = -1;
constexpr int several_columns = -2;

int only_column_of(const Expr *expression) {
    int column = no_column;
    const bool has_several = any_node(expression, [&column](Node *part) {
        if (!IsA(part, Var))
            return false;
        const int before = std::exchange(column, castNode(Var, part)->varattno - 1);
        return before != no_column && before != column;
    });
    return has_several ? several_columns : column;
}

// Returns the WHEN conditions of a CASE, or NIL if they cannot be evaluated on their own. In the form CASE
// column WHEN ..., the column replaces the CaseTestExpr.
List *conditions_of(const CaseExpr *choice) {
    List *conditions = NIL;
    for (const CaseWhen *branch : each<CaseWhen>(choice->args)) {
        Expr *condition = branch->expr;
        if (choice->arg != nullptr) {
            if (as_column(choice->arg) == nullptr || !IsA(condition, OpExpr) ||
                !IsA(without_relabeling(nth<Expr>(castNode(OpExpr, condition)->args, 0)), CaseTestExpr))
                return NIL;
            condition = copy_node(condition);
            auto **placeholder = reinterpret_cast<Expr **>(&linitial(castNode(OpExpr, condition)->args));
            while (IsA(*placeholder, RelabelType))
                placeholder = &castNode(RelabelType, *placeholder)->arg;
            *placeholder = choice->arg;
        }
        conditions = lappend(conditions, condition);
    }
    return conditions;
}

List *results_of(const CaseExpr *choice) {
    List *results = NIL;
    for (const CaseWhen *branch : each<CaseWhen>(choice->args))
        results = lappend(results, branch->result);
    return lappend(results, choice->defresult);
}

// `call` may also be a DistinctExpr or a NullIfExpr. Those call an equality operator, which gives a boolean.
FunctionCall call_of(const OpExpr *call) {
    return {as_expression(call), call->opfuncid, call->inputcollid, call->args,
            ValueType::of(IsA(call, OpExpr) ? call->opresulttype : BOOLOID)};
}

bool any_is_large(const List *expressions);

// Whether the expression computes a value of unbounded size, and so must be evaluated one row at a time.
bool is_large(Expr *expression) {
    check_stack_depth();
    expression = as_expression(without_relabeling(expression));
    if (IsA(expression, Var) || IsA(expression, Const) || !is_unbounded(type_of(expression)) ||
        only_column_of(expression) == no_column)
        return false;
    if (IsA(expression, CoalesceExpr))
        return any_is_large(castNode(CoalesceExpr, expression)->args);
    if (IsA(expression, NullIfExpr)) {
        const FunctionCall call = call_of(castNode(NullIfExpr, expression));
        return any_is_large(call.arguments) || look_up_strict_function(call) == nullptr;
    }
    if (IsA(expression, CaseExpr)) {
        const auto *choice = castNode(CaseExpr, expression);
        return conditions_of(choice) == NIL || any_is_large(results_of(choice));
    }
    return true;
}

bool any_is_large(const List *expressions) {
    return std::ranges::any_of(each<Expr>(expressions), is_large);
}

TestResults results_of(const BooleanTest *test) {
    switch (test->booltesttype) {
    case IS_TRUE:
        return {.if_true = true};
    case IS_NOT_TRUE:
        return {.if_false = true, .if_null = true};
    case IS_FALSE:
        return {.if_false = true};
    case IS_NOT_FALSE:
        return {.if_true = true, .if_null = true};
    case IS_UNKNOWN:
        return {.if_null = true};
    case IS_NOT_UNKNOWN:
        break;
    }
    return {.if_false = true, .if_true = true};
}

class Compiler {
public:
    explicit Compiler(ExpressionContext &context, bool is_cached = false)
        : context_(context), is_cached_(is_cached) {}

    ExpressionNode *compile(Expr *expression, bool may_divide = true) {
        check_stack_depth();
        expression = as_expression(without_relabeling(expression));
        if (IsA(expression, Var))
            return make_column(castNode(Var, expression));
        if (IsA(expression, Const))
            return make_constant(castNode(Const, expression));

        const int column = only_column_of(expression);
        if (column == no_column)
            return make_scalar(expression, !may_change_on_rescan(expression), context_);
        if (column != several_columns && !is_cached_ && !may_change_on_rescan(expression)) {
            ExpressionNode *node = Compiler(context_, true).compile(expression, may_divide);
            return node->is_costly() ? make_code_cache(node, type_of(expression), column, context_) : node;
        }
        ExpressionNode *node = may_divide && !is_large(expression) ? compile_construct(expression) : nullptr;
        return node != nullptr ? node : make_interpreted(expression, context_);
    }

private:
    bool may_change_on_rescan(const Expr *expression) const {
        return !bms_is_empty(context_.node()->plan->extParam) && any_node(expression, [](Node *part) {
            return IsA(part, SubPlan) ||
                   (IsA(part, Param) && castNode(Param, part)->paramkind != PARAM_EXTERN);
        });
    }

    Vector<ExpressionNode *> compile_all(const List *expressions) {
        Vector<ExpressionNode *> nodes;
        for (Expr *expression : each<Expr>(expressions))
            nodes.push_back(compile(expression));
        return nodes;
    }

    // Returns null if the construct has no node of its own. That is decided before any operand is compiled,
    // because a SubPlan must be initialized only once.
    ExpressionNode *compile_construct(Expr *expression) {
        switch (nodeTag(expression)) {
        case T_FuncExpr: {
            const auto *call = castNode(FuncExpr, expression);
            return compile_call(
                {expression, call->funcid, call->inputcollid, call->args, type_of(expression)});
        }
        case T_OpExpr:
        case T_DistinctExpr:
        case T_NullIfExpr:
            return compile_call(call_of(reinterpret_cast<const OpExpr *>(expression)));
        case T_ScalarArrayOpExpr: {
            const auto *test = castNode(ScalarArrayOpExpr, expression);
            Expr *operand = nth<Expr>(test->args, 0);
            return is_simple_in_list(test) && !is_large(operand)
                       ? make_in_list(test, compile(operand), context_)
                       : nullptr;
        }
        case T_BoolExpr: {
            const auto *logic = castNode(BoolExpr, expression);
            return make_boolean(logic->boolop, compile_all(logic->args));
        }
        case T_NullTest: {
            const auto *test = castNode(NullTest, expression);
            const bool if_null = test->nulltesttype == IS_NULL;
            return test->argisrow || is_large(test->arg)
                       ? nullptr
                       : make_test(compile(test->arg), {!if_null, !if_null, if_null});
        }
        case T_BooleanTest: {
            const auto *test = castNode(BooleanTest, expression);
            return make_test(compile(test->arg), results_of(test));
        }
        case T_CaseExpr: {
            const auto *choice = castNode(CaseExpr, expression);
            const List *conditions = conditions_of(choice);
            return conditions == NIL ? nullptr
                                     : make_case(compile_all(conditions), compile_all(results_of(choice)));
        }
        case T_CoalesceExpr:
            return make_coalesce(compile_all(castNode(CoalesceExpr, expression)->args));
        case T_MinMaxExpr: {
            const auto *extreme = castNode(MinMaxExpr, expression);
            const Loop *comparison = comparison_for(extreme);
            return comparison != nullptr ? make_extreme(comparison, compile_all(extreme->args)) : nullptr;
        }
        default:
            return nullptr;
        }
    }

    ExpressionNode *compile_call(const FunctionCall &call) {
        FmgrInfo *function = any_is_large(call.arguments) ? nullptr : look_up_strict_function(call);
        return function != nullptr ? make_call(call, function, compile_all(call.arguments), context_)
                                   : nullptr;
    }

    ExpressionContext &context_;
    bool is_cached_; // whether an enclosing expression has a code cache
};

} // namespace

ExpressionNode *compile(Expr *expression, ExpressionContext &context) {
    const bool is_leaf = as_column(expression) != nullptr || IsA(expression, Const);
    if (!is_leaf && (!enabled || may_vary(expression)))
        return make_interpreted(expression, context);
    return Compiler(context).compile(expression, !is_huge(expression));
}

void define_expression_setting() {
    DefineCustomBoolVariable("feature_ext.enable_vector_expressions",
                             "Enables the evaluation of expressions for many rows at once.", nullptr,
                             &enabled, true, PGC_USERSET, GUC_EXPLAIN, nullptr, nullptr, nullptr);
}

} // namespace feature_ext::engine
