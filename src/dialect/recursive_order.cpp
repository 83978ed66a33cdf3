// PostgreSQL analyses the queries of WITH RECURSIVE in an order that it works out from the raw tree, where it
// does not see what is deferred. It keeps an order that already suits them, so this makes one.
#include "dialect/rules.h"
#include "dialect/statement.h"

namespace feature_ext::dialect {
namespace {

class Order {
public:
    explicit Order(const Scope &scope) : scope_(scope) {}

    // Adds the query after those that it reads. A cycle is left for PostgreSQL to refuse.
    void add(CommonTableExpr *query) {
        if (list_member_ptr(seen_, query))
            return;
        seen_ = lappend(seen_, query);
        walk(
            query->ctequery, [this](Node *node, const Scope &scope) { add_if_read(node, scope); }, scope_);
        queries_ = lappend(queries_, query);
    }

    const List *queries() const { return queries_; }

private:
    void add_if_read(Node *node, const Scope &scope) {
        if (!IsA(node, RangeVar))
            return;
        Scope::Found found = scope.find(castNode(RangeVar, node));
        if (found.query == nullptr)
            found = scope.find(castNode(RangeVar, node), Scope::Case::any);
        if (found.scope == &scope_)
            add(found.query);
    }

    const Scope &scope_;
    List *seen_ = NIL;
    List *queries_ = NIL;
};

void sort_after_last(Statement &statement, Node *node) {
    const WithClause *with = statement.scope->with;
    if (!with->recursive || node != llast(with->ctes) || list_length(with->ctes) == 1)
        return;
    Order order(*statement.scope);
    for (CommonTableExpr *query : each<CommonTableExpr>(with->ctes))
        order.add(query);
    std::copy_n(order.queries()->elements, list_length(with->ctes), with->ctes->elements);
}

const Registered<TreeRule> rule({.node = T_CommonTableExpr, .comes_first = true, .apply = sort_after_last});

} // namespace
} // namespace feature_ext::dialect
