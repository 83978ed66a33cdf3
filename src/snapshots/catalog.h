// Reads the tables that list tracked tables and their commits. It scans them directly, because it serves each
// writing transaction and also runs during parallel queries, where SQL cannot see the latest commits.
#pragma once

#include "pg/memory.h"

#include <optional>

extern "C" {
#include <access/genam.h>
#include <datatype/timestamp.h>
}

namespace feature_ext::snapshots {

using Stamp = int64;
using SnapshotId = int64;

inline constexpr Stamp no_stamp = 0;
inline constexpr SnapshotId no_snapshot = 0;

struct Tracked {
    Oid table;
    Oid history;
    SnapshotId first_snapshot;
};

// What one transaction did to one table.
struct Commit {
    int64 position; // the snapshot id; until it is sealed, its place in the order of commits
    Stamp stamp;
    TimestampTz time;
    int64 rows;
    int64 bytes;
    bool rewrote; // took rows away from older MVCC snapshots too, as TRUNCATE does
};

struct SealedCommit : Commit {
    SnapshotId parent;
    int64 generation;
    Stamp highest_stamp; // of this snapshot and all before it
    int64 rows_so_far;

    SnapshotId id() const { return position; }
};

// Whether this looks like the session of a restore, which empties the search path.
bool is_restoring();

// The partitioned table at the top of the relation's tree, or else the relation itself.
Oid root_of(Oid relation);

// A relation of schema feature_ext, or InvalidOid.
Oid own_relation(const char *name);

// Registers an MVCC snapshot that sees all that has committed. Pass it to UnregisterSnapshot afterwards.
Snapshot register_latest_snapshot();

// The tracked table that is the relation, or has it as a partition.
std::optional<Tracked> find_tracked(Oid relation);
std::optional<Tracked> find_by_history(Oid history);

// Raises an error unless the relation itself is tracked.
Tracked require_tracked(Oid table);

bool may_read_some_column(Oid table);

// A read must not see the snapshot that a new partition brings without seeing the partition. So reads and
// ATTACH PARTITION exclude each other by a lock on the history, which the table's other readers do not take.
void lock_out_new_partitions(Oid table);
void lock_out_snapshot_reads(const Tracked &tracked);

// As require_tracked, but also locks the table and its set of partitions, and checks that the user may read
// some column of it.
Tracked open_for_reading(Oid table);

Vector<Commit> unsealed_commits(Oid table, Snapshot snapshot);
void add_unsealed_commit(Oid table, const Commit &commit);

// A scan of one table's rows in a catalog, in the order of its primary key.
class CatalogScan {
public:
    CatalogScan(const char *catalog, Oid table, Snapshot snapshot, std::optional<int64> from = {});

    // The row's values, or null after the last.
    const Datum *next(ScanDirection direction = ForwardScanDirection);
    void close();

private:
    Relation catalog_;
    Relation index_;
    SysScanDesc scan_;
    std::array<Datum, 11> values_{};
};

SealedCommit as_sealed(const Datum *values);

// Visits the table's snapshots, from the first whose id is not below `from`, while the visitor returns true.
template <typename Visit>
void each_sealed(Oid table, Snapshot snapshot, SnapshotId from, const Visit &visit) {
    CatalogScan scan("snapshots", table, snapshot, from);
    while (const Datum *values = scan.next()) {
        if (!visit(as_sealed(values)))
            break;
    }
    scan.close();
}

std::optional<SealedCommit> first_sealed(Oid table, Snapshot snapshot, SnapshotId from = no_snapshot);
std::optional<SealedCommit> last_sealed(Oid table, Snapshot snapshot);

} // namespace feature_ext::snapshots
