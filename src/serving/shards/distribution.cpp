#include "serving/shards/distribution.h"

#include "pg/citus.h"
#include "pg/names.h"
#include "pg/range_table.h"
#include "query/comparisons.h"
#include "query/lineage.h"
#include "serving/analysis/from_chain.h"
#include "serving/service.h"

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

// Proves that a request needs only its own key's rows of each distributed table. A column is pinned if only
// those rows matter in which it equals the key. That passes from a query to its subqueries, and along
// equalities. The distribution column of each table must end up pinned.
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

// A distributed table of which a request may need rows with other keys than its own, or InvalidOid. `key` is
// a column of the first table as varno 1, or null if the view has no such column.
Oid unconfined_table(Query *query, const Var *key) {
    Proof proof(query, key);
    proof.follow(query, nullptr, nullptr);
    return proof.unconfined();
}

List *with_tables_of(const Query *query, List *tables) {
    check_stack_depth();
    const List *relations = relations_read(query);
    for (int at = 0; at < list_length(relations); at++) {
        const Oid relation = list_nth_oid(relations, at);
        tables = get_rel_relkind(relation) == RELKIND_VIEW ? with_tables_of(view_query(relation), tables)
                                                           : list_append_unique_oid(tables, relation);
    }
    return tables;
}

// Chooses the table whose shard routes a request. A reference table is on every node, so any other is
// preferred.
Oid choose_anchor(const List *tables) {
    Oid anchor = InvalidOid;
    for (int at = 0; at < list_length(tables); at++) {
        const Oid table = list_nth_oid(tables, at);
        if (citus::manages_table(table) && (!OidIsValid(anchor) || citus::is_reference_table(anchor)))
            anchor = table;
    }
    return anchor;
}

void check_colocation(const List *tables, Oid anchor, const char *service) {
    for (int at = 0; at < list_length(tables); at++) {
        const Oid table = list_nth_oid(tables, at);
        if (table != anchor && !citus::is_reference_table(table) && !citus::are_colocated(table, anchor))
            ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                    errmsg("feature service \"%s\" cannot read both \"%s\" and Citus table \"%s\"", service,
                           get_rel_name(table), get_rel_name(anchor)),
                    errdetail("A request is answered on one node, and their rows are not colocated."),
                    errhint("Colocate them, make one a reference table, or make a service for each."));
    }
}

// A distributed table of which a request needs rows that have another key than its field of this name.
Oid scattered_table(const ServedView &view, const RequestField &key) {
    const auto fields = view.fields();
    const auto own = std::ranges::find_if(fields, [&](const RequestField &field) {
        // A stored row that is looked up supplies the other fields itself.
        return same_name(field.name, key.name) && field.type == key.type &&
               (view.has_lookup() ? field.is_lookup_key && !field.is_lookup_time() : field.is_key);
    });
    return unconfined_table(view.query(), own != fields.end() ? own->column(own - fields.begin()) : nullptr);
}

struct Obstacle {
    const ServicePart *part = nullptr;
    Oid table = InvalidOid;
};

Obstacle find_obstacle(std::span<const ServicePart> parts, const RequestField &key) {
    for (const ServicePart &part : parts) {
        if (const Oid table = scattered_table(part.view, key); OidIsValid(table))
            return {&part, table};
    }
    return {};
}

} // namespace

List *tables_of(std::span<const ServicePart> parts) {
    List *tables = NIL;
    for (const ServicePart &part : parts)
        tables = with_tables_of(part.view.query(), tables);
    return tables;
}

const Distribution *find_distribution(std::span<const ServicePart> parts, const char *service) {
    List *tables = citus::is_installed() ? tables_of(parts) : NIL;
    const Oid anchor = choose_anchor(tables);
    if (!OidIsValid(anchor))
        return nullptr;
    check_colocation(tables, anchor, service);
    const AttrNumber column = citus::distribution_column(anchor);
    if (column == InvalidAttrNumber)
        return make<Distribution>(Distribution{tables, anchor, nullptr, nullptr});

    const RequestField no_key{nullptr, InvalidOid, -1, InvalidOid};
    Obstacle obstacle = find_obstacle(parts, no_key);
    for (const ServicePart &part : parts) {
        for (AttrNumber number = 0; const RequestField &field : part.view.fields()) {
            number++;
            if (!field.is_key && !field.is_lookup_key)
                continue;
            const Obstacle own = find_obstacle(parts, field);
            if (own.part == nullptr)
                return make<Distribution>(Distribution{tables, anchor, &field, &part});
            if (part.view.table() == anchor && number == column)
                obstacle = own;
        }
    }
    Assert(obstacle.part != nullptr);
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("\"%s\" cannot be served, because a request needs several shards of \"%s\"",
                   get_rel_name(obstacle.part->view.relation()), get_rel_name(obstacle.table)),
            errdetail("Windows and joins must tie its distribution column \"%s\" to one key of the request, "
                      "which is the same for all views of the service.",
                      get_attname(obstacle.table, citus::distribution_column(obstacle.table), false)),
            errhint("Partition and join by that column, or make the table a reference table."));
    pg_unreachable();
}

} // namespace feature_ext::serving
