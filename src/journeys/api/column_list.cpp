// In the dialect, freeform_table needs no column definition list if its dimensions and metrics are literals.
#include "dialect/actions.h"
#include "dialect/statement.h"
#include "journeys/api/arguments.h"
#include "journeys/local_time.h"

extern "C" {
#include <catalog/namespace.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::journeys {
namespace {

using Ids = std::optional<Vector<const char *>>;

bool calls_freeform_table(const Node *node) {
    if (!IsA(node, FuncCall))
        return false;
    List *name = reinterpret_cast<const FuncCall *>(node)->funcname;
    if (strcmp(strVal(llast(name)), "freeform_table") != 0)
        return false;
    const auto *function = FuncnameGetCandidates(name, -1, NIL, false, false, false, true);
    return function != nullptr && function->next == nullptr &&
           get_func_namespace(function->oid) == get_namespace_oid("feature_ext", true);
}

const Node *without_casts(const Node *node) {
    while (IsA(node, TypeCast))
        node = reinterpret_cast<const TypeCast *>(node)->arg;
    return node;
}

const char *string_in(const Node *node) {
    const auto *constant = reinterpret_cast<const A_Const *>(without_casts(node));
    return IsA(constant, A_Const) && !constant->isnull && IsA(&constant->val, String)
               ? constant->val.sval.sval
               : nullptr;
}

Ids ids_in(const Node *argument) {
    Vector<const char *> ids;
    if (const char *literal = string_in(argument)) {
        for (const Json &id : list_from(literal).items())
            ids.push_back(id.plain());
        return ids;
    }
    const auto *array = reinterpret_cast<const A_ArrayExpr *>(without_casts(argument));
    if (!IsA(array, A_ArrayExpr))
        return std::nullopt;
    for (const Node *element : each<Node>(array->elements)) {
        if (ids.emplace_back(string_in(element)) == nullptr)
            return std::nullopt;
    }
    return ids;
}

Ids argument_of(const FuncCall *call, int position, const char *name, const Ids &omitted) {
    for (int at = 0; const Node *argument : each<Node>(call->args)) {
        const auto *named = reinterpret_cast<const NamedArgExpr *>(argument);
        if (IsA(argument, NamedArgExpr) ? strcmp(named->name, name) == 0 : at++ == position)
            return ids_in(IsA(argument, NamedArgExpr) ? as_node(named->arg) : argument);
    }
    return omitted;
}

} // namespace

void list_freeform_columns(dialect::Statement &statement, Node *node) {
    auto *range = castNode(RangeFunction, node);
    const List *first = nth<List>(range->functions, 0);
    if (range->is_rowsfrom || range->coldeflist != NIL || !calls_freeform_table(nth<Node>(first, 0)))
        return;
    const Ids dimensions = argument_of(nth<FuncCall>(first, 0), 2, "dimensions", {{"daterangeday"}});
    const Ids metrics = argument_of(nth<FuncCall>(first, 0), 3, "metrics", {{"visits", "visitors"}});
    if (!dimensions || !metrics)
        return;

    List *columns = NIL;
    for (const char *id : *dimensions)
        columns = lappend(columns, makeColumnDef(id, period_of(id) ? TIMESTAMPOID : TEXTOID, -1, InvalidOid));
    for (const char *id : *metrics)
        columns = lappend(columns, makeColumnDef(id, NUMERICOID, -1, InvalidOid));
    // WITH ORDINALITY takes the list only in this form.
    range->functions = list_of(list_of(nth<Node>(first, 0), columns));
    range->is_rowsfrom = true;
    statement.uses_dialect = true;
}

} // namespace feature_ext::journeys
