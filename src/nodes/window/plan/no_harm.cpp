#include "nodes/window/plan/no_harm.h"

#include "nodes/window/plan/demand.h"
#include "nodes/window/plan/input_path.h"
#include "pg/planner.h"
#include "query/markers.h"

extern "C" {
#include <access/transam.h>
#include <optimizer/optimizer.h>
#include <utils/fmgroids.h>
#include <utils/guc.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::window {
namespace {

// If WindowAgg's sort also serves the query's ORDER BY, FeatureWindow saves no sort. It even makes the sort
// slower, since the input is often nearly in order and its output is not. It takes this many calls to make up
// for that.
constexpr int calls_that_repay_a_sort = 4;

// Whether the path computes its windows as the rows arrive, with no sort of them all.
bool streams(Path *path) {
    check_stack_depth();
    switch (nodeTag(path)) {
    case T_SortPath:
        return false;
    case T_WindowAggPath:
        return streams(castNode(WindowAggPath, path)->subpath);
    case T_IncrementalSortPath:
        return streams(reinterpret_cast<SortPath *>(path)->subpath);
    case T_ProjectionPath:
        return streams(castNode(ProjectionPath, path)->subpath);
    case T_GatherMergePath:
        return streams(castNode(GatherMergePath, path)->subpath);
    default:
        return true;
    }
}

// No estimate is trusted under temp_file_limit, where a wrong one would fail the query.
bool may_spill(const Path *input) {
    return temp_file_limit >= 0 || 2 * bytes_to_load(input) > static_cast<double>(get_hash_memory_limit());
}

// Whether a call accepts any value without an error, and takes little time for each row. string_agg does not.
bool is_cheap_and_total(const WindowFunc *call) {
    if (call->winfnoid >= FirstNormalObjectId)
        return is_own_function(call->winfnoid);
    if (call->winfnoid == F_NTILE || call->winfnoid == F_NTH_VALUE)
        return !contain_var_clause(static_cast<Node *>(llast(call->args)));
    constexpr std::string_view aggregates[] = {"avg", "bool_and", "bool_or", "count", "max", "min", "sum"};
    return !call->winagg || std::ranges::count(aggregates, get_func_name(call->winfnoid)) > 0;
}

// Whether the node itself may raise an error, whatever its arguments may do. A leakproof function raises no
// error that depends on its arguments.
bool step_may_fail(Node *node) {
    switch (nodeTag(node)) {
    case T_WindowFunc:
        return !is_cheap_and_total(castNode(WindowFunc, node));
    case T_FuncExpr:
    case T_OpExpr:
    case T_DistinctExpr:
    case T_NullIfExpr:
    case T_ScalarArrayOpExpr:
        return !is_field(node) &&
               check_functions_in_node(
                   node, [](Oid function, void *) { return !get_func_leakproof(function); }, nullptr);
    case T_List:
    case T_Var:
    case T_Const:
    case T_Param:
    case T_BoolExpr:
    case T_BooleanTest:
    case T_NullTest:
    case T_CaseExpr:
    case T_CaseTestExpr:
    case T_CoalesceExpr:
    case T_FieldSelect:
    case T_RelabelType:
    case T_RowExpr:
        return false;
    default:
        return true;
    }
}

} // namespace

bool may_fail(const void *expression, const List *computed) {
    bool fails = false;
    replace_nodes(expression, [&](Node *node) -> Node * {
        if (list_member(computed, node))
            return node;
        fails = fails || (!IsA(node, CaseWhen) && step_may_fail(node));
        return fails ? node : nullptr;
    });
    return fails;
}

const char *reason_to_keep_plan(PlannerInfo *root, const RelOptInfo *input, const RelOptInfo *windows,
                                bool is_grouped) {
    List *calls = NIL;
    bool skips_rows = false;
    for (const WindowSet &set : divide_windows(root)) {
        calls = list_concat(calls, set.calls);
        skips_rows = skips_rows || set.filter != NIL;
    }
    // A query that calls our functions had no plan before the extension came, and is written for this node.
    const bool is_ours = std::ranges::any_of(each<WindowFunc>(calls), is_own_function, &WindowFunc::winfnoid);
    const auto [demand, want_order] = consumers_of_windows(root, windows->pathlist);
    const bool may_stop = demand <= Demand::unknown;
    const Path *rows = input->cheapest_total_path;

    if (!is_ours && demand == Demand::part)
        return "the query may stop before the last row";
    if (!is_ours && is_rescanned(root))
        return "the windows are computed again for each row of an outer query";
    if (std::ranges::any_of(each<Path>(windows->pathlist), streams) &&
        (is_ours ? may_stop : demand != Demand::all || (!is_grouped && may_spill(rows))))
        return "WindowAgg can stream the rows without sorting them";
    if (!is_ours && want_order && list_length(calls) < calls_that_repay_a_sort)
        return "WindowAgg gives the order that the query wants";
    const List *evaluated = may_stop ? root->upper_targets[UPPERREL_WINDOW]->exprs : calls;
    if ((may_stop || skips_rows) && may_fail(evaluated, rows->pathtarget->exprs))
        return "an expression might fail or be slow on a row that WindowAgg skips";
    return nullptr;
}

} // namespace feature_ext::window
