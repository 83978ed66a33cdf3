// The other systems' names for types, and their ways to write a cast.
#include "dialect/actions.h"
#include "dialect/calls/casts.h"
#include "dialect/calls/decimals.h"
#include "dialect/deferred.h"
#include "dialect/lookup.h"
#include "dialect/markers.h"
#include "dialect/tokens.h"

extern "C" {
#include <catalog/namespace.h>
}

namespace feature_ext::dialect {

// Other systems' names for types. A type of the same name on the search path wins.

namespace {

constexpr auto synonyms =
    std::to_array<std::pair<std::string_view, const char *>>({{"string", "text"},
                                                              {"double", "float8"},
                                                              {"float64", "float8"},
                                                              {"float32", "float4"},
                                                              {"int64", "int8"},
                                                              {"long", "int8"},
                                                              {"int32", "int4"},
                                                              {"int16", "int2"},
                                                              {"short", "int2"},
                                                              {"tinyint", "int2"},
                                                              {"byte", "int2"},
                                                              {"byteint", "int8"},
                                                              {"bignumeric", "numeric"},
                                                              {"bigdecimal", "numeric"},
                                                              {"bytes", "bytea"},
                                                              {"binary", "bytea"},
                                                              {"datetime", "timestamp"},
                                                              {"timestamp_ntz", "timestamp"},
                                                              {"timestamp_ltz", "timestamptz"}});

// A column that is declared as NUMERIC has nine decimals in BigQuery. In Spark it has none, so a table that
// was meant for PostgreSQL would lose every fraction without a word.
void limit_numeric_column(Statement &statement, const Node *definition) {
    const bool is_column = definition != nullptr && IsA(definition, ColumnDef);
    TypeName *type = is_column ? reinterpret_cast<const ColumnDef *>(definition)->typeName : nullptr;
    if (type == nullptr || type->typmods != NIL || type->location < 0)
        return;
    const Token name = statement.source.tokens_from(type->location).next();
    if (statement.switches->bigquery_values && name.is_any({"numeric", "decimal"}))
        type->typmods = list_of(integer_constant(38), integer_constant(9));
    else if (statement.switches->spark_values && name.is("numeric"))
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("a column of type numeric needs a precision in dialect \"adobe\""),
                errdetail("Spark would round its values to whole numbers, and PostgreSQL would not."),
                errhint("Write numeric(precision, scale), or pg_catalog.numeric for any number of digits."),
                statement.position(type->location));
}

// BIGNUMERIC(20, 6) would be taken for a NUMERIC, so it gets all of BIGNUMERIC's digits before the point.
void widen_bignumeric(TypeName *type) {
    constexpr int whole_digits = 38;
    Vector<int> numbers;
    for (const A_Const *modifier : each<A_Const>(type->typmods)) {
        if (!IsA(modifier, A_Const) || modifier->isnull || !IsA(&modifier->val, Integer))
            return;
        numbers.push_back(modifier->val.ival.ival);
    }
    const int scale = numbers.size() > 1 ? numbers[1] : 0;
    if (!numbers.empty() && numbers[0] > 0 && scale >= 0 && fits_bigquery_numeric(numbers[0], scale))
        linitial(type->typmods) = integer_constant(whole_digits + scale);
}

} // namespace

void replace_type_synonym(Statement &statement, Node *node) {
    auto *type = castNode(TypeName, node);
    if (list_length(type->names) != 1)
        return;
    const char *name = strVal(linitial(type->names));
    const auto *synonym = std::ranges::find(synonyms, name, &decltype(synonyms)::value_type::first);
    if (synonym == synonyms.end() || OidIsValid(TypenameGetTypid(name)))
        return;
    if (statement.switches->bigquery_values &&
        (synonym->first == "bignumeric" || synonym->first == "bigdecimal"))
        widen_bignumeric(type);
    const bool is_widened = statement.switches->bigquery_values && synonym->first == "tinyint";
    type->names = qualified_name("pg_catalog", is_widened ? "int8" : synonym->second);
    statement.uses_dialect = true;
}

// double(x) is a cast, unless there is a function of that name.
void replace_type_call(Statement &statement, Node *node) {
    const auto *call = castNode(FuncCall, node);
    const auto *synonym =
        std::ranges::find_if(synonyms, [&](const auto &entry) { return is_plain_call(node, entry.first); });
    if (synonym == synonyms.end() || list_length(call->args) != 1 ||
        !rows_named(statement, synonym->first, 1).empty() || functions_named(call->funcname, 1) != nullptr ||
        OidIsValid(TypenameGetTypid(synonym->first.data())))
        return;
    TypeName *type = makeTypeNameFromNameList(qualified_name("pg_catalog", synonym->second));
    type->location = call->location;
    TypeCast *cast = make_cast(nth<Node>(call->args, 0), type, call->location);
    statement.uses_dialect = true;
    adapt_cast(statement, cast);
    replace_expression(statement, node, as_node(cast), synonym->first.data());
}

// The grammar has already turned TIMESTAMP and FLOAT into names, so only the text shows how they were
// written.
void add_zone_to_timestamp(Statement &statement, Node *node) {
    auto *type = castNode(TypeName, node);
    if (type->location < 0)
        return;
    Lexer lexer = statement.source.tokens_from(type->location);
    if (!lexer.next().is("timestamp") || list_length(type->names) != 2)
        return;
    for (int skipped = 0; type->typmods != NIL && skipped < 3; skipped++)
        lexer.next();
    if (!lexer.next().is_any({"without", "."}))
        type->names = qualified_name("pg_catalog", "timestamptz");
}

void narrow_float(Statement &statement, Node *node) {
    auto *type = castNode(TypeName, node);
    if (type->location < 0)
        return;
    Lexer lexer = statement.source.tokens_from(type->location);
    if (lexer.next().is("float") && !lexer.next().is_any({"(", "."}))
        type->names = qualified_name("pg_catalog", "float4");
}

// All of BigQuery's integers have 64 bits.
void widen_integer(Statement &statement, Node *node) {
    auto *type = castNode(TypeName, node);
    if (type->location >= 0 && list_length(type->names) == 2 &&
        statement.source.tokens_from(type->location).next().is_any({"int", "integer", "smallint"}))
        type->names = qualified_name("pg_catalog", "int8");
}

// Spark's decimal has ten digits and no fraction, unless it says otherwise.
void limit_decimal(Statement &statement, Node *node) {
    auto *type = castNode(TypeName, node);
    if (type->typmods == NIL && type->location >= 0 &&
        statement.source.tokens_from(type->location).next().is_any({"decimal", "dec"}))
        type->typmods = list_of(integer_constant(10), integer_constant(0));
}

void limit_created_numerics(Statement &statement, Node *node) {
    for (const Node *element : each<Node>(castNode(CreateStmt, node)->tableElts))
        limit_numeric_column(statement, element);
}

void limit_altered_numerics(Statement &statement, Node *node) {
    for (const AlterTableCmd *command : each<AlterTableCmd>(castNode(AlterTableStmt, node)->cmds))
        limit_numeric_column(statement, command->def);
}

// bigint(x), for the types whose names are keywords. replace_type_call takes the others. TIME(t) and
// TIMESTAMP(t, zone) become calls, for calls/bigquery.cpp.

namespace {

bool has_comma(const Tokens &tokens, int open) {
    for (int at = open + 1; at < tokens.partner(open); at = tokens.after(at)) {
        if (tokens[at].is(","))
            return true;
    }
    return false;
}

} // namespace

void spell_type_call_as_cast(Tokens &tokens, int at) {
    const Token type = tokens[at];
    if (!tokens[at + 1].is("(") || tokens.partner(at + 1) == Tokens::none || tokens[at - 1].is(".") ||
        !type.is_any(
            {"smallint", "int", "integer", "bigint", "boolean", "float", "timestamp", "varchar", "time"}))
        return;
    // As in timestamp(3), a short number is a precision or a length.
    const bool holds_number = tokens[at + 2].kind == TokenKind::number && tokens.partner(at + 1) == at + 3;
    const Token next = tokens[tokens.after(at + 1)];
    const bool is_in_place_of_type = tokens[at - 1].is_any({"::", "as", "type"}) ||
                                     tokens.ends_operand(at - 1) || next.kind == TokenKind::string ||
                                     next.is_any({"with", "without"});
    if (holds_number && is_in_place_of_type && type.is_any({"float", "timestamp", "varchar", "time"}))
        return;
    if (type.is("time") || (type.is("timestamp") && has_comma(tokens, at + 1)))
        return tokens.replace(at, type.is("time") ? "\"time\"" : "\"timestamp\"");
    tokens.replace(at, "CAST");
    tokens.replace(tokens.partner(at + 1),
                   psprintf("AS %.*s)", static_cast<int>(type.text.size()), type.text.data()));
}

// SAFE_CAST(x AS type), and Spark's TRY_CAST: NULL where CAST would fail.

namespace {

constexpr const char *safe_cast_construct = "SAFE_CAST";

Node *resolve_safe_cast(Statement &statement, ParseState *state, Node *node) {
    const auto *call = castNode(FuncCall, node);
    Argument operand = analyse_argument(statement, state, nth<Node>(call->args, 0));
    Node *type = analyse_expression(state, nth<Node>(call->args, 1));
    Node *value = operand.type == UNKNOWNOID ? cast_value(statement, state, operand, TEXTOID) : operand.value;
    Node *prepared = begin_safe_cast(statement, state, value, type, call->location);
    if (prepared != value && exprType(prepared) == exprType(type) && exprTypmod(type) < 0)
        return prepared;
    return analyse_form(statement, state, "feature_ext.cast_or_null($0)", safe_cast_construct, call->location,
                        list_of(prepared, type));
}

} // namespace

// The marker takes the value, and a NULL of the type.
void mark_safe_cast(Tokens &tokens, int at) {
    const int open = tokens.enclosing(at);
    if (!tokens[open - 1].is_any({"safe_cast", "try_cast"}) || tokens.opens_query(open) ||
        tokens.partner(open) == Tokens::none)
        return;
    tokens.replace(open - 1, quoted_marker(safe_cast_construct));
    tokens.replace(at, ", CAST(NULL AS");
    tokens.replace(tokens.partner(open), "))");
}

void defer_safe_cast(Statement &statement, Node *node) {
    FuncCall *call = as_marker_call(node, safe_cast_construct);
    if (call == nullptr || list_length(call->args) != 2)
        return;
    const char *name = bare_name(nth<Node>(call->args, 0));
    call->funcname = list_of(makeString(pstrdup(safe_cast_construct)));
    defer(statement, resolve_safe_cast, node, name != nullptr ? name : "safe_cast");
}

} // namespace feature_ext::dialect
