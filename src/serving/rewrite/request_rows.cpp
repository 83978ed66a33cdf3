#include "serving/rewrite/request_rows.h"

#include "pg/range_table.h"
#include "serving/rewrite/history.h"

extern "C" {
#include <access/sysattr.h>
#include <catalog/heap.h>
#include <parser/parse_relation.h>
#include <storage/itemptr.h>
#include <utils/lsyscache.h>
#include <utils/typcache.h>
}

namespace feature_ext::serving {
namespace {

Node *column_of(const FormData_pg_attribute *column) {
    return as_node(makeVar(1, column->attnum, column->atttypid, column->atttypmod, column->attcollation, 0));
}

Node *null_of(const FormData_pg_attribute *column) {
    return as_node(column->attisdropped
                       ? makeNullConst(INT4OID, -1, InvalidOid)
                       : makeNullConst(column->atttypid, column->atttypmod, column->attcollation));
}

Node *row_of(Oid type, const List *columns, int count) {
    auto *row = makeNode(RowExpr);
    for (const TargetEntry *column : each<TargetEntry>(columns).first(count))
        row->args = lappend(row->args, copy_node(column->expr));
    row->row_typeid = type;
    row->row_format = COERCE_IMPLICIT_CAST;
    row->location = -1;
    return as_node(row);
}

void renumber(Query *query, int rt_index, int from, int to) {
    for_each_var(as_node(query), [=](Var *column, Index depth) {
        if (column->varlevelsup == depth && column->varno == rt_index && column->varattno == from)
            column->varattno = column->varattnosyn = static_cast<AttrNumber>(to);
    });
}

} // namespace

Node *system_column_of_request(AttrNumber number) {
    if (number == TableOidAttributeNumber)
        return as_node(
            makeConst(OIDOID, -1, InvalidOid, sizeof(Oid), ObjectIdGetDatum(OID_MAX), false, true));
    if (number != SelfItemPointerAttributeNumber)
        return null_of(SystemAttributeDefinition(number));
    auto *last = make<ItemPointerData>();
    ItemPointerSet(last, MaxBlockNumber, MaxOffsetNumber);
    return as_node(
        makeConst(TIDOID, -1, InvalidOid, sizeof(ItemPointerData), PointerGetDatum(last), false, false));
}

Query *one_request() {
    return empty_select();
}

Query *batch_of_requests(QueryEnvironment *environment) {
    ParseState *state = make_parsestate(nullptr);
    state->p_queryEnv = environment;
    return empty_select(
        addRangeTableEntryForENR(state, makeRangeVar(nullptr, pstrdup(batch_name), -1), true)->p_rte);
}

TableParts take_table(Query *query, int rt_index, Query *requests) {
    const RangeTblEntry *table = entry_of(query, rt_index);
    const Oid row_type = get_rel_type_id(table->relid);
    TupleDesc columns = lookup_rowtype_tupdesc_copy(row_type, -1);
    const List *read = columns_read(query, rt_index);
    Query *stored = empty_select(makeNode(RangeTblEntry));
    stored->rtable = NIL;
    move_table(query, table, stored);

    for (int at = 0; at < columns->natts; at++) {
        const auto *column = TupleDescAttr(columns, at);
        // The user need have no right to the others.
        const bool is_read =
            !column->attisdropped && (list_member_int(read, at + 1) || list_member_int(read, 0));
        Node *value = is_read ? column_of(column) : null_of(column);
        add_output(stored, value, NameStr(column->attname));
        add_output(requests, requests->rtable == NIL ? for_request(value) : copy_node(value),
                   NameStr(column->attname));
    }
    for (int number = 0; number > FirstLowInvalidHeapAttributeNumber; number--) {
        if (!list_member_int(read, number))
            continue;
        const auto *column =
            number < 0 ? SystemAttributeDefinition(static_cast<AttrNumber>(number)) : nullptr;
        const char *name = column != nullptr ? NameStr(column->attname) : "row";
        add_output(stored,
                   column != nullptr ? column_of(column)
                                     : as_node(makeVar(1, 0, row_type, -1, InvalidOid, 0)),
                   name);
        add_output(requests,
                   column != nullptr ? system_column_of_request(column->attnum)
                                     : row_of(row_type, requests->targetList, columns->natts),
                   name);
        renumber(query, rt_index, number, list_length(stored->targetList));
    }
    return {stored, requests};
}

} // namespace feature_ext::serving
