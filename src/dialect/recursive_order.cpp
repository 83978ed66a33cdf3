// PostgreSQL analyses the queries of WITH RECURSIVE in an order that it works out from the raw tree, where it
// does not see what is deferred. It keeps an order that already suits them, so this makes one.
#include "dialect/actions.h"
#include "dialect/statement.h"

namespace feature_ext::dialect {
namespace {

class QueryOrder {
public:
    explicit QueryOrder(const WithScope &scope) : scope_(scope) {}

    // Adds the query after those that it reads. A cycle is left for PostgreSQL to refuse.
    void add(CommonTableExpr *query) {
        if (list_member_ptr(seen_, query))
            return;
        seen_ = lappend(seen_, query);
        walk(
            query->ctequery, [this](Node *node, const WithScope &scope) { add_if_read(node, scope); },
            scope_);
        queries_ = lappend(queries_, query);
    }

    const List *queries() const { return queries_; }

private:
    void add_if_read(Node *node, const WithScope &scope) {
        if (!IsA(node, RangeVar))
            return;
        WithScope::Found found = scope.find(castNode(RangeVar, node));
        if (found.query == nullptr)
            found = scope.find(castNode(RangeVar, node), WithScope::Case::any);
        if (found.scope == &scope_)
            add(found.query);
    }

    const WithScope &scope_;
    List *seen_ = NIL;
    List *queries_ = NIL;
};

} // namespace

void sort_recursive_queries(Statement &statement, Node *node) {
    const WithClause *with = statement.scope->with;
    if (!with->recursive || node != llast(with->ctes) || list_length(with->ctes) == 1)
        return;
    QueryOrder order(*statement.scope);
    for (CommonTableExpr *query : each<CommonTableExpr>(with->ctes))
        order.add(query);
    std::copy_n(order.queries()->elements, list_length(with->ctes), with->ctes->elements);
}

} // namespace feature_ext::dialect
