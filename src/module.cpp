// What happens when the server loads the library.
#include "dialect/hooks.h"
#include "pg/postgres.h"
#include "window/hooks.h"

extern "C" {
#include <utils/guc.h>

PG_MODULE_MAGIC;

// NOLINTNEXTLINE(bugprone-reserved-identifier): PostgreSQL chose the name.
PGDLLEXPORT void _PG_init() {
    feature_ext::window::install_hooks();
    feature_ext::dialect::install_hooks();
    MarkGUCPrefixReserved("feature_ext");
}
}
