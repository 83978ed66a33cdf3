// Sorts and inequalities take the operators of text_pattern_ops. COLLATE "C" would not do for them, since
// ORDER BY must repeat the expressions of DISTINCT and UNION, and the columns would keep that collation.
#include "dialect/text_order.h"

#include "dialect/raw_tree.h"
#include "pg/extension.h"
#include "pg/memory.h"

extern "C" {
#include <catalog/pg_collation.h>
#include <catalog/pg_opfamily.h>
#include <optimizer/optimizer.h>
#include <utils/fmgroids.h>
#include <utils/lsyscache.h>
#include <utils/varlena.h>
}

namespace feature_ext::dialect {
namespace {

// Every language's collation puts "a" first. Unlike the locale's name, this also tells for C.UTF-8.
bool database_orders_by_bytes() {
    return varstr_cmp("B", 1, "a", 1, DEFAULT_COLLATION_OID) < 0;
}

// The bytewise counterpart of an inequality of text. Any other operator is returned unchanged.
Oid bytewise(Oid comparison) {
    const int strategy = get_op_opfamily_strategy(comparison, TEXT_BTREE_FAM_OID);
    Oid left = InvalidOid;
    Oid right = InvalidOid;
    if (strategy != InvalidStrategy)
        op_input_types(comparison, &left, &right);
    return left == TEXTOID && right == TEXTOID ? get_opfamily_member(TEXT_PATTERN_BTREE_FAM_OID, TEXTOID,
                                                                     TEXTOID, static_cast<int16>(strategy))
                                               : comparison;
}

// The parser copies a sort key's operator into the groupings by the same key, and the planner relies on that.
void sort_by_bytes(const List *keys, List *targets, const List *groupings = NIL) {
    for (SortGroupClause *key : each<SortGroupClause>(keys)) {
        if (exprCollation(get_sortgroupclause_expr(key, targets)) != DEFAULT_COLLATION_OID)
            continue;
        key->sortop = bytewise(key->sortop);
        for (SortGroupClause *grouping : each<SortGroupClause>(groupings)) {
            if (grouping->tleSortGroupRef == key->tleSortGroupRef)
                grouping->sortop = bytewise(grouping->sortop);
        }
    }
}

bool picks_by_order(Oid function) {
    if (function == F_MAX_TEXT || function == F_MIN_TEXT)
        return true;
    constexpr auto own = std::to_array<std::string_view>(
        {"max_by", "min_by", "greatest_or_null", "least_or_null", "quantile_disc", "quantiles"});
    return function >= FirstNormalObjectId && get_func_namespace(function) == own_schema() &&
           std::ranges::count(own, std::string_view(get_func_name(function))) > 0;
}

CollateExpr *with_collation(Node *value, Oid collation) {
    auto *collated = makeNode(CollateExpr);
    collated->arg = as_expression(value);
    collated->collOid = collation;
    collated->location = -1;
    return collated;
}

template <typename Call>
void collate(Call *call, Oid Call::*result_collation, Oid collation) {
    for (int at = 0; at < list_length(call->args); at++) {
        auto **argument = reinterpret_cast<Node **>(&lfirst(list_nth_cell(call->args, at)));
        if (IsA(*argument, TargetEntry))
            argument = reinterpret_cast<Node **>(&castNode(TargetEntry, *argument)->expr);
        if (exprCollation(*argument) == DEFAULT_COLLATION_OID)
            *argument = as_node(with_collation(*argument, collation));
    }
    call->inputcollid = collation;
    if (!OidIsValid(call->*result_collation))
        return;
    call->*result_collation = collation;
    overwrite_node(call, with_collation(as_node(make<Call>(*call)), DEFAULT_COLLATION_OID));
}

void order_call_by_bytes(Node *node) {
    if (auto *comparison = reinterpret_cast<OpExpr *>(node); IsA(node, OpExpr)) {
        comparison->opno = bytewise(comparison->opno);
        comparison->opfuncid = get_opcode(comparison->opno);
    } else if (IsA(node, MinMaxExpr) ||
               (IsA(node, Aggref) && picks_by_order(castNode(Aggref, node)->aggfnoid)) ||
               (IsA(node, WindowFunc) && picks_by_order(castNode(WindowFunc, node)->winfnoid)) ||
               (IsA(node, FuncExpr) && picks_by_order(castNode(FuncExpr, node)->funcid))) {
        collate_call(node, C_COLLATION_OID);
    }
}

void order_by_bytes(Node *node) {
    check_stack_depth();
    for_each_child(node, [](Node *child) { order_by_bytes(child); });
    if (const auto *query = reinterpret_cast<Query *>(node); IsA(node, Query)) {
        sort_by_bytes(query->sortClause, query->targetList,
                      list_concat_copy(query->distinctClause, query->groupClause));
        for (const WindowClause *window : each<WindowClause>(query->windowClause))
            sort_by_bytes(window->orderClause, query->targetList, window->partitionClause);
        return;
    }
    if (const auto *aggregate = reinterpret_cast<Aggref *>(node); IsA(node, Aggref))
        sort_by_bytes(aggregate->aggorder, aggregate->args, aggregate->aggdistinct);
    if (exprInputCollation(node) == DEFAULT_COLLATION_OID)
        order_call_by_bytes(node);
}

} // namespace

void collate_call(Node *call, Oid collation) {
    if (IsA(call, MinMaxExpr))
        collate(castNode(MinMaxExpr, call), &MinMaxExpr::minmaxcollid, collation);
    else if (IsA(call, Aggref))
        collate(castNode(Aggref, call), &Aggref::aggcollid, collation);
    else if (IsA(call, WindowFunc))
        collate(castNode(WindowFunc, call), &WindowFunc::wincollid, collation);
    else if (IsA(call, OpExpr))
        collate(castNode(OpExpr, call), &OpExpr::opcollid, collation);
    else
        collate(castNode(FuncExpr, call), &FuncExpr::funccollid, collation);
}

void order_text_by_bytes(Query *query) {
    if (!database_orders_by_bytes())
        order_by_bytes(as_node(query));
}

} // namespace feature_ext::dialect
