// A hash table whose keys come and go. It probes linearly and closes the gap that a key leaves, so its size
// follows the most keys it held at once, not the keys it has seen.
#pragma once

#include "kernels/hash.h"
#include "kernels/host.h"

#include <algorithm>
#include <bit>

namespace feature_ext::kernels {

// Keys has a type Key, hash(Key) and equal(Key, Key). The hash need not be well mixed.
template <typename Keys, typename Value>
class KeyMap {
public:
    using Key = typename Keys::Key;

    // A pointer to a slot lasts until the next key comes or goes.
    struct Slot {
        uint64_t hash; // 0 in an empty slot
        Key key;
        Value value;
    };

    // `keys` must outlive the map.
    explicit KeyMap(const Keys &keys) : keys_(&keys) {}

    int64_t size() const { return size_; }

    Slot *find(Key key) {
        if (size_ == 0)
            return nullptr;
        Slot *slot = probe(key, hash_of(key));
        return slot->hash == 0 ? nullptr : slot;
    }

    // A new slot has the value Value{}. The caller may replace its key with an equal one.
    Slot &find_or_add(Key key) {
        reserve(size_ + 1);
        const uint64_t hash = hash_of(key);
        Slot *slot = probe(key, hash);
        if (slot->hash == 0) {
            *slot = {hash, key, Value{}};
            ++size_;
        }
        return *slot;
    }

    void erase(Slot *slot) {
        size_t gap = slot - slots_.data();
        for (size_t at = wrap(gap + 1); slots_[at].hash != 0; at = wrap(at + 1)) {
            if (wrap(at - home_of(slots_[at].hash)) >= wrap(at - gap)) {
                slots_[gap] = slots_[at];
                gap = at;
            }
        }
        slots_[gap].hash = 0;
        --size_;
    }

    // Makes room for this many keys. Call it before adding the keys of another map: they come in hash order,
    // and would crowd into one end.
    void reserve(int64_t keys) {
        if (keys * 3 > std::ssize(slots_) * 2) [[unlikely]]
            resize(std::bit_ceil(std::max<size_t>(keys * 3 / 2 + 1, 16)));
    }

    template <typename Visit>
    void for_each(const Visit &visit) const {
        for (const Slot &slot : slots_) {
            check_interrupts();
            if (slot.hash != 0)
                visit(slot);
        }
    }

private:
    uint64_t hash_of(Key key) const { return mix(keys_->hash(key)) | 1; }

    size_t home_of(uint64_t hash) const { return hash >> shift_; }
    size_t wrap(size_t at) const { return at & (slots_.size() - 1); }

    Slot *probe(Key key, uint64_t hash) {
        for (size_t at = home_of(hash);; at = wrap(at + 1)) {
            Slot &slot = slots_[at];
            if (slot.hash == 0 || (slot.hash == hash && keys_->equal(slot.key, key)))
                return &slot;
        }
    }

    void resize(size_t capacity) {
        Vector<Slot> old(capacity, slots_.get_allocator());
        slots_.swap(old);
        shift_ = std::countl_zero(capacity) + 1;
        for (const Slot &slot : old) {
            check_interrupts();
            if (slot.hash == 0)
                continue;
            size_t at = home_of(slot.hash);
            while (slots_[at].hash != 0)
                at = wrap(at + 1);
            slots_[at] = slot;
        }
    }

    const Keys *keys_;
    Vector<Slot> slots_; // its size is a power of two
    int64_t size_ = 0;
    int shift_ = 0;
};

} // namespace feature_ext::kernels
