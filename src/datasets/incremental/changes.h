// What has changed in a dataset's sources since its last import.
#pragma once

#include "datasets/incremental/entities.h"
#include "datasets/sources.h"

namespace feature_ext::datasets {

// It reads with the current user's rights, and the MVCC snapshot of begin_reading().
class Changes {
public:
    // `record` is the last import's.
    Changes(const Vector<Source> &sources, Jsonb *record);

    // Why they are not known, or null.
    const char *obstacle() const { return obstacle_; }

    // Why they cannot be put down to entities, or null.
    const char *obstacle_to(const Separation &separation) const;

    // Those that have lost or gained a row. Nothing if a full import would be cheaper.
    std::optional<Entities> entities_worth_recomputing(const Separation &separation) const;

private:
    struct Span {
        Oid table;
        int64 after;
        int64 last;
    };

    const Span *span_of(Oid table) const;
    Query *changed_keys(const Vector<Tie> &ties, Oid kind) const;

    Vector<Span> spans_; // of the tables that have changed
    const char *obstacle_ = nullptr;
};

} // namespace feature_ext::datasets
