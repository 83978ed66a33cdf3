// The arguments or_replace and if_exists, which all functions that create or drop a definition have.
#pragma once

#include "pg/function_ref.h"
#include "pg/postgres.h"

extern "C" {
#include <nodes/primnodes.h>
}

namespace feature_ext::definitions {

// Each is false if the function has no such argument, as in a database that awaits its update.
bool may_replace(FunctionCallInfo fcinfo);
bool may_be_missing(FunctionCallInfo fcinfo);

inline constexpr const char *if_exists_hint = "Pass if_exists => true to skip one that is missing.";

// Whether a drop has nothing to do, because if_exists is set and the object is missing. It sends the notice.
// Without if_exists, a missing object is an error.
bool skips_drop(FunctionCallInfo fcinfo, const char *kind, const char *name, FunctionRef<bool()> exists);

// Raises the error for a definition that is created again without or_replace.
[[noreturn]] void refuse_existing(const char *kind, const char *name,
                                  int sqlstate = ERRCODE_DUPLICATE_OBJECT);

bool relation_exists(const RangeVar *name);

// Runs a test that changes nothing, and gives up the locks that it took. Two sessions that went on from a
// reader's lock to an exclusive one would deadlock.
bool test_and_unlock(FunctionRef<bool()> test);

} // namespace feature_ext::definitions
