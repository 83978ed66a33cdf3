// What has changed in a dataset's sources since its last import.
#pragma once

#include "datasets/incremental/entities.h"
#include "datasets/sources.h"

namespace feature_ext::datasets {

// Reads the sources' history with the current user's rights, and the MVCC snapshot of begin_reading().
class Changes {
public:
    // `snapshots_read` is what snapshots_as_json() gave in the last import.
    Changes(const Vector<ImportSource> &sources, Jsonb *snapshots_read);

    // Why the changes are not known, or null if they are. The other methods require that they are.
    const char *obstacle() const { return obstacle_; }

    // Why the changes cannot be attributed to entities under this separation, or null if they can.
    const char *obstacle_to(const Separation &separation) const;

    // The entities that have lost or gained a row. Nothing if a full import would be cheaper.
    std::optional<Entities> entities_worth_recomputing(const Separation &separation) const;

private:
    struct SnapshotRange {
        Oid table;
        int64 after;
        int64 last;
    };

    const SnapshotRange *range_of(Oid table) const;
    Query *changed_keys(const Vector<KeyedScan> &scans, Oid key_type) const;

    Vector<SnapshotRange> ranges_; // of the tables that have changed
    const char *obstacle_ = nullptr;
};

} // namespace feature_ext::datasets
