// Constants that PostgreSQL lacks, or reads in another way. strings.cpp has the strings' quotes and escapes.
#include "dialect/actions.h"
#include "dialect/calls/arguments.h"
#include "dialect/constructs/strings.h"
#include "dialect/deferred.h"
#include "dialect/tokens.h"

namespace feature_ext::dialect {

// Tokens that PostgreSQL also accepts, with another meaning: X'1F', b'abc', '''abc''' and @name.

namespace {

// PostgreSQL's bit string is a string of bytes in Spark and BigQuery.
void replace_bits(Statement &statement, Node *node) {
    const auto *constant = castNode(A_Const, node);
    const char *text = constant->val.bsval.bsval;
    const bool is_hexadecimal = *text++ == 'x';
    if (!(is_hexadecimal ? statement.switches->spark_syntax : statement.switches->bigquery_syntax))
        return;
    const int location = constant->location;
    if (!is_hexadecimal && strchr(text, '\\') != nullptr)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("backslash escapes in bytes literals are not supported"),
                errhint("Write decode('1f', 'hex')."), statement.position(location));
    const char *bytes = is_hexadecimal ? psprintf("\\x%s%s", strlen(text) % 2 == 1 ? "0" : "", text) : text;
    TypeName *type = makeTypeNameFromNameList(qualified_name("pg_catalog", "bytea"));
    replace_expression(statement, node, as_node(make_cast(string_constant(bytes, -1), type, location)));
}

// A driver writes the value 'a', quotes and all, in the same way. So neither reading is safe.
void refuse_triple_quotes(Statement &statement, const A_Const *constant) {
    const std::string_view typed = statement.source.tokens_from(constant->location).next().text;
    if (typed.starts_with('\'') && has_triple_quotes(typed) && statement.source.is_typed(constant->location))
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("a string in three single quotes is not supported"),
                errhint("Write \"\"\"text\"\"\", or E'''text''' to keep a quote at each end."),
                statement.position(constant->location));
}

} // namespace

void read_bytes_or_triple_quotes(Statement &statement, Node *node) {
    const auto *constant = castNode(A_Const, node);
    const char *text = string_in(node);
    if (!constant->isnull && IsA(&constant->val, BitString))
        replace_bits(statement, node);
    else if (text != nullptr && *text == '\'' && constant->location >= 0 &&
             statement.switches->double_quoted_strings)
        refuse_triple_quotes(statement, constant);
}

// PostgreSQL reads @x as the absolute value of column x. A block has replaced its variables by now.
void refuse_at_parameter(Statement &statement, Node *node) {
    const auto *expression = castNode(A_Expr, node);
    if (expression->lexpr == nullptr && list_length(expression->name) == 1 &&
        *strVal(linitial(expression->name)) == '@')
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("query parameters and system variables with @ are not supported"),
                errhint("DECLARE a variable, or use your driver's parameters."),
                statement.position(expression->location));
}

// 1L is a bigint, and 0.5f a real. In Spark 1e3 is a double, and in OpenMLDB so is 1.5.

void cast_suffixed_number(Tokens &tokens, int at) {
    const std::string_view text = tokens[at].text;
    const std::string_view digits = text.substr(0, text.size() - 1);
    const Token number = Lexer(digits).next();
    if (number.kind != TokenKind::number || number.text != digits)
        return;
    const int suffix = pg_ascii_tolower(text.back());
    const bool is_integer = digits.find_first_of(".eE") == std::string_view::npos;
    if (suffix == 'f' || (suffix == 'l' && is_integer))
        tokens.replace(at, psprintf("CAST(%.*s AS %s)", static_cast<int>(digits.size()), digits.data(),
                                    suffix == 'f' ? "real" : "bigint"));
}

void make_exponent_double(Statement &statement, Node *node) {
    auto *constant = castNode(A_Const, node);
    static_assert(sizeof(A_Const) >= sizeof(ColumnRef));
    if (is_fraction(node) && strpbrk(constant->val.fval.fval, "eE") != nullptr)
        replace_expression(
            statement, node,
            as_node(make_cast(as_node(make<A_Const>(*constant)), makeTypeNameFromOid(FLOAT8OID, -1))));
}

// The cast of a string is a constant, which some functions require.
void make_any_fraction_double(Statement &statement, Node *node) {
    const auto *constant = castNode(A_Const, node);
    if (statement.switches != &switches_of(Dialect::openmldb) || constant->isnull ||
        !IsA(&constant->val, Float))
        return;
    const char *text = constant->val.fval.fval;
    // The scanner also calls a large integer a Float, which may be hexadecimal.
    if (strpbrk(text, ".eE") != nullptr && strpbrk(text, "xX") == nullptr)
        replace_expression(statement, node,
                           as_node(make_cast(string_constant(text, constant->location),
                                             makeTypeNameFromOid(FLOAT8OID, -1))));
}

} // namespace feature_ext::dialect
