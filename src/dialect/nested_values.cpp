#include "dialect/nested_values.h"

#include "dialect/lookup.h"
#include "functions/foreign/nested_order.h"

extern "C" {
#include <catalog/pg_operator.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::dialect {
namespace {

// The extension's operator that replaces one of PostgreSQL's comparisons of records or arrays. It exists only
// once the extension is updated.
Oid nested_operator(Oid comparison) {
    Oid type = InvalidOid;
    Oid right = InvalidOid;
    op_input_types(comparison, &type, &right);
    return OpernameGetOprid(
        extension_object(psprintf("~%s~", get_opname(comparison)), "the order of structs and arrays"), type,
        right);
}

bool is_nested_inequality(Oid comparison) {
    constexpr auto inequalities = std::to_array<Oid>({RECORD_LT_OP, RECORD_GT_OP, ARRAY_LT_OP, ARRAY_GT_OP});
    const auto is_listed = [&](Oid one) { return std::ranges::count(inequalities, one) > 0; };
    // PostgreSQL has no constants for <= and >=.
    return (is_listed(comparison) || is_listed(get_negator(comparison))) && !awaits_update();
}

void use_nested_order(SortGroupClause *key) {
    if (!OidIsValid(key->sortop) || !is_nested_inequality(key->sortop))
        return;
    key->sortop = nested_operator(key->sortop);
    key->eqop = nested_operator(key->eqop);
    key->hashable = false;
}

// The parser copies a sort key's operators into the groupings by the same key, and the planner relies on
// that.
void order_keys(const List *keys, const List *groupings) {
    for (SortGroupClause *key : each<SortGroupClause>(keys)) {
        use_nested_order(key);
        for (SortGroupClause *grouping : each<SortGroupClause>(groupings)) {
            if (grouping->tleSortGroupRef == key->tleSortGroupRef)
                use_nested_order(grouping);
        }
    }
}

} // namespace

void adapt_nested_values(Statement &statement, Node *node) {
    check_stack_depth();
    for_each_child(node, [&](Node *child) { adapt_nested_values(statement, child); });
    if (IsA(node, NullTest)) {
        // To PostgreSQL a row is null if all its fields are, and not null if none is.
        castNode(NullTest, node)->argisrow = false;
    } else if (const auto *query = reinterpret_cast<Query *>(node); IsA(node, Query)) {
        order_keys(query->sortClause, list_concat_copy(query->distinctClause, query->groupClause));
        for (const WindowClause *window : each<WindowClause>(query->windowClause))
            order_keys(window->orderClause, window->partitionClause);
    } else if (IsA(node, Aggref)) {
        order_keys(castNode(Aggref, node)->aggorder, castNode(Aggref, node)->aggdistinct);
    } else if (auto *comparison = reinterpret_cast<OpExpr *>(node);
               IsA(node, OpExpr) && is_nested_inequality(comparison->opno)) {
        comparison->opno = nested_operator(comparison->opno);
        comparison->opfuncid = get_opcode(comparison->opno);
    } else if (IsA(node, MinMaxExpr) && is_nested_type(exprType(node))) {
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("greatest and least of structs or arrays are not supported"),
                errhint("Compare the values in a CASE."), statement.position(exprLocation(node)));
    }
}

} // namespace feature_ext::dialect
