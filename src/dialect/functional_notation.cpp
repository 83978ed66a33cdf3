#include "dialect/functional_notation.h"

#include "dialect/deferred.h"
#include "dialect/lookup.h"

extern "C" {
#include <funcapi.h>
#include <parser/parse_target.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::dialect {
namespace {

bool has_field(ParseState *state, Node *value, const char *name) {
    if (!type_is_rowtype(exprType(value)))
        return false;
    TupleDesc fields = IsA(value, Var) && exprType(value) == RECORDOID
                           ? expandRecordVariable(state, castNode(Var, value), 0)
                           : get_expr_result_tupdesc(value, true);
    for (int at = 0; fields != nullptr && at < fields->natts; at++) {
        if (namestrcmp(&TupleDescAttr(fields, at)->attname, name) == 0)
            return true;
    }
    return false;
}

bool is_field_or_cast(ParseState *state, const FuncCall &call) {
    Node *value = analyse_on_trial(state, nth<Node>(call.args, 0));
    const FuncDetailCode kind = resolve_call(call.funcname, list_of(value)).kind;
    return kind == FUNCDETAIL_COERCION ||
           (kind == FUNCDETAIL_NOTFOUND && has_field(state, value, called_name(&call)));
}

} // namespace

bool may_be_field_or_cast(const Statement &statement, const Node *node) {
    const char *name = unqualified_function(node);
    const auto *call = reinterpret_cast<const FuncCall *>(node);
    if (name == nullptr || statement.switches != &switches_of(Dialect::on) || list_length(call->args) != 1 ||
        !is_plain_call(node, name) || std::ranges::any_of(statement.source.edits(), &Edit::is_foreign))
        return false;
    return !IsA(linitial(call->args), A_Const) || OidIsValid(TypenameGetTypid(name));
}

void keep_call_if_changed(Statement &statement, Node *node, const FuncCall &as_typed, bool uses_dialect) {
    if (IsA(node, FuncCall)) {
        if (castNode(FuncCall, node)->funcname == as_typed.funcname) {
            statement.uses_dialect = statement.uses_dialect || uses_dialect;
            return;
        }
        replace_expression(statement, node, as_node(make<FuncCall>(*castNode(FuncCall, node))),
                           called_name(&as_typed));
    }
    tag_deferred(node, static_cast<int>(statement.ambiguous_calls.size()));
    statement.ambiguous_calls.push_back(
        make<Statement::AmbiguousCall>(Statement::AmbiguousCall{as_typed, uses_dialect}));
}

Node *resolve_ambiguous_call(Statement &statement, ParseState *state, const ColumnRef *reference) {
    const std::optional<int> number = tag_of_deferred(reference);
    if (!number)
        return nullptr;
    Statement::AmbiguousCall &call = *statement.ambiguous_calls[*number];
    // The answer is kept, or else the work would double with each call that is nested in another.
    if (!call.is_postgresqls)
        call.is_postgresqls = is_field_or_cast(state, call.as_typed);
    if (*call.is_postgresqls)
        return analyse_expression(state, copy_node(as_node(&call.as_typed)));
    statement.uses_dialect = statement.uses_dialect || call.uses_dialect;
    return nullptr;
}

} // namespace feature_ext::dialect
