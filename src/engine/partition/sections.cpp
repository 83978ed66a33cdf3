#include "engine/partition/sections.h"

namespace feature_ext::engine {
namespace {

enum Coding : uint8 { dictionary_codes, listed_values };

// Most entities have few rows in a section. Always filling this many avoids a loop whose end is hard to
// predict.
constexpr int64 rows_at_once = 8;

} // namespace

ColumnArrays ScratchColumn::with_room(size_t rows) {
    if (rows > capacity_) {
        capacity_ = std::max(rows, capacity_ + capacity_ / 2);
        arrays_.values = resize_array(memory_, arrays_.values, capacity_);
        arrays_.nulls = resize_array(memory_, arrays_.nulls, capacity_);
    }
    return arrays_;
}

void SectionWriter::write(const RowStore &store, RunSet &runs) {
    std::array<uint64, most_buckets + 1> weights{};
    ByteWriter &out = runs.writer();
    size_t first_group = 0;
    for (uint64 *weight = weights.data(); const size_t end_group : store.bucket_ends_) {
        CHECK_FOR_INTERRUPTS();
        const std::span<const RowId> rows(store.grouped_ + store.first_row_of(first_group),
                                          store.grouped_ + store.first_row_of(end_group));
        const size_t bytes_before = out.bytes().size();
        if (!rows.empty()) {
            out.put_number(end_group - first_group);
            out.put_number(rows.size());
            for (size_t group = first_group; group < end_group; group += block_rows)
                write_entities(store, group, std::min(group + block_rows, end_group), out);
            for (int column = 0; column < std::ssize(store.columns_); ++column)
                write_column(store, column, rows, out);
        }
        *weight++ = rows.size() * store.bytes_per_row() +
                    (end_group - first_group) * store.bytes_per_entity() + out.bytes().size() - bytes_before;
        runs.end_section();
        first_group = end_group;
    }
    runs.add_weights(weights);
}

void SectionWriter::write_entities(const RowStore &store, size_t first_group, size_t end_group,
                                   ByteWriter &out) {
    const size_t count = end_group - first_group;
    const ColumnArrays arrays = scratch_.with_room(count);
    for (size_t part = 0; part < store.key_.size(); ++part) {
        for (size_t at = 0; at < count; ++at)
            arrays.set(static_cast<int64>(at), store.key_of(first_group + at, part));
        out.put_values(store.key_[part].dictionary->equality().type(), {arrays.values, count}, arrays.nulls);
    }
    for (size_t at = 0; at < count; ++at)
        arrays.values[at] = store.first_row_of(first_group + at + 1) - store.first_row_of(first_group + at);
    out.put_words({arrays.values, count});
}

void SectionWriter::write_column(const RowStore &store, int column, std::span<const RowId> rows,
                                 ByteWriter &out) {
    const RowStore::StoredColumn stored = store.columns_[column];
    if (stored.key_part >= 0)
        return;
    const ColumnArrays arrays = scratch_.with_room(rows.size());
    const std::span words(arrays.values, rows.size());
    if (stored.dictionary == nullptr) {
        std::ranges::transform(rows, words.begin(), [&stored](RowId row) { return stored.values[row]; });
        if (stored.has_nulls)
            std::ranges::transform(rows, arrays.nulls, [&stored](RowId row) { return stored.nulls[row]; });
        return out.put_values(store.layout_.types[column], words, stored.has_nulls ? arrays.nulls : nullptr);
    }

    std::ranges::transform(rows, words.begin(), [&stored](RowId row) { return stored.codes[row]; });
    const bool uses_scan_dictionary = stored.dictionary == dictionaries_.of(column);
    out.put_number(uses_scan_dictionary ? dictionary_codes : listed_values);
    if (!uses_scan_dictionary)
        write_listed(*stored.dictionary, words, out);
    out.put_words(words);
}

// Writes the values that the codes stand for, each once, and turns the codes into indexes of that list.
void SectionWriter::write_listed(const Dictionary &dictionary, std::span<Datum> codes, ByteWriter &out) {
    index_of_code_.resize(std::max(index_of_code_.size(), dictionary.size()));
    listed_codes_.clear();
    for (Datum &code : codes) {
        Code &index = index_of_code_[code];
        if (index == 0) {
            listed_codes_.push_back(static_cast<Code>(code));
            index = static_cast<Code>(listed_codes_.size());
        }
        code = index - 1;
    }

    const ColumnArrays list = list_.with_room(listed_codes_.size());
    for (int64 at = 0; const Code code : listed_codes_) {
        list.set(at++, {dictionary.values()[code], code == Dictionary::null_code});
        index_of_code_[code] = 0;
    }
    out.put_number(listed_codes_.size());
    out.put_values(dictionary.equality().type(), {list.values, listed_codes_.size()}, list.nulls);
}

void SectionReader::read(ByteReader &in, int process, RowStore &store) {
    CHECK_FOR_INTERRUPTS();
    const auto entities = static_cast<int64>(in.get_number());
    const auto rows = static_cast<int64>(in.get_number());
    store.reserve(rows + rows_at_once);
    read_entities(in, entities, store);
    for (int column = 0; column < std::ssize(store.columns_); ++column)
        read_column(in, process, column, rows, store);
    store.rows_ += rows;
    in.align();
}

void SectionReader::read_entities(ByteReader &in, int64 entities, RowStore &store) {
    Code *next = store.entities_ + store.rows_;
    for (int64 done = 0; done < entities; done += block_rows) {
        const int64 count = keys_.batch.rows = std::min<int64>(entities - done, block_rows);
        for (const EntityKey::Part &part : store.layout_.key->parts()) {
            const ColumnArrays &arrays = keys_.write(part.column);
            in.get_values(part.equality.type(), count, arrays.values, arrays.nulls);
        }
        Code codes[block_rows];
        store.find_entities(keys_.batch, codes);
        in.get_words(count, [&](size_t at, uint64 rows) {
            std::fill_n(next, rows_at_once, codes[at]);
            if (rows > rows_at_once)
                std::fill_n(next, rows, codes[at]);
            next += rows;
        });
    }
}

void SectionReader::read_column(ByteReader &in, int process, int column, size_t rows, RowStore &store) {
    RowStore::StoredColumn &stored = store.columns_[column];
    const ValueType &type = store.layout_.types[column];
    if (stored.key_part >= 0)
        return;
    if (stored.dictionary == nullptr) {
        in.get_values(type, rows, stored.values + store.rows_, stored.nulls + store.rows_);
        return store.store_nulls(stored, stored.nulls + store.rows_, static_cast<int64>(rows));
    }

    Code *codes = stored.codes + store.rows_;
    const auto read_codes = [&in, rows, codes](const Code *translation) {
        in.get_words(rows, [=](size_t row, uint64 code) { codes[row] = translation[code]; });
    };
    if (in.get_number() == listed_values) {
        Assert(stored.owns_dictionary);
        listed_codes_.resize(in.get_number());
        const ColumnArrays list = scratch_.with_room(listed_codes_.size());
        in.get_values(type, listed_codes_.size(), list.values, list.nulls);
        stored.dictionary->encode(list.values, list.nulls, std::ssize(listed_codes_), listed_codes_.data());
        return read_codes(listed_codes_.data());
    }
    if (process == merged_codes)
        return in.get_words(rows, [codes](size_t row, uint64 code) { codes[row] = static_cast<Code>(code); });
    read_codes(dictionaries_.translation(column, process));
    if (!stored.owns_dictionary)
        return;

    // The run was written before some process retired the column's dictionary.
    const ColumnArrays decoded = scratch_.with_room(rows);
    const Datum *values = dictionaries_.merged(column).values();
    for (size_t row = 0; row < rows; ++row)
        decoded.set(static_cast<int64>(row), {values[codes[row]], codes[row] == Dictionary::null_code});
    stored.dictionary->encode(decoded.values, decoded.nulls, static_cast<int64>(rows), codes);
}

} // namespace feature_ext::engine
