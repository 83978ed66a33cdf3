// What the current transaction has done to tracked tables. It lists itself among their unsealed commits as it
// commits or prepares, leaving out what was rolled back to a savepoint.
#pragma once

#include "snapshots/catalog.h"

namespace feature_ext::snapshots {

void install_transaction_callbacks();

// Returns a new stamp, which is greater than all earlier ones.
Stamp draw_stamp();

// The stamp of this transaction. The first function draws it if need be, and the second returns no_stamp
// instead.
Stamp transaction_stamp();
Stamp transaction_stamp_if_any();

// Whether a row with this value in its stamp column was written by this transaction.
bool is_own_stamp(NullableDatum stamp);

// Adds to the counts of this transaction's snapshot. They are negative for rows that the transaction wrote
// and then removed.
void note_change(const Tracked &tracked, int64 rows, int64 bytes);

bool has_changed(const Tracked &tracked);

// Records that this transaction has taken rows away from older MVCC snapshots. See Commit::rewrote.
void note_rewrite(const Tracked &tracked);

// Records that all rows that other transactions wrote to a table or partition are now in the history.
void note_truncation(const Tracked &tracked, Oid leaf);
bool was_truncated(const Tracked &tracked, Oid leaf);

} // namespace feature_ext::snapshots
