// A table's snapshots, as far as the active MVCC snapshot can read them: those of which it sees every commit.
// That includes commits which it sees as unsealed, and which have been sealed since.
#pragma once

#include "snapshots/catalog.h"

namespace feature_ext::snapshots {

[[noreturn]] void fail_to_serialize(Oid table, const char *cause);

class SnapshotLog {
public:
    enum class Sealing { first, never };

    // The table and the partitions that will be read must be locked.
    SnapshotLog(const Tracked &tracked, Sealing sealing);

    const SealedCommit &oldest() const { return oldest_; }
    const SealedCommit &newest() const { return sealed_since_.empty() ? newest_seen_ : sealed_since_.back(); }

    // Returns nullopt if the snapshot has expired. Raises an error if it is unknown or too new.
    std::optional<SealedCommit> find(SnapshotId id) const;

    // Visits the snapshots after `id`, oldest first.
    template <typename Visit>
    void each_after(SnapshotId id, const Visit &visit) const {
        each_sealed(tracked_.table, snapshot_, id + 1, [&](const SealedCommit &sealed) {
            visit(sealed);
            return true;
        });
        for (const SealedCommit &sealed : sealed_since_) {
            if (sealed.id() > id)
                visit(sealed);
        }
    }

    // The stamps that a visible row may have, but that belong to none of these snapshots.
    const Vector<Stamp> &excluded_stamps() const { return excluded_stamps_; }

    // Whether a plain scan with the active MVCC snapshot gives the rows of the newest snapshot, and no
    // others.
    bool plain_scan_gives_newest() const;

    // Raises an error if a later commit has taken rows away from the active MVCC snapshot.
    void check_rows_are_readable() const;

private:
    void catch_up(const Vector<Commit> &unsealed);

    Tracked tracked_;
    Snapshot snapshot_;
    SealedCommit oldest_{};
    SealedCommit newest_seen_{};
    Vector<SealedCommit> sealed_since_;
    Vector<Stamp> excluded_stamps_;
    bool may_have_lost_rows_ = false;
    bool may_see_later_commits_ = false;
};

} // namespace feature_ext::snapshots
