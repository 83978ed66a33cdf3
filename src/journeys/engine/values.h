// Gives each distinct text a small number, so that whatever follows from a value is worked out only once.
#pragma once

#include "journeys/engine/amount.h"
#include "kernels/key_map.h"
#include "pg/values.h"

#include <optional>

namespace feature_ext::journeys {

using ValueId = uint32;

// The id of NULL and of the empty string.
inline constexpr ValueId no_value = 0;

// A cache of a function of value ids or other small numbers.
template <typename T>
class Memo {
public:
    template <typename Find>
    T get(uint32 id, const Find &find) {
        if (id < known_.size() && known_[id].first) [[likely]]
            return known_[id].second;
        CHECK_FOR_INTERRUPTS();
        const T found = find();
        known_.resize(std::max<size_t>(known_.size(), id + 1));
        known_[id] = {true, found};
        return found;
    }

    void clear() { known_.clear(); }

private:
    Vector<std::pair<bool, T>> known_;
};

// The keys of a KeyMap, for 64-bit integers.
struct WordKeys {
    using Key = uint64;
    static uint64 hash(Key key) { return key; }
    static bool equal(Key a, Key b) { return a == b; }
};
inline constexpr WordKeys word_keys;

// The same, for strings of bytes.
struct TextKeys {
    using Key = std::string_view;
    static uint64 hash(Key key) { return kernels::hash_bytes(key.data(), key.size()); }
    static bool equal(Key a, Key b) { return a == b; }
};
inline constexpr TextKeys text_keys;

class ValueDictionary {
public:
    ValueDictionary() : texts_{copy("")} {}

    // The id of a text in the database's encoding. A new text is copied.
    ValueId add(std::string_view bytes);

    const text *text_of(ValueId id) const { return texts_[id]; }
    std::string_view bytes_of(ValueId id) const {
        return {VARDATA(texts_[id]), VARSIZE(texts_[id]) - VARHDRSZ};
    }
    // Every text is followed by a zero byte.
    const char *string_of(ValueId id) const { return VARDATA(texts_[id]); }
    NullableDatum datum_of(ValueId id) const { return {PointerGetDatum(texts_[id]), id == no_value}; }

    ValueId lower_case(ValueId id);
    Amount number_of(ValueId id);

private:
    const text *copy(std::string_view bytes);

    MemoryContext memory_ = CurrentMemoryContext;
    ValueArena arena_{memory_};
    Vector<const text *> texts_;
    kernels::KeyMap<TextKeys, ValueId> ids_{text_keys};
    Memo<ValueId> lower_cases_;
    Memo<Amount> numbers_;
};

} // namespace feature_ext::journeys
