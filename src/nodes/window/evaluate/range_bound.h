// One end of a RANGE frame with an offset: finds where the rows in range begin or end.
#pragma once

#include "engine/sort/sort_key.h"
#include "kernels/frame.h"
#include "nodes/window/engine_names.h"

namespace feature_ext::window {

class RangeBound {
public:
    RangeBound(const SortKey &key, Oid in_range_function, Oid collation, bool is_end, bool preceding);

    void set_offset(Datum offset);

    // Moves `position` forwards to the bound of the frame of `row`, and returns it. No key from `position` up
    // to `limit` may be NULL.
    int64 advance(const Column &keys, int64 row, int64 position, int64 limit) const {
        return advance(keys, keys, row, position, limit);
    }

    // Does the same for a frame around a given key, such as a tick's time. The key must be passed by value.
    int64 advance_from(Datum key, const Column &keys, int64 position, int64 limit) const {
        const bool is_null = false;
        return advance(keys, {&key, &is_null}, 0, position, limit);
    }

private:
    [[gnu::always_inline]] int64 advance(const Column &keys, const Column &bases, int64 row, int64 position,
                                         int64 limit) const {
        if (is_linear_ && keys.source == nullptr) [[likely]] {
            const int64 base = key_.type().widen(bases.values[row]);
            if (base >= least_ && base <= greatest_) [[likely]] {
                // Ranks of a descending key are complements, so one comparison serves both directions.
                const int64 flip = key_.descending() ? -1 : 0;
                const int64 first_outside = ((base + delta_) ^ flip) + (is_end_ ? 1 : 0);
                while (position < limit && (key_.type().widen(keys.values[position]) ^ flip) < first_outside)
                    ++position;
                return position;
            }
        }
        return advance_by_function(keys, bases, row, position, limit);
    }

    int64 advance_by_function(const Column &keys, const Column &bases, int64 row, int64 position,
                              int64 limit) const;

    SortKey key_;
    FmgrInfo *in_range_;
    Oid collation_;
    bool is_end_;
    bool subtracts_;
    MemoryContext scratch_;
    Datum offset_ = 0;

    // If is_linear_, the bound is the key plus delta_, for keys from least_ to greatest_. Near the ends of
    // the type's range, its own in_range function decides, and raises its errors.
    bool is_linear_ = false;
    int64 delta_ = 0;
    int64 least_ = 0;
    int64 greatest_ = 0;
};

} // namespace feature_ext::window
