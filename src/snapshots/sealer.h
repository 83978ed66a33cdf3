// Sealing gives commits their snapshot ids. It runs in a worker's own transaction: in the caller's, its lock
// would be held while a client idles, and a rollback would take back ids that had been seen.
#pragma once

#include "snapshots/catalog.h"

namespace feature_ext::snapshots {

// Returns once these commits, which one MVCC snapshot saw as unsealed, are sealed. Not for a standby.
void seal_commits(Oid table, const Vector<Commit> &commits);

// Keeps others from sealing the table's commits until this transaction ends.
void lock_out_sealers(Oid table);

} // namespace feature_ext::snapshots
