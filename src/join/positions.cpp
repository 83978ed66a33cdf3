#include "join/positions.h"

#include "join/last_match.h"
#include "join/subqueries.h"
#include "pg/range_table.h"

extern "C" {
#include <access/table.h>
#include <catalog/pg_am.h>
#include <catalog/pg_inherits.h>
#include <nodes/makefuncs.h>
#include <parser/parsetree.h>
#include <utils/acl.h>
#include <utils/fmgroids.h>
#include <utils/rel.h>
}

namespace feature_ext::join {
namespace {

// The functions here give NIL where rows have no ctid. They may by then have changed the query.
List *ctids_of_item(Query *query, Node *item, bool is_in_join);

bool is_heap(const RangeTblEntry *entry) {
    Relation table = table_open(entry->relid, NoLock);
    const bool result = table->rd_rel->relam == HEAP_TABLE_AM_OID;
    table_close(table, NoLock);
    return result || entry->relkind == RELKIND_PARTITIONED_TABLE;
}

List *ctids_of_table(Query *query, int item) {
    const RangeTblEntry *entry = rt_fetch(item, query->rtable);
    // A right to read some columns does not cover ctid.
    if (!is_heap(entry) || pg_class_aclcheck(entry->relid, GetUserId(), ACL_SELECT) != ACLCHECK_OK)
        return NIL;
    List *columns = list_of(makeVar(item, SelfItemPointerAttributeNumber, TIDOID, -1, InvalidOid, 0));
    if (entry->relkind == RELKIND_PARTITIONED_TABLE || (entry->inh && has_subclass(entry->relid)))
        columns = lcons(makeVar(item, TableOidAttributeNumber, OIDOID, -1, InvalidOid, 0), columns);
    for (Var *column : each<Var>(columns))
        require_column_privilege(query, column);
    return columns;
}

List *ctids_of_items(Query *query, const List *items, bool is_in_join) {
    List *columns = NIL;
    for (Node *item : each<Node>(items)) {
        List *more = ctids_of_item(query, item, is_in_join);
        if (more == NIL)
            return NIL;
        columns = list_concat(columns, more);
    }
    return columns;
}

List *ctids_of_join(Query *query, const JoinExpr *join) {
    if (join->alias != nullptr)
        return NIL;
    const bool adds_no_rows =
        IsA(join->rarg, RangeTblRef) &&
        is_last_match(rt_fetch(castNode(RangeTblRef, join->rarg)->rtindex, query->rtable));
    return ctids_of_items(query, adds_no_rows ? list_of(join->larg) : list_of(join->larg, join->rarg), true);
}

// Whether each row comes from one row of the FROM clause, and the query asks for no order of its own.
bool keeps_rows(const Query *query) {
    return !query->hasAggs && !query->hasTargetSRFs && query->groupClause == NIL &&
           query->groupingSets == NIL && query->havingQual == nullptr && query->distinctClause == NIL &&
           query->sortClause == NIL;
}

bool collect_union(Node *operand, List **branches, List **unions) {
    check_stack_depth();
    if (IsA(operand, RangeTblRef)) {
        *branches = lappend(*branches, operand);
        return true;
    }
    const auto *operation = castNode(SetOperationStmt, operand);
    *unions = lappend(*unions, operand);
    return operation->op == SETOP_UNION && operation->all &&
           collect_union(operation->larg, branches, unions) &&
           collect_union(operation->rarg, branches, unions);
}

List *ctids_of_query(Query *query);

// The number of the branch, then its ctids, which must be alike in all branches.
List *ctids_of_union(Query *query) {
    List *branches = NIL;
    List *unions = NIL;
    if (!collect_union(query->setOperations, &branches, &unions))
        return NIL;
    List *first_columns = NIL;
    List *first_types = NIL;
    for (int number = 1; const RangeTblRef *branch : each<RangeTblRef>(branches)) {
        List *values = ctids_of_query(rt_fetch(branch->rtindex, query->rtable)->subquery);
        if (values == NIL)
            return NIL;
        values = lcons(makeConst(INT4OID, -1, InvalidOid, 4, Int32GetDatum(number++), false, true), values);
        List *columns = NIL;
        List *types = NIL;
        for (Expr *value : each<Expr>(values)) {
            columns = lappend(columns, add_column(query, branch->rtindex, value, position_name));
            types = lappend_oid(types, exprType(as_node(value)));
        }
        if (first_columns == NIL) {
            first_columns = columns;
            first_types = types;
        } else if (!equal(types, first_types)) {
            return NIL;
        }
    }
    for (SetOperationStmt *operation : each<SetOperationStmt>(unions)) {
        for (const Var *column : each<Var>(first_columns)) {
            operation->colTypes = lappend_oid(operation->colTypes, column->vartype);
            operation->colTypmods = lappend_int(operation->colTypmods, -1);
            operation->colCollations = lappend_oid(operation->colCollations, InvalidOid);
        }
    }
    return first_columns;
}

List *ctids_of_query(Query *query) {
    if (!keeps_rows(query))
        return NIL;
    const List *items = query->jointree->fromlist;
    return query->setOperations != nullptr ? ctids_of_union(query)
                                           : ctids_of_items(query, items, list_length(items) > 1);
}

bool reads_whole_row(Query *query, int item) {
    bool found = false;
    for_each_var(as_node(query), [&](const Var *column, Index depth) {
        found = found || (column->varlevelsup == depth && column->varno == item && column->varattno == 0);
    });
    return found;
}

List *ctids_of_item(Query *query, Node *item, bool is_in_join) {
    check_stack_depth();
    if (IsA(item, JoinExpr))
        return ctids_of_join(query, castNode(JoinExpr, item));
    const int index = castNode(RangeTblRef, item)->rtindex;
    const RangeTblEntry *entry = rt_fetch(index, query->rtable);
    if (entry->rtekind == RTE_RELATION)
        return ctids_of_table(query, index);
    // A further column would show in the join's columns, or in the row.
    if (entry->rtekind != RTE_SUBQUERY || is_in_join || reads_whole_row(query, index))
        return NIL;
    List *columns = NIL;
    for (Expr *value : each<Expr>(ctids_of_query(entry->subquery)))
        columns = lappend(columns, add_column(query, index, value, position_name));
    return columns;
}

Var *number_rows(Query *query) {
    Query *numbered = wrap_in_subquery(query, 1);
    auto *window = makeNode(WindowClause);
    window->frameOptions = FRAMEOPTION_DEFAULTS;
    window->winref = 1;
    numbered->windowClause = list_of(window);
    numbered->hasWindowFuncs = true;
    auto *call = makeNode(WindowFunc);
    call->winfnoid = F_ROW_NUMBER;
    call->wintype = INT8OID;
    call->winref = window->winref;
    call->location = -1;
    return add_column(query, 1, as_expression(call), position_name);
}

} // namespace

List *add_ctids(Query *query) {
    Query *attempt = copy_node(query);
    List *ctids = ctids_of_item(attempt, nth<Node>(attempt->jointree->fromlist, 0), false);
    if (ctids != NIL)
        *query = *attempt;
    return ctids;
}

List *add_positions(Query *query) {
    List *ctids = add_ctids(query);
    return ctids != NIL ? ctids : list_of(number_rows(query));
}

} // namespace feature_ext::join
