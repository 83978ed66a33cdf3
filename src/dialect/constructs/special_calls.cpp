// Calls whose syntax or meaning no row of the tables in calls/ can give.
#include "dialect/actions.h"
#include "dialect/calls/casts.h"
#include "dialect/deferred.h"
#include "dialect/form.h"
#include "dialect/lookup.h"
#include "dialect/markers.h"
#include "dialect/statement.h"
#include "dialect/tokens.h"

extern "C" {
#include <utils/lsyscache.h>
}

namespace feature_ext::dialect {

// BigQuery's calls that have keywords among their arguments, or a name that is one in PostgreSQL.

namespace {

constexpr const char *limit_construct = "LIMIT in STRING_AGG";

// Whether a token stands directly among the arguments of a call of this function.
bool is_in_call(const Tokens &tokens, int at, std::string_view function) {
    const int open = tokens.enclosing(at);
    return tokens[open - 1].is(function) && !tokens[open - 2].is(".") && !tokens.opens_query(open) &&
           tokens.partner(open) != Tokens::none;
}

} // namespace

// EXTRACT(WEEK(MONDAY) FROM d) and EXTRACT(TIME FROM t).
void quote_extracted_field(Tokens &tokens, int at) {
    if (!tokens[at + 1].is("("))
        return;
    if (tokens[at + 2].is("time") && tokens[at + 3].is("from"))
        tokens.replace(at + 2, "'time'");
    if (tokens[at + 2].is("week") && tokens[at + 3].is("(") && tokens[at + 5].is(")") &&
        tokens[at + 4].is_any(
            {"sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"})) {
        tokens.replace(at + 2, at + 3, "");
        tokens.replace(at + 5, "");
    }
}

// ANY_VALUE(x HAVING MAX y) is max_by(x, y).
void spell_having_max(Tokens &tokens, int at) {
    if (!is_in_call(tokens, at, "any_value") || !tokens[at + 1].is_any({"max", "min"}))
        return;
    tokens.replace(tokens.enclosing(at) - 1, tokens[at + 1].is("max") ? "max_by" : "min_by");
    tokens.replace(at, at + 1, ",");
}

// The marker takes the call and the limit.
void mark_string_agg_limit(Tokens &tokens, int at) {
    if (!is_in_call(tokens, at, "string_agg"))
        return;
    tokens.replace(tokens.enclosing(at) - 1,
                   psprintf("%s(%s", quoted_marker(limit_construct), "\"#values\""));
    tokens.replace(at, "),");
}

void lower_string_agg_limit(Statement &statement, Node *node) {
    FuncCall *marker = as_marker_call(node, limit_construct);
    if (marker == nullptr || list_length(marker->args) != 2 || !IsA(linitial(marker->args), FuncCall))
        return;
    auto *values = nth<FuncCall>(marker->args, 0);
    if (values->args == NIL || list_length(values->args) > 2 || marker->over != nullptr ||
        marker->agg_filter != nullptr)
        return;
    Node *delimiter = list_length(values->args) == 2 ? nth<Node>(values->args, 1) : string_constant(",", -1);
    values->funcname = qualified_name("feature_ext", "collect_list");
    values->args = list_truncate(values->args, 1);
    replace_expression(statement, node,
                       fill_form(statement, "feature_ext.join_first($0)", marker,
                                 list_of(values, delimiter, lsecond(marker->args))),
                       "string_agg");
}

// From version 17 PostgreSQL has syntax of these names, with other results.
void quote_json_function(Tokens &tokens, int at) {
    if (tokens[at + 1].is("(") && !tokens[at - 1].is("."))
        tokens.replace(at, tokens[at].is("json_value") ? "\"json_value\"" : "\"json_query\"");
}

// Spark's trim(characters, text), which PostgreSQL reads the other way round.

namespace {

// The grammar gives every form of TRIM the same tree, so only the text shows which was written.
bool is_comma_separated(Lexer lexer) {
    int depth = 0;
    for (Token token = lexer.next(); token.kind != TokenKind::end; token = lexer.next()) {
        depth += token.is_any({"(", "["}) ? 1 : token.is_any({")", "]"}) ? -1 : 0;
        if (depth == 1 && token.is_any({",", "from"}))
            return token.is(",");
    }
    return false;
}

} // namespace

void swap_trim_arguments(Statement &statement, Node *node) {
    auto *call = castNode(FuncCall, node);
    if (call->funcformat != COERCE_SQL_SYNTAX || list_length(call->args) != 2 || call->location < 0)
        return;
    Lexer lexer = statement.source.tokens_from(call->location);
    if (lexer.next().is("trim") && is_comma_separated(lexer))
        call->args = list_of(lsecond(call->args), linitial(call->args));
}

// Under each named dialect concat(a, b) is NULL if any argument is. It joins arrays and bytea as such, and
// all else as text.

namespace {

Node *resolve_concat(Statement &statement, ParseState *state, Node *node) {
    const auto *call = castNode(FuncCall, node);
    Vector<Node *> arguments;
    for (Node *argument : each<Node>(call->args))
        arguments.push_back(analyse_argument(statement, state, argument).value);
    const auto all_are = [&](bool (*test)(Oid)) {
        return std::ranges::any_of(arguments, test, exprType) &&
               std::ranges::all_of(
                   arguments, [&](Oid type) { return type == UNKNOWNOID || test(type); }, exprType);
    };
    const bool of_arrays = all_are([](Oid type) { return type_is_array_domain(type); });
    const bool of_bytes = all_are([](Oid type) { return getBaseType(type) == BYTEAOID; });

    Node *joined = nullptr;
    for (Node *argument : arguments) {
        Node *next = analysed(statement, of_arrays || of_bytes
                                             ? argument
                                             : cast_value(statement, state, Argument(argument), TEXTOID));
        if (joined == nullptr)
            joined = next;
        else if (of_arrays)
            joined = as_node(makeFuncCall(extension_object("concat_arrays", "concat of arrays"),
                                          list_of(joined, next), COERCE_EXPLICIT_CALL, call->location));
        else
            joined = builtin_operator("||", joined, next, call->location);
    }
    return analyse_expression(state, joined);
}

} // namespace

void defer_concat(Statement &statement, Node *node) {
    const int arguments = list_length(castNode(FuncCall, node)->args);
    if (statement.switches != &switches_of(Dialect::on) && is_plain_call(node, "concat") && arguments > 0 &&
        !has_users_function("concat", arguments))
        defer(statement, resolve_concat, node, "concat");
}

// In Spark raise_error fits a branch of CASE of any type. Here it gives text, so it moves into a condition.

namespace {

FuncCall *as_raised_error(const void *branch) {
    Node *node = as_node(branch);
    if (node == nullptr || !IsA(node, FuncCall))
        return nullptr;
    auto *call = castNode(FuncCall, node);
    return names_extension(call, "raise_error") ? call : nullptr;
}

} // namespace

void move_raised_errors(Statement &statement, Node *node) {
    auto *choice = castNode(CaseExpr, node);
    if (choice->arg != nullptr)
        return;
    if (as_raised_error(choice->defresult) != nullptr) {
        auto *last = makeNode(CaseWhen);
        *last = {last->xpr, as_expression(boolean_constant(true)), std::exchange(choice->defresult, nullptr),
                 -1};
        choice->args = lappend(choice->args, last);
    }
    for (CaseWhen *branch : each<CaseWhen>(choice->args)) {
        if (FuncCall *error = as_raised_error(branch->result)) {
            branch->expr = as_expression(fill_form(statement, "CASE WHEN $1 THEN $2 IS NULL END", error,
                                                   list_of(branch->expr, error)));
            branch->result = as_expression(fill_form(statement, "NULL", error, NIL));
        }
    }
}

// history_meta('table') in a select list, with no alias, spreads into its columns.

void spread_history_meta(Statement &statement, Node *node) {
    for (ResTarget *target : each<ResTarget>(castNode(SelectStmt, node)->targetList)) {
        if (target->name != nullptr || !is_plain_call(target->val, "history_meta"))
            continue;
        auto *columns = makeNode(A_Indirection);
        columns->arg = target->val;
        columns->indirection = list_of(makeNode(A_Star));
        target->val = as_node(columns);
        statement.uses_dialect = true;
    }
}

} // namespace feature_ext::dialect
