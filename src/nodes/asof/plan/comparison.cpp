#include "nodes/asof/plan/comparison.h"

#include "query/comparisons.h"

extern "C" {
#include <optimizer/optimizer.h>
#include <optimizer/paths.h>
#include <parser/parse_coerce.h>
#include <utils/lsyscache.h>
#include <utils/typcache.h>
}

namespace feature_ext::join {
namespace {

// Where two of these share an operator, it compares them as the later one.
constexpr std::array<Oid, 10> widening{INT2OID, INT4OID,      INT8OID,        FLOAT4OID, FLOAT8OID,
                                       DATEOID, TIMESTAMPOID, TIMESTAMPTZOID, NAMEOID,   TEXTOID};

Oid common_type(Oid a, Oid b) {
    if (a == b)
        return a;
    const auto *later = std::max(std::ranges::find(widening, a), std::ranges::find(widening, b));
    return later != widening.end() ? *later : InvalidOid;
}

Expr *converted(Node *value, Oid type, Oid collation) {
    Node *cast =
        coerce_type(nullptr, value, exprType(value), type, -1, COERCION_IMPLICIT, COERCE_IMPLICIT_CAST, -1);
    return canonicalize_ec_expression(as_expression(cast), type, collation);
}

bool reads_only(Node *operand, int level) {
    return contain_vars_of_level(operand, level) && !contain_vars_of_level(operand, 1 - level);
}

// `field` has the join's right side as its left operand.
std::optional<Comparison::Part> part_for(const BtreeComparison &field) {
    const Oid type = common_type(getBaseType(exprType(field.left)), getBaseType(exprType(field.right)));
    if (!OidIsValid(type))
        return std::nullopt;
    const TypeCacheEntry *order =
        lookup_type_cache(type, TYPECACHE_EQ_OPR | TYPECACHE_LT_OPR | TYPECACHE_GT_OPR);
    if (!OidIsValid(order->lt_opr) || !OidIsValid(order->gt_opr) ||
        (field.is_equality() && !op_hashjoinable(order->eq_opr, type)))
        return std::nullopt;
    return Comparison::Part{converted(field.right, type, field.collation),
                            converted(field.left, type, field.collation),
                            field.is_greater() ? order->gt_opr : order->lt_opr};
}

} // namespace

std::optional<Comparison> Comparison::of(Node *condition) {
    const Vector<BtreeComparison> fields = as_row_comparison(condition);
    List *first = NIL;
    List *second = NIL;
    for (const BtreeComparison &field : fields) {
        first = lappend(first, field.left);
        second = lappend(second, field.right);
    }
    const bool right_is_first = reads_only(as_node(first), 0);
    if (fields.empty() || !reads_only(as_node(first), right_is_first ? 0 : 1) ||
        !reads_only(as_node(second), right_is_first ? 1 : 0))
        return std::nullopt;

    Comparison comparison{{}, fields.front().is_equality(), fields.front().is_strict()};
    for (const BtreeComparison &field : fields) {
        const std::optional<Part> part = part_for(right_is_first ? field : field.commuted());
        if (!part)
            return std::nullopt;
        comparison.parts.push_back(*part);
    }
    return comparison;
}

} // namespace feature_ext::join
