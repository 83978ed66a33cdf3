// Finds, for each row of a sorted batch, the nearest earlier and later rows that have the same value of an
// argument. Those may belong to other partitions. That does no harm, since they then lie outside every frame.
#pragma once

#include "nodes/window/evaluate/argument.h"

namespace feature_ext::window {

class Occurrences {
public:
    // The values to link. A row that the filter rejects, or whose NULL is skipped, gets links that make it
    // neither the first nor the last of its value in any frame.
    struct CountedValues {
        Argument *argument;
        Argument *filter; // or null
        bool skips_nulls;

        bool operator==(const CountedValues &) const = default;
    };

    // A NULL that is not skipped counts as `null_equivalent`, or as a value of its own if that is NULL too.
    Occurrences(const CountedValues &source, const Equality &equality, Oid sort_operator,
                NullableDatum null_equivalent);

    const CountedValues &source() const { return source_; }
    void find_in(const Batch &batch);
    Column previous() const { return previous_; }
    Column next() const { return next_; }

private:
    NullableDatum value_at(const Column &values, int64 row) const;
    bool counts(const Column &values, int64 row) const;
    void find_in_memory(const Batch &batch, const Column &values);
    void link(const Batch &batch, const Column &values, const Code *codes, int32 *last_seen);
    void find_on_disk(const Batch &batch, const Column &values);

    CountedValues source_;
    Equality equality_;
    Oid sort_operator_;
    NullableDatum null_equivalent_;

    uint64 batch_number_ = 0;
    Column passes_; // the results of the filter
    Column previous_;
    Column next_;
    // The last row that had each code of the input's own dictionary. All entries are reset between batches.
    int32 *last_seen_ = nullptr;
    size_t last_seen_size_ = 0;
    uint64 dictionary_number_ = 0;
};

} // namespace feature_ext::window
