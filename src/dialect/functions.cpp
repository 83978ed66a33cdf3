// feature_ext.query, feature_ext.translate and feature_ext.execute.
#include "dialect/setting.h"
#include "dialect/stored_text.h"

extern "C" {
#include <executor/spi.h>
#include <parser/parse_param.h>
#include <utils/builtins.h>
#include <utils/ruleutils.h>
}

using namespace feature_ext;

SQL_FUNCTION(feature_ext_statement_in) {
    PG_RETURN_TEXT_P(cstring_to_text(PG_GETARG_CSTRING(0)));
}

// The analysis hook replaces a call that is a whole statement, so this is reached only by a misplaced one.
SQL_FUNCTION(feature_ext_query) {
    ereport(
        ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
        errmsg("feature_ext.query must be a statement of its own, with a string constant"),
        errhint(
            "Write SELECT * FROM feature_ext.query($q$ ... $q$), and put all else inside the quotes. "
            "If feature_ext is not in shared_preload_libraries, this call has just loaded it: try again."));
    pg_unreachable();
}

SQL_FUNCTION(feature_ext_translate) {
    Oid *parameter_types = nullptr;
    int parameters = 0;
    ParseState *caller = make_parsestate(nullptr);
    setup_parse_variable_parameters(caller, &parameter_types, &parameters);
    Query *query = dialect::analyse_text(TextDatumGetCString(PG_GETARG_DATUM(0)),
                                         dialect::dialect_for_stored_text(), caller);
    if (query->commandType == CMD_UTILITY)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED), errmsg("only queries can be translated"),
                errhint("Give the SELECT, INSERT, UPDATE or DELETE alone."));
    PG_RETURN_TEXT_P(cstring_to_text(pg_get_querydef(query, true)));
}

SQL_FUNCTION(feature_ext_execute) {
    const List *statements = dialect::statements_for_spi(TextDatumGetCString(PG_GETARG_DATUM(0)),
                                                         dialect::dialect_for_stored_text());
    SPIExecuteOptions options{};
    options.dest = None_Receiver;
    SPI_connect();
    for (const char *statement : each<char>(statements)) {
        if (const int result = SPI_execute_extended(statement, &options); result < 0)
            ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                    errmsg("feature_ext.execute cannot control transactions, or copy to or from the client"));
    }
    SPI_finish();
    PG_RETURN_VOID();
}
