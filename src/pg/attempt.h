// Going on after an error.
#pragma once

#include "pg/postgres.h"

extern "C" {
#include <access/xact.h>
#include <utils/resowner.h>
}

namespace feature_ext {

// Runs the work in a subtransaction. If it fails, it is undone and its error is returned.
template <typename Work>
ErrorData *attempt(MemoryContext error_memory, const Work &work) {
    MemoryContext memory = CurrentMemoryContext;
    ResourceOwner owner = CurrentResourceOwner;
    ErrorData *volatile error = nullptr;
    BeginInternalSubTransaction(nullptr);
    MemoryContextSwitchTo(memory);
    PG_TRY();
    {
        work();
        ReleaseCurrentSubTransaction();
    }
    PG_CATCH();
    {
        MemoryContextSwitchTo(error_memory);
        error = CopyErrorData();
        FlushErrorState();
        RollbackAndReleaseCurrentSubTransaction();
    }
    PG_END_TRY();
    MemoryContextSwitchTo(memory);
    CurrentResourceOwner = owner;
    return error;
}

} // namespace feature_ext
