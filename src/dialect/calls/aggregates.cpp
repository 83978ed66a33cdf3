// Other systems' names for aggregates. They are replaced at once, since other rules must know an aggregate
// when they see one.
#include "dialect/calls/form.h"
#include "dialect/deferred.h"
#include "dialect/markers.h"
#include "dialect/rules.h"

namespace feature_ext::dialect {
namespace {

struct Synonym {
    std::string_view name;
    int arguments;
    const char *form; // one call, which takes over DISTINCT, ORDER BY, FILTER and OVER
    std::optional<Dialect> only_in = {};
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
});

void replace_synonym(Statement &statement, Node *node) {
    const auto *call = castNode(FuncCall, node);
    const char *name = unqualified_function(node);
    const auto *synonym = std::ranges::find_if(synonyms, [&](const Synonym &one) {
        return name != nullptr && one.name == name && one.arguments == list_length(call->args) &&
               (!one.only_in || statement.switches == &switches_of(*one.only_in));
    });
    // IGNORE NULLS puts its marker first.
    if (synonym == synonyms.end() ||
        marked_construct(unqualified_function(nth<Node>(call->args, 0))) != nullptr ||
        has_users_function(name, synonym->arguments))
        return;
    const auto *filled = castNode(FuncCall, fill_form(statement, synonym->form, call, call->args));
    auto *aggregate = make<FuncCall>(*call);
    aggregate->funcname = filled->funcname;
    aggregate->args = filled->args;
    replace_expression(statement, node, as_node(aggregate), name);
}

const Registered<TreeRule> rule({.node = T_FuncCall, .apply = replace_synonym});

} // namespace
} // namespace feature_ext::dialect
