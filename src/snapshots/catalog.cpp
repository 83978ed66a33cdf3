#include "snapshots/catalog.h"

#include "pg/extension.h"
#include "pg/tables.h"

extern "C" {
#include <access/htup_details.h>
#include <access/table.h>
#include <catalog/namespace.h>
#include <catalog/partition.h>
#include <storage/lmgr.h>
#include <utils/acl.h>
#include <utils/builtins.h>
#include <utils/fmgroids.h>
#include <utils/lsyscache.h>
#include <utils/snapmgr.h>
#include <utils/timestamp.h>
}

namespace feature_ext::snapshots {
namespace {

Oid primary_key_of(const char *catalog) {
    std::array<char, NAMEDATALEN> name{};
    snprintf(name.data(), name.size(), "%s_pkey", catalog);
    return own_relation(name.data());
}

// Whether the catalog tables exist and are the extension's. They are gone while it is being dropped, and
// without the extension a table of that name could be anybody's.
bool has_catalog() {
    return OidIsValid(primary_key_of("tracked_tables")) && has_extension();
}

Commit as_commit(const Datum *values) {
    return {.position = DatumGetInt64(values[1]),
            .stamp = DatumGetInt64(values[2]),
            .time = DatumGetTimestampTz(values[3]),
            .rows = DatumGetInt64(values[4]),
            .bytes = DatumGetInt64(values[5]),
            .rewrote = DatumGetBool(values[6])};
}

std::optional<SealedCommit> read_one(CatalogScan scan, ScanDirection direction) {
    const Datum *values = scan.next(direction);
    const std::optional<SealedCommit> found =
        values == nullptr ? std::nullopt : std::optional(as_sealed(values));
    scan.close();
    return found;
}

} // namespace

bool is_restoring() {
    return namespace_search_path[0] == '\0' && superuser();
}

Oid root_of(Oid relation) {
    const List *ancestors = get_rel_relispartition(relation) ? get_partition_ancestors(relation) : NIL;
    return ancestors == NIL ? relation : llast_oid(ancestors);
}

Oid own_relation(const char *name) {
    return get_relname_relid(name, get_namespace_oid("feature_ext", true));
}

// GetCatalogSnapshot takes a new snapshot each time for a table that has no system cache.
Snapshot register_latest_snapshot() {
    return RegisterSnapshot(GetCatalogSnapshot(own_relation("snapshots")));
}

CatalogScan::CatalogScan(const char *catalog, Oid table, Snapshot snapshot, std::optional<int64> from)
    : catalog_(table_open(own_relation(catalog), AccessShareLock)),
      index_(index_open(primary_key_of(catalog), AccessShareLock)) {
    if (RelationGetNumberOfAttributes(catalog_) > std::ssize(values_))
        elog(ERROR, "table feature_ext.%s has too many columns", catalog);
    std::array<ScanKeyData, 2> keys{};
    ScanKeyInit(keys.data(), 1, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(table));
    ScanKeyInit(&keys[1], 2, BTGreaterEqualStrategyNumber, F_INT8GE, Int64GetDatum(from.value_or(0)));
    scan_ = systable_beginscan_ordered(catalog_, index_, snapshot, from ? 2 : 1, keys.data());
}

const Datum *CatalogScan::next(ScanDirection direction) {
    CHECK_FOR_INTERRUPTS();
    HeapTuple tuple = systable_getnext_ordered(scan_, direction);
    if (tuple == nullptr)
        return nullptr;
    std::array<bool, std::tuple_size_v<decltype(values_)>> nulls{};
    heap_deform_tuple(tuple, RelationGetDescr(catalog_), values_.data(), nulls.data());
    return values_.data();
}

void CatalogScan::close() {
    systable_endscan_ordered(scan_);
    index_close(index_, AccessShareLock);
    table_close(catalog_, AccessShareLock);
}

std::optional<Tracked> find_tracked(Oid relation) {
    if (!has_catalog())
        return {};
    const Oid root = root_of(relation);
    // A scan with no snapshot takes the latest.
    CatalogScan scan("tracked_tables", root, nullptr);
    std::optional<Tracked> found;
    if (const Datum *values = scan.next())
        found = {root, DatumGetObjectId(values[1]), DatumGetInt64(values[2])};
    scan.close();
    return found;
}

std::optional<Tracked> find_by_history(Oid history) {
    if (get_rel_namespace(history) != get_namespace_oid("feature_ext", true) || !has_catalog())
        return {};
    Relation catalog = table_open(own_relation("tracked_tables"), AccessShareLock);
    ScanKeyData key;
    ScanKeyInit(&key, 2, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(history));
    SysScanDesc scan = systable_beginscan(catalog, InvalidOid, false, nullptr, 1, &key);
    Oid table = InvalidOid;
    bool is_null = false;
    if (HeapTuple tuple = systable_getnext(scan))
        table = DatumGetObjectId(heap_getattr(tuple, 1, RelationGetDescr(catalog), &is_null));
    systable_endscan(scan);
    table_close(catalog, AccessShareLock);
    return OidIsValid(table) ? find_tracked(table) : std::nullopt;
}

Tracked require_tracked(Oid table) {
    const char *name = existing_table_name(table);
    const char kind = get_rel_relkind(table);
    if (kind != RELKIND_RELATION && kind != RELKIND_PARTITIONED_TABLE)
        ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE), errmsg("\"%s\" is not a table", name),
                errhint("Only tables have snapshots. Name a tracked table."));
    const std::optional<Tracked> tracked = find_tracked(table);
    if (!tracked)
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("table \"%s\" is not tracked", name),
                errhint("Its owner can start its snapshots with SELECT feature_ext.track(%s).",
                        quote_literal_cstr(qualified_table_name(root_of(table)))));
    if (tracked->table != table)
        ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
                errmsg("partition \"%s\" has no snapshots of its own", name),
                errhint("Name the tracked table \"%s\" instead.", get_rel_name(tracked->table)));
    return *tracked;
}

bool may_read_some_column(Oid table) {
    return pg_class_aclcheck(table, GetUserId(), ACL_SELECT) == ACLCHECK_OK ||
           pg_attribute_aclcheck_all(table, GetUserId(), ACL_SELECT, ACLMASK_ANY) == ACLCHECK_OK;
}

void lock_out_new_partitions(Oid table) {
    if (get_rel_relkind(table) != RELKIND_PARTITIONED_TABLE)
        return;
    if (const std::optional<Tracked> tracked = find_tracked(table))
        LockRelationOid(tracked->history, AccessShareLock);
}

void lock_out_snapshot_reads(const Tracked &tracked) {
    LockRelationOid(tracked.history, AccessExclusiveLock);
}

Tracked open_for_reading(Oid table) {
    if (!may_read_some_column(table))
        aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_TABLE, get_rel_name(table));
    LockRelationOid(table, AccessShareLock);
    lock_out_new_partitions(table);
    return require_tracked(table);
}

Vector<Commit> unsealed_commits(Oid table, Snapshot snapshot) {
    Vector<Commit> commits;
    CatalogScan scan("unsealed_commits", table, snapshot);
    while (const Datum *values = scan.next())
        commits.push_back(as_commit(values));
    scan.close();
    return commits;
}

void add_unsealed_commit(Oid table, const Commit &commit) {
    RowWriter writer(own_relation("unsealed_commits"));
    int column = 0;
    for (const Datum value :
         {ObjectIdGetDatum(table), Int64GetDatum(commit.position), Int64GetDatum(commit.stamp),
          TimestampTzGetDatum(commit.time), Int64GetDatum(commit.rows), Int64GetDatum(commit.bytes),
          BoolGetDatum(commit.rewrote)})
        writer.set(column++, not_null(value));
    writer.insert();
    writer.close();
}

SealedCommit as_sealed(const Datum *values) {
    return {as_commit(values), DatumGetInt64(values[7]), DatumGetInt64(values[8]), DatumGetInt64(values[9]),
            DatumGetInt64(values[10])};
}

std::optional<SealedCommit> first_sealed(Oid table, Snapshot snapshot, SnapshotId from) {
    return read_one(CatalogScan("snapshots", table, snapshot, from), ForwardScanDirection);
}

std::optional<SealedCommit> last_sealed(Oid table, Snapshot snapshot) {
    return read_one(CatalogScan("snapshots", table, snapshot), BackwardScanDirection);
}

} // namespace feature_ext::snapshots
