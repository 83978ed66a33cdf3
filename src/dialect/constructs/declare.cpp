// BigQuery's DECLARE, SET and CREATE TEMP FUNCTION, and calls of such a function. See declarations.h.
//
// Each statement is parsed as DECLARE marker CURSOR FOR SELECT name, ..., marker(type, value), where the type
// is CAST(NULL AS type) or just NULL. A function's name is followed by the name and the type of each
// parameter.
#include "dialect/actions.h"
#include "dialect/declarations.h"
#include "dialect/deferred.h"
#include "dialect/markers.h"
#include "dialect/tokens.h"

extern "C" {
#include <parser/parse_coerce.h>
}

namespace feature_ext::dialect {
namespace {

constexpr const char *value_construct = "declared value";

const char *start_of(const char *construct) {
    return psprintf("DECLARE %s CURSOR FOR SELECT", quoted_marker(construct));
}

// Spells the type from `first` up to `end`, after `prefix`. One that is absent, ANY TYPE or has a struct is
// left to the value.
void spell_type(Tokens &tokens, int first, int end, const char *prefix) {
    bool is_open = first == end || tokens[first].is("any");
    for (int at = first; at < end; at++)
        is_open = is_open || tokens[at].is("struct");
    if (is_open && first < end)
        tokens.remove(first, end - 1);
    tokens.insert_before(first, psprintf("%s %s", prefix, is_open ? "NULL" : "CAST(NULL AS"));
    if (!is_open)
        tokens.insert_before(end, ")");
}

const char *start_of_value() {
    return psprintf(", %s(", quoted_marker(value_construct));
}

// The line break ends a comment.
void end_value(Tokens &tokens, int end, const char *text) {
    tokens.insert_before(end, psprintf("\n%s", text));
}

// The comma or bracket after a parameter's type.
int end_of_parameter(const Tokens &tokens, int at, int close) {
    for (int depth = 0; at < close && (depth > 0 || !tokens[at].is(",")); at = tokens.after(at)) {
        if (tokens[at].kind == TokenKind::op)
            depth += static_cast<int>(std::ranges::count(tokens[at].text, '<') -
                                      std::ranges::count(tokens[at].text, '>'));
    }
    return at;
}

Node *with_type(Node *value, const Node *type) {
    return IsA(type, TypeCast) ? as_node(make_cast(value, reinterpret_cast<const TypeCast *>(type)->typeName,
                                                   exprLocation(value)))
                               : value;
}

// The targets are the value, and then the parameters, each with its argument.
List *body_and_parameters(Statement &statement, Node *body, std::span<ResTarget *const> parameters) {
    const Expansion &expansion = *statement.expansion;
    const auto count = static_cast<int>(parameters.size() / 2);
    if (count != list_length(expansion.arguments))
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_FUNCTION),
                errmsg_plural("function \"%s\" takes %d argument", "function \"%s\" takes %d arguments",
                              count, expansion.declaration.name, count));
    List *targets = list_of(make_target(body, nullptr));
    for (size_t at = 0; at + 1 < parameters.size(); at += 2) {
        auto *argument = makeNode(ParamRef);
        argument->number = list_length(targets);
        argument->location = -1;
        targets = lappend(targets, make_target(with_type(as_node(argument), parameters[at + 1]->val),
                                               output_name(parameters[at])));
    }
    return targets;
}

// `node` is the target of a SET, under the variable's name.
Node *assigned_value(Statement &statement, ParseState *state, Node *node) {
    const auto *target = castNode(ResTarget, node);
    const Node *old = variable_value(statement, state, target->name, -1);
    if (old == nullptr)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
                errmsg("\"%s\" is neither a variable nor a setting", target->name),
                errhint("DECLARE the variable first."));
    Node *value = analyse_expression(state, target->val);
    return coerce_to_specific_type(state, value, exprType(old), psprintf("SET %s", target->name));
}

Node *resolve_call(Statement &statement, ParseState *state, Node *node) {
    const auto *call = castNode(FuncCall, node);
    List *arguments = NIL;
    for (Node *argument : each<Node>(call->args))
        arguments = lappend(arguments, analyse_expression(state, argument));
    return expand_function(statement, state,
                           *find_declaration(statement.declarations, called_name(call), true), arguments,
                           call->location);
}

} // namespace

// DECLARE name, ... [type] [DEFAULT value]
void mark_declare(Tokens &tokens, int at) {
    if (!tokens.starts_statement(at) ||
        tokens[at + 2].is_any({"cursor", "binary", "scroll", "no", "insensitive", "asensitive"}))
        return;
    if (!tokens.switches().bigquery_syntax)
        tokens.fail(at, "DECLARE of a variable needs the dialect bigquery",
                    "In a block, write SET @name = value.", ERRCODE_FEATURE_NOT_SUPPORTED);
    int type = at + 2;
    while (tokens[type].is(","))
        type += 2;
    const int end = tokens.end_of_statement(at);
    int value = type;
    while (value < end && !tokens[value].is("default"))
        value = tokens.after(value);
    if (type >= end)
        tokens.fail(end, "a variable needs a type or a default", "Write DECLARE name type DEFAULT value.");
    tokens.replace(at, start_of(declare_construct));
    spell_type(tokens, type, value, start_of_value());
    if (value < end)
        tokens.replace(value, ", (");
    end_value(tokens, end, value < end ? "))" : ", NULL)");
}

// SET name = value
void mark_set_variable(Tokens &tokens, int at) {
    if (!tokens.starts_statement(at))
        return;
    if (tokens[at + 1].is("("))
        tokens.fail(at + 1, "SET of several variables is not supported", "Set one at a time.",
                    ERRCODE_FEATURE_NOT_SUPPORTED);
    if (tokens[at + 1].kind != TokenKind::word || !tokens[at + 2].is("=") || is_setting(tokens[at + 1].text))
        return;
    tokens.replace(at, start_of(set_construct));
    tokens.replace(at + 2, psprintf("%s NULL, (", start_of_value()));
    end_value(tokens, tokens.end_of_statement(at), "))");
}

// CREATE [OR REPLACE] TEMP FUNCTION [IF NOT EXISTS] name (name type, ...) [RETURNS type] AS (body) [OPTIONS
// (...)]
void mark_temp_function(Tokens &tokens, int at) {
    const int create = tokens[at - 2].is("replace") ? at - 4 : at - 2;
    if (!tokens[at - 1].is_any({"temp", "temporary"}) || !tokens[create].is("create") ||
        !tokens.starts_statement(create))
        return;
    if (!tokens.switches().bigquery_syntax)
        tokens.fail(at, "CREATE TEMP FUNCTION needs the dialect bigquery",
                    "Use PostgreSQL's CREATE FUNCTION.", ERRCODE_FEATURE_NOT_SUPPORTED);
    const int open = at + 2;
    const int close = tokens.partner(open);
    const int end = tokens.end_of_statement(at);
    int as = std::max(close, open) + 1;
    for (; as < end && !tokens[as].is("as"); as = tokens.after(as)) {
        if (tokens[as].is("language"))
            tokens.fail(as, "a temporary function with LANGUAGE is not supported",
                        "Write its body as an SQL expression.", ERRCODE_FEATURE_NOT_SUPPORTED);
    }
    const bool has_type = tokens[close + 1].is("returns");
    if (!tokens[open].is("(") || close == Tokens::none || !tokens[as + 1].is("(") ||
        tokens.partner(as + 1) == Tokens::none || (!has_type && as != close + 1))
        tokens.fail(at, "malformed CREATE TEMP FUNCTION",
                    "Write CREATE TEMP FUNCTION name(parameter type, ...) [RETURNS type] AS (expression).");

    tokens.replace(create, at, start_of(function_construct));
    tokens.replace(open, open + 1 < close ? "," : "");
    for (int name = open + 1; name < close; name = end_of_parameter(tokens, name + 1, close) + 1)
        spell_type(tokens, name + 1, end_of_parameter(tokens, name + 1, close), ",");
    tokens.replace(close, has_type ? close + 1 : close, "");
    spell_type(tokens, has_type ? close + 2 : as, as, start_of_value());
    tokens.replace(as, ",");
    if (const int options = tokens.after(as + 1); tokens[options].is("options"))
        tokens.remove(options, tokens.after(options + 1) - 1);
    end_value(tokens, end, ")");
}

// To declare, the targets become the value and then a column for each name. A function's value is its
// statement.
void arrange_declaration(Statement &statement, Node *node) {
    const auto *cursor = castNode(DeclareCursorStmt, node);
    const char *construct = marked_construct(cursor->portalname);
    if (construct == nullptr)
        return;
    auto *select = castNode(SelectStmt, cursor->query);
    const auto targets = each<ResTarget>(select->targetList);
    const FuncCall *marker =
        targets.size() > 1 ? as_marker_call(targets.back()->val, value_construct) : nullptr;
    const bool is_function = is_marker_name(cursor->portalname, function_construct);
    const auto names = targets.first(marker == nullptr ? 0 : is_function ? 1 : targets.size() - 1);
    if (marker == nullptr || list_length(marker->args) != 2 || select->fromClause != NIL ||
        select->whereClause != nullptr ||
        std::ranges::any_of(names, [](const ResTarget *name) { return bare_name(name->val) == nullptr; }))
        ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR), errmsg("malformed %s", construct));

    Node *value = with_type(nth<Node>(marker->args, 1), nth<Node>(marker->args, 0));
    if (is_function && statement.expansion != nullptr) {
        select->targetList = body_and_parameters(statement, value, targets.subspan(1, targets.size() - 2));
        return;
    }
    List *arranged = list_of(
        make_target(is_function ? string_constant(statement.source.typed().data(), -1) : value, nullptr));
    for (const ResTarget *name : names)
        arranged = lappend(arranged, make_target(null_constant(), bare_name(name->val)));
    select->targetList = arranged;
}

// The rules have now seen the types and the values.
void bind_declared_names(Statement &statement, Node *node) {
    const auto *cursor = castNode(DeclareCursorStmt, node);
    if (is_marker_name(cursor->portalname, set_construct)) {
        const auto targets = each<ResTarget>(castNode(SelectStmt, cursor->query)->targetList);
        targets[0]->val =
            deferred(statement, assigned_value, as_node(make_target(targets[0]->val, targets[1]->name)));
    } else if (is_marker_name(cursor->portalname, function_construct) && statement.expansion != nullptr) {
        for (const ResTarget *parameter :
             each<ResTarget>(castNode(SelectStmt, cursor->query)->targetList).subspan(1))
            statement.declarations =
                lappend(statement.declarations,
                        make<Declaration>(
                            Declaration{.name = parameter->name, .argument = copy_node(parameter->val)}));
    }
}

// With the marker as its schema, no other rule takes the call for a function of the same name.
void claim_temp_function_call(Statement &statement, Node *node) {
    const char *name = statement.declarations != NIL ? unqualified_function(node) : nullptr;
    if (name != nullptr && is_plain_call(node, name) &&
        find_declaration(statement.declarations, name, true) != nullptr)
        castNode(FuncCall, node)->funcname = qualified_name(marker_name(function_construct), name);
}

void defer_temp_function_call(Statement &statement, Node *node) {
    const auto *call = castNode(FuncCall, node);
    if (list_length(call->funcname) == 2 &&
        is_marker_name(strVal(linitial(call->funcname)), function_construct) &&
        find_declaration(statement.declarations, called_name(call), true) != nullptr)
        defer(statement, resolve_call, node, called_name(call));
}

} // namespace feature_ext::dialect
