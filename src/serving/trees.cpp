#include "serving/trees.h"

extern "C" {
#include <optimizer/optimizer.h>
#include <optimizer/tlist.h>
#include <parser/parse_clause.h>
#include <parser/parse_coerce.h>
#include <parser/parse_oper.h>
#include <rewrite/rewriteManip.h>
#include <utils/date.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::serving {
namespace {

struct ColumnCollector {
    // A join lists all columns of its inputs, so only those count that are read through it.
    void visit(Node *node, Index depth) {
        join::for_each_var(
            node,
            [this](const Var *column, Index levels) {
                if (column->varlevelsup == levels)
                    add(column);
            },
            depth);
    }

    void add(const Var *column) {
        if (column->varno == item)
            columns = list_append_unique_int(columns, column->varattno);
        else if (List *aliases = column_aliases(entry_of(query, column->varno)))
            visit(column->varattno == 0 ? as_node(aliases) : nth<Node>(aliases, column->varattno - 1), 0);
    }

    Query *query;
    int item;
    List *columns = NIL;
};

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

int first_item(const Query *query) {
    const Node *item = query->setOperations;
    if (item == nullptr && query->jointree->fromlist == NIL)
        return 0;
    if (item == nullptr)
        item = nth<Node>(query->jointree->fromlist, 0);
    while (!IsA(item, RangeTblRef))
        item = IsA(item, JoinExpr) ? reinterpret_cast<const JoinExpr *>(item)->larg
                                   : reinterpret_cast<const SetOperationStmt *>(item)->larg;
    return reinterpret_cast<const RangeTblRef *>(item)->rtindex;
}

Oid relation_of(const RangeTblEntry *entry) {
    if (entry->rtekind != RTE_FUNCTION)
        return is_read_relation(entry) ? entry->relid : InvalidOid;
    Node *call = nth<RangeTblFunction>(entry->functions, 0)->funcexpr;
    const Oid relation = expression_returns_set(call) ? get_typ_typrelid(exprType(call)) : InvalidOid;
    return get_rel_relkind(relation) != RELKIND_COMPOSITE_TYPE ? relation : InvalidOid;
}

List *relations_read(const Query *query) {
    List *relations = NIL;
    for_each_query(as_node(query), [&](const Query *part) {
        for (const RangeTblEntry *entry : each<RangeTblEntry>(part->rtable)) {
            if (const Oid relation = relation_of(entry); OidIsValid(relation))
                relations = list_append_unique_oid(relations, relation);
        }
    });
    return relations;
}

List *columns_read(Query *query, int item) {
    ColumnCollector collector{query, item};
    bool (*visit)(Node *, void *) = [](Node *child, void *context) {
        static_cast<ColumnCollector *>(context)->visit(child, child != nullptr && IsA(child, Query) ? 1 : 0);
        return false;
    };
    query_tree_walker(query, tree_callback(visit), &collector, QTW_IGNORE_JOINALIASES);
    return collector.columns;
}

List *window_calls(const Query *query) {
    List *calls = NIL;
    any_node(query->targetList, [&](Node *part) {
        if (IsA(part, WindowFunc))
            calls = lappend(calls, part);
        return false;
    });
    return calls;
}

Node *in_terms_of_item(const Query *query, int item, const void *expression) {
    check_stack_depth();
    if (expression == nullptr || contain_volatile_functions(as_node(expression)))
        return nullptr;
    const RangeTblEntry *entry = entry_of(query, item);
    bool is_possible = true;
    Node *result = replace_nodes(expression, [&](Node *part) -> Node * {
        Node *value = nullptr;
        if (IsA(part, Var) && castNode(Var, part)->varlevelsup == 0 && castNode(Var, part)->varattno != 0) {
            const Var *column = castNode(Var, part);
            if (List *aliases = column_aliases(entry_of(query, column->varno)))
                value = in_terms_of_item(query, item, list_nth(aliases, column->varattno - 1));
            else if (column->varno == item && entry->rtekind == RTE_SUBQUERY)
                value = in_place_of(column, copy_node(output_of(entry->subquery, column->varattno)));
            else if (column->varno == item)
                value = copy_node(part);
        } else if (!IsA(part, Var) && !IsA(part, WindowFunc) && !IsA(part, Aggref) && !IsA(part, SubLink)) {
            return nullptr;
        }
        is_possible = is_possible && value != nullptr;
        return value != nullptr ? value : part;
    });
    return is_possible ? result : nullptr;
}

List *conjuncts(const void *condition) {
    check_stack_depth();
    if (!is_andclause(condition))
        return condition == nullptr ? NIL : list_of(as_node(condition));
    List *parts = NIL;
    for (const Node *part : each<Node>(static_cast<const BoolExpr *>(condition)->args))
        parts = list_concat(parts, conjuncts(part));
    return parts;
}

Node *folded(const void *expression) {
    return eval_const_expressions(nullptr, as_node(expression));
}

bool is_true_constant(const Node *expression) {
    const auto *constant = reinterpret_cast<const Const *>(expression);
    return expression != nullptr && IsA(expression, Const) &&
           is_true({constant->constvalue, constant->constisnull});
}

Node *coerced(Node *value, Oid type) {
    Node *result = coerce_to_target_type(nullptr, value, exprType(value), type, -1, COERCION_ASSIGNMENT,
                                         COERCE_IMPLICIT_CAST, -1);
    // The parser would do this in a later pass.
    if (result != nullptr && result != value && type_is_collatable(type))
        exprSetCollation(result,
                         OidIsValid(exprCollation(value)) ? exprCollation(value) : get_typcollation(type));
    return result;
}

Node *in_place_of(const Var *column, Node *value) {
    value = coerced(value, column->vartype);
    if (exprCollation(value) == column->varcollid)
        return value;
    return applyRelabelType(value, column->vartype, exprTypmod(value), column->varcollid,
                            COERCE_IMPLICIT_CAST, -1, false);
}

Node *bigint_constant(int64 value) {
    return as_node(makeConst(INT8OID, -1, InvalidOid, sizeof(int64), Int64GetDatum(value), false, true));
}

Node *builtin_operation(const char *name, Node *left, Node *right) {
    List *qualified = list_of(makeString(pstrdup("pg_catalog")), makeString(pstrdup(name)));
    return as_node(
        make_op(make_parsestate(nullptr), qualified, copy_node(left), copy_node(right), nullptr, -1));
}

Node *extreme(MinMaxOp which, List *values) {
    if (list_length(values) == 1)
        return nth<Node>(values, 0);
    auto *choice = makeNode(MinMaxExpr);
    choice->minmaxtype = exprType(nth<Node>(values, 0));
    choice->op = which;
    choice->args = values;
    choice->location = -1;
    return as_node(choice);
}

Node *earliest_time(Oid type) {
    if (type == DATEOID)
        return as_node(
            makeConst(type, -1, InvalidOid, sizeof(DateADT), DateADTGetDatum(DATEVAL_NOBEGIN), false, true));
    static_assert(DT_NOBEGIN == INT64_MIN);
    return as_node(makeConst(type, -1, InvalidOid, sizeof(int64), Int64GetDatum(INT64_MIN), false, true));
}

bool is_time_type(Oid type) {
    const Oid base = getBaseType(type);
    return base == TIMESTAMPOID || base == TIMESTAMPTZOID || base == DATEOID;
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

} // namespace feature_ext::serving
