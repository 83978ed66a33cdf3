// The dialect finds functions, procedures, types and views in schema feature_ext, after all of the search
// path. It also lets those views be filtered by the names of schemas, roles and tables.
#include "dialect/actions.h"
#include "dialect/calls/translations.h"
#include "dialect/deferred.h"
#include "dialect/lookup.h"
#include "dialect/raw_tree.h"
#include "dialect/statement.h"

extern "C" {
#include <catalog/pg_class.h>
#include <utils/lsyscache.h>
#include <utils/syscache.h>
}

namespace feature_ext::dialect {
namespace {

// The type of a column reference, if it names a column of one of the extension's views in the FROM clause.
Oid type_in_own_view(const Statement &statement, const SelectStmt *select, const ColumnRef *column) {
    const WithScope scope = statement.scope->within(select->withClause);
    const int parts = list_length(column->fields);
    const char *qualifier = parts > 1 ? strVal(list_nth(column->fields, parts - 2)) : nullptr;
    Oid type = InvalidOid;
    for_each_from_item(select->fromClause, [&](Node *item) {
        if (!IsA(item, RangeVar) || OidIsValid(type))
            return;
        const auto *table = castNode(RangeVar, item);
        const Alias *alias = table->alias;
        if (scope.find(table).query != nullptr || (alias != nullptr && alias->colnames != NIL) ||
            (qualifier != nullptr &&
             strcmp(qualifier, alias != nullptr ? alias->aliasname : table->relname) != 0))
            return;
        const Oid view = look_up_table(table);
        if (get_rel_relkind(view) == RELKIND_VIEW && get_rel_namespace(view) == own_schema())
            type = get_atttype(view, get_attnum(view, strVal(llast(column->fields))));
    });
    return type;
}

// Whether the node is a string that PostgreSQL cannot read as an OID.
bool is_object_name(const Node *node) {
    const char *text = string_in(node);
    return text != nullptr && text[strspn(text, "0123456789+- ")] != '\0';
}

// Casts `name` to the type of `column`, if that is one of the views' columns that hold an object's OID.
Node *cast_name(Statement &statement, const SelectStmt *select, Node *column, Node *name) {
    if (!is_object_name(name) || !IsA(column, ColumnRef) || deferred_content(column) != nullptr ||
        is_star(column))
        return name;
    const Oid type = type_in_own_view(statement, select, castNode(ColumnRef, column));
    if (type != REGNAMESPACEOID && type != REGROLEOID && type != REGCLASSOID)
        return name;
    statement.uses_dialect = true;
    return as_node(make_cast(name, makeTypeNameFromOid(type, -1)));
}

// `node` is a condition, or an item of FROM whose joins have conditions.
void cast_names(Statement &statement, const SelectStmt *select, Node *node) {
    check_stack_depth();
    if (node == nullptr)
        return;
    if (IsA(node, JoinExpr)) {
        const auto *join = castNode(JoinExpr, node);
        for (Node *part : {join->larg, join->rarg, join->quals})
            cast_names(statement, select, part);
    } else if (IsA(node, BoolExpr)) {
        for (Node *part : each<Node>(castNode(BoolExpr, node)->args))
            cast_names(statement, select, part);
    } else if (is_operator(node, "=") || is_operator(node, "<>")) {
        auto *test = castNode(A_Expr, node);
        test->rexpr = cast_name(statement, select, test->lexpr, test->rexpr);
        test->lexpr = cast_name(statement, select, test->rexpr, test->lexpr);
    } else if (IsA(node, A_Expr) && castNode(A_Expr, node)->kind == AEXPR_IN) {
        auto *test = castNode(A_Expr, node);
        List *items = NIL;
        for (Node *item : each<Node>(castNode(List, test->rexpr)))
            items = lappend(items, cast_name(statement, select, test->lexpr, item));
        test->rexpr = as_node(items);
    }
}

} // namespace

void find_own_function(Statement &statement, Node *node) {
    auto *call = castNode(FuncCall, node);
    const char *name = unqualified_function(node);
    const int arguments =
        list_length(call->args) + (call->agg_within_group ? list_length(call->agg_order) : 0);
    if (name == nullptr || functions_named(call->funcname, arguments) != nullptr ||
        has_translation(statement, name) || !has_extension())
        return;
    // feature_ext.array_agg collects partial states, and has that name only so that Citus accepts it.
    if (strcmp(name, "array_agg") == 0)
        return;
    if (List *ours = qualified_name("feature_ext", name); functions_named(ours, arguments) != nullptr) {
        call->funcname = ours;
        statement.uses_dialect = true;
    }
}

void find_own_procedure(Statement & /*statement*/, Node *node) {
    FuncCall *call = castNode(CallStmt, node)->funccall;
    const char *name = unqualified_function(as_node(call));
    if (name == nullptr || functions_named(call->funcname, -1) != nullptr || !has_extension())
        return;
    if (List *ours = qualified_name("feature_ext", name); functions_named(ours, -1) != nullptr)
        call->funcname = ours;
}

// Only a SELECT finds a view in this way, so that a mistaken search path never changes the extension's data.
void find_own_views(Statement &statement, Node *node) {
    if (statement.missing_tables == NIL)
        return;
    for_each_from_item(castNode(SelectStmt, node)->fromClause, [&](Node *item) {
        if (list_member_ptr(statement.missing_tables, item) &&
            get_rel_relkind(get_relname_relid(castNode(RangeVar, item)->relname, own_schema())) ==
                RELKIND_VIEW) {
            castNode(RangeVar, item)->schemaname = pstrdup("feature_ext");
            statement.uses_dialect = true;
        }
    });
}

// PostgreSQL compares a regnamespace, regrole or regclass as an OID, and so refuses schema = 'shop'.
void cast_names_for_own_views(Statement &statement, Node *node) {
    const auto *select = castNode(SelectStmt, node);
    cast_names(statement, select, select->whereClause);
    for (Node *item : each<Node>(select->fromClause))
        cast_names(statement, select, item);
}

void find_own_type(Statement &statement, Node *node) {
    auto *type = castNode(TypeName, node);
    if (list_length(type->names) != 1)
        return;
    const char *name = strVal(linitial(type->names));
    if (!OidIsValid(TypenameGetTypid(name)) &&
        SearchSysCacheExists2(TYPENAMENSP, CStringGetDatum(name), ObjectIdGetDatum(own_schema()))) {
        type->names = qualified_name("feature_ext", name);
        statement.uses_dialect = true;
    }
}

} // namespace feature_ext::dialect
