#include "snapshots/tracking_objects.h"

#include "pg/citus.h"
#include "pg/commands.h"
#include "snapshots/history.h"
#include "snapshots/snapshots.h"
#include "snapshots/trigger_definitions.h"

extern "C" {
#include <access/detoast.h>
#include <access/htup_details.h>
#include <access/table.h>
#include <catalog/namespace.h>
#include <catalog/pg_inherits.h>
#include <common/hashfn.h>
#include <storage/lmgr.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
#include <utils/snapmgr.h>
#include <utils/syscache.h>
}

namespace feature_ext::snapshots {
namespace {

bool is_typed(Oid table) {
    Relation relation = table_open(table, NoLock);
    const bool has_type = OidIsValid(relation->rd_rel->reloftype);
    table_close(relation, NoLock);
    return has_type;
}

const char *obstacle_to_tracking(Oid table) {
    const char kind = get_rel_relkind(table);
    if (kind != RELKIND_RELATION && kind != RELKIND_PARTITIONED_TABLE)
        return "Only plain and partitioned tables, and such partitions, can be tracked.";
    if (get_rel_persistence(table) != RELPERSISTENCE_PERMANENT)
        return "A temporary or unlogged table can lose its rows without a trace.";
    if (is_typed(table))
        return "A typed table takes its columns from its type.";
    if (get_rel_namespace(table) == get_namespace_oid("feature_ext", false))
        return "It belongs to feature_ext.";
    if (citus::manages_table(table))
        return "Citus keeps its rows in shards, whose writes would make no snapshots.";
    if ((!get_rel_relispartition(table) && has_superclass(table)) ||
        (kind == RELKIND_RELATION && find_inheritance_children(table, NoLock) != NIL))
        return "It takes part in inheritance. Partitioning is supported instead.";
    return nullptr;
}

} // namespace

List *lock_tree(Oid table) {
    LockRelationOid(table, AccessExclusiveLock);
    return find_all_inheritors(table, AccessExclusiveLock, nullptr);
}

void check_trackable(Oid table) {
    each_in_tree(table, [](Oid member) {
        if (const char *obstacle = obstacle_to_tracking(member))
            ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
                    errmsg("cannot track \"%s\"", get_rel_name(member)), errdetail("%s", obstacle));
    });
}

int64 row_size(TupleTableSlot *row) {
    bool is_copy = false;
    HeapTuple tuple = ExecFetchSlotHeapTuple(row, false, &is_copy);
    int64 size = tuple->t_len;
    const bool has_toasted_values = HeapTupleHasExternal(tuple);
    if (is_copy)
        heap_freetuple(tuple);
    if (!has_toasted_values)
        return size;
    slot_getallattrs(row);
    for (int index = 0; index < row->tts_tupleDescriptor->natts; index++) {
        const FormData_pg_attribute &column = *TupleDescAttr(row->tts_tupleDescriptor, index);
        if (column.attlen == -1 && !column.attisdropped && !row->tts_isnull[index] &&
            VARATT_IS_EXTERNAL(DatumGetPointer(row->tts_values[index])))
            size += static_cast<int64>(toast_datum_size(row->tts_values[index]));
    }
    return size;
}

TableSummary measure(Oid table, Snapshot snapshot) {
    TableSummary contents;
    each_leaf(table, [&](Oid leaf) {
        Relation relation = table_open(leaf, NoLock);
        scan_table(relation, snapshot, [&](TupleTableSlot *row) {
            contents.rows++;
            contents.bytes += row_size(row);
            contents.checksum += hash_bytes_extended(reinterpret_cast<unsigned char *>(&row->tts_tid),
                                                     sizeof(row->tts_tid), leaf);
            return true;
        });
        table_close(relation, NoLock);
    });
    return contents;
}

bool has_rows(Oid leaf) {
    if (get_rel_relkind(leaf) != RELKIND_RELATION)
        return false;
    Relation relation = table_open(leaf, AccessExclusiveLock);
    Snapshot latest = register_latest_snapshot();
    bool found = false;
    scan_table(relation, latest, [&](TupleTableSlot * /*row*/) {
        found = true;
        return false;
    });
    UnregisterSnapshot(latest);
    table_close(relation, NoLock);
    return found;
}

void add_stamp_column(Oid table, Stamp stamp) {
    const char *name = qualified_table_name(table);
    if (stamp_column_of(table) == InvalidAttrNumber)
        run_as_user(psprintf("ALTER TABLE %s ADD %s feature_ext.stamp DEFAULT '" INT64_FORMAT "'", name,
                             stamp_column, stamp));
    run_as_user(
        psprintf("ALTER TABLE %s ALTER %s SET DEFAULT feature_ext.current_stamp()", name, stamp_column));
}

void remove_stamp_column(Oid table) {
    if (stamp_column_of(table) != InvalidAttrNumber)
        run_as_user(psprintf("ALTER TABLE %s DROP %s", qualified_table_name(table), stamp_column));
}

void add_stamp_index(Oid table) {
    run_as_user(psprintf("CREATE INDEX ON %s USING brin (%s) WITH (pages_per_range = %d)",
                         qualified_table_name(table), stamp_column, pages_per_range));
}

// Until it has statistics, the planner thinks a BRIN index useless.
void analyze_stamps(Oid table) {
    run_as_user(psprintf("ANALYZE %s (%s)", qualified_table_name(table), stamp_column));
}

bool is_stamp(const char *column, Oid type) {
    return strcmp(column, stamp_column) == 0 &&
           type == GetSysCacheOid2(TYPENAMENSP, Anum_pg_type_oid, CStringGetDatum("stamp"),
                                   ObjectIdGetDatum(get_namespace_oid("feature_ext", true)));
}

AttrNumber stamp_column_of(Oid table) {
    const AttrNumber column = get_attnum(table, stamp_column);
    return column != InvalidAttrNumber && is_stamp(stamp_column, get_atttype(table, column))
               ? column
               : InvalidAttrNumber;
}

AttrNumber find_stamp(Oid table) {
    Relation relation = RelationIdGetRelation(table);
    if (relation == nullptr)
        return InvalidAttrNumber;
    const bool has_triggers = has_tracking_triggers(relation);
    RelationClose(relation);
    return has_triggers ? stamp_column_of(table) : InvalidAttrNumber;
}

void refuse_given_stamp(Oid table) {
    ereport(ERROR, errcode(ERRCODE_GENERATED_ALWAYS),
            errmsg("cannot write a value into column \"%s\" of tracked table \"%s\"", stamp_column,
                   get_rel_name(table)),
            errdetail("The column records which transaction wrote the row."),
            errhint("List the columns that you write, and leave this one out. To restore snapshots, restore "
                    "the schema and the data together."));
}

} // namespace feature_ext::snapshots
