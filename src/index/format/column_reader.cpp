#include "index/format/column_reader.h"

namespace feature_ext::index {
namespace {

bool is_value_of(const ValueType &type, std::string_view bytes) {
    if (type.length != -1)
        return type.length > 0 ? std::ssize(bytes) == type.length : bytes.find('\0') == bytes.size() - 1;
    const char *value = bytes.data(); // padded, so any header can be read
    return !VARATT_IS_EXTERNAL(value) && !VARATT_IS_COMPRESSED(value) && VARSIZE_ANY(value) == bytes.size() &&
           (VARATT_IS_1B(value) || bytes.size() >= VARHDRSZ);
}

} // namespace

void ColumnReader::fail_malformed() const {
    fail_damaged(schema_.index(), psprintf("The values of column %d are malformed.", column_ + 1));
}

void ColumnReader::read_values(kernels::StoredInput &input, Vector<Datum> &values) {
    if (!input.get_strings(strings_))
        fail_malformed();
    values.assign(1, 0);
    for (const std::string_view bytes : strings_) {
        if (!is_value_of(type_, bytes))
            fail_malformed();
        values.push_back(PointerGetDatum(bytes.data()));
    }
}

void ColumnReader::read_dictionary() {
    kernels::StoredInput input(segment_.source().read(segment_.dictionary(column_), buffer_));
    read_values(input, shared_);
    merged_codes_.resize(shared_.size());
    constexpr std::array<bool, engine::block_rows> no_nulls{};
    for (size_t first = 1; first < shared_.size(); first += no_nulls.size())
        merged_->encode(&shared_[first], no_nulls.data(),
                        static_cast<int64>(std::min(no_nulls.size(), shared_.size() - first)),
                        &merged_codes_[first]);
    // Encode a NULL now, so that has_null() is true before any batch has one.
    const bool is_null = true;
    merged_->encode(shared_.data(), &is_null, 1, merged_codes_.data());
    std::ranges::transform(merged_codes_, shared_.begin(),
                           [this](Code code) { return merged_->values()[code]; });
}

void ColumnReader::read_chunk(size_t chunk) {
    if (merged_ != nullptr && shared_.empty())
        read_dictionary();
    const ChunkSummary &summary = segment_.chunks()[chunk];
    const size_t count = column_ < schema_.entity_columns() ? summary.runs : summary.rows;
    kernels::StoredInput input(segment_.source().read(segment_.blob(chunk, column_), buffer_));
    if (!type_.by_value) {
        read_values(input, listed_);
        values_ = listed_.size() == 1 && merged_ != nullptr ? shared_ : listed_;
    }
    if (!input.get_words(words_) || words_.size() != count ||
        (type_.by_value && (!input.get_words(nulls_) || nulls_.size() != count)))
        fail_malformed();
    scale_ = 0;
    if (kernels::PackedWords scale; type_.oid == FLOAT8OID && !input.at_end()) {
        if (!input.get_words(scale) || scale.size() != 1)
            fail_malformed();
        scale_ = static_cast<double>(scale[0]);
    }
    if (!input.at_end())
        fail_malformed();
    chunk_ = chunk;
}

bool ColumnReader::copy(size_t first, size_t count, Datum *values, bool *nulls, Code *codes) const {
    Assert(first + count <= words_.size());
    if (type_.by_value) {
        words_.for_each(first, count, [values](size_t at, uint64 word) { values[at] = word; });
        if (scale_ != 0)
            std::transform(values, values + count, values,
                           [scale = scale_](uint64 word) { return kernels::unscaled(word, scale); });
        if (nulls_.are_all(0))
            std::fill_n(nulls, count, false);
        else
            nulls_.for_each(first, count, [nulls](size_t at, uint64 flag) { nulls[at] = flag != 0; });
        return false;
    }

    if (words_.base() > Dictionary::null_code)
        std::fill_n(nulls, count, false);
    else
        words_.for_each(first, count,
                        [nulls](size_t at, uint64 code) { nulls[at] = code == Dictionary::null_code; });
    const auto value_of = [this, known = values_,
                           least = words_.base() > Dictionary::null_code ? 1U : 0U](uint64 code) {
        // Only a malformed chunk has a NULL below its base.
        if (code - least >= known.size() - least) [[unlikely]]
            fail_malformed();
        return known[code];
    };
    if (values_.data() != shared_.data()) {
        words_.for_each(first, count, [=](size_t at, uint64 code) { values[at] = value_of(code); });
        return false;
    }
    words_.for_each(first, count, [=, merged = merged_codes_.data()](size_t at, uint64 code) {
        values[at] = value_of(code);
        codes[at] = merged[code];
    });
    return true;
}

} // namespace feature_ext::index
