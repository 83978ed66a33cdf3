#include "serving/rewrite/pruning.h"

#include "pg/range_table.h"

extern "C" {
#include <optimizer/optimizer.h>
#include <rewrite/rewriteManip.h>
}

namespace feature_ext::serving {
namespace {

bool is_key_of(const TargetEntry *column, List *clauses) {
    return column->ressortgroupref != 0 &&
           get_sortgroupref_clause_noerr(column->ressortgroupref, clauses) != nullptr;
}

void blank(TargetEntry *column) {
    const Node *value = as_node(column->expr);
    column->expr = as_expression(makeNullConst(exprType(value), exprTypmod(value), exprCollation(value)));
    column->ressortgroupref = 0;
}

// Empties the windows that no call uses, and gives the keys of the others.
List *prune_windows(Query *query, const List *calls) {
    List *keys = NIL;
    for (WindowClause *window : each<WindowClause>(query->windowClause)) {
        if (std::ranges::count(each<WindowFunc>(calls), window->winref, &WindowFunc::winref) == 0) {
            const Index number = window->winref;
            *window = *makeNode(WindowClause);
            window->winref = number;
            window->frameOptions = FRAMEOPTION_DEFAULTS;
        }
        keys = list_concat(list_concat(keys, window->partitionClause), window->orderClause);
    }
    query->hasWindowFuncs = calls != NIL;
    return keys;
}

void keep_columns(Query *query, const List *read) {
    check_stack_depth();
    if (query->setOperations != nullptr) {
        const bool has_other_use =
            query->sortClause != NIL || any_node(query->setOperations, [](Node *node) {
                return IsA(node, SetOperationStmt) && castNode(SetOperationStmt, node)->groupClauses != NIL;
            });
        for (const RangeTblEntry *branch : each<RangeTblEntry>(has_other_use ? NIL : query->rtable)) {
            if (branch->rtekind == RTE_SUBQUERY)
                keep_columns(branch->subquery, read);
        }
        return;
    }
    List *keys = list_concat(list_concat_copy(query->sortClause, query->groupClause), query->distinctClause);
    Query kept{};
    List *others = NIL;
    for (TargetEntry *column : each<TargetEntry>(query->targetList)) {
        const bool is_needed = list_member_int(read, column->resno) || is_key_of(column, keys) ||
                               expression_returns_set(as_node(column->expr));
        List *&list = is_needed ? kept.targetList : others;
        list = lappend(list, column);
    }
    List *window_keys = prune_windows(query, window_calls(&kept));
    for (TargetEntry *column : each<TargetEntry>(others)) {
        if (!is_key_of(column, window_keys))
            blank(column);
    }
}

Node *as_row(Var *column, replace_rte_variables_context *context) {
    if (column->varattno != 0)
        return copy_node(as_node(column));
    auto *entry = static_cast<RangeTblEntry *>(context->callback_arg);
    auto *row = makeNode(RowExpr);
    row->args = all_columns(entry, column->varno);
    row->row_typeid = column->vartype;
    row->row_format = COERCE_IMPLICIT_CAST;
    row->colnames = column->vartype == RECORDOID ? copy_node(entry->eref->colnames) : NIL;
    row->location = -1;
    IncrementVarSublevelsUp(as_node(row), static_cast<int>(column->varlevelsup), 0);
    return as_node(row);
}

} // namespace

void prune(Query *query) {
    check_stack_depth();
    // A subquery may read an earlier one.
    for (int rt_index = list_length(query->rtable); rt_index > 0; rt_index--) {
        const RangeTblEntry *entry = entry_of(query, rt_index);
        if (entry->rtekind != RTE_SUBQUERY)
            continue;
        if (const List *read = columns_read(query, rt_index);
            query->setOperations == nullptr && !list_member_int(read, 0))
            keep_columns(entry->subquery, read);
        prune(entry->subquery);
    }
}

void spell_out_whole_rows(Query *query) {
    for (int rt_index = first_rt_index(query);
         rt_index != 0 && entry_of(query, rt_index)->rtekind == RTE_SUBQUERY;
         rt_index = first_rt_index(query)) {
        if (list_member_int(columns_read(query, rt_index), 0))
            *query = *castNode(Query, replace_rte_variables(as_node(query), rt_index, 0, as_row,
                                                            entry_of(query, rt_index), nullptr));
        query = entry_of(query, rt_index)->subquery;
    }
}

} // namespace feature_ext::serving
