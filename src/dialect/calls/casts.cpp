// The rows named CAST prepare a cast's operand, and PostgreSQL's cast does the rest. String constants are
// read at once, so that they stay constants.
#include "dialect/calls/casts.h"

#include "dialect/actions.h"
#include "dialect/calls/common_type.h"
#include "dialect/deferred.h"
#include "dialect/lookup.h"
#include "dialect/names/paths.h"
#include "functions/foreign/text_casts.h"
#include "pg/names.h"

extern "C" {
#include <parser/parse_coerce.h>
#include <parser/parse_target.h>
#include <parser/parse_type.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::dialect {
namespace {

bool is_string_type(Oid type) {
    return type == TEXTOID || type == VARCHAROID || type == BPCHAROID;
}

bool reads_literals(const Statement &statement, Oid type) {
    return (statement.switches->spark_values || statement.switches->bigquery_values) && has_text_cast(type);
}

// Whether a string is one of PostgreSQL's special times, such as 'now'. Spark has some of them, and drivers
// write the others.
bool is_special_time(const char *word, Oid type) {
    return TypeCategory(type) == TYPCATEGORY_DATETIME &&
           std::ranges::any_of(
               std::array{"now", "today", "yesterday", "tomorrow", "epoch", "infinity", "-infinity"},
               [&](const char *special) { return same_name(word, special); });
}

Node *cast_literal(Statement &statement, ParseState *state, const Argument &literal, Oid type) {
    if (Node *value = read_literal(statement, literal, type))
        return value;
    if (statement.switches->spark_values)
        return is_special_time(literal.word, type) ? literal.value
                                                   : as_node(makeNullConst(type, -1, InvalidOid));
    ParseCallbackState position{};
    setup_parser_errposition_callback(&position, state, exprLocation(literal.value));
    refuse_text(literal.word, type);
}

Node *apply_row(Statement &statement, ParseState *state, const TranslationRow *row, Node *value, Node *type,
                int location) {
    if (row == nullptr || row->is_as_written())
        return value;
    if (row->translation->form == nullptr)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("cast of %s to %s is not supported in dialect \"%s\"", format_type_be(exprType(value)),
                       format_type_be(exprType(type)), statement.switches->name),
                statement.position(location));
    return analyse_form(statement, state, row->translation->form, "CAST", location, list_of(value, type));
}

Node *prepare(Statement &statement, ParseState *state, const Argument &operand, Oid type, int location) {
    if (operand.word != nullptr && reads_literals(statement, type))
        return cast_literal(statement, state, operand, type);
    if (operand.type == UNKNOWNOID || operand.type == type)
        return operand.value;
    Node *wanted = as_node(makeNullConst(type, -1, InvalidOid));
    return apply_row(statement, state, find_row(statement, "CAST", std::array{operand, Argument(wanted)}),
                     operand.value, wanted, location);
}

// Spark's tinyint is smallint here.
bool is_one_byte(const Statement &statement, const TypeName *type) {
    return statement.switches->spark_values && type->location >= 0 &&
           statement.source.tokens_from(type->location).next().is_any({"tinyint", "byte"});
}

Node *prepare_operand(Statement &statement, ParseState *state, Node *node) {
    const auto *cast = castNode(TypeCast, node);
    const Argument operand = analyse_argument(statement, state, cast->arg);
    const Oid type = getBaseType(typenameTypeId(state, cast->typeName));
    const int location = exprLocation(node);
    // With a location it is plain text, and no longer a step of a path.
    if (statement.switches->spark_values && is_string_type(type) &&
        Path::as_container(operand.value) != operand.value)
        castNode(OpExpr, operand.value)->location = location;
    // Unlike a cast, a constant such as DATE 'x' is never NULL.
    if (operand.word != nullptr && cast->location < 0 && statement.switches->spark_values &&
        read_literal(statement, operand, type) == nullptr)
        return operand.value;
    Node *value = prepare(statement, state, operand, type, location);
    if (!is_one_byte(statement, cast->typeName) || awaits_update())
        return value;
    return analyse_form(statement, state, "feature_ext.in_range(CAST($1 AS bigint), -128, 127, 'a tinyint')",
                        "CAST", location, list_of(value));
}

// Drivers write their values as 'text'::type, which is not BigQuery's syntax.
bool is_postgresql_spelling(const Statement &statement, const TypeCast *cast) {
    return cast->location >= 0 && statement.source.tokens_from(cast->location).next().is("::");
}

// Unless it says otherwise, a decimal has ten digits and no fraction in Spark, and nine of 38 after the point
// in BigQuery. Spark's varchar(n) and char(n) neither cut nor pad a value in a cast.
void adapt_modifiers(const Statement &statement, const TypeCast *cast) {
    TypeName *type = cast->typeName;
    const Switches &switches = *statement.switches;
    if ((!switches.spark_values && !switches.bigquery_values) || type->location < 0)
        return;
    const Token name = statement.source.tokens_from(type->location).next();
    if (name.is_any({"numeric", "varchar", "char"}) && is_postgresql_spelling(statement, cast))
        return;
    if (type->typmods == NIL && name.is_any({"decimal", "dec", "numeric"})) {
        type->typmods = list_of(integer_constant(switches.spark_values ? 10 : 38),
                                integer_constant(switches.spark_values ? 0 : 9));
    } else if (switches.spark_values && name.is_any({"varchar", "char"})) {
        type->names = qualified_name("pg_catalog", "text");
        type->typmods = NIL;
    }
}

Node *value_for(Statement &statement, ParseState *state, const Parameter &parameter,
                const Argument &argument) {
    if (OidIsValid(parameter.cast_to()))
        return cast_value(statement, state, argument, parameter.cast_to());
    if (parameter.has_kind("map") || parameter.has_kind("json"))
        return Path::as_container(argument.value);
    if (statement.switches->bigquery_values && parameter.has_kind("any") && argument.is_fraction)
        return cast_value(statement, state, argument, FLOAT8OID);
    // The forms would read text as Spark does, and give NULL where BigQuery fails.
    if (statement.switches->bigquery_values && parameter.has_kind("time") &&
        Parameter("string").fits(argument))
        return cast_value(statement, state, argument, TIMESTAMPTZOID);
    return argument.value;
}

} // namespace

void defer_cast_operand(Statement &statement, Node *node) {
    adapt_modifiers(statement, castNode(TypeCast, node));
    adapt_cast(statement, castNode(TypeCast, node));
}

void adapt_cast(Statement &statement, TypeCast *cast) {
    if (statement.switches == &switches_of(Dialect::on))
        return;
    const Oid type = LookupTypeNameOid(nullptr, cast->typeName, true);
    Node *operand = cast->arg;
    // A constructor takes its elements' type from the cast.
    const bool converts_elements = statement.switches->spark_values && !IsA(operand, A_ArrayExpr) &&
                                   (type == TEXTARRAYOID || type == INT4ARRAYOID || type == INT8ARRAYOID);
    if (!has_text_cast(type) && !is_string_type(type) && type != BYTEAOID && type != TIMEOID &&
        !converts_elements)
        return;
    if (IsA(operand, A_Const) && castNode(A_Const, operand)->isnull)
        return;
    if (string_in(operand) != nullptr &&
        (!reads_literals(statement, type) ||
         (statement.switches->bigquery_values && is_postgresql_spelling(statement, cast))))
        return;
    // The cast's column is named after its operand, if that has a name.
    const char *name = FigureColname(IsA(operand, TypeCast) ? as_node(cast) : operand);
    cast->arg = deferred(statement, prepare_operand, as_node(make<TypeCast>(*cast)),
                         strcmp(name, "?column?") == 0 ? nullptr : name);
}

Node *cast_value(Statement &statement, ParseState *state, const Argument &argument, Oid type) {
    Node *value = prepare(statement, state, argument, type, exprLocation(argument.value));
    if (exprType(value) == type)
        return value;
    return analyse_expression(state,
                              as_node(make_cast(analysed(statement, value), makeTypeNameFromOid(type, -1))));
}

Node *begin_safe_cast(Statement &statement, ParseState *state, Node *value, Node *type, int location) {
    const std::array arguments{Argument(value), Argument(type)};
    const TranslationRow *row = find_row(statement, "SAFE_CAST", arguments);
    return apply_row(statement, state, row != nullptr ? row : find_row(statement, "CAST", arguments), value,
                     type, location);
}

Node *read_literal(const Statement &statement, const Argument &literal, Oid type) {
    Assert(literal.word != nullptr && reads_literals(statement, type));
    const std::optional<Datum> value = read_text(
        literal.word, type, statement.switches->spark_values ? CastRules::spark : CastRules::bigquery);
    if (!value)
        return nullptr;
    Const *constant = makeNullConst(type, -1, InvalidOid);
    constant->constvalue = *value;
    constant->constisnull = false;
    constant->location = exprLocation(literal.value);
    return as_node(constant);
}

List *row_values(Statement &statement, ParseState *state, const TranslationRow &row,
                 std::span<const Argument> arguments) {
    List *values = NIL;
    for (const Argument &argument : arguments) {
        const Parameter &parameter = row.parameter(list_length(values));
        if (parameter.is_branch())
            return list_concat(values,
                               with_common_type(statement, state, arguments.subspan(list_length(values))));
        values = lappend(values, value_for(statement, state, parameter, argument));
    }
    return values;
}

} // namespace feature_ext::dialect
