#include "dialect/embedded_text.h"

#include "dialect/setting.h"
#include "dialect/tools.h"
#include "pg/entry_point.h"

extern "C" {
#include <mb/pg_wchar.h>
#include <parser/parser.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
}

extern "C" PGDLLEXPORT Datum feature_ext_query(PG_FUNCTION_ARGS);

namespace feature_ext::dialect {
namespace {

const Const *as_constant(const void *expression) {
    if (!IsA(expression, Const))
        return nullptr;
    const auto *constant = static_cast<const Const *>(expression);
    return constant->constisnull ? nullptr : constant;
}

Node *without_relabel(Node *expression) {
    return IsA(expression, RelabelType) ? as_node(castNode(RelabelType, expression)->arg) : expression;
}

// The target of a SELECT that has one, and no clause but FROM.
const TargetEntry *only_target(const Query *query) {
    const bool is_bare =
        query->commandType == CMD_SELECT && list_length(query->targetList) == 1 &&
        query->jointree->quals == nullptr && query->cteList == NIL && query->groupClause == NIL &&
        query->groupingSets == NIL && query->havingQual == nullptr && query->distinctClause == NIL &&
        query->sortClause == NIL && query->limitCount == nullptr && query->limitOffset == nullptr;
    return is_bare ? nth<TargetEntry>(query->targetList, 0) : nullptr;
}

// The length of a wrapper's $q$ at the start of the text, or 0.
int delimiter_length(const char *text) {
    if (text[0] != '$')
        return 0;
    const size_t tag = strspn(text + 1, "q");
    return tag > 0 && text[tag + 1] == '$' ? static_cast<int>(tag) + 2 : 0;
}

// A wrapper's text, from its place in the wrapper. The semicolon is left outside, but errors and pg_cursors
// show it.
const char *wrapped_text(const char *begin, int length) {
    const char *label = strchr(begin + length, '"');
    const char *end = label == nullptr ? nullptr : strchr(label + 1, '"');
    return psprintf("%.*s%s", length, begin, end != nullptr && end[1] == ';' ? ";" : "");
}

// The call of `SELECT * FROM f(x)` or `SELECT f(x)`.
const Node *only_expression(const Query *query) {
    const TargetEntry *target = only_target(query);
    if (target == nullptr || list_length(query->rtable) > 1)
        return nullptr;
    if (query->rtable == NIL)
        return as_node(target->expr);
    const auto *table = nth<RangeTblEntry>(query->rtable, 0);
    if (!IsA(target->expr, Var) || table->rtekind != RTE_FUNCTION || list_length(table->functions) != 1 ||
        table->funcordinality)
        return nullptr;
    return nth<RangeTblFunction>(table->functions, 0)->funcexpr;
}

bool is_query_function(Oid function) {
    return strcmp(get_func_name(function), "query") == 0 && entry_point_of(function) == feature_ext_query;
}

bool is_string(const Token &token) {
    return token.kind == TokenKind::string || token.kind == TokenKind::dollar_string;
}

// The label's dialect is the session's, which tools do not get. Stored text always gets its own.
ReadOptions unless_from_tool(ReadOptions reading) {
    if (reading.characters_before >= 0 && session_belongs_to_tool())
        reading.dialect = Dialect::off;
    return reading;
}

ReadOptions reading_of_call(Dialect dialect) {
    return {dialect, standard_conforming_strings, -1};
}

} // namespace

std::optional<EmbeddedText> text_in_wrapper(const Query *query, const char *sql) {
    const TargetEntry *target = query->rtable == NIL ? only_target(query) : nullptr;
    const Const *constant = target != nullptr ? as_constant(target->expr) : nullptr;
    if (constant == nullptr || constant->consttype != TEXTOID || target->resname == nullptr)
        return std::nullopt;
    std::string_view label = target->resname;
    const bool is_held = constant->location < 0 && label.starts_with(held_query_prefix);
    label.remove_prefix(is_held ? held_query_prefix.size() : 0);
    const std::optional<ReadOptions> reading = read_wrapper_label(label);
    if (!reading)
        return std::nullopt;
    if (is_held)
        return EmbeddedText{TextDatumGetCString(constant->constvalue), *reading, AnalysedPart::held_query};

    const int delimiter = constant->location < 0 ? 0 : delimiter_length(sql + constant->location);
    if (delimiter == 0)
        return std::nullopt;
    const int location = constant->location + delimiter;
    const auto length = static_cast<int>(VARSIZE_ANY_EXHDR(DatumGetPointer(constant->constvalue)));
    return EmbeddedText{.text = wrapped_text(sql + location, length),
                        .reading = unless_from_tool(*reading),
                        .location = location,
                        .length = length,
                        .is_verbatim = true};
}

std::optional<EmbeddedText> text_in_call(const Query *query, const char *sql, const ReadOptions &outer) {
    const Node *expression = only_expression(query);
    if (expression == nullptr || !IsA(expression, FuncExpr))
        return std::nullopt;
    const auto *call = reinterpret_cast<const FuncExpr *>(expression);
    const Const *constant = call->funcretset && list_length(call->args) == 1
                                ? as_constant(without_relabel(nth<Node>(call->args, 0)))
                                : nullptr;
    if (constant == nullptr || constant->location < 0 || !is_query_function(call->funcid))
        return std::nullopt;
    const Token literal = Lexer(sql + constant->location, {outer.standard_conforming_strings, false}).next();
    if (!is_string(literal))
        return std::nullopt;

    // A wrapper around the call holds the dialect in which it was prepared.
    const Dialect dialect = outer.dialect != Dialect::off ? outer.dialect : dialect_for_cached_text();
    EmbeddedText embedded{.text = TextDatumGetCString(constant->constvalue),
                          .reading = reading_of_call(dialect),
                          .location = constant->location,
                          .length = static_cast<int>(literal.text.size())};
    const size_t opening =
        literal.text.find_first_of("$'", literal.kind == TokenKind::dollar_string ? 1 : 0) + 1;
    if (outer.characters_before >= 0 && literal.text.substr(opening).starts_with(embedded.text))
        embedded.reading.characters_before =
            outer.characters_before +
            pg_mbstrlen_with_len(sql, constant->location + static_cast<int>(opening));
    return embedded;
}

std::optional<EmbeddedText> embedded_text_at(const char *sql, int location, int length) {
    if (location <= 0 || length <= 0)
        return std::nullopt;
    const char *following = sql + location + length;
    if (const int delimiter = delimiter_length(following); delimiter > 0) {
        const char *label = strchr(following + delimiter, '"');
        const std::optional<ReadOptions> reading =
            label == nullptr ? std::nullopt : read_wrapper_label({label + 1, strcspn(label + 1, "\"")});
        if (!reading)
            return std::nullopt;
        return EmbeddedText{wrapped_text(sql + location, length), unless_from_tool(*reading)};
    }

    if (!is_string(Lexer({sql + location, static_cast<size_t>(length)}, {standard_conforming_strings, false})
                       .next()))
        return std::nullopt;
    const List *parsed = parse_plain(psprintf("SELECT %.*s", length, sql + location),
                                     standard_conforming_strings, Notices::suppress);
    const auto *target = nth<ResTarget>(castNode(SelectStmt, nth<RawStmt>(parsed, 0)->stmt)->targetList, 0);
    return EmbeddedText{castNode(A_Const, target->val)->val.sval.sval,
                        reading_of_call(dialect_for_stored_text())};
}

} // namespace feature_ext::dialect
