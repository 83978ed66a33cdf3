// Other systems' names for aggregates. They are replaced at once, since other rules must know an aggregate
// when they see one.
#include "dialect/actions.h"
#include "dialect/calls/casts.h"
#include "dialect/deferred.h"
#include "dialect/form.h"
#include "dialect/lookup.h"
#include "dialect/markers.h"

extern "C" {
#include <catalog/pg_proc.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::dialect {
namespace {

struct Synonym {
    std::string_view name;
    int arguments;
    const char *form; // one call, which takes over DISTINCT, ORDER BY, FILTER and OVER
    std::optional<Dialect> only_in = {};

    bool is_quantile() const { return std::string_view(form).starts_with("feature_ext.quantile"); }
    bool repeats_value() const { return std::string_view(form).ends_with("$1 IS DISTINCT FROM NULL)"); }
};

constexpr auto synonyms = std::to_array<Synonym>({
    {"countif", 1, "count(CASE WHEN $1 THEN 1 END)"},
    {"count_if", 1, "count(CASE WHEN $1 THEN 1 END)"},
    {"logical_and", 1, "bool_and($1)"},
    {"logical_or", 1, "bool_or($1)"},
    {"first", 1, "installation.nth_value_where($1, 1, true)"},
    {"last", 1, "installation.nth_value_where($1, -1, true)"},
    {"first", 2, "installation.nth_value_where($1, 1, NOT $2 OR $1 IS DISTINCT FROM NULL)"},
    {"last", 2, "installation.nth_value_where($1, -1, NOT $2 OR $1 IS DISTINCT FROM NULL)"},
    {"array_agg", 1, "feature_ext.collect_list($1)", Dialect::adobe},
    {"any_value", 1, "installation.nth_value_where($1, 1, true)", Dialect::adobe},
    {"any_value", 2, "installation.nth_value_where($1, 1, NOT $2 OR $1 IS DISTINCT FROM NULL)"},
    {"any_value", 1, "installation.first_non_null($1)"},
    {"string_agg", 1, "string_agg($1, '')", Dialect::adobe},
    {"string_agg", 1, "string_agg($1, ',')"},
    {"percentile", 2, "feature_ext.quantile_cont($0)"},
    {"percentile_cont", 2, "feature_ext.quantile_cont($0)"},
    {"percentile_disc", 2, "feature_ext.quantile_disc($0)"},
    // These are exact here, so their accuracy is ignored.
    {"approx_quantiles", 2, "feature_ext.quantiles($0)"},
    {"percentile_approx", 2, "feature_ext.quantile_disc($0)"},
    {"percentile_approx", 3, "feature_ext.quantile_disc($1, $2)"},
    {"approx_percentile", 2, "feature_ext.quantile_disc($0)"},
    {"approx_percentile", 3, "feature_ext.quantile_disc($1, $2)"},
});

// Whether a raw expression may call a volatile function. Types are not known yet, so any overload counts.
bool calls_volatile_function(Node *raw) {
    check_stack_depth();
    bool found = false;
    walk(raw, [&](Node *part, const WithScope &) {
        if (Node *content = deferred_content(part))
            found = found || calls_volatile_function(content);
        if (!IsA(part, FuncCall) || strcmp(called_name(castNode(FuncCall, part)), "raise_error") == 0)
            return;
        const auto *call = castNode(FuncCall, part);
        for (FuncCandidateList candidate = functions_named(call->funcname, list_length(call->args));
             candidate != nullptr; candidate = candidate->next)
            found = found ||
                    (OidIsValid(candidate->oid) && func_volatile(candidate->oid) == PROVOLATILE_VOLATILE);
    });
    return found;
}

Node *read_text_as_double(Statement &statement, ParseState *state, Node *raw) {
    const Argument argument = analyse_argument(statement, state, raw);
    return Parameter("string").fits(argument) ? cast_value(statement, state, argument, FLOAT8OID)
                                              : argument.value;
}

// PostgreSQL has any_value from version 16.
bool stays_postgresqls(const Statement &statement, const FuncCall *call) {
    return call->agg_within_group ||
           (statement.switches == &switches_of(Dialect::on) && strcmp(called_name(call), "any_value") == 0 &&
            functions_named(call->funcname, list_length(call->args)) != nullptr);
}

} // namespace

void replace_aggregate_synonym(Statement &statement, Node *node) {
    const auto *call = castNode(FuncCall, node);
    const char *name = unqualified_function(node);
    const auto *synonym = std::ranges::find_if(synonyms, [&](const Synonym &one) {
        return name != nullptr && one.name == name && one.arguments == list_length(call->args) &&
               (!one.only_in || statement.switches == &switches_of(*one.only_in));
    });
    // IGNORE NULLS puts its marker first.
    if (synonym == synonyms.end() || stays_postgresqls(statement, call) ||
        marked_construct(unqualified_function(nth<Node>(call->args, 0))) != nullptr ||
        has_users_function(name, synonym->arguments))
        return;
    if (synonym->is_quantile())
        require_update(name);
    if (synonym->repeats_value() && calls_volatile_function(nth<Node>(call->args, 0)))
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("%s with two arguments cannot take a volatile value", name),
                errhint("Compute the value in a subquery."), statement.position(call->location));
    const auto *filled = castNode(FuncCall, fill_form(statement, synonym->form, call, call->args));
    auto *aggregate = make<FuncCall>(*call);
    aggregate->funcname = filled->funcname;
    aggregate->args = filled->args;
    if (synonym->is_quantile() && statement.switches->spark_values)
        linitial(aggregate->args) = deferred(statement, read_text_as_double, nth<Node>(aggregate->args, 0));
    replace_expression(statement, node, as_node(aggregate), name);
}

} // namespace feature_ext::dialect
