// PostgreSQL's lists and node trees, in C++ terms.
#pragma once

#include "pg/postgres.h"

extern "C" {
#include <nodes/nodeFuncs.h>
}

namespace feature_ext {

inline Node *as_node(const void *node) {
    return static_cast<Node *>(const_cast<void *>(node));
}

inline Expr *as_expression(const void *node) {
    return static_cast<Expr *>(const_cast<void *>(node));
}

template <typename T>
T *copy_node(const T *node) {
    return static_cast<T *>(copyObjectImpl(node));
}

template <typename T>
T *nth(const List *list, int index) {
    return static_cast<T *>(list_nth(list, index));
}

// PostgreSQL's list_make macros use syntax that C++ lacks.
template <typename... Nodes>
List *list_of(Nodes *...nodes) {
    List *list = NIL;
    ((list = lappend(list, nodes)), ...);
    return list;
}

// A list of pointers to T, for a range-based loop. The list must not change meanwhile.
template <typename T>
std::span<T *const> each(const List *list) {
    static_assert(sizeof(ListCell) == sizeof(T *));
    if (list == NIL)
        return {};
    return {reinterpret_cast<T *const *>(list->elements), static_cast<size_t>(list->length)};
}

// Before version 16, PostgreSQL declares callbacks without their parameters.
template <typename Result>
auto tree_callback(Result (*function)(Node *, void *)) {
#if PG_VERSION_NUM >= 160000
    return function;
#else
    return reinterpret_cast<Result (*)()>(reinterpret_cast<void (*)()>(function));
#endif
}

// Whether `test` holds for the expression or any part of it.
template <typename Test>
bool any_node(const void *expression, const Test &test) {
    if (expression == nullptr)
        return false;
    bool (*descend)(Node *, void *) = [](Node *node, void *context) {
        return any_node(node, *static_cast<const Test *>(context));
    };
    return test(as_node(expression)) ||
           expression_tree_walker(as_node(expression), tree_callback(descend), const_cast<Test *>(&test));
}

// Copies an expression. Where `replace` returns a node, that stands in for the part it was given.
template <typename Replace>
Node *replace_nodes(const void *expression, const Replace &replace) {
    if (expression == nullptr)
        return nullptr;
    if (Node *replacement = replace(as_node(expression)))
        return replacement;
    Node *(*descend)(Node *, void *) = [](Node *node, void *context) {
        return replace_nodes(node, *static_cast<const Replace *>(context));
    };
    return expression_tree_mutator(as_node(expression), tree_callback(descend),
                                   const_cast<Replace *>(&replace));
}

// Copies a query. Each of its expressions and subqueries is replaced by what `replace` returns for it.
template <typename Replace>
Query *replace_children(Query *query, const Replace &replace) {
    Node *(*call)(Node *, void *) = [](Node *node, void *context) {
        return (*static_cast<const Replace *>(context))(node);
    };
    return query_tree_mutator(query, tree_callback(call), const_cast<Replace *>(&replace), 0);
}

} // namespace feature_ext
