#include "serving/rewrite/stored_row.h"

#include "pg/range_table.h"
#include "query/partition_order.h"
#include "serving/rewrite/history.h"
#include "serving/rewrite/request_rows.h"
#include "serving/shards/current_shard.h"

extern "C" {
#include <access/sysattr.h>
#include <parser/parse_oper.h>
}

namespace feature_ext::serving {
namespace {

void add_order(Query *query, Node *value, SortByDir direction) {
    query->sortClause = lappend(query->sortClause, sort_key(query, value, direction));
}

Node *is_wanted(const RowLookup &lookup, Node *(*of_request)(const Node *)) {
    List *conditions = NIL;
    for (Node *key : each<Node>(lookup.keys)) {
        Oid equality = InvalidOid;
        get_sort_group_operators(exprType(key), false, true, false, nullptr, &equality, nullptr, nullptr);
        conditions = lappend(conditions,
                             make_opclause(equality, BOOLOID, false, as_expression(copy_node(key)),
                                           as_expression(of_request(key)), InvalidOid, exprCollation(key)));
    }
    Node *time = as_node(lookup.time);
    if (time != nullptr)
        conditions = lappend(conditions, builtin_operation("<=", time, of_request(time)));
    if (time != nullptr && lookup.max_age != nullptr) {
        Node *age = as_node(makeConst(INTERVALOID, -1, InvalidOid, sizeof(Interval),
                                      PointerGetDatum(lookup.max_age), false, false));
        conditions =
            lappend(conditions, builtin_operation(">=", time, builtin_operation("-", of_request(time), age)));
    }
    return as_node(make_ands_explicit(conditions));
}

// Keeps only the latest row. Of rows that tie, the last in position wins.
void keep_latest(Query *stored, const RowLookup &lookup) {
    if (lookup.time != nullptr)
        add_order(stored, as_node(lookup.time), SORTBY_DESC);
    const RangeTblEntry *table = entry_of(stored, 1);
    if (table->relkind == RELKIND_PARTITIONED_TABLE)
        add_order(stored,
                  ordinal_among(partitions_in_order(holder_of(table->relid)),
                                as_node(makeVar(1, TableOidAttributeNumber, OIDOID, -1, InvalidOid, 0))),
                  SORTBY_DESC);
    if (table->relkind != RELKIND_VIEW && table->relkind != RELKIND_FOREIGN_TABLE)
        add_order(stored, as_node(makeVar(1, SelfItemPointerAttributeNumber, TIDOID, -1, InvalidOid, 0)),
                  SORTBY_DESC);
    stored->limitCount = bigint_constant(1);
}

void keep_match(Query *stored, const RowLookup &lookup, Node *(*of_request)(const Node *)) {
    for (Var *key : each<Var>(lookup.keys))
        require_column_privilege(stored, key);
    if (lookup.time != nullptr)
        require_column_privilege(stored, lookup.time);
    add_condition(stored, is_wanted(lookup, of_request));
    keep_latest(stored, lookup);
}

// Turns a column of the table into the request's column of the same number. The batch is varno 1 of the query
// above.
Node *of_outer_request(const Node *column) {
    auto *outer = castNode(Var, copy_node(column));
    outer->varlevelsup = 1;
    return as_node(outer);
}

// Adds LEFT JOIN LATERAL subquery ON true. The subquery gets range table index 2, and the join 3.
void left_join_lateral(Query *query, Query *subquery) {
    auto *right = makeNode(RangeTblEntry);
    right->eref = makeAlias("stored", NIL);
    hold_subquery(right, subquery);
    right->lateral = true;
    auto *entry = makeNode(RangeTblEntry);
    entry->rtekind = RTE_JOIN;
    entry->jointype = JOIN_LEFT;
    entry->eref = makeAlias("unnamed_join", NIL);
    query->rtable = lappend(lappend(query->rtable, right), entry);

    auto *reference = makeNode(RangeTblRef);
    reference->rtindex = 2;
    auto *join = makeNode(JoinExpr);
    join->jointype = JOIN_LEFT;
    join->larg = nth<Node>(query->jointree->fromlist, 0);
    join->rarg = as_node(reference);
    join->quals = makeBoolConst(true, false);
    join->rtindex = 3;
    query->jointree->fromlist = list_of(join);
}

} // namespace

void rewrite_for_lookup(Query *query, const RowLookup &lookup) {
    const FromChain chain(query);
    const ChainLevel &bottom = chain.levels().back();
    const TableParts parts = take_table(bottom.query, bottom.rt_index, one_request());
    if (lookup.time != nullptr) {
        const Var *time = lookup.time;
        nth<TargetEntry>(parts.requests->targetList, time->varattno - 1)->expr =
            as_expression(makeNullConst(time->vartype, time->vartypmod, InvalidOid));
    }
    add_output(parts.stored, bigint_constant(0), "rank");
    add_output(parts.requests, bigint_constant(1), "rank");
    keep_match(parts.stored, lookup, for_request);

    Query *row = select_all_from(union_all(select_all_from(parts.stored), parts.requests));
    add_order(row, output_of(row, list_length(row->targetList)), SORTBY_ASC);
    row->limitCount = bigint_constant(1);
    hold_subquery(bottom.entry(), row);
}

Query *join_stored_rows(Query *query, const RowLookup &lookup, QueryEnvironment *environment) {
    const FromChain chain(query);
    const ChainLevel &bottom = chain.levels().back();
    Query *rows = batch_of_requests(environment);
    const auto number = static_cast<AttrNumber>(list_length(entry_of(rows, 1)->coltypes));
    Query *stored = take_table(bottom.query, bottom.rt_index, one_request()).stored;
    if (list_length(stored->targetList) != number - 1)
        return nullptr;
    for (TargetEntry *column : each<TargetEntry>(stored->targetList)) {
        Node *value = nulled_by_join(as_node(makeVarFromTargetEntry(2, column)), 3);
        if (IsA(column->expr, Var) &&
            std::ranges::count(each<Var>(lookup.keys), column->resno, &Var::varattno) > 0) {
            auto *either = makeNode(CoalesceExpr);
            *either = {either->xpr, exprType(value), exprCollation(value),
                       list_of(value, copy_node(column->expr)), -1};
            value = as_node(either);
        }
        add_output(rows, value, column->resname);
    }
    if (lookup.time != nullptr)
        add_output(rows, as_node(copy_node(lookup.time)), "time");
    add_output(rows, as_node(makeVar(1, number, INT8OID, -1, InvalidOid, 0)), "number");
    keep_match(stored, lookup, of_outer_request);
    left_join_lateral(rows, stored);
    return rows;
}

} // namespace feature_ext::serving
