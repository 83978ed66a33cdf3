#include "citus/placement.h"

#include "pg/citus.h"
#include "pg/memory.h"
#include "pg/query_reading.h"
#include "query/comparisons.h"
#include "query/lineage.h"

extern "C" {
#include <optimizer/optimizer.h>
#include <utils/lsyscache.h>
#include <utils/typcache.h>
}

namespace feature_ext::citus {
namespace {

// Where a group of rows lies. An expression is "fixed" if it has one value in all rows of the group.
struct Placement {
    Oid scattered_over = InvalidOid;
    bool is_on_one_shard = false;
};

// Adds the expressions that the WHERE clause equates with something that is the same for all rows.
List *with_equated(const List *expressions, const Query *query) {
    List *fixed = list_copy(expressions);
    for (Node *condition : each<Node>(conjuncts(query->jointree->quals))) {
        const std::optional<BtreeComparison> equality = as_equality(condition);
        if (!equality)
            continue;
        for (const BtreeComparison &way : equality->both_ways()) {
            if (!contain_vars_of_level(way.right, 0))
                fixed = lappend(fixed, way.left);
        }
    }
    return fixed;
}

// Whether the expressions select every field of a composite value, and so fix the whole of it.
bool has_all_fields(const List *expressions, const Expr *composite) {
    Bitmapset *fields = nullptr;
    for (const FieldSelect *field : each<FieldSelect>(expressions)) {
        if (IsA(field, FieldSelect) && equal(field->arg, composite))
            fields = bms_add_member(fields, field->fieldnum);
    }
    const Oid type = getBaseType(exprType(as_node(composite)));
    return type != RECORDOID && bms_num_members(fields) == lookup_rowtype_tupdesc_copy(type, -1)->natts;
}

Bitmapset *fixed_columns_of(const Query *query, const List *expressions, int rt_index) {
    Bitmapset *columns = nullptr;
    for (Node *expression : each<Node>(expressions)) {
        expression = without_relabeling(expression);
        if (IsA(expression, FieldSelect) &&
            has_all_fields(expressions, castNode(FieldSelect, expression)->arg))
            expression = as_node(castNode(FieldSelect, expression)->arg);
        const Var *column = as_input_column(query, expression);
        if (column != nullptr && column->varno == rt_index)
            columns = bms_add_member(columns, column->varattno);
    }
    return columns;
}

// With no LIMIT or OFFSET, Citus sorts each shard's rows by themselves.
bool keeps_stored_order(const Query *query) {
    const bool sorts_all =
        query->sortClause != NIL && (query->limitCount != nullptr || query->limitOffset != nullptr);
    return !query->hasAggs && query->groupClause == NIL && query->distinctClause == NIL && !sorts_all;
}

struct PlacementSearch {
    struct Answer {
        const Query *query;
        const Bitmapset *fixed;
        Placement placement;
    };

    Follow follow;
    Vector<Answer> with_queries = {};
};

Placement placement_of_input(const QueryLevel &level, const List *expressions, PlacementSearch &search);

// `fixed` has the numbers of output columns.
Placement placement_of_output(const QueryLevel &level, const Bitmapset *fixed, PlacementSearch &search) {
    check_stack_depth();
    const Query *query = level.query;
    if (query == nullptr || query->commandType != CMD_SELECT ||
        (search.follow == Follow::stored_order && !keeps_stored_order(query)))
        return {};
    if (query->setOperations == nullptr) {
        List *expressions = NIL;
        for (const TargetEntry *column : each<TargetEntry>(query->targetList)) {
            if (bms_is_member(column->resno, fixed))
                expressions = lappend(expressions, column->expr);
        }
        return placement_of_input(level, expressions, search);
    }
    Placement all;
    for (const RangeTblEntry *branch : each<RangeTblEntry>(query->rtable)) {
        const Placement one = placement_of_output({branch->subquery, &level}, fixed, search);
        if (OidIsValid(one.scattered_over))
            return one;
        all.is_on_one_shard = all.is_on_one_shard || one.is_on_one_shard;
    }
    return all;
}

// Caches its results, since WITH queries that each read the previous one twice would otherwise take
// exponential time.
Placement placement_of_with_query(const QueryLevel &level, const Bitmapset *fixed, PlacementSearch &search) {
    for (const PlacementSearch::Answer &answer : search.with_queries) {
        if (answer.query == level.query && bms_equal(answer.fixed, fixed))
            return answer.placement;
    }
    const Placement placement = placement_of_output(level, fixed, search);
    search.with_queries.push_back({level.query, fixed, placement});
    return placement;
}

Placement placement_of_entry(const QueryLevel &level, const RangeTblEntry *entry, const Bitmapset *fixed,
                             PlacementSearch &search) {
    if (entry->rtekind == RTE_CTE)
        return placement_of_with_query(subquery_of(level, entry), fixed, search);
    // A lateral subquery's rows go where those of the other items are.
    if (entry->rtekind == RTE_SUBQUERY && !entry->lateral)
        return placement_of_output(subquery_of(level, entry), fixed, search);
    const AttrNumber column = entry->rtekind == RTE_RELATION ? distribution_column(entry->relid) : 0;
    if (column == InvalidAttrNumber)
        return {};
    return bms_is_member(column, fixed) ? Placement{.is_on_one_shard = true} : Placement{entry->relid};
}

// Citus joins distributed tables on their distribution columns, so if one table's rows are on one shard, all
// are.
Placement placement_of_input(const QueryLevel &level, const List *expressions, PlacementSearch &search) {
    const List *fixed = with_equated(expressions, level.query);
    Placement all;
    for (int rt_index = 0; const RangeTblEntry *entry : each<RangeTblEntry>(level.query->rtable)) {
        CHECK_FOR_INTERRUPTS();
        const Placement one =
            placement_of_entry(level, entry, fixed_columns_of(level.query, fixed, ++rt_index), search);
        if (one.is_on_one_shard)
            return one;
        if (!OidIsValid(all.scattered_over))
            all = one;
    }
    return all;
}

} // namespace

Oid scattering_table(const QueryLevel &level, const List *expressions, Follow follow) {
    PlacementSearch search{follow};
    return placement_of_input(level, expressions, search).scattered_over;
}

bool reads_citus_table(Node *node) {
    check_stack_depth();
    const auto *entry = reinterpret_cast<const RangeTblEntry *>(node);
    bool found = IsA(node, RangeTblEntry) && entry->rtekind == RTE_RELATION && manages_table(entry->relid);
    for_each_child(node, [&](Node *child) { found = found || reads_citus_table(child); });
    return found;
}

} // namespace feature_ext::citus
