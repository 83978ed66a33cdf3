#include "index/plan/conditions.h"

#include "query/comparisons.h"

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

bool collations_agree(Oid left, Oid right) {
    return left == right || (is_deterministic(left) && is_deterministic(right));
}

// Whether the comparison uses the column's own order, and a value that can stand for one of the column's:
// both operands are of the column's type, or both are integers.
bool suits_column(Relation index, int column, const BtreeComparison &comparison) {
    const TypeCacheEntry *type = type_of(index, column);
    Oid left = InvalidOid;
    Oid right = InvalidOid;
    op_input_types(comparison.opno, &left, &right);
    return btree_strategy(comparison.opno, type->type_id) != InvalidStrategy &&
           (left == right ? left == type->btree_opintype : is_integer_type(left) && is_integer_type(right)) &&
           collations_agree(comparison.collation, index->rd_indcollation[column]);
}

bool is_same_for_all_rows(Node *value) {
    return !contain_var_clause(value) && !contain_volatile_functions(value) && !contain_subplans(value);
}

} // namespace

Node *identifier_cast_to_text(const void *expression) {
    Node *cast = without_relabeling(expression);
    if (!IsA(cast, CoerceViaIO) || exprType(cast) != TEXTOID ||
        !is_deterministic(exprCollation(as_node(expression))))
        return nullptr;
    Node *value = without_relabeling(castNode(CoerceViaIO, cast)->arg);
    return is_integer_type(exprType(value)) || exprType(value) == UUIDOID ? value : nullptr;
}

bool is_equality_of(Relation index, int column, Oid equality_operator, Oid collation) {
    return equality_operator == type_of(index, column)->eq_opr &&
           collations_agree(collation, index->rd_indcollation[column]);
}

Vector<SkipCondition> find_skip_conditions(Relation index, const List *clauses) {
    Vector<SkipCondition> conditions;
    const int time = time_column_of(index);
    for (Expr *clause : each<Expr>(clauses)) {
        const std::optional<BtreeComparison> written = as_comparison(clause);
        if (!written)
            continue;
        for (const BtreeComparison &comparison : written->both_ways()) {
            const Node *key = without_relabeling(comparison.left);
            const int column = IsA(key, Var) ? reinterpret_cast<const Var *>(key)->varattno - 1 : -1;
            const bool can_skip =
                column == time || (column >= 0 && column < time && comparison.is_equality());
            if (can_skip && is_same_for_all_rows(comparison.right) && suits_column(index, column, comparison))
                conditions.push_back({clause, column, comparison.strategy, as_expression(comparison.right)});
        }
    }
    return conditions;
}

} // namespace feature_ext::index
