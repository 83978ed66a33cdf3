// Who may read a tracked table's old rows: its owner, and the roles that have been granted its history.
#pragma once

#include "snapshots/catalog.h"

namespace feature_ext::snapshots {

// Whether the current user may read old rows. They need SELECT on the table as well. A plan that relies on
// the answer must name the history table and depend on the role.
bool may_read_history(const Tracked &tracked);

// Whether rows were replaced or deleted between two snapshots, and the current user may not read them.
bool hides_removed_rows(Oid table, SnapshotId after, SnapshotId last);

// Revokes all of a role's grants of histories, for DROP OWNED. The grantor is the extension's owner, so only
// a superuser could revoke them directly.
void revoke_all_histories(Oid role);

} // namespace feature_ext::snapshots
