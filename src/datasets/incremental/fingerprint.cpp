// A catalog row's xmin and ctid serve as its version, since ALTER and CREATE OR REPLACE keep the OID.
#include "datasets/incremental/fingerprint.h"

#include "pg/own_sql.h"

#include <utility>

extern "C" {
#include <access/transam.h>
#include <catalog/pg_type.h>
#include <common/hashfn.h>
#include <utils/inval.h>
#include <utils/lsyscache.h>
#include <utils/typcache.h>
}

namespace feature_ext::datasets {

void Fingerprint::add_text(const char *text) {
    hash_ = hash_bytes_extended(reinterpret_cast<const unsigned char *>(text), static_cast<int>(strlen(text)),
                                hash_);
}

void Fingerprint::add_result(const char *sql, Oid object) {
    for (const SqlRow &row : run_own_sql(sql, {object}))
        add_text(row.string(0));
    // The import must not use an older version than the one that it records.
    AcceptInvalidationMessages();
}

void Fingerprint::add_function(Oid function) {
    add_result("SELECT concat(xmin, ctid) FROM pg_proc WHERE oid = $1::oid", function);
}

void Fingerprint::add_all_functions() {
    if (std::exchange(has_all_functions_, true))
        return;
    add_result(R"(
        SELECT concat(xmin, ctid) FROM pg_proc
        WHERE oid >= $1::oid AND prokind <> 'p' AND prorettype <> 'trigger'::regtype
          AND pronamespace <> pg_my_temp_schema() AND NOT pg_is_other_temp_schema(pronamespace)
        ORDER BY oid)",
               FirstNormalObjectId);
}

void Fingerprint::add_type(Oid type) {
    check_stack_depth();
    if (type < FirstNormalObjectId || list_member_oid(types_, type))
        return;
    types_ = lappend_oid(types_, type);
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
