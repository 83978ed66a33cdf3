#include "pg/sql_values.h"

#include "pg/nodes.h"

extern "C" {
#include <utils/builtins.h>
}

namespace feature_ext {

SqlValue text_array(const List *strings) {
    ArrayBuildState *array = initArrayResult(TEXTOID, CurrentMemoryContext, false);
    for (const char *string : each<char>(strings))
        accumArrayResult(array, CStringGetTextDatum(string), false, TEXTOID, CurrentMemoryContext);
    return {TEXTARRAYOID, makeArrayResult(array, CurrentMemoryContext)};
}

SqlValue regclass_array(const List *tables) {
    ArrayBuildState *array = initArrayResult(REGCLASSOID, CurrentMemoryContext, false);
    for (int at = 0; at < list_length(tables); at++)
        accumArrayResult(array, ObjectIdGetDatum(list_nth_oid(tables, at)), false, REGCLASSOID,
                         CurrentMemoryContext);
    return {REGCLASSARRAYOID, makeArrayResult(array, CurrentMemoryContext)};
}

List *strings_in(ArrayType *array, const char *argument) {
    List *strings = NIL;
    Datum value = 0;
    bool is_null = false;
    for (ArrayIterator elements = array_create_iterator(array, 0, nullptr);
         array_iterate(elements, &value, &is_null);) {
        if (is_null)
            ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
                    errmsg("argument \"%s\" cannot hold a null", argument));
        strings = lappend(strings, TextDatumGetCString(value));
    }
    return strings;
}

List *oids_in(Datum array) {
    List *oids = NIL;
    Datum value = 0;
    bool is_null = false;
    for (ArrayIterator elements = array_create_iterator(DatumGetArrayTypeP(array), 0, nullptr);
         array_iterate(elements, &value, &is_null);)
        oids = lappend_oid(oids, DatumGetObjectId(value));
    return oids;
}

} // namespace feature_ext
