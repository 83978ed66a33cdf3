// Arrays as lists: their elements are found by position, whatever the lower bound.
#include "functions/foreign/elements.h"

extern "C" {
#include <utils/lsyscache.h>
}

using namespace feature_ext;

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
