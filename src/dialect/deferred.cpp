#include "dialect/deferred.h"

namespace feature_ext::dialect {
namespace {

// The fields of the ColumnRef. No parsed one starts with an Integer. A name or a star may follow.
enum { resolver_field, content_field };

ColumnRef *make_reference(Statement &statement, Resolver resolver, Node *node) {
    auto known = std::ranges::find(statement.resolvers, resolver);
    if (known == statement.resolvers.end())
        known = statement.resolvers.insert(known, resolver);
    auto *reference = makeNode(ColumnRef);
    // In a list, so that a String or A_Star is never taken for the reference's last field.
    reference->fields =
        list_of(makeInteger(static_cast<int>(known - statement.resolvers.begin())), list_of(node));
    reference->location = -1;
    return reference;
}

// PostgreSQL checks the recursion of WITH RECURSIVE on the raw tree, and does not see what is deferred. The
// queries are sorted by now, so one that is not finished is part of a cycle.
void refuse_hidden_recursion(Statement &statement, Node *node) {
    if (statement.scope == nullptr || statement.scope->with == nullptr)
        return;
    const auto check = [&](Node *part, const WithScope &scope) {
        if (!IsA(part, RangeVar))
            return;
        const auto *table = castNode(RangeVar, part);
        const WithScope::Found found = scope.find(table);
        if (found.query != nullptr && !found.is_finished && found.query == statement.scope->find(table).query)
            ereport(ERROR, errcode(ERRCODE_INVALID_RECURSION),
                    errmsg("recursive reference to query \"%s\" must not appear within a subquery",
                           table->relname),
                    statement.position(table->location));
    };
    walk(node, check, *statement.scope);
}

template <typename T>
Node *shallow_copy(const Node *node) {
    static_assert(sizeof(T) >= sizeof(ColumnRef));
    return as_node(make<T>(*reinterpret_cast<const T *>(node)));
}

Resolver resolver_of(const Statement &statement, const ColumnRef *reference) {
    return statement.resolvers[intVal(list_nth(reference->fields, resolver_field))];
}

Node *unchanged(Statement & /*statement*/, ParseState * /*state*/, Node *node) {
    return node;
}

} // namespace

Node *move_out(const Node *node) {
    switch (nodeTag(node)) {
    case T_ColumnRef:
        return shallow_copy<ColumnRef>(node);
    case T_A_Expr:
        return shallow_copy<A_Expr>(node);
    case T_FuncCall:
        return shallow_copy<FuncCall>(node);
    case T_A_Indirection:
        return shallow_copy<A_Indirection>(node);
    default:
        elog(ERROR, "cannot defer a node of type %d", static_cast<int>(nodeTag(node)));
        pg_unreachable();
    }
}

Node *deferred(Statement &statement, Resolver resolver, Node *node, const char *name) {
    refuse_hidden_recursion(statement, node);
    ColumnRef *reference = make_reference(statement, resolver, node);
    reference->location = exprLocation(node);
    if (name != nullptr)
        reference->fields = lappend(reference->fields, makeString(pstrdup(name)));
    return as_node(reference);
}

void defer(Statement &statement, Resolver resolver, Node *node, const char *name) {
    const Node *reference = deferred(statement, resolver, move_out(node), name);
    memcpy(node, reference, sizeof(ColumnRef));
}

void replace_expression(Statement &statement, Node *node, Node *replacement, const char *name) {
    const Resolver resolver = [](Statement &, ParseState *state, Node *raw) {
        return analyse_expression(state, raw);
    };
    memcpy(node, deferred(statement, resolver, replacement, name), sizeof(ColumnRef));
}

ResTarget *deferred_step(Statement &statement, Resolver resolver, Node *node) {
    ColumnRef *reference = make_reference(statement, resolver, node);
    reference->fields = lappend(reference->fields, makeNode(A_Star));
    auto *target = makeNode(ResTarget);
    target->val = as_node(reference);
    target->location = -1;
    return target;
}

Node *analysed(Statement &statement, Node *expression) {
    return as_node(make_reference(statement, unchanged, expression));
}

bool is_analysed(const Statement &statement, const Node *node) {
    return deferred_content(node) != nullptr &&
           resolver_of(statement, reinterpret_cast<const ColumnRef *>(node)) == unchanged;
}

Node *analyse_on_trial(ParseState *state, const Node *raw) {
    const ParseState before = *state;
    Vector<std::pair<CommonTableExpr *, int>> references;
    for (const ParseState *level = state; level != nullptr; level = level->parentParseState) {
        for (CommonTableExpr *query : each<CommonTableExpr>(level->p_ctenamespace))
            references.emplace_back(query, query->cterefcount);
    }
    state->p_windowdefs = list_copy(state->p_windowdefs);
    Node *value = analyse_expression(state, copy_node(raw));
    *state = before;
    for (const auto &[query, count] : references)
        query->cterefcount = count;
    return value;
}

Node *deferred_content(const Node *node) {
    if (node == nullptr || !IsA(node, ColumnRef))
        return nullptr;
    const List *fields = reinterpret_cast<const ColumnRef *>(node)->fields;
    return IsA(linitial(fields), Integer) ? nth<Node>(nth<List>(fields, content_field), 0) : nullptr;
}

void tag_deferred(Node *node, int tag) {
    Assert(deferred_content(node) != nullptr);
    ListCell *content = list_nth_cell(castNode(ColumnRef, node)->fields, content_field);
    lfirst(content) = list_of(deferred_content(node), makeInteger(tag));
}

std::optional<int> tag_of_deferred(const ColumnRef *reference) {
    const List *content = nth<List>(reference->fields, content_field);
    return list_length(content) > 1 ? std::optional(intVal(lsecond(content))) : std::nullopt;
}

Node *resolve_deferred(Statement &statement, ParseState *state, const ColumnRef *reference) {
    Node *result = resolver_of(statement, reference)(statement, state, deferred_content(as_node(reference)));
    if (!is_star(as_node(reference)))
        return result;
    auto *no_columns = makeNode(RowExpr);
    no_columns->row_typeid = RECORDOID;
    no_columns->location = -1;
    return as_node(no_columns);
}

} // namespace feature_ext::dialect
