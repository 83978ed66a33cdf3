// Decodes one column of a segment, a chunk at a time.
#pragma once

#include "index/format/segment.h"
#include "kernels/stored_column.h"

namespace feature_ext::index {

class ColumnReader {
public:
    // `merged` is a dictionary that the readers of several segments share, so that a value has the same code
    // in all of them. It is null for a column that has no dictionary.
    ColumnReader(const Schema &schema, const Segment &segment, int column, Dictionary *merged)
        : schema_(schema), segment_(segment), column_(column), type_(schema.types()[column]),
          merged_(merged) {}

    // Loads a chunk, unless it is loaded already. By-reference values last until another chunk is loaded.
    void load(size_t chunk) {
        if (chunk != chunk_)
            read_chunk(chunk);
    }

    NullableDatum operator[](size_t at) const {
        if (type_.by_value)
            return {scale_ != 0 ? kernels::unscaled(words_[at], scale_) : words_[at], nulls_[at] != 0};
        const uint64 code = checked(words_[at]);
        return {values_[code], code == Dictionary::null_code};
    }

    // Copies rows of the loaded chunk. Returns whether it has also set `codes`.
    bool copy(size_t first, size_t count, Datum *values, bool *nulls, Code *codes) const;

private:
    void read_chunk(size_t chunk);
    void read_dictionary();
    void read_values(kernels::StoredInput &input, Vector<Datum> &values);
    [[noreturn]] void fail_malformed() const;

    uint64 checked(uint64 code) const {
        if (code >= values_.size()) [[unlikely]]
            fail_malformed();
        return code;
    }

    const Schema &schema_;
    const Segment &segment_;
    int column_;
    ValueType type_;
    Dictionary *merged_;

    size_t chunk_ = SIZE_MAX;
    BlobBuffer buffer_;
    kernels::PackedWords words_; // the values, or the codes of by-reference values
    kernels::PackedWords nulls_;
    double scale_ = 0; // not 0 if the words are doubles that were scaled to integers
    Vector<std::string_view> strings_;
    // These are indexed by code. `values_` points at the chunk's own list, `listed_`, or at the segment's
    // dictionary, `shared_`.
    std::span<const Datum> values_;
    Vector<Datum> listed_;
    Vector<Datum> shared_;
    Vector<Code> merged_codes_;
};

} // namespace feature_ext::index
