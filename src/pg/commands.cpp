#include "pg/commands.h"

#include "pg/nodes.h"
#include "pg/own_sql.h"

extern "C" {
#include <access/xact.h>
#include <executor/spi.h>
#include <parser/analyze.h>
#include <parser/parser.h>
#include <utils/guc.h>
}

namespace feature_ext {

void run_as_user(const char *sql) {
    SPI_connect();
    if (const int result = SPI_execute(sql, false, 0); result < 0)
        elog(ERROR, "could not run \"%s\": %s", sql, SPI_result_code_string(result));
    SPI_finish();
    CommandCounterIncrement();
}

void with_catalog_search_path(FunctionRef<void()> work) {
    const int level = NewGUCNestLevel();
    set_until_level_ends("search_path", "pg_catalog, pg_temp");
    work();
    AtEOXact_GUC(false, level);
}

Query *analyse_as_user(const char *sql) {
    Query *analysed = nullptr;
    with_catalog_search_path([&] {
        analysed = parse_analyze_fixedparams(nth<RawStmt>(raw_parser(sql, RAW_PARSE_DEFAULT), 0), sql,
                                             nullptr, 0, nullptr);
    });
    return analysed;
}

} // namespace feature_ext
