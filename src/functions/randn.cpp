// randn(): a standard normal number from the generator behind random(), so that setseed() governs it.
#include "kernels/normal.h"
#include "pg/postgres.h"

extern "C" {
#include <utils/fmgrprotos.h>
}

namespace {
const feature_ext::kernels::Ziggurat ziggurat;
}

SQL_FUNCTION(feature_ext_randn) {
    // Neither function has arguments, so random() can share the call.
    PG_RETURN_FLOAT8(ziggurat.draw([fcinfo] { return DatumGetFloat8(drandom(fcinfo)); }));
}
