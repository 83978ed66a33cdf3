// Reads the fields of structs and the elements of arrays.
#include "functions/foreign/elements.h"

extern "C" {
#include <access/htup_details.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
#include <utils/typcache.h>
}

using namespace feature_ext;

// A field of a struct, or of each struct of an array, where PostgreSQL's own syntax cannot say it. The
// arguments are the value, the field's name or number, and a NULL of the field's type.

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

// Arrays as lists: their elements are found by position, whatever the lower bound.

namespace {

int length_of(const AnyArrayType *array) {
    refuse_matrix(AARR_NDIM(array));
    return AARR_NDIM(array) == 0 ? 0 : AARR_DIMS(array)[0];
}

Datum element(FunctionCallInfo fcinfo, AnyArrayType *array, int64 offset) {
    if (offset < 0 || offset >= length_of(array))
        PG_RETURN_NULL();
    int16 length = 0;
    bool by_value = false;
    char alignment = 0;
    get_typlenbyvalalign(AARR_ELEMTYPE(array), &length, &by_value, &alignment);
    int subscript = AARR_LBOUND(array)[0] + static_cast<int>(offset);
    return array_get_element(VARATT_IS_EXPANDED_HEADER(array) ? PG_GETARG_DATUM(0) : PointerGetDatum(array),
                             1, &subscript, -1, length, by_value, alignment, &fcinfo->isnull);
}

} // namespace

// The result is expanded, so that a subscript takes constant time.
SQL_FUNCTION(feature_ext_list) {
    const Datum list = expand_array(PG_GETARG_DATUM(0), CurrentMemoryContext, nullptr);
    ExpandedArrayHeader *header = DatumGetExpandedArray(list);
    refuse_matrix(header->ndims);
    if (header->ndims == 1 && header->lbound[0] != 1) {
        deconstruct_expanded_array(header);
        header->fvalue = nullptr;
        header->lbound[0] = 1;
    }
    return list;
}

SQL_FUNCTION(feature_ext_element_at) {
    AnyArrayType *array = PG_GETARG_ANY_ARRAY_P(0);
    const int64 position = PG_GETARG_INT64(1);
    if (position == 0)
        ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR), errmsg("element_at has no position 0"),
                errhint("The first element is 1, and the last is -1."));
    return element(fcinfo, array, position > 0 ? position - 1 : length_of(array) + position);
}

// (array, position, position of the first element, whether out of range is NULL)
SQL_FUNCTION(feature_ext_array_element) {
    AnyArrayType *array = PG_GETARG_ANY_ARRAY_P(0);
    const int64 position = PG_GETARG_INT64(1);
    const int64 offset = position < 0 ? -1 : position - (PG_GETARG_INT32(2) == 0 ? 0 : 1);
    if (!PG_GETARG_BOOL(3) && (offset < 0 || offset >= length_of(array)))
        ereport(
            ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
            errmsg("position " INT64_FORMAT " is outside an array of length %d", position, length_of(array)),
            errhint("SAFE_OFFSET and SAFE_ORDINAL give NULL instead."));
    return element(fcinfo, array, offset);
}
