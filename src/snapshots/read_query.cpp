#include "snapshots/read_query.h"

#include "pg/query_building.h"
#include "query/declared_position.h"
#include "query/partition_order.h"
#include "snapshots/history.h"
#include "snapshots/history_access.h"
#include "snapshots/snapshots.h"

extern "C" {
#include <access/sysattr.h>
#include <access/table.h>
#include <catalog/pg_collation.h>
#include <catalog/pg_operator.h>
#include <catalog/pg_proc.h>
#include <optimizer/optimizer.h>
#include <parser/parse_relation.h>
#include <rewrite/rewriteHandler.h>
#include <rewrite/rewriteManip.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
#include <utils/syscache.h>
}

namespace feature_ext::snapshots {
namespace {

Expr *by_value(Oid type, Datum value) {
    return as_expression(makeConst(type, -1, InvalidOid, get_typlen(type), value, false, true));
}

// A call of one of the extension's functions. It is found through the catalog, since a lookup by name would
// need the user to have a right on the schema.
Expr *call(const char *name, Oid result, List *arguments) {
    const Oid schema = get_rel_namespace(own_relation("snapshots"));
    Vector<Oid> types;
    for (const Node *argument : each<Node>(arguments))
        types.push_back(exprType(argument));
    const Oid function = GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum(name),
                                         PointerGetDatum(buildoidvector(types.data(), std::ssize(types))),
                                         ObjectIdGetDatum(schema));
    if (!OidIsValid(function))
        elog(ERROR, "function feature_ext.%s is missing", name);
    return as_expression(
        makeFuncExpr(function, result, arguments, InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL));
}

Query *select_from(Relation table) {
    ParseState *state = make_parsestate(nullptr);
    Query *query = empty_select(
        addRangeTableEntryForRelation(state, table, AccessShareLock, nullptr, true, true)->p_rte);
    take_range_table(query, state);
    return query;
}

RangeTblEntry *source_of(const Query *query) {
    return nth<RangeTblEntry>(query->rtable, 0);
}

Node *relabel(const void *value, Oid type, int32 modifier, Oid collation) {
    return applyRelabelType(as_node(value), type, modifier, collation, COERCE_IMPLICIT_CAST, -1, false);
}

Var *column_of(Relation table, AttrNumber number) {
    const FormData_pg_attribute &column = *TupleDescAttr(RelationGetDescr(table), number - 1);
    return makeVar(1, number, column.atttypid, column.atttypmod, column.attcollation, 0);
}

Var *column_of(Relation table, const char *name) {
    const AttrNumber number = get_attnum(RelationGetRelid(table), name);
    if (number <= 0)
        elog(ERROR, "table \"%s\" has no column %s", RelationGetRelationName(table), name);
    return column_of(table, number);
}

Node *system_column(AttrNumber number, Oid type) {
    return as_node(makeVar(1, number, type, -1, InvalidOid, 0));
}

Node *ctid() {
    return system_column(SelfItemPointerAttributeNumber, TIDOID);
}

Node *null_of(Oid type) {
    return as_node(makeNullConst(type, -1, InvalidOid));
}

void refuse_system_columns(Relation table, Node *expression, const char *user) {
    if (std::ranges::any_of(each<Var>(pull_vars_of_level(expression, 0)),
                            [](const Var *column) { return column->varattno < 0; }))
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("cannot read the snapshots of table \"%s\"", RelationGetRelationName(table)),
                errdetail("%s uses a system column, which old rows do not keep.", user));
}

class Branches {
public:
    Branches(const SnapshotRead &read, Relation table, Relation history)
        : read_(read), table_(table), history_(history),
          partitions_(partitions_in_order(read.tracked.table)) {}

    // The branch that reads the table itself. Rewriting adds its row security policies.
    Query *live_rows() const {
        Query *query = select_from(table_);
        Bitmapset *selected = nullptr;
        for (int number = -1; (number = bms_next_member(read_.columns, number)) >= 0;)
            selected = bms_add_member(selected, number - FirstLowInvalidHeapAttributeNumber);
        require_select(query, source_of(query), InvalidOid, selected);
        add_columns(query, [&](AttrNumber number) { return column_of(table_, number); });
        add_output(query, relabel(column_of(table_, stamp_column), INT8OID, -1, InvalidOid), stamp_column);
        add_output(query, bigint_constant(no_stamp), removed_column);
        add_position(query, ordinal_among(partitions_, system_column(TableOidAttributeNumber, OIDOID)),
                     ctid(), null_of(TIDOID));
        if (read_.rows == SliceRows::removed)
            query->jointree->quals = makeBoolConst(false, false);
        return nth<Query>(QueryRewrite(query), 0);
    }

    // The branch that reads the history. Its columns have the same numbers as the table's, so the policies
    // apply to it unchanged.
    Query *old_rows(const Query *live) const {
        Query *stored = select_from(history_);
        require_select(stored, source_of(stored), history_->rd_rel->relowner, nullptr);
        for (AttrNumber number = 1; number <= width(); number++)
            add_output(stored, old_value(number), NameStr(column(number).attname));
        add_output(stored, as_node(column_of(history_, stamp_column)), stamp_column);
        add_output(stored, as_node(column_of(history_, removed_column)), removed_column);
        Vector<Oid> ids(partitions_.size());
        std::ranges::transform(partitions_, ids.begin(), partition_id);
        add_position(stored, ordinal_among(ids, recorded(partition_column, OIDOID)),
                     recorded(ctid_column, TIDOID), ctid());

        Query *query = select_all_from(stored);
        const List *outputs = std::exchange(query->targetList, NIL);
        add_columns(query, [&](AttrNumber number) { return column_of(table_, number); });
        query->targetList = list_concat(query->targetList, list_copy_tail(outputs, width()));
        if (const List *policies = source_of(live)->securityQuals) {
            query->jointree->quals = with_rows_spelled_out(make_ands_explicit(copy_node(policies)), query);
            query->hasSubLinks = checkExprHasSubLink(query->jointree->quals);
        }
        return query;
    }

    // Stands in for the old rows, by asking for an address that no row has. The planner cannot tell that it
    // is empty, so the read keeps its check even if no live row can match, as when all partitions are pruned.
    // A query without FROM would rule out parallel scans before version 17.
    Query *no_rows() const {
        Query *query = select_from(history_);
        require_select(query, source_of(query), history_->rd_rel->relowner, nullptr);
        add_columns(query, [&](AttrNumber number) { return null_for(number); });
        add_output(query, bigint_constant(no_stamp), stamp_column);
        add_output(query, bigint_constant(no_stamp), removed_column);
        add_position(query, null_of(OIDOID), null_of(TIDOID), null_of(TIDOID));
        const Var *address = makeVar(1, SelfItemPointerAttributeNumber, TIDOID, -1, InvalidOid, 0);
        const Const *nowhere = makeConst(TIDOID, -1, InvalidOid, sizeof(ItemPointerData),
                                         PointerGetDatum(make<ItemPointerData>()), false, false);
        query->jointree->quals =
            as_node(make_opclause(TIDEqualOperator, BOOLOID, false, as_expression(address),
                                  as_expression(nowhere), InvalidOid, InvalidOid));
        query->limitOffset = bigint_constant(0);
        return query;
    }

private:
    AttrNumber width() const { return RelationGetNumberOfAttributes(table_); }
    const FormData_pg_attribute &column(AttrNumber number) const {
        return *TupleDescAttr(RelationGetDescr(table_), number - 1);
    }

    // Rows from version 0.1.0 have no ctid, and a rewrite of the table gives old ones to other rows. The
    // row's own ctid in the history settles the order then.
    void add_position(Query *query, Node *partition, Node *in_table, Node *in_history) const {
        if (partitions_.size() > 1)
            add_output(query, partition, partition_column);
        add_output(query, in_table, ctid_column);
        add_output(query, in_history, "history_ctid");
    }

    Node *recorded(const char *name, Oid type) const {
        const bool exists = get_attnum(RelationGetRelid(history_), name) != InvalidAttrNumber;
        return exists ? as_node(column_of(history_, name)) : null_of(type);
    }

    Const *null_for(AttrNumber number) const {
        const FormData_pg_attribute &wanted = column(number);
        return wanted.attisdropped ? makeNullConst(INT4OID, -1, InvalidOid)
                                   : makeNullConst(wanted.atttypid, wanted.atttypmod, wanted.attcollation);
    }

    template <typename Value>
    void add_columns(Query *query, const Value &value) const {
        for (AttrNumber number = 1; number <= width(); number++) {
            const bool is_read = !column(number).attisdropped &&
                                 (bms_is_member(number, read_.columns) || bms_is_member(0, read_.columns));
            add_output(query, is_read ? as_node(value(number)) : as_node(null_for(number)),
                       NameStr(column(number).attname));
        }
    }

    Node *old_value(AttrNumber number) const {
        const FormData_pg_attribute &wanted = column(number);
        if (wanted.attisdropped)
            return as_node(null_for(number));
        Node *value = nullptr;
        if (is_stored(wanted)) {
            value = as_node(column_of(history_, history_column(read_.tracked.history, wanted)));
        } else {
            Node *generation = build_column_default(table_, number);
            refuse_system_columns(table_, generation, "A virtual column");
            value = replace_nodes(generation, [&](Node *node) {
                return IsA(node, Var) ? old_value(castNode(Var, node)->varattno) : nullptr;
            });
        }
        return relabel(value, wanted.atttypid, wanted.atttypmod, wanted.attcollation);
    }

    // A policy may take the whole row, which must not include the columns that follow the table's.
    Node *with_rows_spelled_out(Expr *policy, Query *query) const {
        refuse_system_columns(table_, as_node(policy), "A row security policy");
        const replace_rte_variables_callback spell_out = [](Var *variable,
                                                            replace_rte_variables_context *context) {
            if (variable->varattno != 0)
                return as_node(copy_node(variable));
            Node *row = static_cast<const Branches *>(context->callback_arg)->whole_row();
            IncrementVarSublevelsUp(row, static_cast<int>(variable->varlevelsup), 0);
            return row;
        };
        return replace_rte_variables(as_node(policy), 1, 0, spell_out, const_cast<Branches *>(this),
                                     &query->hasSubLinks);
    }

    Node *whole_row() const {
        auto *row = makeNode(RowExpr);
        row->row_typeid = table_->rd_rel->reltype;
        row->row_format = COERCE_IMPLICIT_CAST;
        row->location = -1;
        for (AttrNumber number = 1; number <= width(); number++)
            row->args = lappend(row->args, column(number).attisdropped ? as_node(null_for(number))
                                                                       : as_node(column_of(table_, number)));
        return as_node(row);
    }

    const SnapshotRead &read_;
    Relation table_;
    Relation history_;
    Vector<Oid> partitions_;
};

Node *value_of(Query *subquery) {
    auto *link = makeNode(SubLink);
    link->subLinkType = EXPR_SUBLINK;
    link->subselect = as_node(subquery);
    link->location = -1;
    return as_node(link);
}

// The read's slice, for a query that stands `depth` levels below the one that has the bounds. It is a
// subquery so that it is computed once, and by the leader of a parallel query.
Node *slice_of(const SnapshotRead &read, int depth) {
    Expr *slice =
        call("snapshot_slice", INT8ARRAYOID,
             list_of(by_value(REGCLASSOID, ObjectIdGetDatum(read.tracked.table)), copy_node(read.after),
                     copy_node(read.last), makeBoolConst(read.rows == SliceRows::removed, false)));
    IncrementVarSublevelsUp(as_node(slice), depth + 1, 0);
    Query *query = empty_select();
    add_output(query, as_node(slice), "slice");
    query->hasSubLinks = checkExprHasSubLink(as_node(slice));
    return value_of(query);
}

Node *is_wanted(const SnapshotRead &read, int depth, void *written, void *removed) {
    return as_node(call(
        "in_slice", BOOLOID,
        list_of(slice_of(read, depth), written, removed, by_value(FLOAT8OID, Float8GetDatum(read.share)))));
}

// Bad bounds must raise their error even if the scans find no row to test.
Node *bounds_are_valid(const SnapshotRead &read) {
    return null_test(slice_of(read, 1), IS_NOT_NULL);
}

// The condition that fails a read of old rows that the user may not see. Its function is strict, so it is
// called only if the search finds a row. As a subquery, it is left to the leader of a parallel query.
Node *wants_no_old_row(const SnapshotRead &read) {
    Expr *table = by_value(REGCLASSOID, ObjectIdGetDatum(read.tracked.table));
    Expr *last = copy_node(read.last);
    IncrementVarSublevelsUp(as_node(last), 2, 0);
    Query *check = empty_select();
    add_output(check,
               as_node(call("refuse_old_row", BOOLOID,
                            list_of(table, value_of(make_old_row_search(read, 3)), last))),
               "refused");
    check->hasSubLinks = true;
    return null_test(value_of(check), IS_NULL);
}

} // namespace

Query *make_read_query(const SnapshotRead &read) {
    Relation table = table_open(read.tracked.table, AccessShareLock);
    Relation history = table_open(read.tracked.history, AccessShareLock);
    const int width = RelationGetNumberOfAttributes(table);
    const Branches branches(read, table, history);
    Query *live = branches.live_rows();
    const bool reads_history = may_read_history(read.tracked);
    Query *versions = union_all(live, reads_history ? branches.old_rows(live) : branches.no_rows());
    nth<RangeTblEntry>(versions->rtable, 1)->security_barrier = source_of(live)->securityQuals != NIL;
    List *conditions = list_of(bounds_are_valid(read));
    if (!reads_history)
        conditions = lappend(conditions, wants_no_old_row(read));
    table_close(history, NoLock);
    table_close(table, NoLock);

    Query *query = select_all_from(versions);
    conditions = lappend(conditions, is_wanted(read, 1, nth<TargetEntry>(query->targetList, width)->expr,
                                               nth<TargetEntry>(query->targetList, width + 1)->expr));
    RowPosition position{.keys = {}, .follows_scans = false};
    for (const TargetEntry *column : each<TargetEntry>(query->targetList).subspan(width + 2))
        position.keys.push_back(RowPosition::Key::ascending(as_node(column->expr)));
    query->targetList = list_truncate(query->targetList, width);
    declare_position(query, position);
    query->jointree->quals = as_node(make_andclause(conditions));
    query->hasSubLinks = true;
    return query;
}

// Without the sort, the planner would count on an early match, and scan the whole history to find none.
Query *make_old_row_search(const SnapshotRead &read, int depth) {
    Relation history = table_open(read.tracked.history, AccessShareLock);
    Query *query = select_from(history);
    require_select(query, source_of(query), history->rd_rel->relowner, nullptr);
    add_output(query, as_node(column_of(history, removed_column)), removed_column);
    query->jointree->quals =
        is_wanted(read, depth, column_of(history, stamp_column), column_of(history, removed_column));
    query->hasSubLinks = true;
    query->sortClause = list_of(sort_key(query, as_node(column_of(history, removed_column)), SORTBY_ASC));
    query->limitCount = bigint_constant(1);
    query->limitOption = LIMIT_OPTION_COUNT;
    table_close(history, NoLock);
    return query;
}

Expr *constant_bound(const char *text) {
    return as_expression(
        makeConst(TEXTOID, -1, DEFAULT_COLLATION_OID, -1, CStringGetTextDatum(text), false, false));
}

} // namespace feature_ext::snapshots
