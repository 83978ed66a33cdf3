// A catalog row's xmin and ctid serve as its version, since ALTER and CREATE OR REPLACE keep the OID.
#include "datasets/incremental/fingerprint.h"

#include "pg/own_sql.h"

#include <dirent.h>
#include <sys/stat.h>
#include <utility>

extern "C" {
#include <access/transam.h>
#include <catalog/dependency.h>
#include <catalog/pg_collation.h>
#include <catalog/pg_proc.h>
#include <catalog/pg_type.h>
#include <common/hashfn.h>
#include <storage/fd.h>
#include <utils/inval.h>
#include <utils/lsyscache.h>
#include <utils/syscache.h>
#include <utils/typcache.h>
}

namespace feature_ext::datasets {

void Fingerprint::add_text(const char *text) {
    hash_ = hash_bytes_extended(reinterpret_cast<const unsigned char *>(text), static_cast<int>(strlen(text)),
                                hash_);
}

void Fingerprint::add_number(int64 number) {
    hash_ = hash_bytes_extended(reinterpret_cast<const unsigned char *>(&number), sizeof(number), hash_);
}

void Fingerprint::add_result(const char *sql, Oid object) {
    for (const SqlRow &row : run_as_extension_owner(sql, {object}))
        add_text(row.string(0));
    // The import must not use an older version than the one that it records.
    AcceptInvalidationMessages();
}

// An update of an extension can change what its functions in C do, and leave their rows alone.
void Fingerprint::add_function(Oid function) {
    add_result("SELECT concat(xmin, ctid) FROM pg_proc WHERE oid = $1::oid", function);
    add_result("SELECT extversion FROM pg_extension WHERE oid = $1::oid",
               getExtensionOfObject(ProcedureRelationId, function));
}

// Tables and their views are left out, since a function that reads one rules out an incremental refresh
// anyway.
void Fingerprint::add_all_definitions() {
    if (std::exchange(has_all_definitions_, true))
        return;
    add_text_search();
    add_collation(DEFAULT_COLLATION_OID);
    add_result(R"(
        SELECT version FROM (
            SELECT concat(xmin, ctid), oid, pronamespace FROM pg_proc
            WHERE prokind <> 'p' AND prorettype <> 'trigger'::regtype
            UNION ALL
            SELECT concat(xmin, ctid), oid, oprnamespace FROM pg_operator
            UNION ALL
            SELECT concat(xmin, ctid), oid, collnamespace FROM pg_collation
            UNION ALL
            SELECT concat(xmin, ctid), oid, 'pg_catalog'::regnamespace FROM pg_cast
            UNION ALL
            SELECT concat(rule.xmin, rule.ctid), rule.oid, relnamespace
            FROM pg_rewrite AS rule JOIN pg_class AS class ON class.oid = ev_class
            WHERE NOT EXISTS (SELECT FROM pg_depend JOIN pg_class AS source ON source.oid = refobjid
                              WHERE (classid, objid, refclassid) = (rule.tableoid, rule.oid, source.tableoid)
                                AND source.oid >= $1::oid AND source.relkind IN ('r', 'p', 'm', 'f'))
        ) AS definition (version, object, namespace)
        WHERE object >= $1::oid AND namespace <> pg_my_temp_schema() AND NOT pg_is_other_temp_schema(namespace)
        ORDER BY object, version)",
               FirstNormalObjectId);
    for (const SqlRow &row : run_as_extension_owner(R"(
            SELECT type.oid FROM pg_type AS type LEFT JOIN pg_class AS class ON class.oid = typrelid
            WHERE type.oid >= $1::oid AND (typtype IN ('d', 'e') OR relkind = 'c')
              AND typnamespace <> pg_my_temp_schema() AND NOT pg_is_other_temp_schema(typnamespace)
            ORDER BY 1)",
                                                    {Oid{FirstNormalObjectId}}))
        add_type(DatumGetObjectId(row.datum(0)));
}

void Fingerprint::add_type(Oid type) {
    check_stack_depth();
    if (type == REGCONFIGOID || type == REGDICTIONARYOID)
        add_text_search();
    if (type < FirstNormalObjectId || list_member_oid(types_, type))
        return;
    types_ = lappend_oid(types_, type);
    if (get_typtype(type) == TYPTYPE_DOMAIN)
        add_result(R"(
            SELECT concat(xmin, ctid) FROM pg_type WHERE oid = $1::oid
            UNION ALL
            SELECT concat(xmin, ctid) FROM pg_constraint WHERE contypid = $1::oid
            ORDER BY 1)",
                   type);
    // The functions that build JSON call such a cast, which the query does not show.
    if (SearchSysCacheExists2(CASTSOURCETARGET, ObjectIdGetDatum(type), ObjectIdGetDatum(JSONOID)))
        add_all_definitions();
    add_type(getBaseType(type));
    add_type(get_element_type(type));
    add_type(get_range_subtype(type));
    add_type(get_multirange_range(type));
    if (type_is_enum(type))
        add_result("SELECT concat(oid, ' ', enumlabel) FROM pg_enum WHERE enumtypid = $1::oid ORDER BY oid",
                   type);
    if (get_typtype(type) != TYPTYPE_COMPOSITE)
        return;
    TupleDesc fields = lookup_rowtype_tupdesc_copy(type, -1);
    for (int at = 0; at < fields->natts; at++) {
        const FormData_pg_attribute *field = TupleDescAttr(fields, at);
        add_text(psprintf("%s %u", NameStr(field->attname), field->atttypid));
        add_type(field->atttypid);
    }
}

void Fingerprint::add_collation(Oid collation) {
    if (!OidIsValid(collation) || list_member_oid(collations_, collation))
        return;
    collations_ = lappend_oid(collations_, collation);
    if (collation == DEFAULT_COLLATION_OID)
        add_result("SELECT concat(pg_database_collation_actual_version($1::oid))", MyDatabaseId);
    else
        add_result("SELECT concat(pg_collation_actual_version($1::oid))", collation);
}

// The configurations that initdb made can be altered too.
void Fingerprint::add_text_search() {
    if (std::exchange(has_text_search_, true))
        return;
    add_result(R"(
        SELECT concat(xmin, ctid) FROM pg_ts_config
        UNION ALL SELECT concat(xmin, ctid) FROM pg_ts_config_map
        UNION ALL SELECT concat(xmin, ctid) FROM pg_ts_dict
        ORDER BY 1)",
               InvalidOid);

    std::array<char, MAXPGPATH> share{};
    get_share_path(my_exec_path, share.data());
    const char *folder = psprintf("%s/tsearch_data", share.data());
    // A sum does not depend on the order in which the files are listed.
    uint64 versions = 0;
    DIR *files = AllocateDir(folder);
    while (const dirent *file = ReadDir(files, folder)) {
        struct stat status {};
        if (stat(psprintf("%s/%s", folder, file->d_name), &status) == 0 && S_ISREG(status.st_mode))
            versions +=
                hash_combine64(hash_bytes_uint32_extended(status.st_size, status.st_mtime), status.st_ino);
    }
    FreeDir(files);
    add_number(static_cast<int64>(versions));
}

void Fingerprint::add_time_zone(const pg_tz *zone) {
    constexpr pg_time_t year_1900 = -2'208'988'800;
    constexpr pg_time_t year_2100 = 4'102'444'800;
    for (pg_time_t time = year_1900; time < year_2100;) {
        long offset = 0;
        long next_offset = 0;
        int is_summer = 0;
        pg_time_t change = 0;
        const int found =
            pg_next_dst_boundary(&time, &offset, &is_summer, &change, &next_offset, &is_summer, zone);
        add_number(time);
        add_number(offset);
        if (found != 1)
            break;
        time = change;
    }
}

// A table has its OID as its file's number until it is first rewritten. So a new partition changes nothing.
void Fingerprint::add_source(Oid table) {
    if (list_member_oid(sources_, table))
        return;
    sources_ = lappend_oid(sources_, table);
    add_result(R"(
        SELECT concat(oid, ' ', relfilenode) FROM pg_class
        WHERE oid = ANY ($1::oid || ARRAY(SELECT relid::oid FROM pg_partition_tree($1::oid)))
          AND relfilenode NOT IN (0, oid)
        ORDER BY oid)",
               table);
}

// Columns can be rewritten, or dropped and added again. A crash empties a table that is unlogged for a while.
void Fingerprint::add_dataset(Oid table) {
    add_result(R"(
        SELECT relfilenode::text FROM pg_class WHERE oid = $1
        UNION ALL
        SELECT concat(xmin, ctid) FROM pg_attribute
        WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped AND atttypid <> 'feature_ext.stamp'::regtype
        UNION ALL
        SELECT concat(xmin, ctid) FROM pg_trigger
        WHERE tgrelid = $1 AND tgfoid = 'feature_ext.refuse_direct_writes'::regproc
        ORDER BY 1)",
               table);
}

} // namespace feature_ext::datasets
