// Recognising a function by its C code, which holds whatever its name and schema are.
#pragma once

#include "pg/postgres.h"

namespace feature_ext {

// The C function that implements an SQL function. This loads its library, if it has one.
inline PGFunction entry_point_of(Oid function) {
    FmgrInfo info;
    fmgr_info(function, &info);
    return info.fn_addr;
}

} // namespace feature_ext
