// The SQL functions that make, change and refresh derived datasets.
#include "datasets/import.h"
#include "datasets/query.h"
#include "datasets/table.h"
#include "definitions/options.h"
#include "jobs/queue.h"
#include "jobs/schedules.h"
#include "jobs/zoned_timetable.h"
#include "pg/arguments.h"
#include "pg/names.h"
#include "pg/preload.h"
#include "pg/query_building.h"
#include "pg/query_reading.h"
#include "pg/statements.h"
#include "serving/review.h"
#include "templates/tags.h"

extern "C" {
#include <catalog/namespace.h>
#include <funcapi.h>
#include <utils/fmgroids.h>
#include <utils/lsyscache.h>
#include <utils/timestamp.h>
}

using namespace feature_ext;
using namespace feature_ext::datasets;

namespace {

List *required_names(FunctionCallInfo fcinfo, int argument, const char *name) {
    return strings_in(DatumGetArrayTypeP(required(fcinfo, argument, name)), name);
}

Query *prepared(const SavedQuery &definition) {
    return prepare_query(templates::expand_tags(definition.query, definition.dialect), definition.dialect);
}

Query *first_rows_as_json(Query *rows, int32 count) {
    Query *query = select_all_from(rows);
    Var *row = makeWholeRowVar(entry_of(query, 1), 1, 0, false);
    query->targetList = NIL;
    add_output(query,
               as_node(makeFuncExpr(F_TO_JSONB, JSONBOID, list_of(row), InvalidOid, InvalidOid,
                                    COERCE_EXPLICIT_CALL)),
               "row");
    query->limitCount = bigint_constant(count);
    return query;
}

Dataset dataset_to_change(FunctionCallInfo fcinfo) {
    const Dataset dataset = open_own_dataset(required_text(fcinfo, 0, "name"));
    // The lock on the table keeps it a dataset.
    return lock_dataset(dataset.table).value_or(dataset);
}

void warn_if_never_run(const Dataset &dataset) {
    const DatasetSchedule schedule = schedule_of(dataset.table);
    if (!jobs::ZonedTimetable::read(schedule.timetable, schedule.time_zone).first_slot(GetCurrentTimestamp()))
        return;
    const ErrorData *obstacle = jobs::why_role_cannot_connect(dataset.owner());
    if (is_preloaded() && obstacle == nullptr)
        return;
    ereport(WARNING, errmsg("derived dataset \"%s\" will not be refreshed in the background", dataset.name()),
            is_preloaded()
                ? errdetail("A scheduled refresh connects as the owner, but %s.", obstacle->message)
                : errdetail("That needs shared_preload_libraries = 'feature_ext' in postgresql.conf."),
            errhint("Change that, or have another scheduler call feature_ext.run_due_derived_datasets()."));
}

void set_query(Dataset &dataset, const SavedQuery &definition) {
    dataset.definition = definition;
    as_owner(dataset, [&] {
        const Query *query = prepared(definition);
        set_upstream(dataset, relations_read(query), false);
        check_columns_match(dataset.table, query);
    });
    serving::review_change(dataset.table, [&] { set_definition(dataset, definition); });
}

bool are_equal(const List *names, const List *others) {
    return std::ranges::equal(each<char>(names), each<char>(others),
                              [](const char *name, const char *other) { return strcmp(name, other) == 0; });
}

bool are_equal(const SavedQuery &a, const SavedQuery &b) {
    return strcmp(a.query, b.query) == 0 && a.dialect == b.dialect &&
           are_equal(strings_in(a.settings, "settings"), strings_in(b.settings, "settings"));
}

// Implements or_replace. The table stays, with its grants and history, and its readers go on.
int64 replace(Dataset dataset, const SavedQuery &definition, const List *key, const List *fields,
              const char *timetable, const char *time_zone) {
    if (!are_equal(key_of(dataset.table), key))
        ereport(ERROR, errcode(ERRCODE_INVALID_TABLE_DEFINITION),
                errmsg("cannot change the primary key of derived dataset \"%s\"", dataset.name()),
                errhint("Drop it first, or create another dataset."));
    const DatasetSchedule schedule = schedule_of(dataset.table);
    const bool keeps_zone =
        strcmp(schedule.time_zone, jobs::ZonedTimetable::read(timetable, time_zone).zone_name()) == 0;
    const bool keeps_times = keeps_zone && strcmp(schedule.timetable, timetable) == 0;
    const bool keeps_rows = keeps_zone && are_equal(dataset.definition, definition);
    if (keeps_times && keeps_rows && are_equal(dataset.lookup_fields, fields))
        return dataset.id;

    dataset = lock_dataset(dataset.table).value_or(dataset);
    set_lookup_fields(dataset, fields);
    if (!keeps_times) {
        jobs::retime_schedule(schedule.id, timetable, time_zone);
        warn_if_never_run(dataset);
    }
    if (!keeps_rows) {
        set_query(dataset, definition);
        if (const ErrorData *error =
                import_in_session(dataset, ImportCause::manual, RefreshMode::incremental_if_possible).error)
            ThrowErrorData(const_cast<ErrorData *>(error));
    }
    return dataset.id;
}

void add_result(FunctionCallInfo fcinfo, std::initializer_list<NullableDatum> row) {
    Vector<Datum> values;
    bool *nulls = make_array<bool>(CurrentMemoryContext, row.size());
    for (const NullableDatum &column : row) {
        nulls[values.size()] = column.isnull;
        values.push_back(column.value);
    }
    const auto *result = reinterpret_cast<ReturnSetInfo *>(fcinfo->resultinfo);
    tuplestore_putvalues(result->setResult, result->setDesc, values.data(), nulls);
}

NullableDatum text_value(const char *text) {
    return SqlValue(text).value;
}

struct DueDataset {
    Oid table;
    pg_uuid_t schedule;
    List *upstream;
};

// The due datasets that the current user owns, sorted by name.
Vector<DueDataset> own_due_datasets(Datum time) {
    Vector<DueDataset> due;
    for (const SqlRow &row : run_as_extension_owner(R"(
            SELECT relation, schedule.id, upstream
            FROM feature_ext.stored_datasets JOIN feature_ext.stored_schedules AS schedule USING (relation)
            JOIN pg_class ON oid = relation
            WHERE next_run_at <= $1 AND pg_has_role($2, relowner, 'USAGE')
            ORDER BY relname, relation::text)",
                                                    {{TIMESTAMPTZOID, time}, GetUserId()}))
        due.push_back({DatumGetObjectId(row.datum(0)), row.uuid(1), oids_in(row.datum(2))});
    return due;
}

// Removes and returns the first dataset that reads none of the others. There is one, since there are no
// cycles.
DueDataset take_next(Vector<DueDataset> &due) {
    const auto is_ready = [&](const DueDataset &one) {
        return one.upstream == NIL || std::ranges::none_of(due, [&](const DueDataset &other) {
                   return list_member_oid(one.upstream, other.table);
               });
    };
    const auto ready = std::ranges::find_if(due, is_ready);
    if (ready == due.end())
        elog(ERROR, "derived datasets read each other");
    const DueDataset next = *ready;
    due.erase(ready);
    return next;
}

} // namespace

SQL_FUNCTION(feature_ext_preview_query) {
    const SavedQuery definition = saved_query_of(required_text(fcinfo, 0, "query"));
    const int32 max_rows = DatumGetInt32(required(fcinfo, 1, "max_rows"));
    if (max_rows < 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("max_rows must not be negative"));
    const char *time_zone = PG_NARGS() > 2 ? required_text(fcinfo, 2, "time_zone") : "UTC";

    InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC);
    Tuplestorestate *result = reinterpret_cast<ReturnSetInfo *>(fcinfo->resultinfo)->setResult;
    RowReceiver receiver([&](TupleTableSlot *object) { tuplestore_puttupleslot(result, object); });
    as_owner(GetUserId(), definition, time_zone, [&] {
        run_query(first_rows_as_json(prepared(definition), max_rows), definition.query, &receiver);
    });
    return 0;
}

SQL_FUNCTION(feature_ext_create_derived_dataset) {
    PreventCommandIfReadOnly("create_derived_dataset()");
    RangeVar *name = parse_name(required_text(fcinfo, 0, "name"));
    const SavedQuery definition = saved_query_of(required_text(fcinfo, 1, "query"));
    const char *timetable = required_text(fcinfo, 3, "schedule");
    const char *time_zone = required_text(fcinfo, 4, "time_zone");

    const Query *query = prepared(definition);
    const List *key = columns_named(query, required_names(fcinfo, 2, "primary_key"), "primary_key");
    const List *fields = columns_named(query, required_names(fcinfo, 5, "lookup_fields"), "lookup_fields");
    if (key == NIL && fields != NIL)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("lookup fields need a primary key"),
                errhint("Name the columns to look rows up by in primary_key."));

    const Oid schema = RangeVarGetCreationNamespace(name);
    if (const Oid old = get_relname_relid(name->relname, schema); OidIsValid(old)) {
        if (definitions::may_replace(fcinfo))
            PG_RETURN_INT64(replace(
                open_own_dataset(quote_qualified_identifier(get_namespace_name(schema), name->relname)),
                definition, key, fields, timetable, time_zone));
        if (find_dataset(old))
            definitions::refuse_existing("derived dataset", name->relname, ERRCODE_DUPLICATE_TABLE);
    }
    const Dataset dataset = insert_dataset(create_table(name, query, key), definition, fields);
    jobs::create_schedule(import_task(dataset.id), timetable, time_zone, dataset.table);
    import_first(dataset);
    warn_if_never_run(dataset);
    PG_RETURN_INT64(dataset.id);
}

SQL_FUNCTION(feature_ext_alter_derived_dataset) {
    PreventCommandIfReadOnly("alter_derived_dataset()");
    Dataset dataset = dataset_to_change(fcinfo);
    if (!PG_ARGISNULL(2) || !PG_ARGISNULL(3)) {
        jobs::retime_schedule(schedule_of(dataset.table).id, optional_text(fcinfo, 2),
                              optional_text(fcinfo, 3));
        warn_if_never_run(dataset);
    }
    if (const char *text = optional_text(fcinfo, 1))
        set_query(dataset, saved_query_of(text));
    PG_RETURN_VOID();
}

SQL_FUNCTION(feature_ext_drop_derived_dataset) {
    PreventCommandIfReadOnly("drop_derived_dataset()");
    const char *name = required_text(fcinfo, 0, "name");
    if (!definitions::skips_drop(fcinfo, "derived dataset", name,
                                 [&] { return definitions::relation_exists(parse_name(name)); }))
        drop_table(open_own_dataset(name, AccessExclusiveLock).table);
    PG_RETURN_VOID();
}

SQL_FUNCTION(feature_ext_refresh_derived_dataset) {
    PreventCommandIfReadOnly("refresh_derived_dataset()");
    const RefreshMode mode = DatumGetBool(required(fcinfo, 1, "in_full"))
                                 ? RefreshMode::full
                                 : RefreshMode::incremental_if_possible;
    InitMaterializedSRF(fcinfo, 0);
    const Import done = import_in_session(dataset_to_change(fcinfo), ImportCause::manual, mode);
    const ErrorData *error = done.error;
    add_result(fcinfo, {text_value(done.status()), done.row_count(),
                        text_value(error != nullptr ? unpack_sql_state(error->sqlerrcode) : nullptr),
                        text_value(error != nullptr ? error->message : nullptr)});
    return 0;
}

SQL_FUNCTION(feature_ext_run_due_derived_datasets) {
    PreventCommandIfReadOnly("run_due_derived_datasets()");
    const Datum time = required(fcinfo, 0, "as_of");
    InitMaterializedSRF(fcinfo, 0);
    MemoryContext scratch = new_context(CurrentMemoryContext, "import of a dataset");
    for (Vector<DueDataset> due = own_due_datasets(time); !due.empty(); MemoryContextReset(scratch)) {
        const DueDataset next = take_next(due);
        const MemoryScope scope(scratch);
        const std::optional<Dataset> dataset = lock_dataset(next.table);
        if (!dataset || !jobs::take_due_slot(next.schedule, DatumGetTimestampTz(time)))
            continue;
        const Import done =
            import_in_session(*dataset, ImportCause::schedule, RefreshMode::incremental_if_possible);
        add_result(
            fcinfo,
            {text_value(DatumGetCString(DirectFunctionCall1(regclassout, ObjectIdGetDatum(next.table)))),
             text_value(done.status())});
    }
    return 0;
}
