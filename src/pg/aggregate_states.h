// Calling the functions that an aggregate is made of, and keeping its state, as PostgreSQL's own nodes do.
#pragma once

#include "pg/values.h"

extern "C" {
#include <nodes/execnodes.h>
}

namespace feature_ext {

// Looks up one of the aggregate's functions, which is called with its owner's right to execute it.
FmgrInfo *prepare_part(Oid aggregate, Oid function, Expr *expression);
// Allocates the FunctionCallInfo for calls of a function. All its arguments start as NULL.
FunctionCallInfo prepare_call(FmgrInfo *function, int arguments, Oid collation, Node *context);
// The fcinfo->context of a plain aggregate's functions, where it is not Agg that calls them.
Node *make_aggregate_call_context(ExprContext *states, ExprContext *scratch);

Datum read_initial_state(char *text, Oid state_type);
// A strict transition function with no initial state makes the first input its state. This raises an error if
// their types differ, which ALTER FUNCTION ... STRICT can bring about.
void require_input_as_state(Oid aggregate, std::span<const Oid> input_types, Oid state_type);
// Sets `state`. A new by-reference value is moved into `memory`, and the old one is freed.
void replace_state(NullableDatum &state, NullableDatum next, const ValueType &type, MemoryContext memory);

// What int8_avg_serialize() makes of the state of sum(bigint) and avg(bigint), whose struct is private.
Datum serialize_bigint_sum(int64 count, __int128 total);

} // namespace feature_ext
