// Spark's and BigQuery's ways to write arrays, and to use them.
#include "dialect/actions.h"
#include "dialect/tokens.h"

namespace feature_ext::dialect {
namespace {

bool is_call(const Tokens &tokens, int at, std::string_view name) {
    return tokens[at].is(name) && tokens[at + 1].is("(") && tokens.partner(at + 1) != Tokens::none &&
           !tokens[at - 1].is(".");
}

} // namespace

// array(1, 2) becomes a call, which calls/spark.cpp translates.
void quote_array_call(Tokens &tokens, int at) {
    if (is_call(tokens, at, "array") && !tokens.opens_query(at + 1))
        tokens.replace(at, "\"array\"");
}

// [1, 2]
void spell_array_literal(Tokens &tokens, int at) {
    const bool is_inner_dimension = tokens[tokens.enclosing(at)].is("[") && tokens[at - 1].is_any({"[", ","});
    if (tokens.ends_operand(at - 1) || tokens[at - 1].is("array") || tokens.starts_table_name(at) ||
        is_inner_dimension || tokens.partner(at) == Tokens::none)
        return;
    if (tokens[at + 1].is("]"))
        return tokens.replace(at, at + 1, "'{}'");
    tokens.insert_before(at, "(ARRAY");
    tokens.insert_after(tokens.partner(at), ")");
}

// f(x)[1] and f(x).field, where PostgreSQL wants parentheses around the call.
void enclose_subscripted_call(Tokens &tokens, int at) {
    const int name = tokens.partner(at) - 1;
    const int start = tokens[name - 1].is(".") ? name - 2 : name;
    const bool has_step = tokens[at + 1].is(".") || (tokens[at + 1].is("[") && !tokens[at + 2].is("]"));
    if (!has_step || tokens[name].kind != TokenKind::word || tokens[start - 1].is_any({"::", "as"}) ||
        !(tokens.ends_operand(name) || tokens[name].is_any({"array", "cast"})))
        return;
    // In AT TIME ZONE (a).b and f(x) FILTER (...), the word before the bracket is no function.
    if (tokens.ends_operand(start - 1) &&
        (tokens[name].is("filter") || tokens[name].text.end() != tokens[name + 1].text.begin()))
        return;
    tokens.insert_before(start, "(");
    tokens.insert_after(at, ")");
}

// a[OFFSET(1)]
void quote_offset_call(Tokens &tokens, int at) {
    if (tokens[at - 1].is("[") && is_call(tokens, at, "offset"))
        tokens.replace(at, "\"offset\"");
}

// array_agg(x LIMIT n) is a slice of the whole.
void slice_limited_array_agg(Tokens &tokens, int at) {
    const int open = tokens.enclosing(at);
    if (!is_call(tokens, open - 1, "array_agg") || tokens.opens_query(open))
        return;
    tokens.insert_before(open - 1, "((");
    tokens.replace(at, "))[1:");
    tokens.replace(tokens.partner(open), "])");
}

// v [NOT] IN UNNEST(a). A NULL array is an empty one.
void spell_in_unnest(Tokens &tokens, int at) {
    if (!is_call(tokens, at + 1, "unnest"))
        return;
    const bool is_negated = tokens[at - 1].is("not");
    tokens.replace(is_negated ? at - 1 : at, at + 1, is_negated ? "<> ALL" : "= ANY");
    // COALESCE would take for text what has no type yet.
    if ((tokens[at + 3].is("[") && tokens[at + 4].is("]")) || tokens[at + 3].kind == TokenKind::parameter)
        return;
    tokens.insert_before(at + 2, "(COALESCE");
    tokens.replace(tokens.partner(at + 2), ", '{}'))");
}

} // namespace feature_ext::dialect
