#include "engine/vector/dictionary.h"

namespace feature_ext::engine {
namespace {

// A table this small stays in the processor's cache, so neither prefetching nor stop_looking_up() would pay.
constexpr size_t cached_entries = 2048;

uint64 last_id = 0;

} // namespace

Dictionary::Dictionary(const Equality &equality, bool may_repeat)
    : id_(++last_id), equality_(equality), values_(1), slots_(16), may_repeat_(may_repeat) {}

void Dictionary::encode(const Datum *values, const bool *nulls, const uint64 *hashes, int count,
                        Code *codes) {
    has_null_ = has_null_ || memchr(nulls, true, count) != nullptr;
    if (!looks_up()) {
        for (int row = 0; row < count; ++row)
            codes[row] = nulls[row] ? null_code : append(values[row]);
        return;
    }

    make_room(count);
    switch (equality_.kind()) {
    case Equality::Kind::word:
        look_up<Equality::Kind::word>(values, nulls, hashes, count, codes);
        break;
    case Equality::Kind::bytes:
        look_up<Equality::Kind::bytes>(values, nulls, hashes, count, codes);
        break;
    case Equality::Kind::function:
        look_up<Equality::Kind::function>(values, nulls, hashes, count, codes);
        break;
    }

    rows_seen_ += count;
    if (may_repeat_ && size() > 32 * cached_entries && size() > rows_seen_ / 2)
        stop_looking_up();
}

void Dictionary::encode(const Datum *values, const bool *nulls, int64 count, Code *codes) {
    constexpr int step = 256;
    uint64 hashes[step];
    for (int64 begin = 0; begin < count; begin += step) {
        const auto some = static_cast<int>(std::min<int64>(count - begin, step));
        if (looks_up())
            equality_.hash(values + begin, nulls + begin, some, hashes);
        encode(values + begin, nulls + begin, hashes, some, codes + begin);
    }
}

void Dictionary::find(const Datum *values, const bool *nulls, const uint64 *hashes, int count,
                      Code *codes) const {
    Assert(looks_up());
    const size_t mask = slots_.size() - 1;
    for (int row = 0; size() > cached_entries && row < count; ++row)
        __builtin_prefetch(&slots_[hashes[row] & mask]);
    for (int row = 0; row < count; ++row) {
        const auto differs = [&](Slot slot) {
            return slot.hash != static_cast<uint32>(hashes[row]) ||
                   !equality_.same(not_null(values_[slot.code]), not_null(values[row]));
        };
        size_t at = hashes[row] & mask;
        while (!nulls[row] && slots_[at].code != null_code && differs(slots_[at]))
            at = (at + 1) & mask;
        codes[row] = nulls[row] ? null_code : slots_[at].code;
    }
}

void Dictionary::stop_looking_up() {
    Vector<Slot>(slots_.get_allocator()).swap(slots_);
    unique_ = false;
}

void Dictionary::clear() {
    if (may_repeat_ && size() > cached_entries && size() > rows_seen_ / 10 * 9)
        stop_looking_up();
    id_ = ++last_id;
    // The next values are likely to be as many, and a larger table would take longer to empty and to search.
    slots_.assign(std::min(slots_.size(), std::bit_ceil(4 * size())), Slot{});
    values_.resize(1);
    arena_.reset();
    rows_seen_ = 0;
    unique_ = looks_up();
    has_null_ = false;
}

size_t Dictionary::bytes() const {
    return size() * (looks_up() ? bytes_per_entry : sizeof(Datum)) + arena_.used();
}

template <Equality::Kind kind>
void Dictionary::look_up(const Datum *values, const bool *nulls, const uint64 *hashes, int count,
                         Code *codes) {
    Slot *slots = slots_.data();
    const size_t mask = slots_.size() - 1;

    // Start the cache misses of all rows together, instead of waiting for each in turn.
    if (size() > cached_entries) {
        for (int row = 0; row < count; ++row)
            __builtin_prefetch(&slots[hashes[row] & mask]);
        for (int row = 0; kind != Equality::Kind::word && row < count; ++row) {
            const char *value = DatumGetPointer(values_[slots[hashes[row] & mask].code]);
            __builtin_prefetch(value);
            __builtin_prefetch(value + 32);
        }
    }

    for (int row = 0; row < count; ++row) {
        const Datum value = values[row];
        if (nulls[row]) {
            codes[row] = null_code;
            continue;
        }
        if (kind == Equality::Kind::bytes && equality_.is_toasted(value)) [[unlikely]] {
            unique_ = false;
            codes[row] = append(value);
            continue;
        }
        const auto hash = static_cast<uint32>(hashes[row]);
        for (size_t at = hash & mask;; at = (at + 1) & mask) {
            Slot &slot = slots[at];
            if (slot.code == null_code) [[unlikely]] {
                slot = {hash, append(value)};
            } else if (slot.hash != hash || !equality_.same_as<kind>(values_[slot.code], value)) {
                continue;
            }
            codes[row] = slot.code;
            break;
        }
    }
}

Code Dictionary::append(Datum value) {
    values_.push_back(arena_.copy(value, equality_.type()));
    return static_cast<Code>(values_.size() - 1);
}

// Grows the hash table so that it is at most half full even if the next `count` values are all new.
void Dictionary::make_room(int count) {
    const size_t needed = 2 * (size() + count);
    if (needed <= slots_.size())
        return;
    Vector<Slot> grown(std::bit_ceil(needed), Slot{}, slots_.get_allocator());
    const size_t mask = grown.size() - 1;
    for (const Slot &slot : slots_) {
        if (slot.code == null_code)
            continue;
        CHECK_FOR_INTERRUPTS();
        size_t at = slot.hash & mask;
        while (grown[at].code != null_code)
            at = (at + 1) & mask;
        grown[at] = slot;
    }
    slots_.swap(grown);
}

} // namespace feature_ext::engine
