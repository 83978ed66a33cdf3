#include "nodes/window/plan/random_calls.h"

#include "pg/entry_point.h"

extern "C" {
#include <nodes/makefuncs.h>
#include <optimizer/optimizer.h>
#include <utils/fmgrprotos.h>

PGDLLEXPORT Datum feature_ext_randn(PG_FUNCTION_ARGS);
}

namespace feature_ext::window {
namespace {

bool is_random_call(Node *node) {
    if (!IsA(node, FuncExpr) || castNode(FuncExpr, node)->args != NIL)
        return false;
    const PGFunction called = entry_point_of(castNode(FuncExpr, node)->funcid);
    return called == drandom || called == feature_ext_randn;
}

} // namespace

bool has_random_calls(const void *expression) {
    return any_node(expression, &is_random_call);
}

bool statement_may_call_random(const PlannerInfo *root) {
    const auto is_volatile = [](const PlannerInfo *level) {
        return level != nullptr && contain_volatile_functions(as_node(level->parse));
    };
    // A subquery that has become a SubPlan is no longer part of its parent.
    if (std::ranges::any_of(each<PlannerInfo>(root->glob->subroots), is_volatile))
        return true;
    for (const PlannerInfo *level = root; level != nullptr; level = level->parent_root) {
        if (is_volatile(level))
            return true;
    }
    return false;
}

Node *without_random_calls(const void *expression) {
    return replace_nodes(expression, [](Node *node) {
        return is_random_call(node) ? as_node(makeNullConst(FLOAT8OID, -1, InvalidOid)) : nullptr;
    });
}

} // namespace feature_ext::window
