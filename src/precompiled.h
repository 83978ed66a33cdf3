// The headers that the build precompiles, because parsing them would take longer than the rest of most files.
// A source file still includes what it uses.
#include "pg/postgres.h"

extern "C" {
#include <nodes/execnodes.h>
#include <nodes/pathnodes.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
#include <utils/rel.h>
}
