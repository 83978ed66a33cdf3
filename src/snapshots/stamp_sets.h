// The form in which a slice reaches the scans: two sets of stamps, for who wrote a row and who removed it.
#pragma once

#include "snapshots/catalog.h"

extern "C" {
#include <utils/array.h>
}

namespace feature_ext::snapshots {

struct StampSet {
    // Both sort the stamps, and refer to them.
    static StampSet only(std::span<Stamp> stamps);
    static StampSet all_but(std::span<Stamp> stamps, Stamp highest);

    bool contains(Stamp stamp) const {
        return stamp >= lowest && stamp <= highest &&
               std::ranges::binary_search(listed, stamp) != is_complement;
    }

    Stamp lowest;
    Stamp highest;
    bool is_complement;
    std::span<const Stamp> listed;
};

// A row that has not been removed needs only to be in the first set.
ArrayType *encode_slice(const StampSet &written, const StampSet &removed);

} // namespace feature_ext::snapshots
