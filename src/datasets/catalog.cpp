#include "datasets/catalog.h"

#include "pg/counters.h"
#include "pg/names.h"
#include "pg/tables.h"
#include "snapshots/catalog.h"

extern "C" {
#include <access/htup_details.h>
#include <catalog/namespace.h>
#include <commands/tablecmds.h>
#include <storage/lmgr.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
#include <utils/syscache.h>
}

namespace feature_ext::datasets {
namespace {

constexpr const char *listing_hint = "The view feature_ext.derived_datasets lists them.";

Dataset open(const char *name, LOCKMODE lock, RangeVarGetRelidCallback check) {
    const Oid table = RangeVarGetRelidExtended(parse_name(name), lock, RVR_MISSING_OK, check, nullptr);
    if (!OidIsValid(table))
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
                errmsg("derived dataset \"%s\" does not exist", name), errhint("%s", listing_hint));
    const std::optional<Dataset> dataset = find_dataset(table);
    if (!dataset)
        ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE), errmsg("\"%s\" is not a derived dataset", name),
                errhint("%s", listing_hint));
    return *dataset;
}

// The lock lasts until the end of the transaction. InvalidOid locks the dependencies between all datasets.
void lock_against_changes(Oid table) {
    LockDatabaseObject(snapshots::own_relation("stored_datasets"), table, 0, ExclusiveLock);
}

SqlValue settings_of(const SavedQuery &definition) {
    return {TEXTARRAYOID, PointerGetDatum(definition.settings)};
}

void check_no_cycle(const Dataset &dataset, const List *upstream) {
    for (const SqlRow &row : run_as_extension_owner(R"(
            WITH RECURSIVE reached (first, relation) AS (
                SELECT relation, relation FROM unnest($2) AS relation
                UNION
                SELECT first, unnest(upstream) FROM reached JOIN feature_ext.stored_schedules USING (relation)
            )
            SELECT first FROM reached WHERE relation = $1)",
                                                    {dataset.table, regclass_array(upstream)})) {
        const Oid first = DatumGetObjectId(row.datum(0));
        ereport(ERROR, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
                errmsg("derived dataset \"%s\" cannot read itself", dataset.name()),
                first != dataset.table
                    ? errdetail("It would read \"%s\", which is built on it.", get_rel_name(first))
                    : 0);
    }
}

} // namespace

const char *Dataset::name() const {
    return get_rel_name(table);
}

Oid Dataset::owner() const {
    return GetSysCacheOid1(RELOID, Anum_pg_class_relowner, ObjectIdGetDatum(table));
}

// This scans the catalog directly, without SQL, because every call of lookup_derived needs it.
std::optional<Dataset> find_dataset(Oid table) {
    snapshots::CatalogScan scan("stored_datasets", table, nullptr);
    std::optional<Dataset> found;
    if (const Datum *values = scan.next())
        found = {table,
                 DatumGetInt64(values[1]),
                 {TextDatumGetCString(values[2]),
                  dialect::dialect_named(TextDatumGetCString(values[3])).value_or(dialect::Dialect::on),
                  DatumGetArrayTypePCopy(values[4])},
                 strings_in(DatumGetArrayTypeP(values[5]), "lookup_fields")};
    scan.close();
    return found;
}

Oid table_of_dataset(int64 id) {
    const auto rows = run_as_extension_owner("SELECT relation FROM feature_ext.stored_datasets WHERE id = $1",
                                             {bigint(id)});
    return rows.empty() ? InvalidOid : DatumGetObjectId(rows[0].datum(0));
}

Dataset open_dataset(const char *name) {
    return open(name, AccessShareLock, nullptr);
}

Dataset open_own_dataset(const char *name, LOCKMODE lock) {
    return open(name, lock, RangeVarCallbackOwnsRelation);
}

std::optional<Dataset> lock_dataset(Oid table) {
    LockRelationOid(table, AccessShareLock);
    if (get_rel_name(table) == nullptr)
        return std::nullopt;
    check_table_owner(table);
    lock_against_changes(table);
    return find_dataset(table);
}

Dataset insert_dataset(Oid table, const SavedQuery &definition, const List *lookup_fields) {
    const int64 id = draw_numbers("dataset_ids");
    run_as_extension_owner("INSERT INTO feature_ext.stored_datasets VALUES ($1, $2, $3, $4, $5, $6)",
                           {table, bigint(id), definition.query,
                            dialect::switches_of(definition.dialect).name, settings_of(definition),
                            text_array(lookup_fields)});
    return {table, id, definition, list_copy(lookup_fields)};
}

void set_definition(const Dataset &dataset, const SavedQuery &definition) {
    run_as_extension_owner(
        "UPDATE feature_ext.stored_datasets SET query = $2, dialect = $3, settings = $4 WHERE relation = $1",
        {dataset.table, definition.query, dialect::switches_of(definition.dialect).name,
         settings_of(definition)});
}

void set_lookup_fields(const Dataset &dataset, const List *lookup_fields) {
    run_as_extension_owner("UPDATE feature_ext.stored_datasets SET lookup_fields = $2 WHERE relation = $1",
                           {dataset.table, text_array(lookup_fields)});
}

DatasetSchedule schedule_of(Oid table) {
    const auto rows = run_as_extension_owner(
        "SELECT id, schedule, time_zone, upstream FROM feature_ext.stored_schedules WHERE relation = $1",
        {table});
    if (rows.empty())
        elog(ERROR, "derived dataset \"%s\" has no schedule", get_rel_name(table));
    return {rows[0].uuid(0), rows[0].string(1), rows[0].string(2), oids_in(rows[0].datum(3))};
}

void set_upstream(const Dataset &dataset, const List *relations, bool is_new) {
    List *upstream = NIL;
    for (int at = 0; at < list_length(relations); at++) {
        if (find_dataset(list_nth_oid(relations, at)))
            upstream = lappend_oid(upstream, list_nth_oid(relations, at));
    }
    const List *before = schedule_of(dataset.table).upstream;
    if (equal(upstream, before))
        return;
    // Two transactions could each add half of a cycle, but none can see a new dataset.
    if (!is_new && list_difference_oid(upstream, before) != NIL)
        lock_against_changes(InvalidOid);
    check_no_cycle(dataset, upstream);
    run_as_extension_owner("UPDATE feature_ext.stored_schedules SET upstream = $2 WHERE relation = $1",
                           {dataset.table, regclass_array(upstream)});
}

} // namespace feature_ext::datasets
