// Finds the Translation that fits a call, once its arguments' types are known.
#include "dialect/calls/translations.h"

#include "dialect/calls/arguments.h"
#include "dialect/calls/casts.h"
#include "dialect/deferred.h"
#include "dialect/form.h"
#include "dialect/lookup.h"
#include "dialect/names/paths.h"

extern "C" {
#include <parser/parse_relation.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::dialect {
namespace {

struct Candidate {
    const Translation *row;
    bool wins_over_postgresql;
    Vector<std::string_view> kinds; // one for each argument
};

template <typename Visit>
void for_each_row_named(const Statement &statement, std::string_view name, const Visit &visit) {
    for (const bool is_dialects_own : {true, false}) {
        Registered<Translations>::for_each([&](const Translations &table) {
            if (is_dialects_own ? !table.only_in || statement.switches != &switches_of(*table.only_in)
                                : table.only_in.has_value())
                return;
            for (const Translation &row : table.rows) {
                if (row.signature.starts_with(name) && row.signature.find('(') == name.size())
                    visit(row, is_dialects_own);
            }
        });
    }
}

// The rows that take as many arguments as the call has.
Vector<Candidate> candidates_for(const Statement &statement, const FuncCall *call) {
    const size_t count = list_length(call->args);
    Vector<Candidate> candidates;
    for_each_row_named(statement, called_name(call), [&](const Translation &row, bool is_dialects_own) {
        Vector<std::string_view> kinds;
        Lexer lexer(row.signature.substr(row.signature.find('(')));
        for (Token token = lexer.next(); token.kind != TokenKind::end; token = lexer.next()) {
            if (token.kind != TokenKind::punctuation)
                kinds.push_back(token.text);
        }
        while (row.signature.ends_with("...)") && kinds.size() < count)
            kinds.push_back(kinds.back());
        if (kinds.size() == count)
            candidates.push_back({&row, is_dialects_own, std::move(kinds)});
    });
    return candidates;
}

bool postgresql_has_name(const FuncCall *call) {
    return functions_named(call->funcname, list_length(call->args)) != nullptr;
}

bool postgresql_resolves(const FuncCall *call, const Vector<Argument> &arguments) {
    List *values = NIL;
    for (const Argument &argument : arguments)
        values = lappend(values, argument.value);
    const auto [kind, function] = resolve_call(call->funcname, values);
    return kind == FUNCDETAIL_COERCION ||
           (OidIsValid(function) && get_func_namespace(function) != own_schema());
}

// date_trunc('month', day) is PostgreSQL's, and so is any call of it that names a column.
bool names_column(ParseState *state, const FuncCall *call, const Node *raw) {
    const char *name = bare_name(raw);
    if (name == nullptr || std::string_view(called_name(call)) != "date_trunc")
        return false;
    const char *first = string_in(nth<Node>(call->args, 0));
    return colNameToVar(state, name, false, -1) != nullptr ||
           (first != nullptr && isalpha(static_cast<unsigned char>(*first)) != 0);
}

Vector<Argument> analyse_arguments(Statement &statement, ParseState *state, const FuncCall *call,
                                   const Vector<Candidate> &candidates) {
    Vector<Argument> arguments;
    for (Node *raw : each<Node>(call->args)) {
        const bool takes_part = std::ranges::any_of(
            candidates, [&](const Candidate &one) { return one.kinds[arguments.size()].ends_with("part"); });
        arguments.push_back(
            analyse_argument(statement, state, raw, takes_part && !names_column(state, call, raw)));
    }
    return arguments;
}

// A stored view could not be read back otherwise.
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
            errmsg("function %s(%s) is not supported", called_name(call), given.data),
            postgresql_has_name(call) ? errhint("PostgreSQL's function of that name has another meaning. To "
                                                "call it, write pg_catalog.%s.",
                                                called_name(call))
                                      : 0,
            statement.position(call->location));
    pg_unreachable();
}

Node *resolve(Statement &statement, ParseState *state, Node *node) {
    auto *call = make<FuncCall>(*castNode(FuncCall, node));
    // Only now, because OVER may have moved to the aggregates inside.
    if (call->funcformat != COERCE_SQL_SYNTAX && !is_plain_call(node, called_name(call)))
        return analyse_expression(state, node);
    const Node *last_set_function = state->p_last_srf;
    const Vector<Candidate> candidates = candidates_for(statement, call);
    const Vector<Argument> arguments = analyse_arguments(statement, state, call, candidates);
    const auto match = std::ranges::find_if(
        candidates, [&](const Candidate &one) { return std::ranges::equal(one.kinds, arguments, fits); });
    const bool is_translated =
        match != candidates.end() &&
        (match->wins_over_postgresql || std::ranges::any_of(match->kinds, is_foreign) ||
         std::ranges::any_of(arguments, &Argument::is_in_units) || !postgresql_resolves(call, arguments));
    if (is_translated ? match->row->form == nullptr : std::ranges::any_of(arguments, &Argument::is_part))
        refuse(statement, call, arguments);

    List *values = NIL;
    for (const Argument &argument : arguments) {
        const std::string_view kind = is_translated ? match->kinds[list_length(values)] : "";
        Node *value = kind == "map" ? Path::as_container(argument.value) : argument.value;
        values =
            lappend(values, kind == "as_text" ? string_cast(statement, value) : analysed(statement, value));
    }
    if (!is_translated) {
        call->args = values;
        return analyse_expression(state, as_node(call));
    }
    Node *result = analyse_expression(state, fill_form(statement, match->row->form, call, values));
    if (state->p_last_srf != last_set_function)
        refuse_conditional_set(statement, call, result);
    return Path::with_map_type(state, result);
}

// PostgreSQL must see every subquery of WITH RECURSIVE, so a call that may be its own is left to it.
bool holds_subquery_of_recursion(const Statement &statement, Node *call) {
    bool is_recursive = false;
    for (const Scope *scope = statement.scope; scope != nullptr && scope->with != nullptr;
         scope = scope->outer)
        is_recursive = is_recursive || scope->with->recursive;
    bool has_subquery = false;
    if (is_recursive)
        walk(call, [&](Node *part, const Scope &) { has_subquery = has_subquery || IsA(part, SubLink); });
    return has_subquery;
}

void defer_call(Statement &statement, Node *node) {
    const auto *call = castNode(FuncCall, node);
    const std::string_view name = called_name(call);
    const bool has_keywords = call->funcformat == COERCE_SQL_SYNTAX &&
                              (name == "extract" || name == "substring" || name == "timezone");
    if ((unqualified_function(node) == nullptr && !has_keywords) || candidates_for(statement, call).empty() ||
        (!has_keywords && has_users_function(name.data(), list_length(call->args))))
        return;
    if (statement.switches == &switches_of(Dialect::on) && postgresql_has_name(call) &&
        holds_subquery_of_recursion(statement, node))
        return;
    defer(statement, resolve, node, name.data());
}

const Registered<TreeRule> rule({.node = T_FuncCall, .apply = defer_call});

} // namespace

bool has_translation(const Statement &statement, std::string_view name) {
    bool found = false;
    for_each_row_named(statement, name, [&](const Translation &, bool) { found = true; });
    return found;
}

} // namespace feature_ext::dialect
