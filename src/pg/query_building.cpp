#include "pg/query_building.h"

extern "C" {
#include <optimizer/optimizer.h>
#include <optimizer/tlist.h>
#include <parser/parse_clause.h>
#include <parser/parse_coerce.h>
#include <rewrite/rewriteManip.h>
#include <utils/lsyscache.h>
}

namespace feature_ext {
namespace {

RangeTblRef *reference_to(int item) {
    auto *reference = makeNode(RangeTblRef);
    reference->rtindex = item;
    return reference;
}

RangeTblEntry *subquery_entry(Query *subquery) {
    IncrementVarSublevelsUp(as_node(subquery), 1, 1);
    auto *entry = makeNode(RangeTblEntry);
    entry->eref = makeAlias("rows", NIL);
    hold_subquery(entry, subquery);
    return entry;
}

} // namespace

Node *coerced(Node *value, Oid type) {
    Node *result = coerce_to_target_type(nullptr, value, exprType(value), type, -1, COERCION_ASSIGNMENT,
                                         COERCE_IMPLICIT_CAST, -1);
    // The parser would do this in a later pass.
    if (result != nullptr && result != value && !IsA(result, CollateExpr) && type_is_collatable(type))
        exprSetCollation(result,
                         OidIsValid(exprCollation(value)) ? exprCollation(value) : get_typcollation(type));
    return result;
}

Node *bigint_constant(int64 value) {
    return as_node(makeConst(INT8OID, -1, InvalidOid, sizeof(int64), Int64GetDatum(value), false, true));
}

void hold_subquery(RangeTblEntry *entry, Query *subquery) {
    Alias *names = makeAlias(entry->eref->aliasname, NIL);
    for (const TargetEntry *column : each<TargetEntry>(subquery->targetList)) {
        if (!column->resjunk)
            names->colnames = lappend(names->colnames, makeString(column->resname));
    }
    *entry = *makeNode(RangeTblEntry);
    entry->rtekind = RTE_SUBQUERY;
    entry->subquery = subquery;
    entry->eref = names;
    entry->inFromCl = true;
}

Query *empty_select(RangeTblEntry *from) {
    auto *query = makeNode(Query);
    query->commandType = CMD_SELECT;
    query->canSetTag = true;
    query->limitOption = LIMIT_OPTION_COUNT;
    query->rtable = from != nullptr ? list_of(from) : NIL;
    query->jointree = makeFromExpr(from != nullptr ? list_of(reference_to(1)) : NIL, nullptr);
    return query;
}

void add_output(Query *query, Node *value, const char *name) {
    const bool is_hidden = name == nullptr;
    const int place =
        is_hidden ? list_length(query->targetList) : count_nonjunk_tlist_entries(query->targetList);
    query->targetList = list_insert_nth(
        query->targetList, place,
        makeTargetEntry(as_expression(value), 0, is_hidden ? nullptr : pstrdup(name), is_hidden));
    for (AttrNumber number = 0; TargetEntry * column : each<TargetEntry>(query->targetList))
        column->resno = ++number;
}

void add_condition(Query *query, Node *condition) {
    query->jointree->quals = make_and_qual(query->jointree->quals, condition);
    query->hasSubLinks = query->hasSubLinks || checkExprHasSubLink(condition);
}

SortGroupClause *sort_key(Query *query, Node *value, SortByDir direction) {
    if (tlist_member(as_expression(value), query->targetList) == nullptr)
        add_output(query, copy_node(value), nullptr);
    auto *order = makeNode(SortBy);
    order->node = value;
    order->sortby_dir = direction;
    order->location = -1;
    TargetEntry *column = tlist_member(as_expression(value), query->targetList);
    return nth<SortGroupClause>(
        addTargetToSortList(make_parsestate(nullptr), column, NIL, query->targetList, order), 0);
}

Query *select_all_from(Query *subquery) {
    Query *query = empty_select(subquery_entry(subquery));
    for (TargetEntry *column : each<TargetEntry>(subquery->targetList)) {
        if (!column->resjunk)
            add_output(query, as_node(makeVarFromTargetEntry(1, column)), column->resname);
    }
    return query;
}

Query *union_all(Query *first, Query *second) {
    Query *query = select_all_from(first);
    query->rtable = lappend(query->rtable, subquery_entry(second));
    query->jointree->fromlist = NIL;
    auto *operation = makeNode(SetOperationStmt);
    operation->op = SETOP_UNION;
    operation->all = true;
    operation->larg = as_node(reference_to(1));
    operation->rarg = as_node(reference_to(2));
    for (const TargetEntry *column : each<TargetEntry>(query->targetList)) {
        const Node *value = as_node(column->expr);
        operation->colTypes = lappend_oid(operation->colTypes, exprType(value));
        operation->colTypmods = lappend_int(operation->colTypmods, exprTypmod(value));
        operation->colCollations = lappend_oid(operation->colCollations, exprCollation(value));
    }
    query->setOperations = as_node(operation);
    return query;
}

Node *null_test(const void *value, NullTestType type) {
    auto *test = makeNode(NullTest);
    test->arg = as_expression(value);
    test->nulltesttype = type;
    test->location = -1;
    return as_node(test);
}

} // namespace feature_ext
