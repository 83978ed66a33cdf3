#include "dialect/declarations.h"

#include "dialect/analyse.h"
#include "dialect/deferred.h"
#include "dialect/markers.h"
#include "pg/names.h"

extern "C" {
#include <optimizer/optimizer.h>
#include <parser/parse_collate.h>
#include <parser/parse_type.h>
#include <rewrite/rewriteManip.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::dialect {
namespace {

// Stands in for a temporary function's argument while its body is analysed. A constant is copied, since its
// type may still be unknown and some calls need its value.
Node *placeholder(ParseState *state, ParamRef *reference) {
    const List *arguments = Statement::of(state).expansion->arguments;
    if (reference->number < 1 || reference->number > list_length(arguments))
        return nullptr;
    Node *argument = nth<Node>(arguments, reference->number - 1);
    if (IsA(argument, Const))
        return copy_node(argument);
    auto *parameter = makeNode(Param);
    *parameter = {parameter->xpr,
                  PARAM_EXTERN,
                  reference->number,
                  exprType(argument),
                  exprTypmod(argument),
                  exprCollation(argument),
                  -1};
    return as_node(parameter);
}

[[noreturn]] void refuse(Statement &statement, const Declaration &declaration, const char *reason,
                         int location) {
    ereport(
        ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
        errmsg("%s \"%s\" %s", declaration.is_function ? "function" : "variable", declaration.name, reason),
        errhint("Compute the value in a subquery."), statement.position(location));
    pg_unreachable();
}

// The expression that a declaration's statement gives its name.
Node *analyse_declaration(Statement &statement, const Declaration &declaration, const List *arguments,
                          int location) {
    check_stack_depth();
    statement.count_expansion(location);
    ReadOptions reading = statement.source.reading();
    reading.characters_before = -1;
    StatementText source(declaration.text, reading);
    ParseState *caller = make_parsestate(nullptr);
    caller->p_paramref_hook = placeholder;
    const Expansion expansion{statement, declaration, arguments};
    const Node *command = nullptr;
    {
        const ErrorPositions positions(&source);
        command = analyse(source, caller, AnalysedPart::whole_statement, &expansion)->utilityStmt;
    }
    // The text comes from a setting, which any user can change, so it may be some other statement.
    const auto *cursor = reinterpret_cast<const DeclareCursorStmt *>(command);
    if (command == nullptr || !IsA(command, DeclareCursorStmt) ||
        marked_construct(cursor->portalname) == nullptr)
        refuse(statement, declaration, "has a malformed declaration", location);
    const auto *query = castNode(Query, cursor->query);
    if (query->hasAggs || query->hasWindowFuncs || query->hasTargetSRFs)
        refuse(statement, declaration, "cannot call an aggregate, window or set-returning function",
               location);
    // Reading the tree back drops its locations, which count another text.
    return static_cast<Node *>(stringToNode(nodeToString(nth<TargetEntry>(query->targetList, 0)->expr)));
}

class Substitution {
public:
    Substitution(Statement &statement, const Declaration &function, const List *arguments, int location)
        : statement_(statement), function_(function), arguments_(arguments), location_(location) {}

    Node *in(const Node *body, int depth) {
        check_stack_depth();
        return replace_nodes(body, [&](Node *part) -> Node * {
            if (IsA(part, Query))
                return as_node(replace_children(castNode(Query, part),
                                                [&](Node *child) { return in(child, depth + 1); }));
            const bool is_placeholder = IsA(part, Param) && castNode(Param, part)->paramkind == PARAM_EXTERN;
            return is_placeholder ? argument(castNode(Param, part)->paramid, depth) : nullptr;
        });
    }

private:
    Node *argument(int number, int depth) {
        Node *value = copy_node(nth<Node>(arguments_, number - 1));
        const bool is_repeated = bms_is_member(number, used_);
        used_ = bms_add_member(used_, number);
        if ((is_repeated || depth > 0) && contain_volatile_functions(value))
            refuse(statement_, function_, "would compute its volatile argument more than once", location_);
        if (depth > 0 && (contain_windowfuncs(value) || expression_returns_set(value)))
            refuse(statement_, function_, "cannot pass a window or set-returning function to its subquery",
                   location_);
        if (is_repeated)
            any_node(value, [&](Node *) { return statement_.count_expansion(location_), false; });
        IncrementVarSublevelsUp(value, depth, 0);
        return value;
    }

    Statement &statement_;
    const Declaration &function_;
    const List *arguments_;
    int location_;
    Bitmapset *used_ = nullptr;
};

Node *constant_of(const Declaration &variable) {
    Oid type = InvalidOid;
    int32 modifier = -1;
    parseTypeString(variable.type, &type, &modifier, {});
    Oid input = InvalidOid;
    Oid parameter = InvalidOid;
    getTypeInputInfo(type, &input, &parameter);
    const Datum value = OidInputFunctionCall(input, const_cast<char *>(variable.text), parameter, modifier);
    return as_node(makeConst(type, modifier, get_typcollation(type), get_typlen(type), value,
                             variable.text == nullptr, get_typbyval(type)));
}

} // namespace

const Declaration *find_declaration(const List *declarations, const char *name, bool is_function) {
    for (int at = list_length(declarations) - 1; at >= 0; at--) {
        if (const auto *one = nth<Declaration>(declarations, at);
            one->is_function == is_function && same_name(one->name, name))
            return one;
    }
    return nullptr;
}

bool add_declarations(List *&declarations, const StatementText &source, const RawStmt *raw) {
    const auto *cursor = reinterpret_cast<const DeclareCursorStmt *>(raw->stmt);
    if (!IsA(cursor, DeclareCursorStmt) || marked_construct(cursor->portalname) == nullptr)
        return false;
    const int begin = source.typed_offset(raw->stmt_location);
    const char *text = pnstrdup(source.typed().data() + begin,
                                source.typed_offset(raw->stmt_location + raw->stmt_len) - begin);
    const bool is_function = is_marker_name(cursor->portalname, function_construct);
    List *visible = list_copy(declarations);
    for (const ResTarget *target : each<ResTarget>(castNode(SelectStmt, cursor->query)->targetList)) {
        if (const char *name = bare_name(target->val))
            declarations =
                lappend(declarations,
                        make<Declaration>(Declaration{
                            .name = name, .is_function = is_function, .text = text, .visible = visible}));
        if (is_function)
            break;
    }
    return true;
}

Node *variable_value(Statement &statement, ParseState *state, const char *name, int location) {
    const Declaration *variable = find_declaration(statement.declarations, name, false);
    if (variable == nullptr)
        return nullptr;
    if (variable->argument != nullptr)
        return analyse_expression(state, copy_node(variable->argument));
    if (statement.stores_query)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("a view cannot use variable \"%s\"", name), errhint("Write the value itself."),
                statement.position(location));
    if (variable->type != nullptr)
        return constant_of(*variable);
    Node *value = analyse_declaration(statement, *variable, NIL, location);
    if (contain_volatile_functions(value))
        refuse(statement, *variable, "cannot be volatile here, since it would be computed at each use",
               location);
    state->p_hasSubLinks = state->p_hasSubLinks || checkExprHasSubLink(value);
    return value;
}

Node *expand_function(Statement &statement, ParseState *state, const Declaration &function,
                      const List *arguments, int location) {
    for (Node *argument : each<Node>(arguments))
        assign_expr_collations(state, argument);
    Node *body = analyse_declaration(statement, function, arguments, location);
    state->p_hasSubLinks = state->p_hasSubLinks || checkExprHasSubLink(body);
    return Substitution(statement, function, arguments, location).in(body, 0);
}

} // namespace feature_ext::dialect
