#include "functions/aggregates/empty_collections.h"

#include "pg/entry_point.h"
#include "pg/nodes.h"

extern "C" {
#include <access/transam.h>
#include <catalog/pg_aggregate.h>
#include <nodes/makefuncs.h>
#include <optimizer/optimizer.h>
#include <optimizer/planner.h>
#include <utils/array.h>
#include <utils/fmgroids.h>
#include <utils/lsyscache.h>
#include <utils/syscache.h>

PGDLLEXPORT Datum feature_ext_collect_add(PG_FUNCTION_ARGS);
}

namespace feature_ext::aggregates {
namespace {

planner_hook_type next_planner = nullptr;

bool is_collect_with_min(Oid aggregate, const List *arguments) {
    return aggregate >= FirstNormalObjectId && list_length(arguments) == 3 &&
           entry_point_of(GetSysCacheOid1(AGGFNOID, Anum_pg_aggregate_aggtransfn, aggregate)) ==
               feature_ext_collect_add;
}

// Null unless the node is a call of collect whose min can be evaluated outside it.
Node *min_of(Node *node) {
    if (IsA(node, WindowFunc)) {
        const auto *call = castNode(WindowFunc, node);
        return call->winagg && is_collect_with_min(call->winfnoid, call->args) ? nth<Node>(call->args, 2)
                                                                               : nullptr;
    }
    if (!IsA(node, Aggref))
        return nullptr;
    const auto *call = castNode(Aggref, node);
    if (!is_collect_with_min(call->aggfnoid, call->aggargtypes))
        return nullptr;
    Node *least = as_node(nth<TargetEntry>(call->args, 2)->expr);
    return contain_vars_of_level(least, static_cast<int>(call->agglevelsup)) ? nullptr : least;
}

// coalesce(call, CASE WHEN (least = 0) IS NOT FALSE THEN '{}' END)
Node *or_empty(Node *call, const Node *least) {
    const Oid type = exprType(call);
    const Oid collation = exprCollation(call);

    auto *needs_none = makeNode(BooleanTest);
    const Const *zero = makeConst(INT8OID, -1, InvalidOid, sizeof(int64), Int64GetDatum(0), false, true);
    needs_none->arg = as_expression(makeFuncExpr(F_INT8EQ, BOOLOID, list_of(copy_node(least), as_node(zero)),
                                                 InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL));
    needs_none->booltesttype = IS_NOT_FALSE;

    auto *branch = makeNode(CaseWhen);
    branch->expr = as_expression(needs_none);
    const Datum empty = PointerGetDatum(construct_empty_array(get_element_type(type)));
    branch->result = as_expression(makeConst(type, -1, collation, -1, empty, false, false));

    auto *choice = makeNode(CaseExpr);
    choice->casetype = type;
    choice->casecollid = collation;
    choice->args = list_of(branch);
    choice->defresult = as_expression(makeNullConst(type, -1, collation));

    auto *result = makeNode(CoalesceExpr);
    result->coalescetype = type;
    result->coalescecollid = collation;
    result->args = list_of(call, choice);
    return as_node(result);
}

bool has_call(Node *node, void *context) {
    if (node == nullptr)
        return false;
    if (IsA(node, Query))
        return query_tree_walker(castNode(Query, node), tree_callback(has_call), context,
                                 QTW_IGNORE_JOINALIASES);
    return min_of(node) != nullptr || expression_tree_walker(node, tree_callback(has_call), context);
}

Node *spell_out(Node *node, void *context) {
    if (node == nullptr)
        return nullptr;
    if (IsA(node, Query))
        return as_node(query_tree_mutator(castNode(Query, node), tree_callback(spell_out), context,
                                          QTW_DONT_COPY_QUERY));
    Node *copy = expression_tree_mutator(node, tree_callback(spell_out), context);
    const Node *least = min_of(copy);
    return least != nullptr ? or_empty(copy, least) : copy;
}

PlannedStmt *on_plan(Query *query, const char *text, int cursor_options, ParamListInfo parameters) {
    if (has_call(as_node(query), nullptr))
        spell_out(as_node(query), nullptr);
    return next_planner(query, text, cursor_options, parameters);
}

} // namespace

void install_hooks() {
    next_planner = planner_hook != nullptr ? planner_hook : standard_planner;
    planner_hook = on_plan;
}

} // namespace feature_ext::aggregates
