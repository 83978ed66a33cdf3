#include "nodes/aggregate/group_estimate.h"

#include "pg/nodes.h"

extern "C" {
#include <access/transam.h>
#include <nodes/makefuncs.h>
#include <optimizer/optimizer.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
#include <utils/selfuncs.h>
}

namespace feature_ext::aggregate {
namespace {

// Minutes and less make more groups than memory usually holds.
bool is_coarse_unit(Node *unit) {
    constexpr std::array units{"hour", "day", "dow", "isodow", "doy", "week", "month", "quarter", "year"};
    if (!IsA(unit, Const) || castNode(Const, unit)->constisnull)
        return false;
    const char *given = TextDatumGetCString(castNode(Const, unit)->constvalue);
    return std::ranges::any_of(units, [given](const char *name) { return pg_strcasecmp(name, given) == 0; });
}

bool is_bucketing_call(const FuncExpr *call) {
    if (call->funcid >= FirstGenbkiObjectId)
        return false;
    // Functions are recognised by name, since each has a form for several types.
    const std::string_view name = get_func_name(call->funcid);
    if (name == "date_trunc" || name == "date_part" || name == "extract")
        return is_coarse_unit(nth<Node>(call->args, 0));
    return name == "date" || name == "width_bucket";
}

// Whether the expression puts the values of its arguments into a few buckets.
bool makes_buckets(Node *expression) {
    switch (nodeTag(expression)) {
    case T_FuncExpr:
        return is_bucketing_call(castNode(FuncExpr, expression));
    case T_CaseExpr: {
        const auto *choice = castNode(CaseExpr, expression);
        return IsA(choice->defresult, Const) &&
               std::ranges::all_of(each<CaseWhen>(choice->args),
                                   [](const CaseWhen *branch) { return IsA(branch->result, Const); });
    }
    default:
        return false;
    }
}

} // namespace

double estimate_groups(PlannerInfo *root, double rows) {
    const auto planners_estimate = [=](List *keys) {
        return estimate_num_groups(root, keys, rows, nullptr, nullptr);
    };
    // Each such expression counts as a key with no statistics, and is taken out of the keys.
    double buckets = 1;
    const List *keys = get_sortgrouplist_exprs(root->parse->groupClause, root->processed_tlist);
    Node *rest = replace_nodes(keys, [&](Node *part) -> Node * {
        if (!makes_buckets(part))
            return nullptr;
        buckets *= std::min<double>(planners_estimate(list_of(part)), DEFAULT_NUM_DISTINCT);
        return as_node(makeNullConst(exprType(part), exprTypmod(part), exprCollation(part)));
    });
    return clamp_row_est(std::min(buckets * planners_estimate(castNode(List, rest)), rows));
}

} // namespace feature_ext::aggregate
