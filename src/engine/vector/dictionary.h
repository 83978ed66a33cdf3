// Gives each distinct value a small number, its code, and keeps one copy of it.
#pragma once

#include "engine/vector/equality.h"

namespace feature_ext::engine {

using Code = uint32;

class Dictionary {
public:
    static constexpr Code null_code = 0;
    // The memory of an entry, without the bytes of a by-reference value. The hash table has two to four slots
    // for each entry.
    static constexpr size_t bytes_per_entry = sizeof(Datum) + 3 * (sizeof(uint32) + sizeof(Code));

    // A dictionary that `may_repeat` can give one value several codes: it does not detoast values, and it
    // stops looking values up once most turn out to be new. The dictionary keeps its data in the current
    // memory context.
    Dictionary(const Equality &equality, bool may_repeat);

    // Sets the code of each value, and adds the values that are new. `hashes` come from Equality::hash(), and
    // are read only if looks_up().
    void encode(const Datum *values, const bool *nulls, const uint64 *hashes, int count, Code *codes);
    // This form hashes the values itself, and takes any number of them.
    void encode(const Datum *values, const bool *nulls, int64 count, Code *codes);
    // Sets the code of each value without adding any. A value that the dictionary lacks gets null_code.
    void find(const Datum *values, const bool *nulls, const uint64 *hashes, int count, Code *codes) const;
    // Forgets all values, but keeps the memory of its table.
    void clear();

    // The id changes whenever the codes change their meaning, so it can validate a cache that is indexed by
    // code.
    uint64 id() const { return id_; }
    // The memory that the entries take. Memory that clear() has kept does not count.
    size_t bytes() const;
    const Equality &equality() const { return equality_; }
    bool looks_up() const { return !slots_.empty(); }
    bool codes_are_unique() const { return unique_; }
    bool has_null() const { return has_null_; }
    size_t size() const { return values_.size(); }
    const Datum *values() const { return values_.data(); }

private:
    struct Slot {
        uint32 hash;
        Code code; // null_code if the slot is free
    };

    template <Equality::Kind kind>
    void look_up(const Datum *values, const bool *nulls, const uint64 *hashes, int count, Code *codes);
    Code append(Datum value);
    void stop_looking_up();
    void make_room(int count);

    uint64 id_;
    Equality equality_;
    ValueArena arena_{CurrentMemoryContext};
    Vector<Datum> values_;
    Vector<Slot> slots_;
    size_t rows_seen_ = 0;
    bool may_repeat_;
    bool unique_ = true;
    bool has_null_ = false;
};

} // namespace feature_ext::engine
