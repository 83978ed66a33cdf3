#include "dialect/raw_tree.h"

#include "pg/names.h"

#include <utility>

extern "C" {
#include <catalog/namespace.h>
#include <parser/parse_target.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::dialect {
namespace {

WithClause **with_clause_of(Node *node) {
    switch (nodeTag(node)) {
    case T_SelectStmt:
        return &castNode(SelectStmt, node)->withClause;
    case T_InsertStmt:
        return &castNode(InsertStmt, node)->withClause;
    case T_UpdateStmt:
        return &castNode(UpdateStmt, node)->withClause;
    case T_DeleteStmt:
        return &castNode(DeleteStmt, node)->withClause;
    case T_MergeStmt:
        return &castNode(MergeStmt, node)->withClause;
    default:
        return nullptr;
    }
}

// Rules see these statements only as a whole.
bool has_no_parts(const Node *node) {
    return IsA(node, AlterObjectSchemaStmt) || IsA(node, CallStmt) || IsA(node, CommentStmt) ||
           IsA(node, DropStmt) || IsA(node, IndexStmt) || IsA(node, RenameStmt) || IsA(node, TruncateStmt);
}

// PostgreSQL's walker knows only the nodes of queries.
template <typename Descend>
void for_each_part(Node *node, const Descend &descend) {
    if (has_no_parts(node))
        return;
    if (Node **held = held_statement(node)) {
        if (*held != nullptr && is_walkable(*held))
            descend(*held);
        if (IsA(node, CopyStmt) && !castNode(CopyStmt, node)->is_from)
            descend(as_node(castNode(CopyStmt, node)->relation));
        if (IsA(node, PrepareStmt))
            descend(as_node(castNode(PrepareStmt, node)->argtypes));
        return;
    }
    switch (nodeTag(node)) {
    case T_CreateStmt:
        for (Node *element : each<Node>(castNode(CreateStmt, node)->tableElts)) {
            if (IsA(element, ColumnDef))
                descend(element);
        }
        return;
    case T_AlterTableStmt:
        for (const AlterTableCmd *command : each<AlterTableCmd>(castNode(AlterTableStmt, node)->cmds)) {
            if (command->def != nullptr && IsA(command->def, ColumnDef))
                descend(command->def);
        }
        return;
    case T_ColumnDef:
        return descend(as_node(castNode(ColumnDef, node)->typeName));
    case T_MultiAssignRef:
        // All the columns share one source.
        if (castNode(MultiAssignRef, node)->colno == 1)
            descend(castNode(MultiAssignRef, node)->source);
        return;
    case T_InferClause:
    case T_IntoClause:
    case T_LockingClause:
    case T_TypeName:
        return;
    default:
        for_each_raw_child(node, descend);
    }
}

} // namespace

WithScope::Found WithScope::find(const RangeVar *table, Case match) const {
    if (table->schemaname != nullptr)
        return {};
    for (const WithScope *scope = this; scope != nullptr && scope->with != nullptr; scope = scope->outer) {
        const int visible = scope->with->recursive ? list_length(scope->with->ctes) : scope->finished;
        for (int number = 0; number < visible; number++) {
            auto *query = nth<CommonTableExpr>(scope->with->ctes, number);
            if (match == Case::exact ? strcmp(query->ctename, table->relname) == 0
                                     : same_name(query->ctename, table->relname))
                return {query, number < scope->finished, scope, number};
        }
    }
    return {};
}

void walk_with_visitor(Node *node, const WithScope &scope, const RawVisitor &visitor) {
    if (node == nullptr)
        return;
    check_stack_depth();
    CHECK_FOR_INTERRUPTS();
    WithClause **slot = with_clause_of(node);
    if (slot == nullptr || *slot == nullptr) {
        for_each_part(node, [&](Node *part) { walk_with_visitor(part, scope, visitor); });
        visitor.visit(node, scope);
        return;
    }

    WithScope inner{*slot, 0, &scope};
    for (; inner.finished < list_length(inner.with->ctes); inner.finished++)
        walk_with_visitor(nth<Node>(inner.with->ctes, inner.finished), inner, visitor);
    WithClause *with = std::exchange(*slot, nullptr);
    for_each_part(node, [&](Node *part) { walk_with_visitor(part, inner, visitor); });
    *slot = with;
    visitor.visit(node, inner);
}

bool is_walkable(Node *statement) {
    return with_clause_of(statement) != nullptr || held_statement(statement) != nullptr ||
           IsA(statement, CreateStmt) || IsA(statement, AlterTableStmt) || has_no_parts(statement);
}

Node **held_statement(Node *statement) {
    switch (nodeTag(statement)) {
    case T_ExplainStmt:
        return &castNode(ExplainStmt, statement)->query;
    case T_CreateTableAsStmt:
        return &castNode(CreateTableAsStmt, statement)->query;
    case T_DeclareCursorStmt:
        return &castNode(DeclareCursorStmt, statement)->query;
    case T_ViewStmt:
        return &castNode(ViewStmt, statement)->query;
    case T_CopyStmt:
        return &castNode(CopyStmt, statement)->query;
    case T_PrepareStmt:
        return &castNode(PrepareStmt, statement)->query;
    default:
        return nullptr;
    }
}

Oid look_up_table(const RangeVar *table) {
    if (table->schemaname == nullptr)
        return RelnameGetRelid(table->relname);
    return get_relname_relid(table->relname, LookupNamespaceNoError(table->schemaname));
}

const char *bare_name(const Node *expression) {
    if (expression == nullptr || !IsA(expression, ColumnRef))
        return nullptr;
    const List *fields = reinterpret_cast<const ColumnRef *>(expression)->fields;
    return list_length(fields) == 1 && IsA(linitial(fields), String) ? strVal(linitial(fields)) : nullptr;
}

const char *string_in(const Node *node) {
    const auto *constant = reinterpret_cast<const A_Const *>(node);
    return IsA(node, A_Const) && !constant->isnull && IsA(&constant->val, String) ? constant->val.sval.sval
                                                                                  : nullptr;
}

bool is_operator(const Node *node, std::string_view name) {
    const auto *expression = reinterpret_cast<const A_Expr *>(node);
    return node != nullptr && IsA(node, A_Expr) && expression->kind == AEXPR_OP &&
           expression->lexpr != nullptr && list_length(expression->name) == 1 &&
           strVal(linitial(expression->name)) == name;
}

const Node *find_named_argument(const List *arguments) {
    for (const Node *argument : each<Node>(arguments)) {
        if (IsA(argument, NamedArgExpr))
            return argument;
    }
    return nullptr;
}

bool is_plain_call(const Node *node, std::string_view name) {
    const char *called = unqualified_function(node);
    if (called == nullptr || called != name)
        return false;
    const auto *call = reinterpret_cast<const FuncCall *>(node);
    return call->over == nullptr && call->agg_filter == nullptr && call->agg_order == NIL &&
           !call->agg_distinct && !call->func_variadic && find_named_argument(call->args) == nullptr;
}

const char *output_name(const ResTarget *target) {
    return target->name != nullptr ? target->name : FigureColname(target->val);
}

Node *column_reference(List *fields) {
    auto *reference = makeNode(ColumnRef);
    reference->fields = fields;
    reference->location = -1;
    return as_node(reference);
}

ResTarget *make_target(Node *value, const char *name) {
    auto *target = makeNode(ResTarget);
    target->name = name != nullptr ? pstrdup(name) : nullptr;
    target->val = value;
    target->location = -1;
    return target;
}

SortBy *make_sort_key(Node *key) {
    auto *item = makeNode(SortBy);
    item->node = key;
    item->location = -1;
    return item;
}

TypeCast *make_cast(Node *value, TypeName *type, int location) {
    auto *cast = makeNode(TypeCast);
    cast->arg = value;
    cast->typeName = type;
    cast->location = location;
    return cast;
}

SelectStmt *make_select(List *targets, List *from) {
    auto *select = makeNode(SelectStmt);
    select->targetList = targets;
    select->fromClause = from;
    return select;
}

RangeSubselect *make_subquery(SelectStmt *select, const char *alias) {
    auto *item = makeNode(RangeSubselect);
    item->subquery = as_node(select);
    item->alias = makeAlias(alias, NIL);
    return item;
}

Node *null_constant() {
    auto *constant = makeNode(A_Const);
    constant->isnull = true;
    constant->location = -1;
    return as_node(constant);
}

Node *boolean_constant(bool value) {
    auto *constant = makeNode(A_Const);
    constant->val.boolval = {T_Boolean, value};
    constant->location = -1;
    return as_node(constant);
}

Node *integer_constant(int value) {
    auto *constant = makeNode(A_Const);
    constant->val.ival = {T_Integer, value};
    constant->location = -1;
    return as_node(constant);
}

Node *string_constant(const char *value, int location) {
    auto *constant = makeNode(A_Const);
    constant->val.sval = {T_String, pstrdup(value)};
    constant->location = location;
    return as_node(constant);
}

} // namespace feature_ext::dialect
