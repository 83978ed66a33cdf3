#include "dialect/form.h"

#include "dialect/deferred.h"
#include "dialect/lookup.h"
#include "dialect/parse.h"

extern "C" {
#include <utils/builtins.h>
}

namespace feature_ext::dialect {
namespace {

// Parameters become quoted names, since only a ColumnRef can be replaced in place.
const char *as_statement(std::string_view form, int arguments) {
    StringInfoData text;
    initStringInfo(&text);
    appendStringInfoString(&text, "SELECT ");
    Lexer lexer(form);
    for (Token token = lexer.next(); token.kind != TokenKind::end; token = lexer.next()) {
        if (token.kind != TokenKind::parameter)
            appendBinaryStringInfo(&text, token.text.data(), static_cast<int>(token.text.size()));
        else if (token.text != "$0")
            appendStringInfo(&text, "\"$%c\"", token.text[1]);
        for (int number = 1; token.text == "$0" && number <= arguments; number++)
            appendStringInfo(&text, "%s\"$%d\"", number > 1 ? "," : "", number);
        appendStringInfoChar(&text, ' ');
    }
    return text.data;
}

void relocate(Node *node, int location) {
    const auto move = [&]<typename T>(NodeTag tag) {
        if (nodeTag(node) == tag)
            reinterpret_cast<T *>(node)->location = location;
    };
    // Some versions of PostgreSQL have more locations in an A_ArrayExpr, which a fresh node resets.
    if (IsA(node, A_ArrayExpr)) {
        auto *array = makeNode(A_ArrayExpr);
        array->elements = castNode(A_ArrayExpr, node)->elements;
        *castNode(A_ArrayExpr, node) = *array;
    }
    move.operator()<A_ArrayExpr>(T_A_ArrayExpr);
    move.operator()<A_Expr>(T_A_Expr);
    move.operator()<BoolExpr>(T_BoolExpr);
    move.operator()<BooleanTest>(T_BooleanTest);
    move.operator()<CaseExpr>(T_CaseExpr);
    move.operator()<CoalesceExpr>(T_CoalesceExpr);
    move.operator()<ColumnRef>(T_ColumnRef);
    move.operator()<FuncCall>(T_FuncCall);
    move.operator()<MinMaxExpr>(T_MinMaxExpr);
    move.operator()<NullTest>(T_NullTest);
    move.operator()<SubLink>(T_SubLink);
    move.operator()<TypeCast>(T_TypeCast);
    move.operator()<TypeName>(T_TypeName);
    // pg_stat_statements would blank whatever stands at a constant's location.
    if (IsA(node, A_Const))
        castNode(A_Const, node)->location = -1;
    // Path recognises a step into json by its lack of a location.
    if (IsA(node, A_Expr) && strcmp(strVal(llast(castNode(A_Expr, node)->name)), "->>") == 0)
        castNode(A_Expr, node)->location = -1;
}

List *qualified(const FuncCall *part, const FuncCall *call) {
    const char *name = called_name(part);
    const std::string_view schema = list_length(part->funcname) > 1 ? strVal(linitial(part->funcname)) : "";
    if (schema == "feature_ext")
        return extension_object(name, called_name(call));
    return qualified_name(schema == "installation" ? installation_schema(called_name(call)) : "pg_catalog",
                          name);
}

// Nothing on the search path may stand in for a name that the user never wrote.
void qualify(Node *part, const FuncCall *call) {
    const auto pin = [](List *&name) {
        if (list_length(name) == 1)
            name = qualified_name("pg_catalog", strVal(linitial(name)));
    };
    if (IsA(part, FuncCall))
        castNode(FuncCall, part)->funcname = qualified(castNode(FuncCall, part), call);
    else if (IsA(part, A_Expr))
        pin(castNode(A_Expr, part)->name);
    else if (IsA(part, SubLink))
        pin(castNode(SubLink, part)->operName);
    else if (IsA(part, TypeName))
        pin(castNode(TypeName, part)->names);
}

// Calls that each repeat the one inside would double the tree at each step.
constexpr int most_repeated_nodes = 10'000;

int count_nodes(const Statement &statement, Node *raw) {
    check_stack_depth();
    int count = 0;
    walk(raw, [&](Node *part, const WithScope &) {
        Node *content = deferred_content(part);
        count += content != nullptr && !is_analysed(statement, part) ? count_nodes(statement, content) : 1;
    });
    return count;
}

} // namespace

Node *repeat_argument(Statement &statement, const FuncCall *call, Node *argument) {
    if (count_nodes(statement, argument) > most_repeated_nodes)
        ereport(ERROR, errcode(ERRCODE_STATEMENT_TOO_COMPLEX),
                errmsg("the argument of %s is too large or too deeply nested", called_name(call)),
                errhint("Compute the value in a subquery in FROM."), statement.position(call->location));
    return copy_node(argument);
}

Node *fill_form(Statement &statement, const char *form, const FuncCall *call, const List *arguments) {
    if (const Node *argument = find_named_argument(arguments))
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("%s does not take named arguments", called_name(call)),
                statement.position(exprLocation(argument)));
    const List *parsed = parse_plain(as_statement(form, list_length(arguments)), true, Notices::suppress);
    const auto *select = castNode(SelectStmt, nth<RawStmt>(parsed, 0)->stmt);
    Node *expression = nth<ResTarget>(select->targetList, 0)->val;
    Bitmapset *used = nullptr;
    walk(expression, [&](Node *part, const WithScope &) {
        relocate(part, call->location);
        qualify(part, call);
        if (const char *name = bare_name(part); name != nullptr && *name == '$') {
            const int number = pg_strtoint32(name + 1);
            Node *argument = nth<Node>(arguments, number - 1);
            replace_expression(statement, part,
                               bms_is_member(number, used) ? repeat_argument(statement, call, argument)
                                                           : argument);
            used = bms_add_member(used, number);
        }
    });
    statement.uses_dialect = true;
    return expression;
}

} // namespace feature_ext::dialect
