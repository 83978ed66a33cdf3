// A dataset ends with its table, however that is dropped. It also ends with its guard trigger, which is the
// first thing that pg_restore --clean takes away; the table is then an ordinary one.
#include "datasets/catalog.h"
#include "datasets/table.h"
#include "pg/nodes.h"
#include "pg/trigger_calls.h"

extern "C" {
#include <executor/executor.h>
#include <executor/spi.h>
#include <nodes/parsenodes.h>
#include <utils/builtins.h>
#include <utils/fmgroids.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::datasets {
namespace {

bool cascades(Node *command) {
    return (IsA(command, DropStmt) && castNode(DropStmt, command)->behavior == DROP_CASCADE) ||
           (IsA(command, DropOwnedStmt) && castNode(DropOwnedStmt, command)->behavior == DROP_CASCADE);
}

void check_has_no_readers(Oid table, const char *name) {
    for (const SqlRow &reader : run_as_extension_owner(
             "SELECT relation::text FROM feature_ext.stored_schedules WHERE $1 = ANY (upstream) ORDER BY 1",
             {table}))
        ereport(
            ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
            errmsg("cannot drop derived dataset %s, because %s reads it", name, reader.string(0)),
            errhint("Drop or alter that one first. DROP TABLE ... CASCADE would leave it with its rows, and "
                    "its imports would fail."));
}

// Takes a row of pg_event_trigger_dropped_objects. A trigger's identity is "name on table".
bool may_end_dataset(TupleTableSlot *object) {
    const auto field = [&](const char *name) {
        bool is_null = false;
        return slot_getattr(object, SPI_fnumber(object->tts_tupleDescriptor, name), &is_null);
    };
    const std::string_view type = TextDatumGetCString(field("object_type"));
    if (type == "table")
        return find_dataset(DatumGetObjectId(field("objid"))).has_value();
    return type == "trigger" &&
           std::string_view(TextDatumGetCString(field("object_identity"))).starts_with(guard_trigger);
}

// A quick test that runs no SQL. Every DROP comes here, and planning a query would take longer than many a
// DROP does.
bool may_have_dropped_dataset() {
    ReturnSetInfo &result = *makeNode(ReturnSetInfo);
    result.econtext = CreateStandaloneExprContext();
    result.allowedModes = SFRM_Materialize;
    FmgrInfo function;
    fmgr_info(F_PG_EVENT_TRIGGER_DROPPED_OBJECTS, &function);
    LOCAL_FCINFO(call, 0);
    InitFunctionCallInfoData(*call, &function, 0, InvalidOid, nullptr, as_node(&result));
    FunctionCallInvoke(call);

    TupleTableSlot *object = MakeSingleTupleTableSlot(result.setDesc, &TTSOpsMinimalTuple);
    bool found = false;
    while (!found && tuplestore_gettupleslot(result.setResult, true, false, object))
        found = may_end_dataset(object);
    ExecDropSingleTupleTableSlot(object);
    tuplestore_end(result.setResult);
    FreeExprContext(result.econtext, true);
    return found;
}

void forget_dropped(Node *command) {
    if (!may_have_dropped_dataset())
        return;
    const auto dropped = run_as_extension_owner(R"(
        DELETE FROM feature_ext.stored_datasets
        USING (SELECT objid, object_identity FROM pg_event_trigger_dropped_objects() WHERE object_type = 'table'
               UNION ALL
               SELECT class.oid, NULL
               FROM pg_event_trigger_dropped_objects(), pg_class AS class, pg_namespace AS schema
               WHERE object_type = 'trigger' AND address_names[3] = $1 AND schema.oid = relnamespace
                 AND (nspname, relname) = (address_names[1]::name, address_names[2]::name)) AS dropped
        WHERE relation = objid
        RETURNING relation, id, object_identity)",
                                                {guard_trigger});
    for (const SqlRow &row : dropped) {
        run_as_extension_owner("DELETE FROM feature_ext.stored_schedules WHERE relation = $1",
                               {DatumGetObjectId(row.datum(0))});
        run_as_extension_owner("DELETE FROM feature_ext.stored_imports WHERE dataset_id = $1",
                               {{INT8OID, row.datum(1)}});
    }
    for (const SqlRow &row : dropped) {
        const Oid table = DatumGetObjectId(row.datum(0));
        if (row.is_null(2))
            ereport(NOTICE, errmsg("table \"%s\" is no longer a derived dataset", get_rel_name(table)));
        else if (!cascades(command))
            check_has_no_readers(table, row.string(2));
        run_as_extension_owner(
            "UPDATE feature_ext.stored_schedules SET upstream = array_remove(upstream, $1::regclass) "
            "WHERE $1 = ANY (upstream)",
            {table});
    }
}

} // namespace
} // namespace feature_ext::datasets

SQL_FUNCTION(feature_ext_forget_dropped_datasets) {
    feature_ext::datasets::forget_dropped(feature_ext::event_trigger_call(fcinfo).parsetree);
    PG_RETURN_VOID();
}
