#include "journeys/plan/event_tables.h"

#include "journeys/plan/conditions.h"
#include "pg/query_building.h"
#include "pg/query_reading.h"

extern "C" {
#include <optimizer/optimizer.h>
#include <rewrite/rewriteManip.h>
}

namespace feature_ext::journeys {
namespace {

// The queries that read the single tables: the branches of the UNION ALL, or the subquery itself.
Vector<Query *> branches_of(Query *tables) {
    if (tables->setOperations == nullptr)
        return {tables};
    Vector<Query *> branches;
    for (const RangeTblEntry *entry : each<RangeTblEntry>(tables->rtable))
        branches.push_back(entry->subquery);
    return branches;
}

bool is_plain_union(Query *tables) {
    const auto is_other_operation = [](Node *node) {
        const auto *step = reinterpret_cast<SetOperationStmt *>(node);
        return IsA(node, SetOperationStmt) && (step->op != SETOP_UNION || !step->all);
    };
    if (any_node(tables->setOperations, is_other_operation) || tables->limitCount != nullptr ||
        tables->limitOffset != nullptr)
        return false;
    return std::ranges::all_of(branches_of(tables), [tables](const Query *branch) {
        const auto has_own_type = [branch](const TargetEntry *column) {
            return exprType(output_of(branch, column->resno)) == exprType(as_node(column->expr));
        };
        return branch != nullptr && passes_rows_through(branch) && !branch->hasWindowFuncs &&
               !checkExprHasSubLink(as_node(branch->targetList)) &&
               !contain_volatile_functions(as_node(branch->targetList)) &&
               std::ranges::all_of(each<TargetEntry>(tables->targetList), has_own_type);
    });
}

Node *moved_down(const Node *value, int levels) {
    Node *copy = copy_node(value);
    IncrementVarSublevelsUp(copy, levels, 1);
    return copy;
}

// Whether the query can be planned by itself, and gives the same rows each time that it runs.
bool stands_alone(Query *query) {
    bool reads_outside = false;
    for_each_var(as_node(query),
                 [&](const Var *column, Index depth) { reads_outside |= column->varlevelsup > depth; });
    return !reads_outside && !reads_with_query(as_node(query)) && !contain_volatile_functions(as_node(query));
}

Cost cost_of(const Query *query, ParamListInfo parameters) {
    return planner(copy_node(query), "", 0, parameters)->planTree->total_cost;
}

} // namespace

std::optional<EventTables> EventTables::in(Query *query, const Node *person, const Node *time) {
    if (list_length(query->jointree->fromlist) != 1)
        return std::nullopt;
    Node *first = nth<Node>(query->jointree->fromlist, 0);
    while (IsA(first, JoinExpr) && castNode(JoinExpr, first)->jointype == JOIN_LEFT)
        first = castNode(JoinExpr, first)->larg;
    if (!IsA(first, RangeTblRef))
        return std::nullopt;
    const int rt_index = castNode(RangeTblRef, first)->rtindex;
    const RangeTblEntry *entry = entry_of(query, rt_index);
    if (entry->rtekind != RTE_SUBQUERY || entry->security_barrier || !is_plain_union(entry->subquery))
        return std::nullopt;
    EventTables tables(entry->subquery, rt_index);
    tables.person_ = tables.column_of(person);
    tables.time_ = tables.column_of(time);
    const bool is_known = tables.person_ > 0 && tables.time_ > 0 && prints_as_cast(exprType(person));
    return is_known ? std::optional(tables) : std::nullopt;
}

int EventTables::column_of(const Node *node) const {
    return journeys::column_of(node, rt_index_);
}

EventTables EventTables::copy() const {
    EventTables other = *this;
    other.tables_ = copy_node(tables_);
    return other;
}

void EventTables::add_conditions(int column, FunctionRef<Node *(Node *, int)> condition) const {
    for (Query *branch : branches_of(tables_))
        add_condition(branch, condition(output_of(branch, column), branch == tables_ ? 1 : 2));
}

void EventTables::keep_events() const {
    keep_values(person_);
    add_conditions(time_, [](Node *time, int) { return is_finite(time); });
}

void EventTables::keep_times(const TimeBound &bound) const {
    add_conditions(time_, [&](Node *time, int depth) {
        return (bound.is_upper ? is_before : is_from)(time, moved_down(bound.moment, depth));
    });
}

void EventTables::keep_texts(int column, const ColumnTest &test) const {
    add_conditions(column, [&](Node *value, int depth) {
        return text_passes(value, {test.op, test.collation, moved_down(test.value, depth), test.is_any});
    });
}

void EventTables::keep_values(int column) const {
    add_conditions(column, [](Node *value, int) { return has_value(value); });
}

void EventTables::keep_people_with_events(std::span<const TimeBound> bounds, ParamListInfo parameters) const {
    const EventTables in_range = copy();
    for (const TimeBound &bound : bounds)
        in_range.keep_times(bound);
    if (!stands_alone(in_range.tables_))
        return;
    Query *people = select_all_from(in_range.tables_);
    people->targetList = list_of(nth<TargetEntry>(people->targetList, person_ - 1));
    nth<TargetEntry>(people->targetList, 0)->resno = 1;

    const EventTables fewer = copy();
    fewer.add_conditions(person_, [people](Node *person, int) { return is_in(person, copy_node(people)); });
    if (cost_of(fewer.tables_, parameters) < cost_of(tables_, parameters))
        *tables_ = *fewer.tables_;
}

} // namespace feature_ext::journeys
