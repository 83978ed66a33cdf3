// A slice says, by their stamps, which rows of a table and its history a read wants. A query computes it
// once, as an array of bigint, and tests each row against it.
#pragma once

#include "snapshots/catalog.h"

namespace feature_ext::snapshots {

enum class SliceRows {
    written, // are in the last snapshot, and were written after the start
    removed, // are in the start's snapshot, and not in the last
};

void define_fallback_setting();

// The start bound for a read of all that was written after a snapshot, which may itself have expired. It is
// nullptr if a later snapshot has expired too, or if the table has been tracked anew since.
const char *start_after(Oid table, SnapshotId id);

// The snapshot that was current at a time. Raises an error if that has expired, or if this statement cannot
// see every commit before that time.
SnapshotId snapshot_at(Oid table, TimestampTz time);

bool is_tail(const char *bound);

// For the planner: the share of the table's rows that a read wants. A bound that is not known yet is null.
double estimate_share(const Tracked &tracked, const char *after, const char *last, SliceRows rows);

} // namespace feature_ext::snapshots
