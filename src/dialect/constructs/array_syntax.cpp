// Spark's and BigQuery's ways to write arrays, and to use them.
#include "dialect/tokens.h"

namespace feature_ext::dialect {
namespace {

bool is_call(const Tokens &tokens, int at, std::string_view name) {
    return tokens[at].is(name) && tokens[at + 1].is("(") && tokens.partner(at + 1) != Tokens::none &&
           !tokens[at - 1].is(".");
}

// array(1, 2) becomes a call, which calls/spark.cpp translates.
void quote_array(Tokens &tokens, int at) {
    if (is_call(tokens, at, "array") && !tokens.opens_query(at + 1))
        tokens.replace(at, "\"array\"");
}

// [1, 2]
void name_brackets(Tokens &tokens, int at) {
    const bool is_inner_dimension = tokens[tokens.enclosing(at)].is("[") && tokens[at - 1].is_any({"[", ","});
    if (tokens.ends_operand(at - 1) || tokens[at - 1].is("array") || tokens.starts_table_name(at) ||
        is_inner_dimension || tokens.partner(at) == Tokens::none)
        return;
    if (tokens[at + 1].is("]"))
        tokens.replace(at, at + 1, "'{}'");
    else
        tokens.insert_before(at, "ARRAY");
    if (tokens[tokens.after(at)].is("[")) {
        tokens.insert_after(at - 1, "(");
        tokens.insert_before(tokens.after(at), ")");
    }
}

// f(x)[1] and f(x).field, where PostgreSQL wants parentheses around the call.
void enclose_call(Tokens &tokens, int at) {
    const int name = tokens.partner(at) - 1;
    const bool has_step = tokens[at + 1].is(".") || (tokens[at + 1].is("[") && !tokens[at + 2].is("]"));
    if (!has_step || name < 0 || tokens[name].kind != TokenKind::word || tokens[name].is("filter") == tokens[name - 1].is(")") * 2 - 1)
        return;
}

// a[OFFSET(1)]
void quote_offset(Tokens &tokens, int at) {
    if (tokens[at - 1].is("[") && is_call(tokens, at, "offset"))
        tokens.replace(at, "\"offset\"");
}

// array_agg(x LIMIT n) is a slice of the whole.
void slice_aggregate(Tokens &tokens, int at) {
    const int open = tokens.enclosing(at);
    if (!is_call(tokens, open - 1, "array_agg") || tokens.opens_query(open))
        return;
    tokens.insert_before(open - 1, "(");
    tokens.replace(at, "))[1:");
    tokens.replace(tokens.partner(open), "]");
}

// v [NOT] IN UNNEST(a). A NULL array is an empty one.
void compare_with_elements(Tokens &tokens, int at) {
    if (!is_call(tokens, at + 1, "unnest"))
        return;
    const bool is_negated = tokens[at - 1].is("not");
    tokens.replace(is_negated ? at - 1 : at, at + 1, is_negated ? "<> ALL (COALESCE" : "= ANY (COALESCE");
    tokens.replace(tokens.partner(at + 2), ", '{}'))");
}

// UNNEST(a) [[AS] x] WITH OFFSET [[AS] i]
void number_elements(Tokens &tokens, int at) {
    if (!is_call(tokens, at, "unnest"))
        return;
    const int close = tokens.partner(at + 1);
    int next = close + 1;
    const auto take_alias = [&](const char *otherwise) {
        next += tokens[next].is("as") ? 1 : 0;
        if (!(tokens[next - 1].is("as") || tokens.is_name(next)) || tokens.clause(next) != Clause::from)
            return otherwise;
        return tokens.plain_name(next++);
    };
    const char *element = take_alias("unnest");
    if (!tokens[next].is("with") || !tokens[next + 1].is("offset"))
        return;
    next += 2;
    const char *position = take_alias("\"offset\"");
    tokens.replace(at, psprintf("%s (SELECT pg_catalog.unnest(\"#a\") AS %s, "
                                "pg_catalog.generate_series(0, pg_catalog.cardinality(\"#a\") - 1) AS %s "
                                "FROM (SELECT feature_ext.as_list",
                                tokens[at - 1].is("lateral") ? "" : "LATERAL", element, position));
    tokens.replace(close + 1, next - 1, psprintf("AS \"#a\" OFFSET 0) AS \"#input\") AS unnest_%d", at));
}

} // namespace
} // namespace feature_ext::dialect
