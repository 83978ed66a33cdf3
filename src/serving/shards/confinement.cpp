// Proves that a request needs only its own key's rows of each distributed table. A column is pinned if only
// those rows matter in which it equals the key. That passes from a query to its subqueries, and along
// equalities. The distribution column of each table must end up pinned.
#include "serving/shards/confinement.h"

#include "pg/citus.h"
#include "pg/range_table.h"
#include "query/comparisons.h"
#include "query/lineage.h"
#include "serving/analysis/spine.h"

extern "C" {
#include <optimizer/optimizer.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::serving {
namespace {

struct Column {
    int rt_index;
    AttrNumber number;

    bool operator==(const Column &) const = default;
};

struct PinnedScope {
    Query *query;
    const PinnedScope *outer;
    Vector<Column> pinned = {};

    const PinnedScope &up(Index levels) const { return levels == 0 ? *this : outer->up(levels - 1); }
};

// The column of a table or subquery that an expression of the query is.
std::optional<Column> column_of(const Query *query, const void *expression, Index levels_up = 0) {
    const Var *column = as_input_column(query, expression, levels_up);
    return column != nullptr ? std::optional(Column{column->varno, column->varattno}) : std::nullopt;
}

bool is_pinned(const PinnedScope &scope, const void *expression) {
    const auto *value = reinterpret_cast<const Var *>(without_relabeling(expression));
    if (!IsA(value, Var))
        return false;
    const PinnedScope &owner = scope.up(value->varlevelsup);
    const std::optional<Column> column = column_of(owner.query, value, value->varlevelsup);
    return column && std::ranges::count(owner.pinned, *column) > 0;
}

// Whether no output row depends on input rows that have another value of the column.
bool keeps_values_apart(const Query *query, Column column) {
    const auto has_column = [&](List *keys) {
        return std::ranges::any_of(
            each<Node>(get_sortgrouplist_exprs(keys, query->targetList)), [&](const Node *key) {
                return column_of(query, key) == column && is_deterministic(exprCollation(key));
            });
    };
    const auto is_partitioned = [&](const WindowFunc *call) {
        const auto windows = each<WindowClause>(query->windowClause);
        return has_column(
            (*std::ranges::find(windows, call->winref, &WindowClause::winref))->partitionClause);
    };
    const bool is_grouped = query->hasAggs || query->groupClause != NIL || query->havingQual != nullptr;
    return query->limitCount == nullptr && query->limitOffset == nullptr && query->groupingSets == NIL &&
           (!is_grouped || has_column(query->groupClause)) &&
           (query->distinctClause == NIL || has_column(query->distinctClause)) &&
           std::ranges::all_of(each<WindowFunc>(window_calls(query)), is_partitioned);
}

// `filtered` is the part of FROM whose rows do not matter unless they meet the condition.
void pin_by_condition(PinnedScope &scope, const Node *condition, const Node *filtered) {
    for (Node *node : each<Node>(conjuncts(condition))) {
        const std::optional<BtreeComparison> equality = as_equality(node);
        if (!equality || !op_hashjoinable(equality->opno, exprType(equality->left)))
            continue;
        for (const BtreeComparison &way : equality->both_ways()) {
            const std::optional<Column> column = column_of(scope.query, way.left);
            if (column && bms_is_member(column->rt_index, rt_indexes_in(filtered)) &&
                std::ranges::count(scope.pinned, *column) == 0 && is_pinned(scope, way.right))
                scope.pinned.push_back(*column);
        }
    }
}

void pin_by_equalities(PinnedScope &scope, const Node *from) {
    check_stack_depth();
    if (const auto *list = reinterpret_cast<const FromExpr *>(from); IsA(from, FromExpr)) {
        pin_by_condition(scope, list->quals, from);
        for (const Node *member : each<Node>(list->fromlist))
            pin_by_equalities(scope, member);
    } else if (const auto *join = reinterpret_cast<const JoinExpr *>(from); IsA(from, JoinExpr)) {
        if (join->jointype == JOIN_INNER || join->jointype == JOIN_LEFT)
            pin_by_condition(scope, join->quals, join->jointype == JOIN_INNER ? from : join->rarg);
        pin_by_equalities(scope, join->larg);
        pin_by_equalities(scope, join->rarg);
    }
}

class Proof {
public:
    Proof(Query *root, const Var *key) : chain_(root), key_(key) {}

    Oid unconfined() const { return unconfined_; }

    // `outputs` has the numbers of the query's pinned columns.
    void follow(Query *query, const Bitmapset *outputs, const PinnedScope *outer) {
        check_stack_depth();
        CHECK_FOR_INTERRUPTS();
        PinnedScope scope{query, outer};
        for (const Column column : candidates(query, outputs)) {
            if (keeps_values_apart(query, column))
                scope.pinned.push_back(column);
        }
        // Each round pins a further column, if any is left.
        for (size_t before = SIZE_MAX; std::exchange(before, scope.pinned.size()) != scope.pinned.size();)
            pin_by_equalities(scope, as_node(query->jointree));

        for (int rt_index = 1; rt_index <= list_length(query->rtable); rt_index++) {
            Bitmapset *columns = nullptr;
            for (const Column column : scope.pinned) {
                if (column.rt_index == rt_index || query->setOperations != nullptr)
                    columns = bms_add_member(columns, column.number);
            }
            follow_entry(entry_of(query, rt_index), columns, scope);
        }
        follow_other_subqueries(as_node(query), scope);
    }

private:
    // The columns of the query that its pinned outputs come from. Above all windows of the FROM chain the key
    // itself counts too, since only the request's own row matters there.
    Vector<Column> candidates(const Query *query, const Bitmapset *outputs) const {
        Vector<Column> columns;
        for (int number = -1; (number = bms_next_member(outputs, number)) >= 0;) {
            if (const std::optional<Column> column = column_of(query, output_of(query, number)))
                columns.push_back(*column);
        }
        const auto level = std::ranges::find(chain_.levels(), query, &ChainLevel::query);
        const auto at = static_cast<int>(level - chain_.levels().begin());
        if (key_ == nullptr || at > chain_.window_level().value_or(chain_.last_level()))
            return columns;
        for (const Var *column : each<Var>(all_columns(level->entry(), level->rt_index))) {
            const auto *source =
                reinterpret_cast<const Var *>(without_relabeling(chain_.of_table(column, at)));
            if (source != nullptr && IsA(source, Var) && source->varattno == key_->varattno)
                columns.push_back({level->rt_index, column->varattno});
        }
        return columns;
    }

    void follow_entry(const RangeTblEntry *entry, const Bitmapset *pinned, const PinnedScope &scope) {
        if (entry->rtekind == RTE_SUBQUERY)
            return follow(entry->subquery, pinned, &scope);
        if (is_read_view(entry))
            return follow(view_query(entry->relid), pinned, nullptr);
        const AttrNumber column = is_read_relation(entry) ? citus::distribution_column(entry->relid) : 0;
        if (column != InvalidAttrNumber && !bms_is_member(column, pinned))
            unconfined_ = entry->relid;
    }

    // Follows the subqueries in expressions and WITH clauses.
    void follow_other_subqueries(Node *node, const PinnedScope &scope) {
        check_stack_depth();
        for_each_child(node, [&](Node *child) {
            if (!IsA(child, Query))
                follow_other_subqueries(child, scope);
            else if (std::ranges::count(each<RangeTblEntry>(scope.query->rtable), castNode(Query, child),
                                        &RangeTblEntry::subquery) == 0)
                follow(castNode(Query, child), nullptr, &scope);
        });
    }

    FromChain chain_;
    const Var *key_;
    Oid unconfined_ = InvalidOid;
};

} // namespace

Oid unconfined_table(Query *query, const Var *key) {
    Proof proof(query, key);
    proof.follow(query, nullptr, nullptr);
    return proof.unconfined();
}

} // namespace feature_ext::serving
