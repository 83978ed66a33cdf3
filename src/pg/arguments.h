// The arguments of an SQL function that is not strict.
#pragma once

#include "pg/postgres.h"

extern "C" {
#include <utils/builtins.h>
}

namespace feature_ext {

inline Datum required(FunctionCallInfo fcinfo, int argument, const char *name) {
    if (PG_ARGISNULL(argument))
        ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
                errmsg("argument \"%s\" cannot be null", name));
    return PG_GETARG_DATUM(argument);
}

inline const char *required_text(FunctionCallInfo fcinfo, int argument, const char *name) {
    return TextDatumGetCString(required(fcinfo, argument, name));
}

inline const char *optional_text(FunctionCallInfo fcinfo, int argument) {
    return PG_ARGISNULL(argument) ? nullptr : TextDatumGetCString(PG_GETARG_DATUM(argument));
}

} // namespace feature_ext
