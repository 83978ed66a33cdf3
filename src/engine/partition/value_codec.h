// Writes arrays of values as compact bytes, for a run, and reads them back.
//
// By-value Datums are bit-packed. By-reference values follow each other, aligned as in a heap tuple, so a
// reader can use them without copying. For that, the bytes must be read at the alignment at which they were
// written.
#pragma once

#include "engine/vector/column.h"
#include "kernels/packing.h"

namespace feature_ext::engine {

static_assert(std::is_same_v<Datum, uint64_t>);

class ByteWriter {
public:
    void put_number(uint64 number) { put_words({&number, 1}); }
    void put_words(std::span<const uint64_t> words);
    // Overwrites `values`. `nulls` may be null if there are none.
    void put_values(const ValueType &type, std::span<Datum> values, const bool *nulls);
    // Pads to the greatest alignment.
    void align();

    std::span<const std::byte> bytes() const { return as_bytes(std::span(data_, size_)); }
    void clear() { size_ = 0; }

private:
    char *reserve(size_t bytes);

    MemoryContext memory_ = CurrentMemoryContext;
    char *data_ = nullptr;
    size_t size_ = 0;
    size_t capacity_ = 0;
};

class ByteReader {
public:
    // The bytes must be followed by kernels::packing_slack more.
    explicit ByteReader(std::span<const char> bytes) : next_(bytes.data()), end_(next_ + bytes.size()) {}

    bool at_end() const { return next_ == end_; }
    uint64 get_number();
    // Reads `count` words, and calls `take(index, word)` for each.
    template <typename Take>
    void get_words(size_t count, const Take &take) {
        next_ = kernels::unpack_words(next_, count, take);
        Assert(next_ <= end_);
    }
    // By-reference values point into the bytes.
    void get_values(const ValueType &type, size_t count, Datum *values, bool *nulls);
    void align() { next_ = reinterpret_cast<const char *>(MAXALIGN(next_)); }

private:
    const char *next_;
    const char *end_;
};

} // namespace feature_ext::engine
