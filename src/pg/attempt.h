// Catching an error by means of a subtransaction.
#pragma once

#include "pg/function_ref.h"
#include "pg/postgres.h"

extern "C" {
#include <access/xact.h>
#include <utils/resowner.h>
}

namespace feature_ext {

// Runs the work in a subtransaction. If it fails, it is undone and its error is returned.
//
// This must not be inline. If the compiler sees that the work ends in an error, it removes the work's
// assignments as dead.
ErrorData *attempt(MemoryContext error_memory, FunctionRef<void()> work);

} // namespace feature_ext
