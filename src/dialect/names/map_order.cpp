#include "dialect/names/map_order.h"

#include "dialect/lookup.h"
#include "dialect/names/paths.h"
#include "pg/query_level.h"
#include "pg/range_table.h"

#include <set>

extern "C" {
#include <optimizer/optimizer.h>
#include <parser/parse_func.h>
#include <parser/parsetree.h>
#include <utils/fmgroids.h>
}

namespace feature_ext::dialect {
namespace {

// Every copy in the query changes, so that grouped expressions still match.
void guard_copies(Node *node, const OpExpr *step, const FuncExpr *guard) {
    check_stack_depth();
    for_each_child(node, [&](Node *child) {
        if (equal(child, step)) {
            static_assert(sizeof(FuncExpr) <= sizeof(OpExpr));
            memcpy(child, copy_node(guard), sizeof(FuncExpr));
        } else if (!IsA(child, Query)) {
            guard_copies(child, step, guard);
        }
    });
}

void guard_step(Node *step, Query *query) {
    Node *json = Path::as_container(step);
    const Oid type = JSONBOID;
    if (json == step || exprType(json) != type)
        return;
    const Oid function =
        LookupFuncName(extension_object("text_to_order", "ordering by a map's value"), 1, &type, false);
    guard_copies(as_node(query), copy_node(castNode(OpExpr, step)),
                 makeFuncExpr(function, TEXTOID, list_of(copy_node(json)), exprCollation(step), InvalidOid,
                              COERCE_EXPLICIT_CALL));
}

// Finds the steps of paths that values come from. It looks at each expression once.
class Tracer {
public:
    void visit(Node *node, const QueryLevel &level) {
        check_stack_depth();
        for (Node *value : each<Node>(ordered_by(node)))
            trace(value, level);
        for_each_child(node, [&](Node *child) {
            visit(child, IsA(child, Query) ? QueryLevel{castNode(Query, child), &level} : level);
        });
    }

private:
    static List *ordered_by(Node *node) {
        const auto is_extreme = [](Oid function) { return function == F_MIN_TEXT || function == F_MAX_TEXT; };
        if (IsA(node, Query)) {
            const auto *query = castNode(Query, node);
            List *keys = list_copy(query->sortClause);
            for (const WindowClause *window : each<WindowClause>(query->windowClause))
                keys = list_concat(keys, window->orderClause);
            return get_sortgrouplist_exprs(keys, query->targetList);
        }
        if (IsA(node, Aggref)) {
            const auto *call = castNode(Aggref, node);
            return is_extreme(call->aggfnoid) ? list_of(nth<TargetEntry>(call->args, 0)->expr)
                                              : get_sortgrouplist_exprs(call->aggorder, call->args);
        }
        if (IsA(node, WindowFunc))
            return is_extreme(castNode(WindowFunc, node)->winfnoid) ? castNode(WindowFunc, node)->args : NIL;
        if (IsA(node, MinMaxExpr))
            return castNode(MinMaxExpr, node)->args;
        const Oid function = IsA(node, OpExpr) ? castNode(OpExpr, node)->opfuncid : InvalidOid;
        return function == F_TEXT_LT || function == F_TEXT_LE || function == F_TEXT_GT ||
                       function == F_TEXT_GE
                   ? castNode(OpExpr, node)->args
                   : NIL;
    }

    void trace(Node *value, const QueryLevel &level) {
        check_stack_depth();
        if (exprType(value) != TEXTOID || !seen_.insert(value).second)
            return;
        if (IsA(value, Var)) {
            trace_column(castNode(Var, value), level.up(castNode(Var, value)->varlevelsup));
        } else if (IsA(value, CoalesceExpr)) {
            for (Node *choice : each<Node>(castNode(CoalesceExpr, value)->args))
                trace(choice, level);
        } else if (IsA(value, CaseExpr)) {
            for (CaseWhen *choice : each<CaseWhen>(castNode(CaseExpr, value)->args))
                trace(as_node(choice->result), level);
            trace(as_node(castNode(CaseExpr, value)->defresult), level);
        } else {
            guard_step(value, level.query);
        }
    }

    void trace_column(const Var *column, const QueryLevel &level) {
        const RangeTblEntry *table = rt_fetch(column->varno, level.query->rtable);
        if (table->rtekind == RTE_SUBQUERY) {
            trace_output(column->varattno, {table->subquery, &level});
        } else if (table->rtekind == RTE_CTE) {
            if (const QueryLevel with = level.with_query(table); with.query != nullptr)
                trace_output(column->varattno, with);
        } else if (const List *expressions = column_expressions(table)) {
            trace(nth<Node>(expressions, column->varattno - 1), level);
        }
    }

    void trace_output(AttrNumber number, const QueryLevel &level) {
        const Query *query = level.query;
        if (query->setOperations != nullptr) {
            for (const RangeTblEntry *branch : each<RangeTblEntry>(query->rtable)) {
                if (branch->rtekind == RTE_SUBQUERY)
                    trace_output(number, {branch->subquery, &level});
            }
        } else if (const TargetEntry *target = get_tle_by_resno(
                       query->commandType == CMD_SELECT ? query->targetList : query->returningList, number)) {
            trace(as_node(target->expr), level);
        }
    }

    std::set<const Node *, std::less<>, kernels::Allocator<const Node *>> seen_;
};

} // namespace

void guard_ordered_map_values(Query *query) {
    Tracer().visit(as_node(query), {query, nullptr});
}

} // namespace feature_ext::dialect
