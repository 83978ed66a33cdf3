#include "dialect/names/typed_case.h"

#include "pg/names.h"

extern "C" {
#include <parser/parsetree.h>
}

namespace feature_ext::dialect {
namespace {

bool ends_target(const Token &previous, const Token &token) {
    if (token.kind == TokenKind::end || token.is_any({",", ")", ";"}))
        return true;
    return !previous.is_any({"as", ".", "distinct", "within"}) &&
           token.is_any({"from", "into", "where", "group", "having", "window", "order", "limit", "union",
                         "intersect", "except"});
}

// A set operation's columns are named after those of its first SELECT.
Query *leftmost_query(const Query *query) {
    const Node *operand = query->setOperations;
    while (IsA(operand, SetOperationStmt))
        operand = reinterpret_cast<const SetOperationStmt *>(operand)->larg;
    return rt_fetch(reinterpret_cast<const RangeTblRef *>(operand)->rtindex, query->rtable)->subquery;
}

} // namespace

void TypedCase::read(const StatementText &source, Node *statement) {
    source_ = &source;
    while (statement != nullptr && held_statement(statement) != nullptr)
        statement = *held_statement(statement);
    if (statement != nullptr)
        read_query(statement, {});
}

void TypedCase::read_query(Node *query, const WithScope &scope) {
    check_stack_depth();
    if (!IsA(query, SelectStmt))
        return read_targets(returning_targets(query), NIL, scope);
    const auto *select = castNode(SelectStmt, query);
    const WithScope inner = scope.within(select->withClause);
    if (select->op == SETOP_NONE)
        read_targets(select->targetList, select->fromClause, inner);
    else
        read_query(as_node(select->larg), inner);
}

void TypedCase::read_targets(const List *targets, const List *from, const WithScope &scope) {
    bool has_star = false;
    for (const ResTarget *target : each<ResTarget>(targets)) {
        if (is_star(target->val))
            has_star = true;
        else if (target->location >= 0 &&
                 (target->name != nullptr || IsA(target->val, ColumnRef) || IsA(target->val, A_Indirection)))
            targets_.push_back({output_name(target), target->location});
    }
    for (Node *item : each<Node>(has_star ? from : NIL))
        read_from_item(item, scope);
}

void TypedCase::read_from_item(Node *item, const WithScope &scope) {
    check_stack_depth();
    if (IsA(item, JoinExpr)) {
        read_from_item(castNode(JoinExpr, item)->larg, scope);
        read_from_item(castNode(JoinExpr, item)->rarg, scope);
    } else if (IsA(item, RangeSubselect)) {
        read_query(castNode(RangeSubselect, item)->subquery, scope);
    } else if (IsA(item, RangeVar)) {
        const WithScope::Found found = scope.find(castNode(RangeVar, item), WithScope::Case::any);
        if (found.query == nullptr || list_member_ptr(queries_read_, found.query))
            return;
        queries_read_ = lappend(queries_read_, found.query);
        read_query(found.query->ctequery, found.inside());
    }
}

// The tree does not say where an alias is, but it is the last thing in its target.
const char *TypedCase::typed_name(const Target &target) const {
    const char *spelling = target.name;
    Lexer lexer = source_->tokens_from(target.location);
    int depth = 0;
    for (Token previous, token = lexer.next();
         token.kind != TokenKind::end && (depth > 0 || !ends_target(previous, token));
         previous = std::exchange(token, lexer.next())) {
        CHECK_FOR_INTERRUPTS();
        depth += static_cast<int>(token.is_any({"(", "["})) - static_cast<int>(token.is_any({")", "]"}));
        const char *typed = source_->typed_name(token);
        if (same_name(typed, target.name) && strlen(typed) < NAMEDATALEN)
            spelling = typed;
    }
    return spelling;
}

void TypedCase::rename_columns(Query *query) const {
    if (query->setOperations != nullptr)
        rename_columns(leftmost_query(query));
    Vector<Target> unused = targets_;
    for (TargetEntry *column :
         each<TargetEntry>(query->commandType == CMD_SELECT ? query->targetList : query->returningList)) {
        if (column->resjunk || column->resname == nullptr)
            continue;
        const auto target = std::ranges::find_if(unused, [&](const Target &candidate) {
            return candidate.name != nullptr && strcmp(candidate.name, column->resname) == 0;
        });
        if (target == unused.end())
            continue;
        column->resname = pstrdup(typed_name(*target));
        target->name = nullptr;
    }
}

} // namespace feature_ext::dialect
