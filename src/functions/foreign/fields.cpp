// A field of a struct, or of each struct of an array, where PostgreSQL's own syntax cannot say it. The
// arguments are the value, the field's name or number, and a NULL of the field's type.
#include "functions/foreign/elements.h"

extern "C" {
#include <access/htup_details.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
#include <utils/typcache.h>
}

using namespace feature_ext;

namespace {

// Null if the field is given by its number. Either can arrive as a domain, as they do in an aggregate.
const char *name_of_field(FunctionCallInfo fcinfo) {
    const Oid type = get_fn_expr_argtype(fcinfo->flinfo, 1);
    return type != INT4OID && getBaseType(type) == NAMEOID ? NameStr(*PG_GETARG_NAME(1)) : nullptr;
}

int number_of_field(FunctionCallInfo fcinfo, TupleDesc fields) {
    const char *name = name_of_field(fcinfo);
    if (name == nullptr)
        return PG_GETARG_INT32(1);
    for (int at = 0; at < fields->natts; at++) {
        if (namestrcmp(&TupleDescAttr(fields, at)->attname, name) == 0)
            return at + 1;
    }
    ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
            errmsg("type %s has no field \"%s\"", format_type_be(fields->tdtypeid), name));
    pg_unreachable();
}

NullableDatum field_of(FunctionCallInfo fcinfo, Datum value, Oid type) {
    HeapTupleData tuple{};
    tuple.t_data = DatumGetHeapTupleHeader(value);
    tuple.t_len = HeapTupleHeaderGetDatumLength(tuple.t_data);
    TupleDesc fields = lookup_rowtype_tupdesc(HeapTupleHeaderGetTypeId(tuple.t_data),
                                              HeapTupleHeaderGetTypMod(tuple.t_data));
    const int number = number_of_field(fcinfo, fields);
    if (number < 1 || number > fields->natts || TupleDescAttr(fields, number - 1)->atttypid != type)
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("struct has no field number %d of type %s", number, format_type_be(type)),
                errhint("Give the same types to the fields of structs that stand in one column or array."));
    NullableDatum field{};
    field.value = heap_getattr(&tuple, number, fields, &field.isnull);
    ReleaseTupleDesc(fields);
    return field;
}

} // namespace

SQL_FUNCTION(feature_ext_struct_field) {
    if (PG_ARGISNULL(0) || PG_ARGISNULL(1))
        PG_RETURN_NULL();
    const NullableDatum field = field_of(fcinfo, PG_GETARG_DATUM(0), get_fn_expr_rettype(fcinfo->flinfo));
    fcinfo->isnull = field.isnull;
    return field.value;
}

SQL_FUNCTION(feature_ext_array_field) {
    if (PG_ARGISNULL(0) || PG_ARGISNULL(1))
        PG_RETURN_NULL();
    ArrayType *structs = PG_GETARG_ARRAYTYPE_P(0);
    if (!type_is_rowtype(ARR_ELEMTYPE(structs)))
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("type %s has no fields", format_type_be(ARR_ELEMTYPE(structs))));
    const Oid type = get_element_type(get_fn_expr_rettype(fcinfo->flinfo));
    ArrayBuilder result(type);
    for_each_element(structs, [&](NullableDatum one) {
        result.add(one.isnull ? null_datum : field_of(fcinfo, one.value, type));
    });
    return result.array();
}
