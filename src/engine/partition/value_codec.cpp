#include "engine/partition/value_codec.h"

namespace feature_ext::engine {

char *ByteWriter::reserve(size_t bytes) {
    if (size_ + bytes > capacity_) [[unlikely]] {
        capacity_ = std::max({size_ + bytes, capacity_ + capacity_ / 2, size_t{BLCKSZ}});
        data_ = resize_array(memory_, data_, capacity_);
    }
    return data_ + size_;
}

void ByteWriter::put_words(std::span<const uint64_t> words) {
    const char *end = kernels::pack_words(words, reserve(kernels::most_packed_bytes(words.size())));
    size_ = end - data_;
}

void ByteWriter::align() {
    const size_t padding = MAXALIGN(size_) - size_;
    memset(reserve(MAXIMUM_ALIGNOF), 0, padding);
    size_ += padding;
}

void ByteWriter::put_values(const ValueType &type, std::span<Datum> values, const bool *nulls) {
    const bool has_nulls = nulls != nullptr && memchr(nulls, true, values.size()) != nullptr;
    *reserve(1) = static_cast<char>(has_nulls);
    ++size_;
    if (has_nulls) {
        memcpy(reserve(values.size()), nulls, values.size());
        size_ += values.size();
    }

    if (type.by_value) {
        // A NULL is stored as a copy of some other value, so that it does not widen the range that must be
        // packed.
        const size_t present = has_nulls ? std::find(nulls, nulls + values.size(), false) - nulls : 0;
        for (size_t at = 0; has_nulls && at < values.size(); ++at)
            values[at] = !nulls[at] ? values[at] : present < values.size() ? values[present] : 0;
        return put_words(values);
    }
    for (size_t at = 0; at < values.size(); ++at) {
        if (has_nulls && nulls[at])
            continue;
        const char *value = DatumGetPointer(values[at]);
        if (type.length != -1 || !VARATT_IS_1B(value))
            align();
        const size_t size = type.size_of(values[at]);
        memcpy(reserve(size), value, size);
        size_ += size;
    }
}

uint64 ByteReader::get_number() {
    uint64 number = 0;
    get_words(1, [&number](size_t /*at*/, uint64 word) { number = word; });
    return number;
}

void ByteReader::get_values(const ValueType &type, size_t count, Datum *values, bool *nulls) {
    const bool has_nulls = *next_++ != 0;
    if (has_nulls)
        memcpy(nulls, std::exchange(next_, next_ + count), count);
    else
        std::fill_n(nulls, count, false);

    if (type.by_value)
        return get_words(count, [values](size_t at, uint64 word) { values[at] = word; });
    for (size_t at = 0; at < count; ++at) {
        if (nulls[at]) {
            values[at] = 0;
            continue;
        }
        // Padding is zero, which a short header never is.
        if (type.length != -1 || *next_ == 0)
            align();
        values[at] = PointerGetDatum(next_);
        next_ += type.size_of(values[at]);
    }
    Assert(next_ <= end_);
}

} // namespace feature_ext::engine
