// Evaluating planned expressions over a row.
#pragma once

#include "pg/memory.h"
#include "pg/nodes.h"

extern "C" {
#include <executor/executor.h>
#include <nodes/makefuncs.h>
}

namespace feature_ext {

// The columns that an expression reads, counted from 0, each once. The whole row and system columns are
// negative.
inline Vector<int> columns_read_by(const void *expression) {
    Vector<int> columns;
    any_node(expression, [&](Node *node) {
        if (IsA(node, Var) && std::ranges::count(columns, castNode(Var, node)->varattno - 1) == 0)
            columns.push_back(castNode(Var, node)->varattno - 1);
        return false;
    });
    return columns;
}

// CASE WHEN condition THEN value END, or just the value if there is no condition.
inline Expr *only_when(Expr *condition, Expr *value) {
    if (condition == nullptr)
        return value;
    auto *branch = makeNode(CaseWhen);
    branch->expr = condition;
    branch->result = value;
    auto *choice = makeNode(CaseExpr);
    choice->casetype = exprType(as_node(value));
    choice->casecollid = exprCollation(as_node(value));
    choice->args = list_of(branch);
    choice->defresult = as_expression(makeNullConst(choice->casetype, -1, choice->casecollid));
    return as_expression(choice);
}

inline NullableDatum evaluate(ExprState *expression, ExprContext *context) {
    NullableDatum result;
    result.value = ExecEvalExpr(expression, context, &result.isnull);
    return result;
}

inline void set_column(TupleTableSlot *slot, int column, NullableDatum value) {
    slot->tts_values[column] = value.value;
    slot->tts_isnull[column] = value.isnull;
}

// MemoryContextReset, without the call when there is nothing to free.
inline void reset_memory(MemoryContext context) {
    if (!context->isReset || context->firstchild != nullptr)
        MemoryContextReset(context);
}

} // namespace feature_ext
