#include "datasets/incremental/keys.h"

#include "nodes/window/timeline/emit_clause.h"
#include "pg/expressions.h"
#include "pg/query_building.h"
#include "pg/query_reading.h"
#include "query/lineage.h"

extern "C" {
#include <optimizer/clauses.h>
#include <optimizer/optimizer.h>
#include <utils/fmgroids.h>
#include <utils/lsyscache.h>
#include <utils/typcache.h>
}

namespace feature_ext::datasets {
namespace {

// The operand of a cast that changes no comparison. Null for any other node.
Node *within_cast(Node *node) {
    Node *inner = nullptr;
    if (IsA(node, RelabelType))
        inner = as_node(castNode(RelabelType, node)->arg);
    if (IsA(node, FuncExpr)) {
        const FuncExpr *call = castNode(FuncExpr, node);
        if (call->funcid == F_INT4_INT2 || call->funcid == F_INT8_INT2 || call->funcid == F_INT8_INT4)
            inner = nth<Node>(call->args, 0);
    }
    const bool compares_alike = inner != nullptr && key_type_of(inner) == key_type_of(node) &&
                                is_deterministic(exprCollation(inner)) &&
                                is_deterministic(exprCollation(node));
    return compares_alike ? inner : nullptr;
}

// Unlike 1.0 and 1.00, equal values of these types cannot be told apart.
bool equal_means_identical(const Node *key) {
    constexpr std::array<Oid, 8> types{INT8OID,  TEXTOID, UUIDOID,      BOOLOID,
                                       BYTEAOID, DATEOID, TIMESTAMPOID, TIMESTAMPTZOID};
    return is_deterministic(exprCollation(key)) &&
           (std::ranges::count(types, key_type_of(key)) > 0 || type_is_enum(key_type_of(key)));
}

bool depends_on_more_than_columns(Node *node) {
    return IsA(node, Aggref) || IsA(node, GroupingFunc) || IsA(node, WindowFunc) || IsA(node, SubLink) ||
           IsA(node, Param) || window::is_tick_time(node) ||
           (IsA(node, Var) && (castNode(Var, node)->varlevelsup != 0 || castNode(Var, node)->varattno <= 0));
}

Node *column_like(const Var *column, int rt_index) {
    return as_node(
        makeVar(rt_index, column->varattno, column->vartype, column->vartypmod, column->varcollid, 0));
}

} // namespace

Oid key_type_of(const Node *key) {
    const Oid type = getBaseType(exprType(key));
    if (type == INT2OID || type == INT4OID)
        return INT8OID;
    return type == VARCHAROID ? TEXTOID : type;
}

bool can_name_entities(const Node *value) {
    const Oid key_type = key_type_of(value);
    const TypeCacheEntry *type = lookup_type_cache(key_type, TYPECACHE_LT_OPR | TYPECACHE_HASH_PROC);
    return OidIsValid(type->lt_opr) && OidIsValid(type->hash_proc) && OidIsValid(get_array_type(key_type));
}

Node *as_key(const Query *query, const void *expression) {
    Node *key = without_aliases(query, expression);
    if (any_node(key, &depends_on_more_than_columns) || !contain_var_clause(key) ||
        expression_returns_set(key) || contain_volatile_functions(key) ||
        !is_deterministic(exprCollation(key)))
        return nullptr;
    // New Vars lack the marks of outer joins, which equal() would compare.
    key = replace_nodes(key, [](Node *node) {
        return IsA(node, Var) ? column_like(castNode(Var, node), castNode(Var, node)->varno) : nullptr;
    });
    while (Node *inner = within_cast(key))
        key = inner;
    return key;
}

Node *key_within(const Query *select, const Node *key) {
    const Node *inner = in_terms_of_subquery(key, select->targetList, [](const Var *column, Node *output) {
        // A branch of a set operation may have another type than its result.
        const bool compares_alike =
            key_type_of(output) == key_type_of(as_node(column)) &&
            is_deterministic(exprCollation(output)) == is_deterministic(column->varcollid);
        return compares_alike ? coerced(output, column->vartype) : nullptr;
    });
    return inner != nullptr ? as_key(select, inner) : nullptr;
}

Node *for_rt_index(const Node *key, int rt_index) {
    return replace_nodes(key, [rt_index](Node *node) {
        return IsA(node, Var) ? column_like(castNode(Var, node), rt_index) : nullptr;
    });
}

Bitmapset *rt_indexes_read_by(const Node *key) {
    Bitmapset *rt_indexes = nullptr;
    any_node(key, [&](Node *node) {
        if (IsA(node, Var))
            rt_indexes = bms_add_member(rt_indexes, castNode(Var, node)->varno);
        return false;
    });
    return rt_indexes;
}

bool follows_from(const Node *key, const List *keys) {
    const Node *rest = replace_nodes(key, [&](Node *part) -> Node * {
        const bool is_given = list_member(keys, part) && (part == key || equal_means_identical(part));
        return is_given ? as_node(makeNullConst(exprType(part), -1, InvalidOid)) : nullptr;
    });
    return !contain_var_clause(const_cast<Node *>(rest));
}

bool is_null_without_row(const Node *key) {
    check_stack_depth();
    if (IsA(key, CoalesceExpr))
        return std::ranges::all_of(each<Node>(reinterpret_cast<const CoalesceExpr *>(key)->args),
                                   is_null_without_row);
    return contain_var_clause(as_node(key)) && !contain_nonstrict_functions(as_node(key));
}

std::optional<BtreeComparison> as_entity_equality(const Node *condition) {
    const std::optional<BtreeComparison> equality = as_equality(condition);
    return equality && key_type_of(equality->left) == key_type_of(equality->right) ? equality : std::nullopt;
}

} // namespace feature_ext::datasets
