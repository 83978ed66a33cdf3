// Converts ids of type uuid to and from text.
#pragma once

#include "pg/postgres.h"

extern "C" {
#include <utils/builtins.h>
#include <utils/uuid.h>
}

namespace feature_ext {

inline const char *id_text(const pg_uuid_t &id) {
    return DatumGetCString(DirectFunctionCall1(uuid_out, PointerGetDatum(&id)));
}

inline pg_uuid_t id_from_text(const char *text) {
    return *DatumGetUUIDP(DirectFunctionCall1(uuid_in, CStringGetDatum(text)));
}

} // namespace feature_ext
