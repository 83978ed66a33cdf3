// What the other systems allow in and after the call of an aggregate or a window function.
#include "dialect/actions.h"
#include "dialect/deferred.h"
#include "dialect/form.h"
#include "dialect/lookup.h"
#include "dialect/markers.h"
#include "dialect/tokens.h"

namespace feature_ext::dialect {

// count(DISTINCT x) OVER (...), count(DISTINCT a, b), and approx_count_distinct, which is exact here.

namespace {

// The row of the values, or NULL if any of them is.
Node *complete_row(Statement &statement, const FuncCall *call) {
    return fill_form(statement, "CASE WHEN num_nulls($0) = 0 THEN ROW($0) END", call, call->args);
}

} // namespace

void lower_count_distinct(Statement &statement, Node *node) {
    const auto *call = castNode(FuncCall, node);
    const char *name = unqualified_function(node);
    const int arguments = list_length(call->args);
    const bool is_approximate =
        name != nullptr && strcmp(name, "approx_count_distinct") == 0 && arguments > 0 && arguments <= 2;
    const bool is_count = name != nullptr && strcmp(name, "count") == 0 &&
                          (arguments > 1 || (arguments == 1 && call->agg_distinct && call->over != nullptr));
    if ((!is_approximate && !is_count) ||
        ((is_approximate || arguments > 1) && has_users_function(name, arguments)))
        return;
    auto *lowered = make<FuncCall>(*call);
    lowered->funcname = qualified_name("pg_catalog", "count");
    lowered->args =
        list_of(is_count && arguments > 1 ? complete_row(statement, call) : nth<Node>(call->args, 0));
    lowered->agg_distinct = call->agg_distinct || is_approximate;
    if (lowered->agg_distinct && call->over != nullptr) {
        lowered->funcname = extension_object("count_distinct", "count(DISTINCT) over a window");
        lowered->agg_distinct = false;
    }
    statement.uses_dialect = true;
    replace_expression(statement, node, as_node(lowered), name);
}

// count_where(*, condition).

void replace_count_where_star(Tokens &tokens, int at) {
    if (tokens[at + 1].is("(") && tokens[at + 2].is("*") && tokens[at + 3].is(","))
        tokens.replace(at + 2, "1");
}

// IGNORE NULLS and RESPECT NULLS, after a window function's arguments or after its parentheses.

namespace {

constexpr const char *ignore_nulls_construct = "IGNORE NULLS";

} // namespace

// The marker becomes the call's first argument.
void mark_ignore_nulls(Tokens &tokens, int at) {
    if (!tokens[at - 1].is_any({"ignore", "respect"}) || !tokens.ends_operand(at - 2) ||
        tokens[at + 1].is_any({"first", "last"}))
        return;
    const bool is_outside =
        tokens[at - 2].is(")") && (tokens[at + 1].is_any({"over", "filter"}) ||
                                   (tokens[tokens.partner(at - 2) - 1].is_any(
                                        {"first", "last", "any_value", "first_value", "last_value"}) &&
                                    !tokens[tokens.enclosing(at) - 1].is("array_agg")));
    const int open = is_outside ? tokens.partner(at - 2) : tokens.enclosing(at);
    if (open == Tokens::none || tokens.opens_query(open) || tokens[open + 1].is(")"))
        tokens.fail(at - 1, "IGNORE NULLS or RESPECT NULLS is not allowed here",
                    "Write f(x IGNORE NULLS) OVER (...), or f(x) IGNORE NULLS OVER (...).");
    const bool is_quantile =
        tokens[open - 1].is_any({"approx_quantiles", "percentile_cont", "percentile_disc"});
    if (is_quantile && tokens[at - 1].is("respect"))
        tokens.fail(at - 1, "RESPECT NULLS is not supported for quantiles", "Without it, NULLs are left out.",
                    ERRCODE_FEATURE_NOT_SUPPORTED);
    if (tokens[at - 1].is("ignore") && !is_quantile)
        tokens.insert_after(tokens[open + 1].is("distinct") ? open + 1 : open,
                            psprintf("%s(),", quoted_marker(ignore_nulls_construct)));
    tokens.replace(at - 1, at, "");
}

void lower_ignore_nulls(Statement &statement, Node *node) {
    auto *call = castNode(FuncCall, node);
    if (call->args == NIL || as_marker_call(nth<Node>(call->args, 0), ignore_nulls_construct) == nullptr)
        return;
    call->args = list_delete_first(call->args);
    const std::string_view name = called_name(call);
    const bool is_first =
        name == "first" || name == "any_value" || (name == "first_value" && call->over == nullptr);
    if (is_first || name == "last" || (name == "last_value" && call->over == nullptr)) {
        auto *lowered = make<FuncCall>(*call);
        lowered->funcname = qualified_name(installation_schema(ignore_nulls_construct),
                                           is_first ? "first_non_null" : "last_non_null");
        replace_expression(statement, node, as_node(lowered), name.data());
    } else if (name == "first_value" || name == "last_value") {
        call->funcname = qualified_name(installation_schema(ignore_nulls_construct), name.data());
        call->args = lappend(call->args, boolean_constant(true));
    } else if (name == "lag" || name == "lead" || name == "nth_value") {
        auto *lowered = make<FuncCall>(*call);
        lowered->funcname =
            extension_object(psprintf("%s_ignore_nulls", name.data()), ignore_nulls_construct);
        replace_expression(statement, node, as_node(lowered), name.data());
    } else if (name == "array_agg" && list_length(call->args) == 1) {
        Node *has_value = fill_form(statement, "$1 IS DISTINCT FROM NULL", call,
                                    list_of(repeat_argument(statement, call, nth<Node>(call->args, 0))));
        call->agg_filter = call->agg_filter == nullptr
                               ? has_value
                               : as_node(makeBoolExpr(AND_EXPR, list_of(call->agg_filter, has_value), -1));
    } else {
        ereport(
            ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("%s does not take IGNORE NULLS", name.data()),
            errhint("first, last, any_value, first_value, last_value, nth_value, lag, lead and array_agg do. "
                    "Give another aggregate FILTER (WHERE x IS NOT NULL)."),
            statement.position(call->location));
    }
}

// f(x) OVER (...).field, where PostgreSQL wants parentheses around the call.

namespace {

// The first token of the call that ends just before `at`.
int start_of_call(const Tokens &tokens, int at) {
    at--;
    if (tokens[at].is(")") && tokens[tokens.partner(at) - 1].is("filter"))
        at = tokens.partner(at) - 2;
    if (tokens[at].is("nulls"))
        at -= 2;
    if (!tokens[at].is(")") || tokens.partner(at) == Tokens::none)
        return Tokens::none;
    at = tokens.partner(at) - 1;
    return tokens[at - 1].is(".") ? at - 2 : at;
}

} // namespace

void enclose_window_call(Tokens &tokens, int at) {
    const int next = tokens.after(at + 1);
    if (!tokens[next].is_any({".", "["}))
        return;
    if (const int start = start_of_call(tokens, at); start >= 0) {
        tokens.insert_before(start, "(");
        tokens.insert_after(next - 1, ")");
    }
}

} // namespace feature_ext::dialect
