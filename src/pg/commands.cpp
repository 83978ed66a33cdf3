#include "pg/commands.h"

#include "pg/postgres.h"

extern "C" {
#include <access/xact.h>
#include <executor/spi.h>
}

namespace feature_ext {

void run_command(const char *sql) {
    SPI_connect();
    if (const int result = SPI_execute(sql, false, 0); result < 0)
        elog(ERROR, "could not run \"%s\": %s", sql, SPI_result_code_string(result));
    SPI_finish();
    CommandCounterIncrement();
}

} // namespace feature_ext
