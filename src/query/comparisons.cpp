#include "query/comparisons.h"

extern "C" {
#include <access/nbtree.h>
#include <utils/lsyscache.h>
#include <utils/typcache.h>
}

namespace feature_ext {
namespace {

std::optional<BtreeComparison> comparison_by(Oid opno, Oid collation, Node *left, Node *right) {
    const StrategyNumber strategy = btree_strategy(opno, exprType(left));
    if (strategy == InvalidStrategy || strategy != btree_strategy(opno, exprType(right)))
        return std::nullopt;
    return BtreeComparison{left, right, strategy, opno, collation};
}

} // namespace

StrategyNumber btree_strategy(Oid opno, Oid type) {
    const Oid family = lookup_type_cache(type, TYPECACHE_BTREE_OPFAMILY)->btree_opf;
    return static_cast<StrategyNumber>(get_op_opfamily_strategy(opno, family));
}

bool is_deterministic(Oid collation) {
    return !OidIsValid(collation) || get_collation_isdeterministic(collation);
}

BtreeComparison BtreeComparison::commuted() const {
    return {right, left, static_cast<StrategyNumber>(BTCommuteStrategyNumber(strategy)), opno, collation};
}

std::optional<BtreeComparison> as_comparison(const void *condition) {
    if (!is_opclause(condition))
        return std::nullopt;
    const auto *call = static_cast<const OpExpr *>(condition);
    if (list_length(call->args) != 2)
        return std::nullopt;
    return comparison_by(call->opno, call->inputcollid, nth<Node>(call->args, 0), nth<Node>(call->args, 1));
}

std::optional<BtreeComparison> as_equality(const void *condition) {
    const std::optional<BtreeComparison> comparison = as_comparison(condition);
    if (!comparison || !comparison->is_equality() || !is_deterministic(comparison->collation))
        return std::nullopt;
    return comparison;
}

Vector<BtreeComparison> as_row_comparison(const void *condition) {
    if (const std::optional<BtreeComparison> single = as_comparison(condition))
        return {*single};
    if (condition == nullptr || !IsA(condition, RowCompareExpr))
        return {};
    const auto *rows = static_cast<const RowCompareExpr *>(condition);
    Vector<BtreeComparison> fields;
    for (int at = 0; at < list_length(rows->opnos); at++) {
        // The list is empty until the parser has assigned collations.
        const Oid collation = rows->inputcollids != NIL ? list_nth_oid(rows->inputcollids, at) : InvalidOid;
        const std::optional<BtreeComparison> field = comparison_by(
            list_nth_oid(rows->opnos, at), collation, nth<Node>(rows->largs, at), nth<Node>(rows->rargs, at));
        if (!field || (at > 0 && field->strategy != fields.front().strategy))
            return {};
        fields.push_back(*field);
    }
    return fields;
}

} // namespace feature_ext
