// The PostgreSQL headers that nearly every file needs, with C linkage. Include this before any other
// PostgreSQL header, and wrap those in extern "C".
#pragma once

// port.h redefines snprintf and its kin, which breaks standard headers that are included after it.
#include "pg/standard_headers.h"

// Only what the server calls is exported. From version 16 its headers say this themselves.
#define PGDLLEXPORT __attribute__((visibility("default")))

extern "C" {
#include <postgres.h>

#include <catalog/pg_type.h>
#include <fmgr.h>
#include <miscadmin.h>
#include <nodes/pg_list.h>
#include <utils/memutils.h>

#if PG_VERSION_NUM >= 160000
#include <varatt.h>
#endif
}

#if PG_VERSION_NUM < 150000 || PG_VERSION_NUM >= 190000
#error "feature_ext supports PostgreSQL 15 to 18"
#endif

static_assert(sizeof(Datum) == 8, "feature_ext needs a 64-bit server");

// Declares and begins a function that SQL can call. Use it outside any namespace.
#define SQL_FUNCTION(name)                                                                                   \
    extern "C" {                                                                                             \
    PGDLLEXPORT Datum name(PG_FUNCTION_ARGS);                                                                \
    PG_FUNCTION_INFO_V1(name);                                                                               \
    }                                                                                                        \
    extern "C" Datum name([[maybe_unused]] PG_FUNCTION_ARGS)

namespace feature_ext {

inline constexpr NullableDatum null_datum{0, true};

inline NullableDatum not_null(Datum value) {
    return {value, false};
}

// SQL's reading of a condition: NULL is false.
inline bool is_true(NullableDatum condition) {
    return !condition.isnull && DatumGetBool(condition.value);
}

} // namespace feature_ext
