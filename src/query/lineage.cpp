#include "query/lineage.h"

#include "pg/query_reading.h"

extern "C" {
#include <nodes/pathnodes.h>
}

namespace feature_ext {
namespace {

const Var *as_user_column(const void *expression, Index levels_up = 0) {
    if (expression == nullptr || !IsA(expression, Var))
        return nullptr;
    const auto *column = static_cast<const Var *>(expression);
    return column->varlevelsup == levels_up && column->varattno > 0 ? column : nullptr;
}

// What a user column of a join or of GROUP BY stands for. Null for a column of any other entry.
Node *aliased_by(const Query *query, const Var *column) {
    const List *aliases = column_aliases(entry_of(query, column->varno));
    return aliases != NIL ? nth<Node>(aliases, column->varattno - 1) : nullptr;
}

// Unlike QueryLevel::up(), this gives null beyond the outermost level that the caller knows.
const QueryLevel *enclosing_level(const QueryLevel &level, Index levels_up) {
    const QueryLevel *found = &level;
    for (; found != nullptr && levels_up > 0; levels_up--)
        found = found->outer;
    return found;
}

Node *output_in(const List *target_list, const Var *column) {
    const TargetEntry *output = get_tle_by_resno(const_cast<List *>(target_list), column->varattno);
    return output != nullptr ? as_node(output->expr) : nullptr;
}

} // namespace

Node *without_relabeling(const void *expression) {
    Node *node = as_node(expression);
    while (node != nullptr && IsA(node, RelabelType))
        node = as_node(castNode(RelabelType, node)->arg);
    return node;
}

Node *without_aliases(const Query *query, const void *expression) {
    check_stack_depth();
    return replace_nodes(expression, [query](Node *node) -> Node * {
        const Var *column = as_user_column(node);
        return column != nullptr ? without_aliases(query, aliased_by(query, column)) : nullptr;
    });
}

const Var *as_input_column(const Query *query, const void *expression, Index levels_up) {
    const Var *column = as_user_column(without_relabeling(expression), levels_up);
    while (column != nullptr) {
        const Node *aliased = aliased_by(query, column);
        if (aliased == nullptr)
            break;
        column = as_user_column(without_relabeling(aliased));
    }
    return column;
}

bool reads_whole_row(Query *query, int rt_index) {
    return list_member_int(columns_read(query, rt_index), 0);
}

Bitmapset *rt_indexes_in(const void *tree) {
    check_stack_depth();
    if (IsA(tree, RangeTblRef))
        return bms_make_singleton(static_cast<const RangeTblRef *>(tree)->rtindex);
    if (IsA(tree, JoinExpr)) {
        const auto *join = static_cast<const JoinExpr *>(tree);
        return bms_join(rt_indexes_in(join->larg), rt_indexes_in(join->rarg));
    }
    if (IsA(tree, SetOperationStmt)) {
        const auto *operation = static_cast<const SetOperationStmt *>(tree);
        return bms_join(rt_indexes_in(operation->larg), rt_indexes_in(operation->rarg));
    }
    Bitmapset *rt_indexes = nullptr;
    for (const Node *member : each<Node>(castNode(FromExpr, as_node(tree))->fromlist))
        rt_indexes = bms_join(rt_indexes, rt_indexes_in(member));
    return rt_indexes;
}

QueryLevel subquery_of(const QueryLevel &level, const RangeTblEntry *entry) {
    if (entry->rtekind == RTE_SUBQUERY)
        return {entry->subquery, &level};
    if (entry->rtekind == RTE_CTE && !entry->self_reference &&
        enclosing_level(level, entry->ctelevelsup) != nullptr)
        return level.with_query(entry);
    return {nullptr};
}

bool reads_recursive_query(const QueryLevel &level, const RangeTblEntry *entry) {
    return entry->rtekind == RTE_CTE &&
           std::ranges::any_of(each<CommonTableExpr>(level.up(entry->ctelevelsup).query->cteList),
                               [entry](const CommonTableExpr *with) {
                                   return with->cterecursive && strcmp(with->ctename, entry->ctename) == 0;
                               });
}

Vector<ColumnSource> sources_of(const QueryLevel &level, const Var *column) {
    const QueryLevel *owner = enclosing_level(level, column->varlevelsup);
    if (owner == nullptr || column->varattno <= 0)
        return {};
    const Query *query = owner->query;
    if (Node *aliased = aliased_by(query, column))
        return {{aliased, *owner}};

    // The target list of a set operation names only the leftmost branch, but stands for all of them.
    const Bitmapset *rt_indexes = query->setOperations != nullptr ? rt_indexes_in(query->setOperations)
                                                                  : bms_make_singleton(column->varno);
    Vector<ColumnSource> sources;
    for (int rt_index = -1; (rt_index = bms_next_member(rt_indexes, rt_index)) >= 0;) {
        const QueryLevel inner = subquery_of(*owner, entry_of(query, rt_index));
        if (inner.query == nullptr)
            continue;
        const List *outputs =
            inner.query->commandType == CMD_SELECT ? inner.query->targetList : inner.query->returningList;
        // The columns that SEARCH and CYCLE add to a WITH query are not in its target list.
        if (Node *output = output_in(outputs, column))
            sources.push_back({output, inner});
    }
    return sources;
}

Node *in_terms_of_subquery(const void *expression, const List *target_list,
                           FunctionRef<Node *(const Var *, Node *)> convert) {
    bool is_possible = true;
    Node *result = replace_nodes(expression, [&](Node *node) -> Node * {
        CHECK_FOR_INTERRUPTS();
        if (!IsA(node, Var) && !IsA(node, Aggref) && !IsA(node, GroupingFunc) && !IsA(node, WindowFunc) &&
            !IsA(node, SubLink))
            return nullptr;
        const Var *column = is_possible ? as_user_column(node) : nullptr;
        const Node *output = column != nullptr ? output_in(target_list, column) : nullptr;
        Node *converted = output != nullptr ? convert(column, copy_node(output)) : nullptr;
        is_possible = converted != nullptr;
        return is_possible ? converted : node;
    });
    return is_possible ? result : nullptr;
}

Node *planned_output(const RelOptInfo *subquery, const void *column) {
    const Var *var = as_user_column(column);
    if (var == nullptr || var->varno != static_cast<int>(subquery->relid))
        return nullptr;
    return output_in(subquery->subroot->processed_tlist, var);
}

} // namespace feature_ext
