// table_exists(name): whether a table or view goes by that name, in any case. No name raises an error.
#include "pg/citus.h"
#include "pg/names.h"

extern "C" {
#include <commands/dbcommands.h>
#include <utils/builtins.h>
#include <utils/varlena.h>
}

SQL_FUNCTION(feature_ext_table_exists) {
    using namespace feature_ext;
    if (citus::is_internal_session())
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED), errmsg("table_exists cannot run on a shard"),
                errdetail("A Citus worker does not have all of the coordinator's tables."),
                errhint("Write it as a subquery: (SELECT table_exists('name'))."));
    List *parts = NIL;
    if (!SplitIdentifierString(TextDatumGetCString(PG_GETARG_DATUM(0)), '.', &parts))
        PG_RETURN_BOOL(false);
    const int count = list_length(parts);
    const auto from_end = [&](int n) {
        return n <= count ? static_cast<const char *>(list_nth(parts, count - n)) : nullptr;
    };
    if (count == 0 || count > 3 || (count == 3 && !same_name(from_end(3), get_database_name(MyDatabaseId))))
        PG_RETURN_BOOL(false);
    PG_RETURN_BOOL(tables_named(from_end(2), from_end(1)) != NIL);
}
