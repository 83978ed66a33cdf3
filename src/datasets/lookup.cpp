// feature_ext.lookup_derived. It reads the table as the caller, whose privileges and policies so apply.
#include "datasets/table.h"
#include "pg/memory.h"
#include "pg/sql_text.h"
#include "pg/tables.h"

extern "C" {
#include <executor/spi.h>
#include <lib/stringinfo.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
#include <utils/typcache.h>
}

namespace feature_ext::datasets {
namespace {

void check_can_look_up(const Dataset &dataset, const List *key, const ArrayType *values) {
    if (dataset.lookup_fields == NIL || key == NIL)
        ereport(
            ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("derived dataset \"%s\" has no %s", dataset.name(), key == NIL ? "key" : "lookup fields"),
            errhint("Read it with SELECT, or create it with primary_key and lookup_fields."));
    if (const int given = ArrayGetNItems(ARR_NDIM(values), ARR_DIMS(values)); given != list_length(key))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("wrong number of values for the key of derived dataset \"%s\"", dataset.name()),
                errdetail("The key has %d, and the call has %d.", list_length(key), given));
}

Datum parsed(char *text, Oid type) {
    Oid function = InvalidOid;
    Oid parameter = InvalidOid;
    getTypeInputInfo(type, &function, &parameter);
    return OidInputFunctionCall(function, text, parameter, -1);
}

NullableDatum look_up(const Dataset &dataset, ArrayType *given) {
    const List *key = key_of(dataset.table);
    check_can_look_up(dataset, key, given);
    if (array_contains_nulls(given))
        return null_datum;
    const List *texts = strings_in(given, "key");

    SqlList conditions(" AND ");
    Vector<Oid> types;
    Vector<Datum> values;
    for (int at = 0; at < list_length(key); at++) {
        const Oid column_type = get_atttype(dataset.table, get_attnum(dataset.table, nth<char>(key, at)));
        // A value that is too long, or that a domain would refuse, is just an unknown key.
        const Oid type = types.emplace_back(getBaseType(column_type));
        values.push_back(parsed(nth<char>(texts, at), type));
        StringInfo condition = makeStringInfo();
        generate_operator_clause(condition, quote_identifier(nth<char>(key, at)), column_type,
                                 lookup_type_cache(type, TYPECACHE_EQ_OPR)->eq_opr, psprintf("$%d", at + 1),
                                 type);
        conditions.add(condition->data);
    }
    const char *sql = psprintf(
        "SELECT pg_catalog.to_jsonb(fields.*) FROM (SELECT %s FROM ONLY %s WHERE %s) AS fields",
        identifier_list(dataset.lookup_fields), qualified_table_name(dataset.table), conditions.text());

    SPI_connect();
    if (SPI_execute_with_args(sql, list_length(key), types.data(), values.data(), nullptr, true, 1) !=
        SPI_OK_SELECT)
        elog(ERROR, "could not run \"%s\"", sql);
    NullableDatum found = null_datum;
    if (SPI_processed > 0)
        found.value = SPI_datumTransfer(
            SPI_getbinval(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1, &found.isnull), false, -1);
    SPI_finish();
    return found;
}

} // namespace
} // namespace feature_ext::datasets

SQL_FUNCTION(feature_ext_lookup_derived) {
    using namespace feature_ext::datasets;
    const NullableDatum found =
        look_up(open_dataset(TextDatumGetCString(PG_GETARG_DATUM(0))), PG_GETARG_ARRAYTYPE_P(1));
    fcinfo->isnull = found.isnull;
    return found.value;
}
