// Numbers, times and lists, to and from the values of SQL.
#pragma once

#include "pg/own_sql.h"

#include <optional>

extern "C" {
#include <utils/array.h>
#include <utils/timestamp.h>
}

namespace feature_ext {

inline SqlValue bigint(std::optional<int64> value) {
    return {INT8OID, value ? not_null(Int64GetDatum(*value)) : null_datum};
}

inline SqlValue instant(std::optional<TimestampTz> time) {
    return {TIMESTAMPTZOID, time ? not_null(TimestampTzGetDatum(*time)) : null_datum};
}

SqlValue text_array(const List *strings);
SqlValue regclass_array(const List *tables);

// The elements of a text array, as C strings. A NULL among them raises an error that names the argument.
List *strings_in(ArrayType *array, const char *argument);
List *oids_in(Datum array);

} // namespace feature_ext
