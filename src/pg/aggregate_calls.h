// What a final function can learn of its aggregate's call when it has seen no row. PostgreSQL passes it only
// NULLs.
#pragma once

#include "pg/postgres.h"

#include <optional>

extern "C" {
#include <nodes/execnodes.h>
}

namespace feature_ext {

// The row for which a window aggregate is being computed.
class CurrentRow {
public:
    virtual NullableDatum argument(int number) const = 0;
};

// The fcinfo->context of a window aggregate's functions, where it is not WindowAgg that calls them.
Node *make_window_call_context(MemoryContext state_memory, const CurrentRow *row);

// An argument of the aggregate, counted from 0. In a window it is the current row's. Otherwise there is a
// value only if the argument reads no column. This uses the function's fn_extra.
std::optional<NullableDatum> argument_without_rows(FunctionCallInfo final_call, int number);

} // namespace feature_ext
