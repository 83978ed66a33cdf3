// The triggers of a tracked table.
//
// New and old rows are handled by the WHEN conditions of AFTER triggers that never fire. A condition runs as
// soon as its row is written, so the history is complete even for a query that another trigger runs, nothing
// is queued until the statement ends, and COPY still inserts many rows at a time. A condition is given the
// row's address, since to pass the row PostgreSQL would fetch its toasted values and compute its virtual
// ones.
#include "snapshots/triggers.h"

#include "pg/expressions.h"
#include "snapshots/changes.h"
#include "snapshots/tracked_leaves.h"
#include "snapshots/tracking_objects.h"
#include "snapshots/trigger_definitions.h"

extern "C" {
#include <access/htup_details.h>
#include <access/sysattr.h>
#include <access/table.h>
#include <commands/trigger.h>
#include <optimizer/optimizer.h>
#include <rewrite/rewriteHandler.h>
#include <utils/datum.h>
#include <utils/lsyscache.h>
#include <utils/snapmgr.h>
}

namespace feature_ext::snapshots {
namespace {

// Past its first rows, a statement measures only a sample, because measuring would slow COPY down. Gives how
// many rows the statement's nth new row stands for, or 0 if it is not in the sample.
int64 sample_weight(int64 nth) {
    constexpr int64 rows_measured = 1000;
    constexpr int64 interval = 17;
    if (nth <= rows_measured)
        return 1;
    return (nth - rows_measured) % interval == 0 ? interval : 0;
}

NullableDatum value_of(TupleTableSlot *row, AttrNumber column) {
    NullableDatum value;
    value.value = slot_getattr(row, column, &value.isnull);
    return value;
}

bool are_identical(const FormData_pg_attribute &column, NullableDatum left, NullableDatum right) {
    if (left.isnull || right.isnull)
        return left.isnull == right.isnull;
    // The first test finds two pointers to one toasted value without fetching it.
    return datumIsEqual(left.value, right.value, column.attbyval, column.attlen) ||
           (column.attlen == -1 && datum_image_eq(left.value, right.value, false, -1));
}

// Compares the stored columns that pass the test.
template <typename Test>
bool have_same_values(TupleTableSlot *left, TupleTableSlot *right, const Test &test) {
    for (int index = 0; index < left->tts_tupleDescriptor->natts; index++) {
        const FormData_pg_attribute &column = *TupleDescAttr(left->tts_tupleDescriptor, index);
        if (is_stored(column) && test(column) &&
            !are_identical(column, value_of(left, column.attnum), value_of(right, column.attnum)))
            return false;
    }
    return true;
}

// What an AFTER trigger's condition keeps for the length of a statement, for one table or partition.
class Condition {
public:
    // The arguments begin with the row's tableoid and so many ctids. Gives null for an untracked table.
    static Condition *of(FunctionCallInfo fcinfo, int addresses) {
        if (fcinfo->flinfo->fn_extra == nullptr) {
            for (int argument = 0; argument <= addresses; argument++)
                require_row_column(fcinfo, argument,
                                   argument == 0 ? TableOidAttributeNumber : SelfItemPointerAttributeNumber);
            const MemoryScope scope(fcinfo->flinfo->fn_mcxt);
            fcinfo->flinfo->fn_extra = make<Condition>(PG_GETARG_OID(0));
        }
        auto *condition = static_cast<Condition *>(fcinfo->flinfo->fn_extra);
        if (condition->leaf_ == nullptr)
            return nullptr;
        if (PG_GETARG_OID(0) != condition->relation_)
            refuse_call(fcinfo);
        return condition;
    }

    // When a row moves between partitions, foreign keys have the root's conditions run as well, on a copy of
    // the row that has no tableoid. That is no tracked leaf.
    explicit Condition(Oid relation)
        : relation_(relation), leaf_(find_tracked_leaf(relation)),
          is_truncated_(leaf_ != nullptr && was_truncated(leaf_->tracked, relation)) {}

    void note_insert(Datum address, NullableDatum stamp) {
        if (!is_own_stamp(stamp))
            refuse_given_stamp(leaf_->tracked.table);
        int64 bytes = 0;
        if (const int64 weight = sample_weight(++inserted_); weight > 0)
            with_row(address, [&](TupleTableSlot *row) { bytes = weight * row_size(row); });
        note_change(leaf_->tracked, 1, bytes);
    }

    void note_update(Datum old_address, Datum new_address) const {
        with_row(old_address, [&](TupleTableSlot *old_row) {
            with_row(new_address, [&](TupleTableSlot *new_row) {
                if (is_own_stamp(value_of(new_row, leaf_->stamp))) {
                    note_change(leaf_->tracked, 1, row_size(new_row));
                    remove(old_row);
                } else if (!have_same_values(old_row, new_row, [](const auto &) { return true; })) {
                    refuse_given_stamp(leaf_->tracked.table);
                }
            });
        });
    }

    void note_delete(Datum address) const {
        with_row(address, [&](TupleTableSlot *row) { remove(row); });
    }

private:
    template <typename Use>
    void with_row(Datum address, const Use &use) const {
        Relation table = table_open(relation_, NoLock);
        TupleTableSlot *row = table_slot_create(table, nullptr);
        if (!table_tuple_fetch_row_version(table, reinterpret_cast<ItemPointer>(DatumGetPointer(address)),
                                           SnapshotAny, row))
            elog(ERROR, "could not fetch a row of table \"%s\"", RelationGetRelationName(table));
        use(row);
        ExecDropSingleTupleTableSlot(row);
        table_close(table, NoLock);
    }

    void remove(TupleTableSlot *row) const {
        // A row that this transaction wrote is in no snapshot.
        if (is_own_stamp(value_of(row, leaf_->stamp))) {
            note_change(leaf_->tracked, -1, -row_size(row));
        } else if (!is_truncated_) {
            note_change(leaf_->tracked, 0, 0);
            RowWriter writer(leaf_->tracked.history);
            leaf_->history_map.copy(row, writer);
            writer.close();
        }
    }

    Oid relation_;
    const TrackedLeaf *leaf_;
    bool is_truncated_;
    int64 inserted_ = 0;
};

// What a BEFORE row trigger keeps for the length of a statement.
class Restamping {
public:
    explicit Restamping(Relation table)
        : leaf_(find_tracked_leaf(RelationGetRelid(table))),
          keeps_unchanged_rows_(accepts_unchanged_rows(table)) {}

    // An unchanged row has still moved, which may change the order of ties. It keeps its stamp only where
    // users' triggers might take a new one for a change.
    HeapTuple stamped(const TriggerData &trigger) {
        const bool is_update = TRIGGER_FIRED_BY_UPDATE(trigger.tg_event);
        HeapTuple row = is_update ? trigger.tg_newtuple : trigger.tg_trigtuple;
        if (leaf_ == nullptr)
            return row;
        NullableDatum stamp = is_update && keeps_unchanged_rows_ && is_unchanged(trigger) && is_shown(trigger)
                                  ? value_of(trigger.tg_trigslot, leaf_->stamp)
                                  : not_null(Int64GetDatum(transaction_stamp()));
        int column = leaf_->stamp;
        return heap_modify_tuple_by_cols(row, RelationGetDescr(trigger.tg_relation), 1, &column, &stamp.value,
                                         &stamp.isnull);
    }

private:
    struct Generated {
        AttrNumber column;
        ExprState *expression;
    };

    bool is_shown(const TriggerData &trigger) {
        if (!is_shown_)
            is_shown_ = shows_updated_rows(trigger.tg_relation);
        return *is_shown_;
    }

    bool is_unchanged(const TriggerData &trigger) {
        const auto is_given = [&](const FormData_pg_attribute &column) {
            return column.attnum != leaf_->stamp && column.attgenerated == '\0';
        };
        return have_same_values(trigger.tg_trigslot, trigger.tg_newslot, is_given) &&
               generates_same_values(trigger.tg_relation, trigger.tg_trigslot);
    }

    // PostgreSQL computes stored columns after the triggers, with functions that may have been replaced.
    bool generates_same_values(Relation table, TupleTableSlot *row) {
        if (context_ == nullptr)
            prepare_generated(table);
        ResetExprContext(context_);
        context_->ecxt_scantuple = row;
        return std::ranges::all_of(generated_, [&](const Generated &generated) {
            return are_identical(*TupleDescAttr(RelationGetDescr(table), generated.column - 1),
                                 evaluate(generated.expression, context_), value_of(row, generated.column));
        });
    }

    void prepare_generated(Relation table) {
        const MemoryScope scope(memory_);
        context_ = CreateStandaloneExprContext();
        for (AttrNumber number = 1; number <= RelationGetNumberOfAttributes(table); number++) {
            if (TupleDescAttr(RelationGetDescr(table), number - 1)->attgenerated !=
                ATTRIBUTE_GENERATED_STORED)
                continue;
            Expr *expression = expression_planner(as_expression(build_column_default(table, number)));
            generated_.push_back({number, ExecInitExpr(expression, nullptr)});
        }
    }

    MemoryContext memory_ = CurrentMemoryContext;
    const TrackedLeaf *leaf_;
    bool keeps_unchanged_rows_;
    std::optional<bool> is_shown_;
    ExprContext *context_ = nullptr;
    Vector<Generated> generated_;
};

// Copies all rows to the history before a TRUNCATE. Another BEFORE TRUNCATE trigger may yet delete or update
// rows, which must not be copied a second time.
void keep_all_rows(const TrackedLeaf &leaf, Relation table) {
    const bool is_kept = was_truncated(leaf.tracked, RelationGetRelid(table));
    RowWriter writer(leaf.tracked.history);
    Snapshot latest = register_latest_snapshot();
    scan_table(table, latest, [&](TupleTableSlot *row) {
        if (is_own_stamp(value_of(row, leaf.stamp)))
            note_change(leaf.tracked, -1, -row_size(row));
        else if (!is_kept)
            leaf.history_map.copy(row, writer);
        return true;
    });
    UnregisterSnapshot(latest);
    writer.close();
    note_truncation(leaf.tracked, RelationGetRelid(table));
}

} // namespace

// The executor refers to a system column in this way only in a trigger's condition.
void require_row_column(FunctionCallInfo fcinfo, int argument, AttrNumber column) {
    Node *call = fcinfo->flinfo->fn_expr;
    if (call == nullptr || !IsA(call, FuncExpr))
        refuse_call(fcinfo);
    const auto *given = nth<Var>(castNode(FuncExpr, call)->args, argument);
    if (!IsA(given, Var) || (given->varno != INNER_VAR && given->varno != OUTER_VAR) ||
        given->varattno != column)
        refuse_call(fcinfo);
}

void refuse_call(FunctionCallInfo fcinfo) {
    ereport(
        ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
        errmsg("only the triggers of a tracked table may call %s", get_func_name(fcinfo->flinfo->fn_oid)));
}

} // namespace feature_ext::snapshots

SQL_FUNCTION(feature_ext_note_insert) {
    if (auto *condition = feature_ext::snapshots::Condition::of(fcinfo, 1))
        condition->note_insert(PG_GETARG_DATUM(1), fcinfo->args[2]);
    PG_RETURN_BOOL(false);
}

SQL_FUNCTION(feature_ext_note_update) {
    if (const auto *condition = feature_ext::snapshots::Condition::of(fcinfo, 2))
        condition->note_update(PG_GETARG_DATUM(1), PG_GETARG_DATUM(2));
    PG_RETURN_BOOL(false);
}

SQL_FUNCTION(feature_ext_note_delete) {
    if (const auto *condition = feature_ext::snapshots::Condition::of(fcinfo, 1))
        condition->note_delete(PG_GETARG_DATUM(1));
    PG_RETURN_BOOL(false);
}

SQL_FUNCTION(feature_ext_track_change) {
    using namespace feature_ext;
    using namespace feature_ext::snapshots;
    if (!CALLED_AS_TRIGGER(fcinfo))
        refuse_call(fcinfo);
    const auto &trigger = *reinterpret_cast<TriggerData *>(fcinfo->context);
    const TriggerEvent event = trigger.tg_event;
    if (!TRIGGER_FIRED_BEFORE(event) || TRIGGER_FIRED_BY_DELETE(event) ||
        (!TRIGGER_FIRED_FOR_ROW(event) && !TRIGGER_FIRED_BY_TRUNCATE(event)))
        refuse_call(fcinfo);
    if (TRIGGER_FIRED_BY_TRUNCATE(event)) {
        if (const TrackedLeaf *leaf = find_tracked_leaf(RelationGetRelid(trigger.tg_relation)))
            keep_all_rows(*leaf, trigger.tg_relation);
        PG_RETURN_POINTER(nullptr);
    }
    if (fcinfo->flinfo->fn_extra == nullptr) {
        const MemoryScope scope(fcinfo->flinfo->fn_mcxt);
        fcinfo->flinfo->fn_extra = make<Restamping>(trigger.tg_relation);
    }
    PG_RETURN_POINTER(static_cast<Restamping *>(fcinfo->flinfo->fn_extra)->stamped(trigger));
}
