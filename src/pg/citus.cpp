#include "pg/citus.h"

#include "pg/names.h"
#include "pg/nodes.h"
#include "pg/own_sql.h"

#include <optional>
#include <utility>

extern "C" {
#include <access/genam.h>
#include <access/htup_details.h>
#include <access/table.h>
#include <access/xact.h>
#include <catalog/namespace.h>
#include <catalog/pg_namespace.h>
#include <executor/spi.h>
#include <nodes/makefuncs.h>
#include <parser/parse_func.h>
#include <pgtime.h>
#include <utils/builtins.h>
#include <utils/fmgroids.h>
#include <utils/guc.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::citus {
namespace {

// The time zone that this transaction last sent to the shards. The end of a subtransaction can undo it there.
struct Shared {
    SubTransactionId subtransaction = InvalidSubTransactionId;
    const pg_tz *time_zone = nullptr;

    bool operator==(const Shared &) const = default;
};

Shared shared;

Oid catalog_named(const char *name) {
    return is_loaded() ? get_relname_relid(name, PG_CATALOG_NAMESPACE) : InvalidOid;
}

// A column of the first row that matches, or nothing if none does. This runs while queries are planned, so it
// plans none itself.
std::optional<NullableDatum> look_up(const char *catalog, const char *column, const char *index = nullptr,
                                     ScanKey key = nullptr) {
    const Oid relation = catalog_named(catalog);
    if (!OidIsValid(relation))
        return std::nullopt;
    Relation table = table_open(relation, AccessShareLock);
    const bool has_key = key != nullptr;
    SysScanDesc scan = systable_beginscan(table, has_key ? catalog_named(index) : InvalidOid, has_key,
                                          nullptr, has_key ? 1 : 0, key);
    std::optional<NullableDatum> found;
    if (HeapTuple row = systable_getnext(scan)) {
        NullableDatum &value = found.emplace();
        value.value =
            heap_getattr(heap_copytuple(row), get_attnum(relation, column), table->rd_att, &value.isnull);
    }
    systable_endscan(scan);
    table_close(table, AccessShareLock);
    return found;
}

std::optional<NullableDatum> table_property(Oid table, const char *column) {
    ScanKeyData key;
    ScanKeyInit(&key, 1, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(table));
    return look_up("pg_dist_partition", column, "pg_dist_partition_logical_relid_index", &key);
}

std::optional<NullableDatum> distribution_key(Oid table) {
    return table_property(table, "partkey");
}

// A call of one of Citus's functions, which learns the types of its arguments from it.
FuncExpr *call_of(const char *name, std::initializer_list<Oid> declared, List *arguments) {
    const Oid function = LookupFuncName(list_of(makeString(pstrdup("pg_catalog")), makeString(pstrdup(name))),
                                        static_cast<int>(declared.size()), declared.begin(), false);
    return makeFuncExpr(function, get_func_rettype(function), arguments, InvalidOid, InvalidOid,
                        COERCE_EXPLICIT_CALL);
}

} // namespace

bool is_loaded() {
    static const bool has_settings = GetConfigOption("citus.version", true, false) != nullptr;
    return has_settings;
}

bool is_installed() {
    return OidIsValid(catalog_named("pg_dist_partition"));
}

bool manages_table(Oid table) {
    return distribution_key(table).has_value();
}

AttrNumber distribution_column(Oid table) {
    const NullableDatum key = distribution_key(table).value_or(null_datum);
    if (key.isnull)
        return InvalidAttrNumber;
    return castNode(Var, stringToNode(TextDatumGetCString(key.value)))->varattno;
}

bool is_reference_table(Oid table) {
    constexpr char two_phase = 't';
    return DatumGetChar(table_property(table, "repmodel").value_or(null_datum).value) == two_phase;
}

// Local tables, which are all on the coordinator, have no colocation group. Neither have tables that are
// distributed by range.
bool are_colocated(Oid table, Oid other) {
    const std::optional<NullableDatum> group = table_property(table, "colocationid");
    const std::optional<NullableDatum> other_group = table_property(other, "colocationid");
    return group && other_group && DatumGetInt32(group->value) == DatumGetInt32(other_group->value) &&
           (DatumGetInt32(group->value) != 0 || (distribution_column(table) == InvalidAttrNumber &&
                                                 distribution_column(other) == InvalidAttrNumber));
}

int64 shard_id(Oid table, const char *key) {
    FuncExpr *call =
        call_of("get_shard_id_for_distribution_column", {REGCLASSOID, ANYOID},
                list_of(makeNullConst(REGCLASSOID, -1, InvalidOid), makeNullConst(TEXTOID, -1, InvalidOid)));
    FmgrInfo function;
    fmgr_info(call->funcid, &function);
    fmgr_info_set_expr(as_node(call), &function);
    // A table that has one shard ignores the key.
    return DatumGetInt64(
        FunctionCall2(&function, ObjectIdGetDatum(table), CStringGetTextDatum(key != nullptr ? key : "")));
}

Oid open_shard(Oid table, int64 id) {
    // Citus shortens long names in its own way.
    const char *name = TextDatumGetCString(
        OidFunctionCall3(call_of("shard_name", {REGCLASSOID, INT8OID, BOOLOID}, NIL)->funcid,
                         ObjectIdGetDatum(table), Int64GetDatum(id), BoolGetDatum(false)));
    RangeVar *shard = parse_name(name);
    shard->schemaname = get_namespace_name(get_rel_namespace(table));
    return RangeVarGetRelid(shard, AccessShareLock, false);
}

bool is_worker() {
    constexpr int coordinators_group = 0;
    const std::optional<NullableDatum> group = look_up("pg_dist_local_group", "groupid");
    return group && DatumGetInt32(group->value) != coordinators_group;
}

bool is_internal_session() {
    const std::string_view application = application_name;
    return application.starts_with("citus_internal") || application.starts_with("citus_rebalancer");
}

// An error ends the block with the transaction.
void in_transaction_block(FunctionRef<void()> work) {
    const bool opens_block = is_loaded() && !IsTransactionBlock();
    if (opens_block)
        BeginImplicitTransactionBlock();
    work();
    if (opens_block)
        EndImplicitTransactionBlock();
}

void share_time_zone() {
    const Shared wanted{GetCurrentSubTransactionId(), session_timezone};
    if (shared == wanted || !is_installed())
        return;
    static bool is_registered = false;
    if (!std::exchange(is_registered, true))
        RegisterXactCallback([](XactEvent, void *) { shared = {}; }, nullptr);
    const int level = NewGUCNestLevel();
    set_until_level_ends("citus.propagate_set_commands", "local");
    SPI_connect();
    SPI_execute(
        psprintf("SET LOCAL TimeZone = %s", quote_literal_cstr(pg_get_timezone_name(session_timezone))),
        false, 0);
    SPI_finish();
    AtEOXact_GUC(true, level);
    shared = wanted;
}

} // namespace feature_ext::citus
