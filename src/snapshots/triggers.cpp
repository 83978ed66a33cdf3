// The triggers of a tracked table.
//
// New and old rows are handled by the WHEN conditions of AFTER triggers that never fire. A condition runs as
// soon as its row is written, so the history is complete even for a query that another trigger runs, nothing
// is queued until the statement ends, and COPY still inserts many rows at a time.
#include "pg/nodes.h"
#include "snapshots/changes.h"
#include "snapshots/fittings.h"
#include "snapshots/history.h"
#include "snapshots/snapshots.h"

extern "C" {
#include <access/htup_details.h>
#include <access/sysattr.h>
#include <commands/trigger.h>
#include <utils/lsyscache.h>
#include <utils/snapmgr.h>
#include <utils/typcache.h>
}

namespace feature_ext::snapshots {
namespace {

// Putting a row together, with its toasted values, would add a tenth or more to COPY. So past its first rows,
// a statement measures only a sample.
constexpr int64 rows_measured = 1000;
constexpr int64 sample_interval = 17;

// What a condition keeps for the length of a statement.
struct Condition {
    Oid leaf = InvalidOid;
    std::optional<Tracked> tracked;
    bool is_truncated = false;
    int64 calls = 0;
    Oid row_type = InvalidOid;
    const HistoryMap *map = nullptr;
};

// Anybody may call a condition's function, and must not forge history with it. But only in a trigger's
// condition does the executor refer to a system column in this way.
bool is_trigger_row_table(const Node *argument) {
    if (!IsA(argument, Var))
        return false;
    const auto *column = reinterpret_cast<const Var *>(argument);
    return (column->varno == INNER_VAR || column->varno == OUTER_VAR) &&
           column->varattno == TableOidAttributeNumber;
}

[[noreturn]] void refuse_call(FunctionCallInfo fcinfo) {
    ereport(
        ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
        errmsg("only the triggers of a tracked table may call %s", get_func_name(fcinfo->flinfo->fn_oid)));
}

// The table that has the trigger. A partition's row is converted to the layout of its root.
Oid table_of_row(Node *row) {
    while (IsA(row, ConvertRowtypeExpr))
        row = as_node(castNode(ConvertRowtypeExpr, row)->arg);
    return get_typ_typrelid(exprType(row));
}

// The first argument is the row's tableoid. The second is the row, or else only its stamp.
enum class Given { row, stamp };

Condition *begin_condition(FunctionCallInfo fcinfo, Given given) {
    Node *call = fcinfo->flinfo->fn_expr;
    if (call == nullptr || !IsA(call, FuncExpr) ||
        !is_trigger_row_table(nth<Node>(castNode(FuncExpr, call)->args, 0)))
        refuse_call(fcinfo);
    auto *condition = make_in<Condition>(fcinfo->flinfo->fn_mcxt);
    condition->leaf =
        given == Given::row ? table_of_row(nth<Node>(castNode(FuncExpr, call)->args, 1)) : PG_GETARG_OID(0);
    // When a row moves between partitions, foreign keys have the root's conditions run as well, on a copy of
    // the row that has no tableoid.
    if (get_rel_relkind(condition->leaf) == RELKIND_RELATION &&
        find_stamp(condition->leaf) != InvalidAttrNumber)
        condition->tracked = find_tracked(condition->leaf);
    condition->is_truncated = condition->tracked && was_truncated(*condition->tracked, condition->leaf);
    return condition;
}

Condition &condition_of(FunctionCallInfo fcinfo, Given given) {
    if (fcinfo->flinfo->fn_extra == nullptr)
        fcinfo->flinfo->fn_extra = begin_condition(fcinfo, given);
    auto &condition = *static_cast<Condition *>(fcinfo->flinfo->fn_extra);
    if (condition.tracked && (PG_GETARG_OID(0) != condition.leaf || (given == Given::row && PG_ARGISNULL(1))))
        refuse_call(fcinfo);
    condition.calls++;
    return condition;
}

bool is_own(NullableDatum stamp) {
    return !stamp.isnull && DatumGetInt64(stamp.value) == transaction_stamp();
}

void keep_row(Condition &condition, Oid history, HeapTupleHeader row, MemoryContext statement) {
    TupleDesc layout = lookup_rowtype_tupdesc(HeapTupleHeaderGetTypeId(row), HeapTupleHeaderGetTypMod(row));
    if (condition.map == nullptr || condition.row_type != layout->tdtypeid) {
        const MemoryScope scope(statement);
        condition.map = make<HistoryMap>(history, layout);
        condition.row_type = layout->tdtypeid;
    }
    HeapTupleData tuple{HeapTupleHeaderGetDatumLength(row), {}, InvalidOid, row};
    auto *values = make_array<Datum>(CurrentMemoryContext, layout->natts);
    auto *nulls = make_array<bool>(CurrentMemoryContext, layout->natts);
    heap_deform_tuple(&tuple, layout, values, nulls);
    ReleaseTupleDesc(layout);

    RowWriter writer(history);
    condition.map->copy(values, nulls, writer);
    writer.close();
}

// Another BEFORE TRUNCATE trigger may yet delete or update rows, which must not be kept a second time.
void keep_all_rows(const Tracked &tracked, Relation leaf, AttrNumber stamp) {
    const bool is_kept = was_truncated(tracked, RelationGetRelid(leaf));
    const HistoryMap map(tracked.history, RelationGetDescr(leaf));
    RowWriter writer(tracked.history);
    Snapshot latest = register_latest_snapshot();
    scan_table(leaf, latest, [&](TupleTableSlot *row) {
        slot_getallattrs(row);
        if (is_own({row->tts_values[stamp - 1], row->tts_isnull[stamp - 1]}))
            note_change(tracked, -1, -row_size(row));
        else if (!is_kept)
            map.copy(row->tts_values, row->tts_isnull, writer);
        return true;
    });
    UnregisterSnapshot(latest);
    writer.close();
    note_truncation(tracked, RelationGetRelid(leaf));
}

HeapTuple restamp(const TriggerData &trigger, int stamp) {
    Datum value = Int64GetDatum(transaction_stamp());
    bool is_null = false;
    return heap_modify_tuple_by_cols(trigger.tg_newtuple, RelationGetDescr(trigger.tg_relation), 1, &stamp,
                                     &value, &is_null);
}

} // namespace
} // namespace feature_ext::snapshots

SQL_FUNCTION(feature_ext_note_new_row) {
    using namespace feature_ext::snapshots;
    const Condition &condition = condition_of(fcinfo, Given::stamp);
    if (!condition.tracked)
        PG_RETURN_BOOL(false);
    if (!is_own(fcinfo->args[1]))
        refuse_given_stamp(condition.tracked->table);
    note_change(*condition.tracked, 1, 0);
    PG_RETURN_BOOL(condition.calls <= rows_measured ||
                   (condition.calls - rows_measured) % sample_interval == 0);
}

SQL_FUNCTION(feature_ext_measure_new_row) {
    using namespace feature_ext::snapshots;
    const Condition &condition = condition_of(fcinfo, Given::row);
    const int64 rows = condition.calls <= rows_measured ? 1 : sample_interval;
    if (condition.tracked)
        note_change(*condition.tracked, 0,
                    rows * HeapTupleHeaderGetDatumLength(PG_GETARG_HEAPTUPLEHEADER(1)));
    PG_RETURN_BOOL(false);
}

SQL_FUNCTION(feature_ext_keep_old_row) {
    using namespace feature_ext::snapshots;
    Condition &condition = condition_of(fcinfo, Given::row);
    if (!condition.tracked)
        PG_RETURN_BOOL(false);
    HeapTupleHeader row = PG_GETARG_HEAPTUPLEHEADER(1);
    // A row that this transaction wrote is in no snapshot.
    if (is_own(fcinfo->args[2])) {
        note_change(*condition.tracked, -1, -static_cast<int64>(HeapTupleHeaderGetDatumLength(row)));
    } else if (!condition.is_truncated) {
        note_change(*condition.tracked, 0, 0);
        keep_row(condition, condition.tracked->history, row, fcinfo->flinfo->fn_mcxt);
    }
    PG_RETURN_BOOL(false);
}

SQL_FUNCTION(feature_ext_track_change) {
    using namespace feature_ext::snapshots;
    if (!CALLED_AS_TRIGGER(fcinfo))
        refuse_call(fcinfo);
    const auto &trigger = *reinterpret_cast<TriggerData *>(fcinfo->context);
    const Oid leaf = RelationGetRelid(trigger.tg_relation);
    const AttrNumber stamp = stamp_column_of(leaf);
    if (stamp == InvalidAttrNumber || !TRIGGER_FIRED_BEFORE(trigger.tg_event))
        refuse_call(fcinfo);
    if (TRIGGER_FIRED_BY_UPDATE(trigger.tg_event) && TRIGGER_FIRED_FOR_ROW(trigger.tg_event))
        PG_RETURN_POINTER(restamp(trigger, stamp));
    if (!TRIGGER_FIRED_BY_TRUNCATE(trigger.tg_event) ||
        trigger.tg_relation->rd_rel->relkind != RELKIND_RELATION)
        refuse_call(fcinfo);
    if (const std::optional<Tracked> tracked = find_tracked(leaf))
        keep_all_rows(*tracked, trigger.tg_relation, stamp);
    PG_RETURN_POINTER(nullptr);
}
