// Finds the Translation that fits a call, once its arguments' types are known.
#include "dialect/actions.h"
#include "dialect/calls/casts.h"
#include "dialect/calls/decimals.h"
#include "dialect/deferred.h"
#include "dialect/lookup.h"
#include "dialect/names/paths.h"

extern "C" {
#include <parser/parse_relation.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::dialect {
namespace {

// As in BigQuery's SAFE.PARSE_DATE and NET.HOST. A schema of that name wins.
bool has_prefix(const FuncCall *call) {
    const std::string_view first = strVal(linitial(call->funcname));
    return list_length(call->funcname) == 2 && (first == "safe" || first == "net") &&
           !OidIsValid(get_namespace_oid(first.data(), true));
}

const char *name_of(const FuncCall *call) {
    return has_prefix(call) ? NameListToString(call->funcname) : called_name(call);
}

Vector<const TranslationRow *> candidates_for(const Statement &statement, const FuncCall *call) {
    if (call->func_variadic || call->agg_within_group || call->agg_star ||
        find_named_argument(call->args) != nullptr)
        return {};
    return rows_named(statement, name_of(call), list_length(call->args));
}

bool postgresql_has_name(const FuncCall *call) {
    return functions_named(call->funcname, list_length(call->args)) != nullptr;
}

List *values_of(const Vector<Argument> &arguments) {
    List *values = NIL;
    for (const Argument &argument : arguments)
        values = lappend(values, argument.value);
    return values;
}

bool postgresql_resolves(const FuncCall *call, const Vector<Argument> &arguments) {
    if (has_prefix(call))
        return false;
    const auto [kind, function] = resolve_call(call->funcname, values_of(arguments));
    return kind == FUNCDETAIL_COERCION ||
           (OidIsValid(function) && get_func_namespace(function) != own_schema());
}

// date_trunc('month', day) is PostgreSQL's. So is any call of it that names a column, except under bigquery.
bool names_column(const Statement &statement, ParseState *state, const FuncCall *call, const Node *raw) {
    const char *name = bare_name(raw);
    if (name == nullptr || std::string_view(called_name(call)) != "date_trunc")
        return false;
    const char *first = string_in(nth<Node>(call->args, 0));
    return (!statement.switches->bigquery_values && colNameToVar(state, name, false, -1) != nullptr) ||
           (first != nullptr && isalpha(static_cast<unsigned char>(*first)) != 0);
}

Vector<Argument> analyse_arguments(Statement &statement, ParseState *state, const FuncCall *call,
                                   const Vector<const TranslationRow *> &candidates) {
    Vector<Argument> arguments;
    for (Node *raw : each<Node>(call->args)) {
        const bool takes_part = std::ranges::any_of(candidates, [&](const TranslationRow *row) {
            return row->parameter(arguments.size()).takes_part();
        });
        arguments.push_back(analyse_argument(statement, state, raw,
                                             takes_part && !names_column(statement, state, call, raw)));
    }
    return arguments;
}

// Refuses a set-returning function inside CASE or COALESCE, which PostgreSQL would not read back from a
// stored view.
void refuse_conditional_set(Statement &statement, const FuncCall *call, Node *result) {
    if (any_node(result, [](Node *part) {
            return (IsA(part, CaseExpr) || IsA(part, CoalesceExpr)) && expression_returns_set(part);
        }))
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("set-returning functions are not allowed in %s", called_name(call)),
                statement.position(call->location));
}

[[noreturn]] void refuse(Statement &statement, const FuncCall *call, const Vector<Argument> &arguments) {
    StringInfoData given;
    initStringInfo(&given);
    for (const Argument &argument : arguments)
        appendStringInfo(&given, "%s%s", given.len > 0 ? ", " : "",
                         argument.is_part ? argument.word : format_type_be(argument.type));
    ereport(ERROR, errcode(ERRCODE_UNDEFINED_FUNCTION),
            errmsg("function %s(%s) is not supported", name_of(call), given.data),
            postgresql_has_name(call) ? errhint("PostgreSQL's function of that name has another meaning. To "
                                                "call it, write pg_catalog.%s.",
                                                called_name(call))
                                      : 0,
            statement.position(call->location));
    pg_unreachable();
}

const TranslationRow *choose_row(const FuncCall *call, const Vector<const TranslationRow *> &candidates,
                                 const Vector<Argument> &arguments) {
    const auto match =
        std::ranges::find_if(candidates, [&](const TranslationRow *row) { return row->fits(arguments); });
    const bool is_chosen =
        match != candidates.end() &&
        ((*match)->only_in != nullptr || std::ranges::any_of((*match)->parameters, &Parameter::is_foreign) ||
         std::ranges::any_of(arguments, &Argument::is_in_units) || !postgresql_resolves(call, arguments));
    return is_chosen ? *match : nullptr;
}

Node *resolve(Statement &statement, ParseState *state, Node *node) {
    auto *call = make<FuncCall>(*castNode(FuncCall, node));
    Vector<const TranslationRow *> candidates = candidates_for(statement, call);
    // Only rows that keep the call can take these clauses. The test waits until now, because OVER may have
    // moved to the aggregates inside.
    if (call->over != nullptr || call->agg_filter != nullptr || call->agg_order != NIL ||
        call->agg_distinct) {
        std::erase_if(candidates, [](const TranslationRow *row) { return !row->is_as_written(); });
        if (candidates.empty())
            return analyse_expression(state, node);
    }
    const Node *last_set_function = state->p_last_srf;
    const Vector<Argument> arguments = analyse_arguments(statement, state, call, candidates);
    const TranslationRow *row = choose_row(call, candidates, arguments);
    // Until the extension is updated, a call keeps the meaning that it had, if any.
    if (row != nullptr && row->needs_update()) {
        std::erase_if(candidates, [](const TranslationRow *one) { return one->needs_update(); });
        row = choose_row(call, candidates, arguments);
        if (row != nullptr ? row->translation->form == nullptr : !postgresql_resolves(call, arguments))
            require_update(name_of(call));
    }
    if (row != nullptr ? row->translation->form == nullptr
                       : has_prefix(call) || std::ranges::any_of(arguments, &Argument::is_part))
        refuse(statement, call, arguments);

    const List *values =
        row != nullptr ? row_values(statement, state, *row, arguments) : values_of(arguments);
    Node *result = nullptr;
    if (row == nullptr || row->is_as_written()) {
        call->args = as_raw(statement, values);
        if (row != nullptr && row->renames())
            call->funcname = extension_object(strchr(row->translation->form, '.') + 1, name_of(call));
        result = analyse_expression(state, as_node(call));
    } else {
        result =
            analyse_form(statement, state, row->translation->form, name_of(call), call->location, values);
    }
    if (row == nullptr)
        return with_spark_scale(statement, state, result);
    if (row->translation->then != nullptr)
        result = analyse_form(statement, state, row->translation->then, name_of(call), call->location,
                              list_of(result));
    if (state->p_last_srf != last_set_function)
        refuse_conditional_set(statement, call, result);
    return Path::with_map_type(state, result);
}

// PostgreSQL must see every subquery of WITH RECURSIVE, so a call that may be its own is left to it.
bool holds_subquery_of_recursion(const Statement &statement, Node *call) {
    bool is_recursive = false;
    for (const WithScope *scope = statement.scope; scope != nullptr && scope->with != nullptr;
         scope = scope->outer)
        is_recursive = is_recursive || scope->with->recursive;
    bool has_subquery = false;
    if (is_recursive)
        walk(call, [&](Node *part, const WithScope &) { has_subquery = has_subquery || IsA(part, SubLink); });
    return has_subquery;
}

} // namespace

void defer_translated_call(Statement &statement, Node *node) {
    const auto *call = castNode(FuncCall, node);
    const std::string_view name = called_name(call);
    const bool has_keywords =
        call->funcformat == COERCE_SQL_SYNTAX &&
        (name == "extract" || name == "substring" || name == "timezone" || name == "btrim");
    if (has_prefix(call))
        return defer(statement, resolve, node, name.data());
    if ((unqualified_function(node) == nullptr && !has_keywords) || candidates_for(statement, call).empty() ||
        (!has_keywords && has_users_function(name.data(), list_length(call->args))))
        return;
    if (statement.switches == &switches_of(Dialect::on) && postgresql_has_name(call) &&
        holds_subquery_of_recursion(statement, node))
        return;
    defer(statement, resolve, node, name.data());
}

} // namespace feature_ext::dialect
