#include "serving/rewrite/table_reads.h"

#include "pg/statements.h"
#include "query/declared_position.h"
#include "query/partition_order.h"
#include "query/subqueries.h"
#include "serving/analysis/leaks.h"
#include "serving/rewrite/history.h"
#include "serving/rewrite/request_rows.h"
#include "serving/shards/current_shard.h"
#include "snapshots/history_access.h"
#include "snapshots/read_query.h"

extern "C" {
#include <access/sysattr.h>
#include <access/transam.h>
#include <catalog/pg_proc.h>
#include <parser/parse_oper.h>
#include <tcop/tcopprot.h>
#include <utils/acl.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::serving {
namespace {

using RelationTest = FunctionRef<bool(Oid)>;

bool reads_any(const Query *query, RelationTest is_wanted) {
    check_stack_depth();
    const List *relations = relations_read(query);
    for (int at = 0; at < list_length(relations); at++) {
        const Oid relation = list_nth_oid(relations, at);
        if (is_wanted(relation) ||
            (get_rel_relkind(relation) == RELKIND_VIEW && reads_any(view_query(relation), is_wanted)))
            return true;
    }
    return false;
}

struct TableRead {
    Query *query;
    int rt_index;

    RangeTblEntry *entry() const { return entry_of(query, rt_index); }
};

// Where the query reads the wanted tables, once the views that lead to them are expanded.
Vector<TableRead> find_reads(Query *root, RelationTest is_wanted) {
    Vector<TableRead> table_reads;
    for_each_query(as_node(root), [&](Query *query) {
        for (int rt_index = 1; rt_index <= list_length(query->rtable); rt_index++) {
            RangeTblEntry *entry = entry_of(query, rt_index);
            if (!is_read_relation(entry))
                continue;
            if (!is_read_view(entry)) {
                if (is_wanted(entry->relid))
                    table_reads.push_back({query, rt_index});
            } else if (Query *rows = view_query(entry->relid); reads_any(rows, is_wanted)) {
                if (const AclResult result = pg_class_aclcheck(entry->relid, GetUserId(), ACL_SELECT);
                    result != ACLCHECK_OK)
                    aclcheck_error(result, OBJECT_VIEW, get_rel_name(entry->relid));
                hold_subquery(entry, rows);
            }
        }
    });
    return table_reads;
}

// Puts the table in a subquery of its own, and gives that.
Query *isolate(const TableRead &table_read) {
    Query *rows = take_table(table_read.query, table_read.rt_index, one_request()).stored;
    hold_subquery(table_read.entry(), rows);
    return rows;
}

[[noreturn]] void refuse_as_of(const char *detail, const char *hint) {
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("cannot make the training set as of an earlier time"), errdetail_internal("%s", detail),
            errhint("%s", hint));
    pg_unreachable();
}

void refuse_hidden_reads(Node *node) {
    check_stack_depth();
    if (const Oid function = table_reading_function(node); OidIsValid(function))
        refuse_as_of(psprintf("Function %s may read a table as it is today.", get_func_name(function)),
                     "Join the table instead. If the function reads none, declare it IMMUTABLE.");
    if (reads_clock(node))
        refuse_as_of("A feature reads the clock.", "Use the time of the feature's own row instead.");
    if (const Oid function = IsA(node, FuncExpr) ? castNode(FuncExpr, node)->funcid : InvalidOid;
        OidIsValid(function) && function < FirstNormalObjectId &&
        func_volatile(function) == PROVOLATILE_VOLATILE)
        refuse_as_of(psprintf("Function %s gives another value each time.", get_func_name(function)),
                     "Store its value in a column, or use a hash of the row.");
    for (const RangeTblEntry *entry :
         each<RangeTblEntry>(IsA(node, Query) ? castNode(Query, node)->rtable : NIL)) {
        if (is_read_view(entry))
            refuse_hidden_reads(as_node(view_query(entry->relid)));
        else if (entry->rtekind == RTE_FUNCTION && OidIsValid(relation_of(entry)))
            refuse_as_of(psprintf("Table \"%s\" is read through a function or a SNAPSHOT clause.",
                                  get_rel_name(relation_of(entry))),
                         "Read the table itself.");
    }
    for_each_child(node, [](Node *child) { refuse_hidden_reads(child); });
}

// Raises an error now if the user may not read the table's history. The read checks that itself, but on the
// inner side of an outer join it might never run.
void check_history_right(const snapshots::SnapshotRead &read) {
    if (snapshots::may_read_history(read.tracked))
        return;
    Query *query = select_all_from(snapshots::make_read_query(read));
    query->limitCount = bigint_constant(1);
    constexpr const char *text = "a read of snapshots";
    run_executor(pg_plan_query(query, text, 0, nullptr), text, None_Receiver);
}

// The Vars inside each COALESCE(ctid) of this table, which stands for the ctid in its history.
Vector<Var *> history_ctids(const TableRead &table_read) {
    Vector<Var *> found;
    any_node(list_of(table_read.query->targetList, table_read.query->jointree), [&](Node *node) {
        const List *values = IsA(node, CoalesceExpr) ? castNode(CoalesceExpr, node)->args : NIL;
        auto *column = list_length(values) == 1 ? nth<Var>(values, 0) : nullptr;
        if (column != nullptr && IsA(column, Var) && column->varno == table_read.rt_index &&
            column->varlevelsup == 0 && column->varattno == SelfItemPointerAttributeNumber)
            found.push_back(column);
        return false;
    });
    return found;
}

Node *first_not_null(List *values) {
    auto *choice = makeNode(CoalesceExpr);
    *choice = {choice->xpr, exprType(nth<Node>(values, 0)), InvalidOid, values, -1};
    return as_node(choice);
}

// A part of a position that is NULL sorts last, as a request does.
Node *or_last(const Node *value, AttrNumber column) {
    return first_not_null(list_of(copy_node(value), system_column_of_request(column)));
}

void read_snapshot(const TableRead &table_read, TimestampTz time) {
    const Oid table = table_read.entry()->relid;
    const std::optional<snapshots::Tracked> tracked = snapshots::find_tracked(table);
    if (!tracked)
        refuse_as_of(psprintf("Table \"%s\" is not tracked.", get_rel_name(table)),
                     "Call feature_ext.track on it. Its snapshots start then.");
    if (tracked->table != table || table_read.entry()->tablesample != nullptr ||
        table_read.query->rowMarks != NIL ||
        (!table_read.entry()->inh && table_read.entry()->relkind == RELKIND_PARTITIONED_TABLE))
        refuse_as_of(psprintf("Only a part of table \"%s\" is read, or its rows are locked.",
                              get_rel_name(tracked->table)),
                     "Read the whole table, with a WHERE clause.");

    const Vector<Var *> in_history = history_ctids(table_read);
    Query *rows = isolate(table_read);
    Bitmapset *columns = nullptr;
    const List *numbers = columns_read(rows, 1);
    for (int at = 0; at < list_length(numbers); at++)
        columns =
            list_nth_int(numbers, at) >= 0 ? bms_add_member(columns, list_nth_int(numbers, at)) : columns;
    const char *last = psprintf(INT64_FORMAT, snapshots::snapshot_at(table, time));
    const snapshots::SnapshotRead read{
        *tracked,
        snapshots::SliceRows::written,
        snapshots::constant_bound("HEAD"),
        snapshots::constant_bound(last),
        snapshots::estimate_share(*tracked, "HEAD", last, snapshots::SliceRows::written),
        columns};
    check_history_right(read);
    Query *snapshot = snapshots::make_read_query(read);

    auto *whole_row = makeNode(RowExpr);
    *whole_row = {.xpr = whole_row->xpr,
                  .args = NIL,
                  .row_typeid = get_rel_type_id(table),
                  .row_format = COERCE_IMPLICIT_CAST,
                  .colnames = NIL,
                  .location = -1};
    for (TargetEntry *column : each<TargetEntry>(snapshot->targetList))
        whole_row->args =
            column->resjunk ? whole_row->args : lappend(whole_row->args, makeVarFromTargetEntry(1, column));
    const auto width = static_cast<AttrNumber>(list_length(whole_row->args));
    // The position is the partition if there are several, the ctid, and the ctid in the history.
    const RowPosition position = declared_position(snapshot, snapshot->targetList);
    add_output(snapshot,
               position.keys.size() > 2 ? or_last(position.keys.front().value, TableOidAttributeNumber)
                                        : as_node(makeConst(OIDOID, -1, InvalidOid, sizeof(Oid),
                                                            ObjectIdGetDatum(1), false, true)),
               "tableoid");
    add_output(snapshot, or_last(position.keys.rbegin()[1].value, SelfItemPointerAttributeNumber), "ctid");
    add_output(snapshot, or_last(position.keys.back().value, SelfItemPointerAttributeNumber), "history_ctid");
    hold_subquery(entry_of(rows, 1), snapshot);

    for (TargetEntry *output : each<TargetEntry>(rows->targetList)) {
        auto *column = reinterpret_cast<Var *>(output->expr);
        if (!IsA(column, Var) || column->varattno > 0)
            continue;
        if (column->varattno == 0)
            output->expr = as_expression(whole_row);
        else if (column->varattno == TableOidAttributeNumber ||
                 column->varattno == SelfItemPointerAttributeNumber)
            column->varattno = column->varattnosyn =
                static_cast<AttrNumber>(width + (column->varattno == TableOidAttributeNumber ? 1 : 2));
        else
            refuse_as_of(psprintf("A system column of table \"%s\" is read.", get_rel_name(table)),
                         "Snapshots do not keep it.");
    }
    for (Var *column : in_history) {
        Var *value = makeVar(1, static_cast<AttrNumber>(width + 3), TIDOID, -1, InvalidOid, 0);
        column->varattno = column->varattnosyn =
            add_column(table_read.query, table_read.rt_index, as_expression(value), "history_ctid")->varattno;
    }
}

Node *of_event(const Node *expression, const StoredEvent &event) {
    const RowIdentity identity = row_identity();
    return for_request(replace_nodes(expression, [&](Node *node) -> Node * {
        for (int number = event.offset + event.width + 1; const Node *key : identity) {
            if (equal(node, key))
                return as_node(makeVar(1, static_cast<AttrNumber>(number), exprType(key), -1, InvalidOid, 0));
            number++;
        }
        if (!IsA(node, Var))
            return nullptr;
        Var *column = copy_node(castNode(Var, node));
        column->varattno = static_cast<AttrNumber>(event.offset + column->varattno);
        return as_node(column);
    }));
}

// Whether the row's value is below the event's.
Node *is_before(Node *value, const StoredEvent &event) {
    Oid less = InvalidOid;
    get_sort_group_operators(exprType(value), true, false, false, &less, nullptr, nullptr, nullptr);
    return as_node(make_opclause(less, BOOLOID, false, as_expression(copy_node(value)),
                                 as_expression(of_event(value, event)), InvalidOid, exprCollation(value)));
}

Node *arrived_before(const StoredEvent &event) {
    if (event.tie_breaker != nullptr)
        return is_before(as_node(event.tie_breaker), event);
    const auto by = [&](Node *key, Node *order, Node *among_equals) {
        Node *is_equal = builtin_operation("=", copy_node(key), of_event(key, event));
        return as_node(
            make_orclause(list_of(make_and_qual(is_equal, among_equals), is_before(order, event))));
    };
    const auto [partition, ctid, history_ctid] = row_identity();
    Node *in_table =
        event.is_from_snapshot ? by(ctid, ctid, is_before(history_ctid, event)) : is_before(ctid, event);
    const Vector<Oid> partitions = partitions_in_order(holder_of(event.table));
    if (partitions.size() <= 1)
        return in_table;
    return by(partition, event.is_from_snapshot ? partition : ordinal_among(partitions, partition), in_table);
}

} // namespace

RowIdentity row_identity() {
    Node *ctid = as_node(makeVar(1, SelfItemPointerAttributeNumber, TIDOID, -1, InvalidOid, 0));
    return {as_node(makeVar(1, TableOidAttributeNumber, OIDOID, -1, InvalidOid, 0)), ctid,
            first_not_null(list_of(copy_node(ctid)))};
}

bool reads_relation(const Query *query, Oid relation) {
    return reads_any(query, [relation](Oid other) { return other == relation; });
}

void read_as_of(Query *query, TimestampTz time, Untracked untracked) {
    if (untracked == Untracked::refused)
        refuse_hidden_reads(as_node(query));
    const auto is_wanted = [untracked](Oid table) {
        return get_rel_relkind(table) != RELKIND_VIEW &&
               (untracked == Untracked::refused || snapshots::find_tracked(table).has_value());
    };
    for (const TableRead &table_read : find_reads(query, is_wanted))
        read_snapshot(table_read, time);
}

void read_before(Query *query, const StoredEvent &event) {
    for (const TableRead &table_read : find_reads(query, [&](Oid table) { return table == event.table; })) {
        // A row that came late is seen by the events that follow it in time, as it is in the view.
        List *earlier = NIL;
        for (Node *time : each<Node>(event.times)) {
            auto *test = makeNode(BooleanTest);
            *test = {test->xpr, as_expression(is_before(time, event)), IS_NOT_FALSE, -1};
            earlier = lappend(earlier, test);
        }
        Node *condition = arrived_before(event);
        add_condition(isolate(table_read),
                      earlier == NIL
                          ? condition
                          : as_node(make_orclause(list_of(make_ands_explicit(earlier), condition))));
    }
}

} // namespace feature_ext::serving
