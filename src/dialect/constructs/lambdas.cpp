// transform(a, x -> x + 1) and Spark's other functions that take a lambda. Each becomes a subquery over the
// elements, in which the lambda's variables are columns.
#include "dialect/actions.h"
#include "dialect/form.h"
#include "dialect/lookup.h"
#include "dialect/markers.h"
#include "dialect/names/paths.h"
#include "dialect/own_parts.h"
#include "dialect/tokens.h"
#include "pg/names.h"

extern "C" {
#include <access/xact.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::dialect {
namespace {

// In a form, :x and :y are the lambda's variables and :z the second lambda's. The quoted names are ones that
// no lambda would use.
struct Function {
    std::string_view name;
    int values; // the arguments before the lambda
    const char *form = nullptr;
    const char *usage = nullptr;
    int fewest_variables = 1;
    int most_variables = 1;
};

#define ELEMENTS                                                                                             \
    "FROM (SELECT unnest(\"#a\") AS :x, generate_series(0, cardinality(\"#a\") - 1) AS :y) AS \"#elements\""
#define OF_ARRAY(result)                                                                                     \
    "(SELECT CASE WHEN \"#a\" IS NOT NULL THEN " result                                                      \
    " END FROM (SELECT $1 AS \"#a\" OFFSET 0) AS \"#input\")"

// The CASE shows origin_of what fields the total has.
constexpr const char *fold = R"((SELECT (
    WITH RECURSIVE "#aggregate" ("#n", "#total") AS (
        SELECT 0, "#start"
        UNION ALL
        SELECT "#n" + 1, $3
        FROM "#aggregate", LATERAL (
            SELECT CASE WHEN false THEN "#start" ELSE "#total" END AS :x, "#a"["#n" + 1] AS :y) AS "#element"
        WHERE "#n" < cardinality("#a"))
    SELECT $4 FROM "#aggregate" AS "#last" ("#n", :z) WHERE "#n" = cardinality("#a"))
FROM (SELECT $1 AS "#a", $2 AS "#start" OFFSET 0) AS "#input"))";

constexpr const char *zip = R"((SELECT CASE WHEN "#a" IS NOT NULL AND "#b" IS NOT NULL
    THEN ARRAY(SELECT $3 FROM (SELECT unnest("#a") AS :x, unnest("#b") AS :y) AS "#elements") END
FROM (SELECT $1 AS "#a", $2 AS "#b" OFFSET 0) AS "#input"))";

constexpr auto functions = std::to_array<Function>({
    {"transform", 1, OF_ARRAY("ARRAY(SELECT $2 " ELEMENTS ")"), "a, x -> ...", 1, 2},
    {"filter", 1, OF_ARRAY("ARRAY(SELECT :x " ELEMENTS " WHERE $2)"), "a, x -> ...", 1, 2},
    {"exists", 1, OF_ARRAY("true = ANY (SELECT $2 " ELEMENTS ")"), "a, x -> ..."},
    {"forall", 1, OF_ARRAY("true = ALL (SELECT $2 " ELEMENTS ")"), "a, x -> ..."},
    {"zip_with", 2, zip, "a, b, (x, y) -> ...", 2, 2},
    {"aggregate", 2, fold, "a, start, (total, x) -> ...", 2, 2},
    {"reduce", 2, fold, "a, start, (total, x) -> ...", 2, 2},
    {"array_sort", 1},
    {"map_filter", 1},
    {"map_zip_with", 2},
    {"transform_keys", 1},
    {"transform_values", 1},
});

const Function *function_named(const Token &token) {
    const auto *found =
        std::ranges::find_if(functions, [&](const Function &one) { return token.is(one.name); });
    return found != functions.end() ? found : nullptr;
}

const char *text_of(const Token &token) {
    return pnstrdup(token.text.data(), token.text.size());
}

bool is_variable(const Tokens &tokens, int at, int first, int last) {
    for (int variable = first; variable <= last; variable++) {
        if (tokens[variable].kind == TokenKind::word && tokens[at].kind == TokenKind::word &&
            same_name(text_of(tokens[at]), text_of(tokens[variable])))
            return true;
    }
    return false;
}

// Whether an argument stands where a function takes a lambda. Anywhere else -> is PostgreSQL's operator.
bool is_in_place_of_lambda(const Tokens &tokens, int start, const Function &function) {
    const int open = tokens.enclosing(start);
    int earlier_arguments = 0;
    for (int at = open + 1; at < start && earlier_arguments <= function.values; at = tokens.after(at))
        earlier_arguments += tokens[at].is(",") ? 1 : 0;
    return earlier_arguments >= function.values && !tokens[open - 2].is(".") &&
           (!IsTransactionState() || !has_users_function(function.name.data(), earlier_arguments + 1));
}

// The subquery would take as its own a window function, or an aggregate that reads no column of the outer
// query.
Node *analyse_inside(Statement &statement, ParseState *state, Node *raw) {
    bool has_window = false;
    descend_expression(raw, [&](Node *part) {
        has_window = has_window || (IsA(part, FuncCall) && castNode(FuncCall, part)->over != nullptr);
        return true;
    });
    Node *value = has_window ? nullptr : analyse_expression(state, raw);
    if (has_window || state->p_hasAggs || state->p_hasTargetSRFs)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("this %s function cannot be used in a call that has a lambda", has_window ? "window"
                                                                                      : state->p_hasAggs
                                                                                          ? "aggregate"
                                                                                          : "set-returning"),
                errhint("Compute it in a subquery."), statement.position(exprLocation(raw)));
    return value;
}

Node *analyse_array(Statement &statement, ParseState *state, Node *raw) {
    Node *value = Path::as_container(analyse_inside(statement, state, raw));
    const Oid type = exprType(value);
    if (type != JSONBOID && type != UNKNOWNOID && !type_is_array_domain(type))
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("a lambda is applied to an array, not to type %s", format_type_be(type)),
                statement.position(exprLocation(raw)));
    return analyse_expression(
        state, as_node(makeFuncCall(
                   extension_object(type == JSONBOID ? "jsonb_as_list" : "as_list", lambda_construct),
                   list_of(analysed(statement, value)), COERCE_EXPLICIT_CALL, -1)));
}

Node *analyse_element(Statement &statement, ParseState *state, Node *raw) {
    Node *value = analyse_inside(statement, state, raw);
    if (type_is_array(exprType(value)))
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED), errmsg("arrays of arrays are not supported"),
                errdetail("The lambda gives an array for each element."),
                statement.position(exprLocation(raw)));
    return value;
}

// WITH RECURSIVE wants one type modifier, as well as one type.
Node *analyse_start(Statement &statement, ParseState *state, Node *raw) {
    Node *value = analyse_inside(statement, state, raw);
    return exprTypmod(value) < 0 ? value : relabel_to_typmod(value, -1);
}

// `node` is a list of the lambda's body and its first variable.
Node *analyse_step(Statement &statement, ParseState *state, Node *node) {
    Node *body = nth<Node>(castNode(List, node), 0);
    Node *value = analyse_inside(statement, state, body);
    const Oid type = exprType(analyse_expression(state, nth<Node>(castNode(List, node), 1)));
    if (exprType(value) != type && exprType(value) != UNKNOWNOID)
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("the lambda gives type %s, but the start value is of type %s",
                       format_type_be(exprType(value)), format_type_be(type)),
                errhint("Cast the start value."), statement.position(exprLocation(body)));
    return value;
}

struct Lambda {
    Lambda(Node *argument, int fewest, int most) {
        const FuncCall *marker = as_marker_call(argument, lambda_construct);
        const int count = marker == nullptr ? 0 : list_length(marker->args) - 1;
        if (count < fewest || count > most)
            return;
        for (int at = 0; at < count; at++)
            variables[at] = bare_name(nth<Node>(marker->args, at));
        body = variables[0] != nullptr && variables[1] != nullptr ? as_node(llast(marker->args)) : nullptr;
    }

    Node *first_variable() const { return column_reference(list_of(makeString(pstrdup(variables[0])))); }

    std::array<const char *, 2> variables{"#x", "#y"};
    Node *body = nullptr; // if the argument is no such lambda
};

const char *with_variables(std::string_view form, const Lambda &first, const Lambda &second) {
    const std::array names{first.variables[0], first.variables[1], second.variables[0]};
    StringInfoData text;
    initStringInfo(&text);
    for (size_t at = 0; at < form.size(); at++) {
        if (form[at] == ':')
            appendStringInfoString(&text, quote_identifier(names[form[++at] - 'x']));
        else
            appendStringInfoChar(&text, form[at]);
    }
    return text.data;
}

Node *resolve(Statement &statement, ParseState *state, Node *node) {
    const auto *call = castNode(FuncCall, node);
    const Function &function = *function_named({TokenKind::word, called_name(call)});
    const bool is_fold = function.form == fold;
    const int lambdas = list_length(call->args) - function.values;
    const Lambda first(lambdas > 0 ? nth<Node>(call->args, function.values) : nullptr,
                       function.fewest_variables, function.most_variables);
    const Lambda second(lambdas > 1 ? as_node(llast(call->args)) : nullptr, 1, 1);
    if (first.body == nullptr || (lambdas > 1 && (!is_fold || lambdas > 2 || second.body == nullptr)) ||
        !is_plain_call(node, function.name))
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_FUNCTION),
                errmsg("%s does not take these arguments", called_name(call)),
                errhint("Write %s(%s).", called_name(call), function.usage),
                statement.position(call->location));

    List *arguments = list_of(deferred(statement, analyse_array, nth<Node>(call->args, 0)));
    if (function.values > 1)
        arguments = lappend(arguments, deferred(statement, is_fold ? analyse_start : analyse_array,
                                                nth<Node>(call->args, 1)));
    arguments = lappend(arguments, is_fold ? deferred(statement, analyse_step,
                                                      as_node(list_of(first.body, first.first_variable())))
                                           : deferred(statement, analyse_element, first.body));
    arguments = lappend(arguments, second.body != nullptr ? deferred(statement, analyse_inside, second.body)
                                                          : second.first_variable());
    return analyse_expression(
        state, fill_form(statement, with_variables(function.form, first, second), call, arguments));
}

} // namespace

// (x, y) -> body becomes marker(x, y, body).
void mark_lambda(Tokens &tokens, int at) {
    const bool has_list = tokens[at - 1].is(")");
    const int start = has_list ? tokens.partner(at - 1) : at - 1;
    const int open = tokens.enclosing(at);
    const Function *function = function_named(tokens[open - 1]);
    if (function == nullptr || !tokens[start - 1].is(",") || !tokens.is_name(has_list ? start + 1 : start) ||
        (function->form == nullptr && !has_list) || !is_in_place_of_lambda(tokens, start, *function))
        return;
    if (function->form == nullptr)
        tokens.fail(open - 1, psprintf("function %s with a lambda is not supported", function->name.data()),
                    "transform, filter, exists, forall, zip_with and aggregate take lambdas.",
                    ERRCODE_FEATURE_NOT_SUPPORTED);
    constexpr int longest_list = 5; // (x, y)
    if (at - start > longest_list)
        tokens.fail(start, "a lambda has one or two variables", "Write x -> ... or (x, y) -> ....");
    if (function->name == "exists")
        tokens.replace(open - 1, "\"exists\"");
    tokens.insert_before(start, psprintf("%s%s", quoted_marker(lambda_construct), has_list ? "" : "("));
    tokens.replace(has_list ? at - 1 : at, at, ",");

    int end = at + 1;
    for (; end < tokens.count() && end != tokens.partner(open) &&
           (!tokens[end].is(",") || tokens.enclosing(end) != open);
         end++) {
        // Without parentheses, x.f would mean a column of any table named x.
        if (tokens[end + 1].is(".") && !tokens[end - 1].is(".") && is_variable(tokens, end, start, at - 1)) {
            tokens.insert_before(end, "(");
            tokens.insert_after(end, ")");
        }
    }
    tokens.insert_before(end, ")");
}

void defer_call_with_lambda(Statement &statement, Node *node) {
    const auto *call = castNode(FuncCall, node);
    const Function *function = unqualified_function(node) != nullptr
                                   ? function_named({TokenKind::word, called_name(call)})
                                   : nullptr;
    if (function != nullptr && function->form != nullptr &&
        std::ranges::any_of(each<Node>(call->args),
                            [](Node *one) { return as_marker_call(one, lambda_construct) != nullptr; }))
        defer(statement, resolve, node, called_name(call));
}

} // namespace feature_ext::dialect
