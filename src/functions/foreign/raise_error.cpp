#include "pg/postgres.h"

extern "C" {
#include <utils/builtins.h>
}

SQL_FUNCTION(feature_ext_raise_error) {
    ereport(ERROR, errcode(ERRCODE_RAISE_EXCEPTION),
            errmsg("%s", PG_ARGISNULL(0) ? "raise_error was called" : text_to_cstring(PG_GETARG_TEXT_PP(0))));
    pg_unreachable();
}
