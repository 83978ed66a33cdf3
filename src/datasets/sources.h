// The tables that an import reads, and the snapshots at which it reads them.
#pragma once

#include "pg/memory.h"

#include <optional>

extern "C" {
#include <utils/jsonb.h>
}

namespace feature_ext::datasets {

struct ImportSource {
    Oid table;
    // The snapshot whose rows a plain scan of the table gives, if there is one.
    std::optional<int64> snapshot;
    // Why there is no such snapshot, as the rest of a sentence that starts with the name of the table.
    const char *obstacle = nullptr;
};

// Pushes the MVCC snapshot with which to read these relations, which must be locked.
Vector<ImportSource> begin_reading(const List *relations);

// Adds tables that functions read, and so at no known snapshot. See hidden_reads.h.
void add_hidden_reads(Vector<ImportSource> &sources, const List *tables);

// An object with the snapshot, or null, under each table's qualified name.
Jsonb *snapshots_as_json(const Vector<ImportSource> &sources);
std::optional<int64> snapshot_in(Jsonb *snapshots_read, Oid table);
// The name of a table that has null in that object, or null if none has.
const char *table_without_snapshot(Jsonb *snapshots_read);

} // namespace feature_ext::datasets
