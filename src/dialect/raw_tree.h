// Walking and building raw parse trees.
#pragma once

#include "pg/parser.h"

extern "C" {
#include <nodes/makefuncs.h>
}

namespace feature_ext::dialect {

// The WITH queries that a node can name.
struct WithScope {
    const WithClause *with = nullptr;
    int finished = 0; // the node lies in the query of this number, or after them all
    const WithScope *outer = nullptr;

    struct Found {
        CommonTableExpr *query = nullptr;
        bool is_finished = false;         // false only in WITH RECURSIVE
        const WithScope *scope = nullptr; // whose WITH has it
        int number = 0;                   // in that WITH

        // What the query itself can name.
        WithScope inside() const { return {scope->with, number, scope->outer}; }
    };
    // What the body of a statement with this WITH clause, which may be nullptr, can name.
    WithScope within(const WithClause *clause) const {
        return clause == nullptr ? *this : WithScope{clause, list_length(clause->ctes), this};
    }

    enum class Case { exact, any };
    Found find(const RangeVar *table, Case match = Case::exact) const;
};

class RawVisitor {
public:
    virtual void visit(Node *node, const WithScope &scope) const = 0;

protected:
    ~RawVisitor() = default;
};

void walk_with_visitor(Node *node, const WithScope &scope, const RawVisitor &visitor);

// Calls `visit(node, scope)` on a statement or expression and all its parts, children first. It leaves out
// what is deferred, and the expressions of table definitions and indexes, which keep PostgreSQL's meaning.
template <typename Visit>
void walk(Node *node, const Visit &visit, const WithScope &scope = {}) {
    struct Visitor final : RawVisitor {
        explicit Visitor(const Visit &visit) : visit_node(visit) {}
        void visit(Node *part, const WithScope &inner) const override { visit_node(part, inner); }
        const Visit &visit_node;
    };
    walk_with_visitor(node, scope, Visitor(visit));
}

// Calls `visit` on each table, function or subquery of a FROM clause, from left to right.
template <typename Visit>
void for_each_from_item(const List *items, const Visit &visit) {
    check_stack_depth();
    for (Node *item : each<Node>(items)) {
        if (IsA(item, JoinExpr))
            for_each_from_item(list_of(castNode(JoinExpr, item)->larg, castNode(JoinExpr, item)->rarg),
                               visit);
        else
            visit(item);
    }
}

// Overwrites a node with one of another type, which must be no larger.
template <typename Old, typename New>
void overwrite_node(Old *node, const New *replacement) {
    static_assert(sizeof(New) <= sizeof(Old));
    memcpy(static_cast<void *>(node), replacement, sizeof(New));
}

// Whether walk() knows this kind of statement.
bool is_walkable(Node *statement);

// Where EXPLAIN, CREATE VIEW and the like keep the statement that they hold. nullptr for other statements.
Node **held_statement(Node *statement);

inline bool is_star(const Node *expression) {
    return IsA(expression, ColumnRef) &&
           IsA(llast(reinterpret_cast<const ColumnRef *>(expression)->fields), A_Star);
}

// The relation of exactly this name, or InvalidOid. It takes no lock, and leaves all errors to the analyser.
Oid look_up_table(const RangeVar *table);

// The name of a ColumnRef that is one name and no more, or else nullptr.
const char *bare_name(const Node *expression);

// The name of a raw call with no schema, or else nullptr.
inline const char *unqualified_function(const Node *node) {
    if (node == nullptr || !IsA(node, FuncCall))
        return nullptr;
    const List *name = reinterpret_cast<const FuncCall *>(node)->funcname;
    return list_length(name) == 1 ? strVal(linitial(name)) : nullptr;
}

inline const char *called_name(const FuncCall *call) {
    return strVal(llast(call->funcname));
}

// The text of a string constant, or nullptr if the node is anything else.
const char *string_in(const Node *node);

// Whether a node, which may be nullptr, applies the binary operator of this name, with no schema.
bool is_operator(const Node *node, std::string_view name);

// The first of a call's raw arguments that is written as name => value, or nullptr.
const Node *find_named_argument(const List *arguments);

// Whether a node calls the function of this name, with no schema and nothing but positional arguments.
bool is_plain_call(const Node *node, std::string_view name);

// What PostgreSQL calls the column that a target makes.
const char *output_name(const ResTarget *target);

inline List *qualified_name(const char *schema, const char *name) {
    return list_of(makeString(pstrdup(schema)), makeString(pstrdup(name)));
}

Node *column_reference(List *fields);
ResTarget *make_target(Node *value, const char *name);
SortBy *make_sort_key(Node *key);
SelectStmt *make_select(List *targets, List *from = NIL);
RangeSubselect *make_subquery(SelectStmt *select, const char *alias);
Node *null_constant();
Node *boolean_constant(bool value);
Node *integer_constant(int value);
Node *string_constant(const char *value, int location);

TypeCast *make_cast(Node *value, TypeName *type, int location = -1);

// A call of one of pg_catalog's operators.
inline Node *builtin_operator(const char *name, Node *left, Node *right, int location) {
    return as_node(makeA_Expr(AEXPR_OP, qualified_name("pg_catalog", name), left, right, location));
}

} // namespace feature_ext::dialect
