#include "index/format/segment_writer.h"

#include "kernels/stored_column.h"

namespace feature_ext::index {
namespace {

using engine::Equality;

// A chunk ends early once it has added this many bytes to the dictionaries.
constexpr size_t most_chunk_bytes = size_t{256} * 1024;

template <typename T>
std::span<const char> bytes_of(std::span<T> items) {
    return {reinterpret_cast<const char *>(items.data()), items.size_bytes()};
}

} // namespace

SegmentWriter::SegmentWriter(const Schema &schema, BlobSink &sink, size_t dictionary_bytes)
    : schema_(schema), sink_(sink), most_dictionary_bytes_(dictionary_bytes), columns_(schema.columns()) {
    for (int column = 0; column < schema.columns(); ++column) {
        const Equality image = Equality::of_images(schema.types()[column]);
        const bool is_entity = column < schema.entity_columns();
        if (is_entity)
            images_.push_back(image);
        if (!image.type().by_value)
            (is_entity ? columns_[column].own : columns_[column].shared) = make<Dictionary>(image, false);
    }
}

void SegmentWriter::add_values(int column, const Column &values, int64 count) {
    ColumnWriter &writer = columns_[column];
    if (Dictionary *dictionary = writer.own != nullptr ? writer.own : writer.shared) {
        Code codes[engine::block_rows];
        dictionary->encode(values.values, values.nulls, count, codes);
        writer.words.insert(writer.words.end(), codes, codes + count);
        return;
    }
    const ValueType type = schema_.types()[column];
    for (int64 row = 0; row < count; ++row)
        writer.words.push_back(type.widen(values.values[row]));
    writer.nulls.insert(writer.nulls.end(), values.nulls, values.nulls + count);
}

// Whether the row continues the current run. Entities are compared by their bytes, because a run stores one
// value, and 1.0 must not come back as 1.00.
bool SegmentWriter::has_last_entity(const Batch &batch, int64 row) const {
    for (int column = 0; column < schema_.entity_columns(); ++column) {
        const ColumnWriter &writer = columns_[column];
        const uint64 word = writer.words.back();
        const NullableDatum last =
            writer.own != nullptr ? NullableDatum{writer.own->values()[word], word == Dictionary::null_code}
                                  : NullableDatum{word, writer.nulls.back() != 0};
        if (!images_[column].same(last, batch.columns[column][row]))
            return false;
    }
    return true;
}

void SegmentWriter::begin_run(const Batch &batch, int64 row) {
    for (int column = 0; column < schema_.entity_columns(); ++column)
        add_values(column, batch.columns[column].from(row), 1);
    hashes_.push_back(hash_);
    run_ends_.push_back(0);
}

void SegmentWriter::note_tie(BlockNumber heap_block) {
    tied_blocks_.resize(std::max<size_t>(tied_blocks_.size(), heap_block / 64 + 1));
    tied_blocks_[heap_block / 64] |= uint64{1} << heap_block % 64;
}

size_t SegmentWriter::dictionary_bytes() const {
    size_t bytes = 0;
    for (const ColumnWriter &writer : columns_)
        bytes += writer.own != nullptr      ? writer.own->bytes()
                 : writer.shared != nullptr ? writer.shared->bytes()
                                            : 0;
    return bytes;
}

void SegmentWriter::add(const Batch &batch) {
    const MemoryScope scope(memory_);
    if (blocks_.size() + batch.rows > most_chunk_rows ||
        (!blocks_.empty() && dictionary_bytes() > bytes_before_chunk_ + most_chunk_bytes))
        write_chunk();

    for (int64 row = 0; row < batch.rows; ++row) {
        const uint64 hash = batch.columns[schema_.hash_column()].values[row];
        const RowAddress address = batch.columns[schema_.address_column()].values[row];
        const int64 time = schema_.time_of(batch.columns[schema_.time_column()][row]);
        const bool has_last_hash = std::exchange(hash_, hash) == hash;
        if (!has_last_hash || hashes_.empty() || !has_last_entity(batch, row))
            begin_run(batch, row);
        if (has_last_hash && time == time_ && block_of(address) == block_)
            note_tie(block_);
        time_ = time;
        block_ = block_of(address);
        least_time_ = std::min(least_time_, time);
        greatest_time_ = std::max(greatest_time_, time);
        blocks_.push_back(block_);
        offsets_.push_back(offset_of(address));
        run_ends_.back() = blocks_.size();
    }
    for (int column = schema_.entity_columns(); column < schema_.columns(); ++column)
        add_values(column, batch.columns[column], batch.rows);
    rows_ += batch.rows;
}

void SegmentWriter::put_values(const Dictionary *dictionary) {
    Vector<std::string_view> values;
    for (size_t code = 1; dictionary != nullptr && code < dictionary->size(); ++code) {
        const Datum value = dictionary->values()[code];
        values.emplace_back(DatumGetPointer(value), dictionary->equality().type().size_of(value));
    }
    kernels::put_strings(values, part_);
}

Blob SegmentWriter::write_part() {
    const Blob blob = sink_.write(part_);
    part_.clear();
    return blob;
}

void SegmentWriter::put_plain_words(ColumnWriter &writer, const ValueType &type) {
    // A NULL is stored as a copy of another row's word, so that it does not widen the range that must be
    // packed.
    const size_t some = std::ranges::find(writer.nulls, 0U) - writer.nulls.begin();
    for (size_t row = 0; row < writer.words.size(); ++row) {
        if (writer.nulls[row] != 0)
            writer.words[row] = some < writer.words.size() ? writer.words[some] : 0;
    }
    const uint64 scale = type.oid == FLOAT8OID ? kernels::scale_to_integers(writer.words) : 0;
    kernels::put_words(writer.words, part_);
    kernels::put_words(writer.nulls, part_);
    if (scale != 0)
        kernels::put_words({&scale, 1}, part_);
}

void SegmentWriter::write_chunk() {
    for (int column = 0; ColumnWriter & writer : columns_) {
        if (const ValueType &type = schema_.types()[column++]; type.by_value) {
            put_plain_words(writer, type);
        } else {
            put_values(writer.own);
            kernels::put_words(writer.words, part_);
            if (writer.own != nullptr)
                writer.own->clear();
            else if (writer.shared->bytes() > most_dictionary_bytes_)
                writer.own = make<Dictionary>(writer.shared->equality(), false);
        }
        blobs_.push_back(write_part());
        writer.words.clear();
        writer.nulls.clear();
    }

    chunks_.push_back({static_cast<uint32>(blocks_.size()), static_cast<uint32>(hashes_.size()),
                       static_cast<uint32>(hashes_.front()), static_cast<uint32>(hashes_.back()),
                       std::exchange(least_time_, PG_INT64_MAX),
                       std::exchange(greatest_time_, PG_INT64_MIN)});
    for (const auto &[first, second] : {std::pair(&blocks_, &offsets_), std::pair(&hashes_, &run_ends_)}) {
        kernels::put_words(*first, part_);
        kernels::put_words(*second, part_);
        blobs_.push_back(write_part());
        first->clear();
        second->clear();
    }
    bytes_before_chunk_ = dictionary_bytes();
}

Blob SegmentWriter::finish() {
    const MemoryScope scope(memory_);
    if (!blocks_.empty())
        write_chunk();
    for (size_t part = 0; part < schema_.types().size(); ++part) {
        put_values(part < columns_.size() ? columns_[part].shared : nullptr);
        blobs_.push_back(write_part());
    }

    const auto tied = std::ranges::find_if(tied_blocks_, [](uint64 word) { return word != 0; });
    const FooterHeader header{static_cast<uint32>(chunks_.size()),
                              static_cast<uint32>(schema_.types().size()),
                              sink_.write(bytes_of(std::span(tied, tied_blocks_.end()))),
                              static_cast<uint64>(tied - tied_blocks_.begin())};
    for (const std::span<const char> bytes :
         {bytes_of(std::span(&header, 1)), bytes_of(std::span(chunks_)), bytes_of(std::span(blobs_))})
        part_.insert(part_.end(), bytes.begin(), bytes.end());
    return write_part();
}

} // namespace feature_ext::index
