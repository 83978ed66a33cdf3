#include "nodes/asof/positions.h"

#include "pg/range_table.h"
#include "query/last_match.h"
#include "query/lineage.h"
#include "query/subqueries.h"

extern "C" {
#include <access/table.h>
#include <catalog/pg_am.h>
#include <catalog/pg_inherits.h>
#include <nodes/makefuncs.h>
#include <parser/parsetree.h>
#include <utils/acl.h>
#include <utils/rel.h>
}

namespace feature_ext::join {
namespace {

// Each ctids_of function returns expressions that give the stored order of some rows, or NIL if they have no
// ctid. It may have changed the query even then, so add_positions() works on a copy.
List *ctids_of_from_item(Query *query, Node *from_item, bool is_in_join);

bool is_heap(const RangeTblEntry *entry) {
    Relation table = table_open(entry->relid, NoLock);
    const bool result = table->rd_rel->relam == HEAP_TABLE_AM_OID;
    table_close(table, NoLock);
    return result || entry->relkind == RELKIND_PARTITIONED_TABLE;
}

List *ctids_of_table(Query *query, int rt_index) {
    const RangeTblEntry *entry = rt_fetch(rt_index, query->rtable);
    // A right to read some columns does not cover ctid.
    if (!is_heap(entry) || pg_class_aclcheck(entry->relid, GetUserId(), ACL_SELECT) != ACLCHECK_OK)
        return NIL;
    List *columns = list_of(makeVar(rt_index, SelfItemPointerAttributeNumber, TIDOID, -1, InvalidOid, 0));
    if (entry->relkind == RELKIND_PARTITIONED_TABLE || (entry->inh && has_subclass(entry->relid)))
        columns = lcons(makeVar(rt_index, TableOidAttributeNumber, OIDOID, -1, InvalidOid, 0), columns);
    for (Var *column : each<Var>(columns))
        require_column_privilege(query, column);
    return columns;
}

List *ctids_of_from_list(Query *query, const List *from_items, bool is_in_join) {
    List *columns = NIL;
    for (Node *from_item : each<Node>(from_items)) {
        List *more = ctids_of_from_item(query, from_item, is_in_join);
        if (more == NIL)
            return NIL;
        columns = list_concat(columns, more);
    }
    return columns;
}

List *ctids_of_join(Query *query, const JoinExpr *join) {
    if (join->alias != nullptr)
        return NIL;
    const bool adds_no_rows =
        IsA(join->rarg, RangeTblRef) &&
        is_last_match(rt_fetch(castNode(RangeTblRef, join->rarg)->rtindex, query->rtable));
    return ctids_of_from_list(query, adds_no_rows ? list_of(join->larg) : list_of(join->larg, join->rarg),
                              true);
}

// Whether each row comes from one row of the FROM clause, and the query asks for no order of its own.
bool keeps_rows(const Query *query) {
    return !query->hasAggs && !query->hasTargetSRFs && query->groupClause == NIL &&
           query->groupingSets == NIL && query->havingQual == nullptr && query->distinctClause == NIL &&
           query->sortClause == NIL;
}

List *ctids_of_query(Query *query);

// The number of the branch, then its ctids, which must be alike in all branches.
List *ctids_of_union(Query *query) {
    const List *branches = union_all_branches(query);
    List *first_columns = NIL;
    List *first_types = NIL;
    for (int number = 1; RangeTblEntry * branch : each<RangeTblEntry>(branches)) {
        const auto entries = each<RangeTblEntry>(query->rtable);
        const int rt_index = static_cast<int>(std::ranges::find(entries, branch) - entries.begin()) + 1;
        List *values = ctids_of_query(branch->subquery);
        if (values == NIL)
            return NIL;
        values = lcons(makeConst(INT4OID, -1, InvalidOid, 4, Int32GetDatum(number++), false, true), values);
        List *columns = NIL;
        List *types = NIL;
        for (Expr *value : each<Expr>(values)) {
            columns = lappend(columns, add_column(query, rt_index, value, position_name));
            types = lappend_oid(types, exprType(as_node(value)));
        }
        if (first_columns == NIL) {
            first_columns = columns;
            first_types = types;
        } else if (!equal(types, first_types)) {
            return NIL;
        }
    }
    for (const Var *column : each<Var>(first_columns))
        add_set_operation_column(query, column->vartype, InvalidOid);
    return first_columns;
}

List *ctids_of_query(Query *query) {
    if (!keeps_rows(query))
        return NIL;
    const List *from_items = query->jointree->fromlist;
    return query->setOperations != nullptr
               ? ctids_of_union(query)
               : ctids_of_from_list(query, from_items, list_length(from_items) > 1);
}

List *ctids_of_from_item(Query *query, Node *from_item, bool is_in_join) {
    check_stack_depth();
    if (IsA(from_item, JoinExpr))
        return ctids_of_join(query, castNode(JoinExpr, from_item));
    const int rt_index = castNode(RangeTblRef, from_item)->rtindex;
    const RangeTblEntry *entry = rt_fetch(rt_index, query->rtable);
    if (entry->rtekind == RTE_RELATION)
        return ctids_of_table(query, rt_index);
    // A further column would show in the join's columns, or in the row.
    if (entry->rtekind != RTE_SUBQUERY || is_in_join || reads_whole_row(query, rt_index))
        return NIL;
    List *columns = NIL;
    for (Expr *value : each<Expr>(ctids_of_query(entry->subquery)))
        columns = lappend(columns, add_column(query, rt_index, value, position_name));
    return columns;
}

} // namespace

List *add_positions(Query *query) {
    Query *attempt = copy_node(query);
    List *ctids = ctids_of_from_item(attempt, nth<Node>(attempt->jointree->fromlist, 0), false);
    if (ctids == NIL)
        return list_of(number_rows(query, 1, position_name));
    *query = *attempt;
    return ctids;
}

} // namespace feature_ext::join
