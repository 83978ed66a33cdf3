// The tables that an import reads, and the snapshots at which it reads them.
#pragma once

#include "pg/memory.h"

#include <optional>

extern "C" {
#include <utils/jsonb.h>
}

namespace feature_ext::datasets {

struct Source {
    Oid table;
    // The one whose rows a scan gives.
    std::optional<int64> snapshot;
    // Why there is none. It goes on from the table's name.
    const char *obstacle = nullptr;
};

// Pushes the MVCC snapshot with which to read these relations, which must be locked.
Vector<Source> begin_reading(const List *relations);

// These were read at no known snapshot. See hidden_reads.h.
void add_hidden_reads(Vector<Source> &sources, const List *tables);

// An object with the snapshot, or null, under each table's qualified name.
Jsonb *record_of(const Vector<Source> &sources);
std::optional<int64> snapshot_in(Jsonb *record, Oid table);
// The name of one that has null, if any.
const char *table_without_snapshot(Jsonb *record);

} // namespace feature_ext::datasets
