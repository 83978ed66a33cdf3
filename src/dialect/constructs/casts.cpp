// Casts that PostgreSQL also has but rounds, or lacks: CAST(2.7 AS int) is 2, and integers are milliseconds.
#include "dialect/constructs/casts.h"

#include "dialect/calls/form.h"
#include "dialect/deferred.h"
#include "dialect/rules.h"

extern "C" {
#include <parser/parse_target.h>
#include <parser/parse_type.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::dialect {
namespace {

bool is_integer(Oid type) {
    return type == INT2OID || type == INT4OID || type == INT8OID;
}

bool is_time(Oid type) {
    return type == TIMESTAMPOID || type == TIMESTAMPTZOID || type == DATEOID;
}

const char *form_for(const Switches &switches, Oid from, Oid to) {
    if (is_integer(to) && (from == FLOAT4OID || from == FLOAT8OID || from == NUMERICOID))
        return "trunc($1)";
    if (!switches.integer_times_are_milliseconds)
        return nullptr;
    if (is_integer(from) && is_time(to))
        return to == TIMESTAMPTZOID ? "feature_ext.from_epoch($1, 1000) AT TIME ZONE 'UTC'"
                                    : "feature_ext.from_epoch($1, 1000)";
    if (is_integer(to) && (from == TIMESTAMPOID || from == TIMESTAMPTZOID))
        return "feature_ext.to_epoch(feature_ext.utc($1), 1000)";
    return nullptr;
}

Node *prepare_operand(Statement &statement, ParseState *state, Node *node) {
    const auto *cast = castNode(TypeCast, node);
    Node *operand = analyse_expression(state, cast->arg);
    const char *form = form_for(*statement.switches, getBaseType(exprType(operand)),
                                getBaseType(typenameTypeId(state, cast->typeName)));
    if (form == nullptr)
        return operand;
    const FuncCall *call =
        makeFuncCall(list_of(makeString(pstrdup("CAST"))), NIL, COERCE_EXPLICIT_CALL, cast->location);
    return analyse_expression(state, fill_form(statement, form, call, list_of(analysed(statement, operand))));
}

void defer_operand(Statement &statement, Node *node) {
    adapt_cast(statement, castNode(TypeCast, node));
}

const Registered<TreeRule> rule({.node = T_TypeCast, .apply = defer_operand});

} // namespace

void adapt_cast(Statement &statement, TypeCast *cast) {
    const Oid type =
        statement.switches->casts_truncate ? LookupTypeNameOid(nullptr, cast->typeName, true) : InvalidOid;
    if (!is_integer(type) && !(statement.switches->integer_times_are_milliseconds && is_time(type)))
        return;
    // The cast's column is named after its operand, if that has a name.
    Node *operand = cast->arg;
    const char *name = FigureColname(IsA(operand, TypeCast) ? as_node(cast) : operand);
    cast->arg = deferred(statement, prepare_operand, as_node(make<TypeCast>(*cast)),
                         strcmp(name, "?column?") == 0 ? nullptr : name);
}

} // namespace feature_ext::dialect
