// Tracked tables: what the rest of the extension needs of them.
//
// Each row of a tracked table carries the stamp of the transaction that wrote it. A row that is replaced or
// deleted goes to a history table, with the stamp of the transaction that removed it. As a transaction
// commits, it lists its stamp among the table's unsealed commits, and waits for nobody. When somebody asks
// for snapshots, a worker seals those commits: it gives each the next snapshot id. So ids follow the order in
// which commits became visible, and a slow writer can never land in a snapshot that has been read.
#pragma once

#include "pg/postgres.h"

extern "C" {
#include <access/attnum.h>
}

namespace feature_ext::snapshots {

inline constexpr const char *stamp_column = "_snapshot_stamp";

// The table must be tracked, and readable by the current user. Seals its commits, and gives the newest
// snapshot that the active MVCC snapshot, and so any later one, can read.
int64 newest_snapshot(Oid table);

// The stamp column of a single table, partition or view, tracked or not. It is InvalidAttrNumber if there is
// none.
AttrNumber stamp_column_of(Oid table);

// Whether a column, of whatever table or query, holds stamps.
bool is_stamp(const char *column, Oid type);

} // namespace feature_ext::snapshots
