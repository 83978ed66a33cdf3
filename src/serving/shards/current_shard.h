// On the node that answers for a key, a service's queries read that key's shards in place of its Citus
// tables. They are ordinary tables there, so their rows have positions, and all else is as on a single
// server.
#pragma once

#include "pg/function_ref.h"
#include "serving/analysis/expressions.h"

namespace feature_ext::serving {

struct CurrentShard {
    int64 id;                       // of the anchor's shard
    const char *key;                // any that it holds, as text; null if the tables have only one shard
    std::span<const int64> numbers; // the requests' numbers in the user's whole call
};

void on_shard(const CurrentShard &shard, FunctionRef<void()> work);

// The id of the current shard, or 0 outside on_shard.
int64 current_shard_id();

// Converts a request's number on this shard to its number in the user's call, for errors. Both count from 1.
int64 number_for_user(int64 number);

// The table that holds the rows of this one: its shard, or else itself.
Oid holder_of(Oid table);

// Replaces each Citus table by its current shard. The query must have been through the rewriter.
void read_current_shard(Query *query);

} // namespace feature_ext::serving
