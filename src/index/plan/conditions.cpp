#include "index/plan/conditions.h"

extern "C" {
#include <optimizer/clauses.h>
#include <optimizer/optimizer.h>
#include <utils/lsyscache.h>
#include <utils/rel.h>
#include <utils/typcache.h>
}

namespace feature_ext::index {
namespace {

const TypeCacheEntry *type_of(Relation index, int column) {
    return lookup_type_cache(TupleDescAttr(RelationGetDescr(index), column)->atttypid,
                             TYPECACHE_EQ_OPR | TYPECACHE_BTREE_OPFAMILY);
}

bool is_integer(Oid type) {
    return type == INT8OID || type == INT4OID || type == INT2OID;
}

bool collations_agree(Oid left, Oid right) {
    const auto compares_bytes = [](Oid one) {
        return !OidIsValid(one) || get_collation_isdeterministic(one);
    };
    return left == right || (compares_bytes(left) && compares_bytes(right));
}

// Returns the operator's B-tree strategy. Returns InvalidStrategy unless the operator's right side is of the
// column's type, or both sides are integers.
StrategyNumber strategy_of(Relation index, int column, Oid comparison) {
    const TypeCacheEntry *type = type_of(index, column);
    if (!OidIsValid(comparison) || !op_in_opfamily(comparison, type->btree_opf))
        return InvalidStrategy;
    int strategy = InvalidStrategy;
    Oid left = InvalidOid;
    Oid right = InvalidOid;
    get_op_opfamily_properties(comparison, type->btree_opf, false, &strategy, &left, &right);
    return left == type->btree_opintype && (left == right || (is_integer(left) && is_integer(right)))
               ? static_cast<StrategyNumber>(strategy)
               : InvalidStrategy;
}

} // namespace

Node *identifier_cast_to_text(const void *expression) {
    Node *cast = without_relabeling(expression);
    if (!IsA(cast, CoerceViaIO) || exprType(cast) != TEXTOID ||
        !collations_agree(exprCollation(as_node(expression)), InvalidOid))
        return nullptr;
    Node *value = without_relabeling(castNode(CoerceViaIO, cast)->arg);
    return is_integer(exprType(value)) || exprType(value) == UUIDOID ? value : nullptr;
}

Node *without_relabeling(const void *expression) {
    Node *node = as_node(expression);
    while (IsA(node, RelabelType))
        node = as_node(castNode(RelabelType, node)->arg);
    return node;
}

bool is_equality_of(Relation index, int column, Oid equality_operator, Oid collation) {
    return equality_operator == type_of(index, column)->eq_opr &&
           collations_agree(collation, index->rd_indcollation[column]);
}

Vector<SkipCondition> find_skip_conditions(Relation index, const List *clauses) {
    Vector<SkipCondition> conditions;
    const int time = time_column_of(index);
    for (Expr *clause : each<Expr>(clauses)) {
        const auto *comparison = reinterpret_cast<const OpExpr *>(clause);
        for (int side = 0; IsA(clause, OpExpr) && list_length(comparison->args) == 2 && side < 2; ++side) {
            const Node *key = without_relabeling(list_nth(comparison->args, side));
            auto *value = nth<Node>(comparison->args, 1 - side);
            const int column = IsA(key, Var) ? reinterpret_cast<const Var *>(key)->varattno - 1 : -1;
            if (column < 0 || column > time || contain_var_clause(value) ||
                contain_volatile_functions(value) || contain_subplans(value) ||
                !collations_agree(comparison->inputcollid, index->rd_indcollation[column]))
                continue;
            const StrategyNumber strategy =
                strategy_of(index, column, side == 0 ? comparison->opno : get_commutator(comparison->opno));
            if (column == time ? strategy != InvalidStrategy : strategy == BTEqualStrategyNumber)
                conditions.push_back({clause, column, strategy, as_expression(value)});
        }
    }
    return conditions;
}

} // namespace feature_ext::index
