// What happens when the server loads the library.
#include "pg/postgres.h"

extern "C" {
PG_MODULE_MAGIC;
}
