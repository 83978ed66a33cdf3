// Reads Citus's metadata. The extension does not link against Citus. Without Citus, no table is a Citus table
// and no node is a worker.
#pragma once

#include "pg/function_ref.h"
#include "pg/postgres.h"

extern "C" {
#include <access/attnum.h>
}

namespace feature_ext::citus {

// Whether the server has loaded Citus, which must come before any other library.
bool is_loaded();

// Whether this database has the citus extension too.
bool is_installed();

// Whether this is a distributed or reference table, or a local one that was added to Citus's metadata.
bool manages_table(Oid table);

// The distribution column, or InvalidAttrNumber unless the table's rows are divided among shards.
AttrNumber distribution_column(Oid table);

bool is_reference_table(Oid table);

// Whether both are Citus tables, and rows that have one key are on one node.
bool are_colocated(Oid table, Oid other);

// The shard of a Citus table for a value of its distribution column. `key` is null if the table has no such
// column.
int64 shard_id(Oid table, const char *key);

// Locks that shard, and gives it. Raises an error if this node does not have it.
Oid open_shard(Oid table, int64 id);

bool is_worker();

// Whether another node opened this session, to run its part of a statement.
bool is_internal_session();

// Does the work as if in a transaction block. Outside one, Citus would let a shard commit each statement at
// once.
void in_transaction_block(FunctionRef<void()> work);

// Until the end of the transaction block, shards compute in this session's present time zone.
void share_time_zone();

} // namespace feature_ext::citus
