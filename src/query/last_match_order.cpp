#include "query/last_match_order.h"

#include "pg/query_reading.h"
#include "query/last_match.h"
#include "query/lineage.h"
#include "query/partition_order.h"

extern "C" {
#include <access/sysattr.h>
#include <nodes/makefuncs.h>
#include <optimizer/optimizer.h>
}

namespace feature_ext {
namespace {

// Adds the partitions of each table whose tableoid the value may be.
void add_partitions_behind(const QueryLevel &level, const Node *value, Vector<Vector<Oid>> &tables) {
    check_stack_depth();
    CHECK_FOR_INTERRUPTS();
    const auto *column = reinterpret_cast<const Var *>(value);
    if (!IsA(value, Var) || column->varlevelsup != 0)
        return;
    const RangeTblEntry *entry = entry_of(level.query, column->varno);
    if (entry->rtekind == RTE_RELATION && column->varattno == TableOidAttributeNumber)
        tables.push_back(partitions_in_order(entry->relid));
    for (const ColumnSource &source : sources_of(level, column))
        add_partitions_behind(source.level, source.expression, tables);
}

// If the sort key is a tableoid, makes it the ordinal of that partition.
void replace_tableoid(const QueryLevel &level, TargetEntry *key) {
    Vector<Vector<Oid>> tables;
    add_partitions_behind(level, as_node(key->expr), tables);
    if (tables.empty())
        return;
    // In a union of a table and one of its partitions, the table's order serves both.
    std::ranges::sort(tables, std::greater(), &Vector<Oid>::size);
    Vector<Oid> ids = tables.front();
    for (const Vector<Oid> &other : std::span(tables).subspan(1)) {
        if (!other.empty() && std::ranges::count(ids, other.front()) == 0)
            ids.insert(ids.end(), other.begin(), other.end());
    }
    // Serving gives a request this tableoid, so that it counts as stored last.
    ids.push_back(OID_MAX);
    key->expr = as_expression(ordinal_among(ids, as_node(key->expr)));
}

// Replaces the row number by a position, which lets conditions reach the tables and their indexes. The
// position must end in a ctid, by which is_last_match() recognises the join.
void replace_row_number(const QueryLevel &last_match, const Var *number, PositionFinder &positions) {
    Query *query = last_match.query;
    Query *numbered = entry_of(query, 1)->subquery;
    const RowPosition position = positions.of_input({numbered, &last_match});
    if (!position.is_total || position.keys.empty() || exprType(position.keys.back().value) != TIDOID)
        return;
    get_tle_by_resno(numbered->targetList, number->varattno)->expr =
        as_expression(makeNullConst(INT8OID, -1, InvalidOid));
    numbered->windowClause = NIL;
    numbered->hasWindowFuncs = false;
    query->sortClause = list_delete_last(query->sortClause);
    for (const RowPosition::Key &key : positions.of_input(last_match).keys)
        query->sortClause = lappend(query->sortClause, key.reversed().add_to(query));
}

} // namespace

bool is_lowered_join(const RangeTblEntry *entry) {
    // The joins give their limit as a bigint, also in a dump. The parser casts a user's LIMIT 1.
    return picks_by_stored_order(entry) && IsA(entry->subquery->limitCount, Const);
}

void order_last_match(const QueryLevel &last_match, PositionFinder &positions) {
    const Query *query = last_match.query;
    TargetEntry *previous = nullptr;
    for (SortGroupClause *clause : each<SortGroupClause>(query->sortClause)) {
        TargetEntry *key = get_sortgroupclause_tle(clause, query->targetList);
        if (previous != nullptr && previous->resjunk && exprType(as_node(key->expr)) == TIDOID)
            replace_tableoid(last_match, previous);
        previous = key;
    }
    if (const Var *last = castNode(Var, previous->expr); last->vartype != TIDOID)
        replace_row_number(last_match, last, positions);
}

} // namespace feature_ext
