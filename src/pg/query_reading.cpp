#include "pg/query_reading.h"

extern "C" {
#include <utils/lsyscache.h>
}

namespace feature_ext {
namespace {

struct ColumnCollector {
    // A join lists all columns of its inputs, so only those count that are read through it.
    void visit(Node *node, Index depth) {
        for_each_var(
            node,
            [this](const Var *column, Index levels) {
                if (column->varlevelsup == levels)
                    add(column);
            },
            depth);
    }

    void add(const Var *column) {
        if (column->varno == rt_index)
            columns = list_append_unique_int(columns, column->varattno);
        else if (List *aliases = column_aliases(entry_of(query, column->varno)))
            visit(column->varattno == 0 ? as_node(aliases) : nth<Node>(aliases, column->varattno - 1), 0);
    }

    Query *query;
    int rt_index;
    List *columns = NIL;
};

} // namespace

int first_rt_index(const Query *query) {
    const Node *node = query->setOperations;
    if (node == nullptr && query->jointree->fromlist == NIL)
        return 0;
    if (node == nullptr)
        node = nth<Node>(query->jointree->fromlist, 0);
    while (!IsA(node, RangeTblRef))
        node = IsA(node, JoinExpr) ? reinterpret_cast<const JoinExpr *>(node)->larg
                                   : reinterpret_cast<const SetOperationStmt *>(node)->larg;
    return reinterpret_cast<const RangeTblRef *>(node)->rtindex;
}

Oid relation_of(const RangeTblEntry *entry) {
    if (entry->rtekind != RTE_FUNCTION)
        return is_read_relation(entry) ? entry->relid : InvalidOid;
    Node *call = nth<RangeTblFunction>(entry->functions, 0)->funcexpr;
    const Oid relation = expression_returns_set(call) ? get_typ_typrelid(exprType(call)) : InvalidOid;
    return get_rel_relkind(relation) != RELKIND_COMPOSITE_TYPE ? relation : InvalidOid;
}

List *relations_read(const Query *query) {
    List *relations = NIL;
    for_each_query(as_node(query), [&](const Query *part) {
        for (const RangeTblEntry *entry : each<RangeTblEntry>(part->rtable)) {
            if (const Oid relation = relation_of(entry); OidIsValid(relation))
                relations = list_append_unique_oid(relations, relation);
        }
    });
    return relations;
}

List *columns_read(Query *query, int rt_index) {
    ColumnCollector collector{query, rt_index};
    bool (*visit)(Node *, void *) = [](Node *child, void *context) {
        static_cast<ColumnCollector *>(context)->visit(child, child != nullptr && IsA(child, Query) ? 1 : 0);
        return false;
    };
    query_tree_walker(query, tree_callback(visit), &collector, QTW_IGNORE_JOINALIASES);
    return collector.columns;
}

List *conjuncts(const void *condition) {
    check_stack_depth();
    if (!is_andclause(condition))
        return condition == nullptr ? NIL : list_of(as_node(condition));
    List *parts = NIL;
    for (const Node *part : each<Node>(static_cast<const BoolExpr *>(condition)->args))
        parts = list_concat(parts, conjuncts(part));
    return parts;
}

} // namespace feature_ext
