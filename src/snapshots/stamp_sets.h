// The form in which a slice reaches the scans: two sets of stamps, for who wrote a row and who removed it.
#pragma once

#include "snapshots/catalog.h"

extern "C" {
#include <utils/array.h>
}

namespace feature_ext::snapshots {

struct StampSet {
    // Both sort `stamps` in place, and the set refers to that memory.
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

// Encodes a slice. A row is in it if its stamp is in `written` and, for a row of the history, the stamp that
// removed it is in `removed`.
ArrayType *encode_slice(const StampSet &written, const StampSet &removed);

} // namespace feature_ext::snapshots
