// What happens when the server loads the library.
#include "pg/postgres.h"
#include "window/hooks.h"

extern "C" {
PG_MODULE_MAGIC;

// NOLINTNEXTLINE(bugprone-reserved-identifier): PostgreSQL chose the name.
PGDLLEXPORT void _PG_init() {
    feature_ext::window::install_hooks();
}
}
