// An aggregate in two steps, which may run on different servers:
//
//     feature_ext.combine_states(feature_ext.array_agg('top("any", int8)', v, n),
//                                'top("any", int8)', NULL::text, NULL::type_of_v, NULL::int8)
//
// The inner call gives an array that holds the state of top(v, n). It has this name because Citus runs any
// aggregate so named on the shards, and concatenates their arrays. Anybody can write a state, so none is
// trusted.
#pragma once

#include "pg/postgres.h"

namespace feature_ext::aggregates {

// Whether a call can be split into these two steps. `types` are the OIDs of its arguments' types.
bool has_portable_state(Oid aggregate, const List *types, Oid collation);

} // namespace feature_ext::aggregates
