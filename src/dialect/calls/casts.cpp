// Casts that PostgreSQL lacks, or gives another result: CAST(2.7 AS int) is 2, the double 1 is the
// string 1.0, and integers are milliseconds.
#include "dialect/calls/casts.h"

#include "dialect/deferred.h"
#include "dialect/form.h"
#include "dialect/lookup.h"
#include "dialect/names/paths.h"
#include "dialect/rules.h"

extern "C" {
#include <parser/parse_target.h>
#include <parser/parse_type.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::dialect {
namespace {

bool is_time(Oid type) {
    return type == TIMESTAMPOID || type == TIMESTAMPTZOID || type == DATEOID;
}

bool is_spark_string(const Switches &switches, Oid type) {
    return &switches == &switches_of(Dialect::adobe) &&
           (type == TEXTOID || type == VARCHAROID || type == BPCHAROID);
}

const char *form_for(const Switches &switches, Oid from, Oid to) {
    const bool is_float = is_float_type(from);
    if (is_spark_string(switches, to))
        return is_float                 ? "feature_ext.float_as_text($1)"
               : from == TIMESTAMPTZOID ? "CAST($1 AS timestamp)"
                                        : nullptr;
    if (is_integer_type(to) && switches.casts_truncate && (is_float || from == NUMERICOID))
        return "trunc($1)";
    if (is_integer_type(to) && is_float)
        return "feature_ext.round_half_away($1)";
    if (!switches.integer_times_are_milliseconds)
        return nullptr;
    if (is_integer_type(from) && is_time(to))
        return to == TIMESTAMPTZOID ? "feature_ext.from_epoch($1, 1000) AT TIME ZONE 'UTC'"
                                    : "feature_ext.from_epoch($1, 1000)";
    if (is_integer_type(to) && (from == TIMESTAMPOID || from == TIMESTAMPTZOID))
        return "feature_ext.to_epoch(feature_ext.utc($1), 1000)";
    return nullptr;
}

Node *prepare_operand(Statement &statement, ParseState *state, Node *node) {
    const auto *cast = castNode(TypeCast, node);
    Node *operand = analyse_expression(state, cast->arg);
    const Oid from = getBaseType(exprType(operand));
    const Oid to = getBaseType(typenameTypeId(state, cast->typeName));
    if (is_spark_string(*statement.switches, to)) {
        if (type_is_array(from) || type_is_rowtype(from))
            ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                    errmsg("cast of %s to string is not supported", format_type_be(from)),
                    errhint("Use to_json, or concat_ws for an array."),
                    statement.position(exprLocation(node)));
        // With a location it is plain text, and no longer a step of a path.
        if (Path::as_container(operand) != operand)
            castNode(OpExpr, operand)->location = exprLocation(node);
    }
    const char *form = form_for(*statement.switches, from, to);
    if (form == nullptr)
        return operand;
    const FuncCall *call =
        makeFuncCall(list_of(makeString(pstrdup("CAST"))), NIL, COERCE_EXPLICIT_CALL, cast->location);
    return analyse_expression(state, fill_form(statement, form, call, list_of(analysed(statement, operand))));
}

// Spark's decimal has ten digits and no fraction, unless it says otherwise.
void limit_decimal(const Statement &statement, TypeName *type) {
    if (statement.switches == &switches_of(Dialect::adobe) && type->typmods == NIL && type->location >= 0 &&
        statement.source.tokens_from(type->location).next().is_any({"decimal", "dec"}))
        type->typmods = list_of(integer_constant(10), integer_constant(0));
}

void defer_operand(Statement &statement, Node *node) {
    limit_decimal(statement, castNode(TypeCast, node)->typeName);
    adapt_cast(statement, castNode(TypeCast, node));
}

const Registered<TreeRule> rule({.node = T_TypeCast, .apply = defer_operand});

} // namespace

void adapt_cast(Statement &statement, TypeCast *cast) {
    const Switches &switches = *statement.switches;
    if (&switches == &switches_of(Dialect::on))
        return;
    const Oid type = LookupTypeNameOid(nullptr, cast->typeName, true);
    // No constant is a double.
    const bool may_differ =
        (is_integer_type(type) && switches.casts_truncate) ||
        (is_time(type) && switches.integer_times_are_milliseconds) ||
        ((is_integer_type(type) || is_spark_string(switches, type)) && !IsA(cast->arg, A_Const));
    if (!may_differ)
        return;
    // The cast's column is named after its operand, if that has a name.
    Node *operand = cast->arg;
    const char *name = FigureColname(IsA(operand, TypeCast) ? as_node(cast) : operand);
    cast->arg = deferred(statement, prepare_operand, as_node(make<TypeCast>(*cast)),
                         strcmp(name, "?column?") == 0 ? nullptr : name);
}

Node *string_cast(Statement &statement, Node *value) {
    TypeCast *cast = make_cast(analysed(statement, value), makeTypeNameFromOid(TEXTOID, -1));
    adapt_cast(statement, cast);
    return as_node(cast);
}

} // namespace feature_ext::dialect
