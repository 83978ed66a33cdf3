#include "engine/partition/row_store.h"

#include <numeric>

namespace feature_ext::engine {

namespace {

constexpr std::array<bool, block_rows> no_nulls{};
// The memory that grouping takes for each entity.
constexpr size_t grouping_bytes = sizeof(uint64) + sizeof(uint16) + sizeof(Code) + 2 * sizeof(RowId);

Datum pair_of(Code first, Code second) {
    return uint64{first} << 32 | second;
}

} // namespace

RowStore::RowStore(const EntityLayout &layout, const ValueDictionaries &dictionaries, size_t expected_bytes)
    : layout_(layout) {
    for (const EntityKey::Part &part : layout.key->parts()) {
        Dictionary *pairs =
            key_.empty() ? nullptr : make<Dictionary>(Equality::of_images(ValueType::of(INT8OID)), false);
        key_.push_back({make<Dictionary>(part.equality, false), pairs, {}, {}});
    }
    for (int column = 0; column < std::ssize(layout.types); ++column) {
        StoredColumn &stored = columns_.emplace_back(StoredColumn{layout.key_part_of(column)});
        if (stored.key_part >= 0) {
            stored.dictionary = key_[stored.key_part].dictionary;
        } else if (layout.needs_dictionary(column)) {
            stored.owns_dictionary = dictionaries.of(column) == nullptr;
            stored.dictionary = stored.owns_dictionary
                                    ? make<Dictionary>(Equality::of_images(layout.types[column]), true)
                                    : dictionaries.of(column);
            bytes_per_row_ += sizeof(Code);
        } else {
            bytes_per_row_ += sizeof(Datum) + sizeof(bool);
        }
    }
    expected_rows_ = static_cast<int64>(std::min(
        layout.expected_rows, static_cast<double>(expected_bytes) / static_cast<double>(bytes_per_row_)));
    clear();
}

void RowStore::clear() {
    rows_ = 0;
    // Entity 0 is that of a NULL key, or of all rows if there is no key.
    hashes_.assign(1, 0);
    for (KeyPart &part : key_) {
        part.dictionary->clear();
        if (part.pairs != nullptr)
            part.pairs->clear();
        part.codes.assign(1, Dictionary::null_code);
    }
    for (StoredColumn &stored : columns_) {
        stored.has_nulls = false;
        if (stored.owns_dictionary)
            stored.dictionary->clear();
    }
}

size_t RowStore::bytes_per_entity() const {
    const size_t dictionaries = key_.empty() ? 0 : 2 * key_.size() - 1;
    return grouping_bytes + key_.size() * sizeof(Code) + dictionaries * Dictionary::bytes_per_entry;
}

// Capacity that no row has touched takes no memory.
size_t RowStore::bytes() const {
    size_t bytes = rows_ * bytes_per_row_ + hashes_.size() * (grouping_bytes + key_.size() * sizeof(Code));
    for (const KeyPart &part : key_)
        bytes += part.dictionary->bytes() + (part.pairs != nullptr ? part.pairs->bytes() : 0);
    for (const StoredColumn &stored : columns_)
        bytes += stored.owns_dictionary ? stored.dictionary->bytes() : 0;
    return bytes;
}

void RowStore::reserve(int64 more_rows) {
    if (rows_ + more_rows <= capacity_)
        return;
    capacity_ = std::max({rows_ + more_rows, capacity_ + capacity_ / 2, expected_rows_});
    Assert(capacity_ <= PG_UINT32_MAX);
    entities_ = resize_array(memory_, entities_, capacity_);
    grouped_ = resize_array(memory_, grouped_, capacity_);
    for (StoredColumn &stored : columns_) {
        if (stored.dictionary == nullptr) {
            stored.values = resize_array(memory_, stored.values, capacity_);
            stored.nulls = resize_array(memory_, stored.nulls, capacity_);
        } else if (stored.key_part < 0) {
            stored.codes = resize_array(memory_, stored.codes, capacity_);
        }
    }
}

void RowStore::store_nulls(StoredColumn &stored, const bool *nulls, int64 count) const {
    if (!stored.has_nulls && memchr(nulls, true, count) != nullptr) {
        stored.has_nulls = true;
        std::fill_n(stored.nulls, rows_, false);
    }
    if (stored.has_nulls)
        memmove(stored.nulls + rows_, nulls, count);
}

void RowStore::add(const Batch &batch) {
    reserve(batch.rows);
    find_entities(batch, entities_ + rows_);
    for (const Column *column = batch.columns.data(); StoredColumn & stored : columns_) {
        if (stored.dictionary == nullptr) {
            std::copy_n(column->values, batch.rows, stored.values + rows_);
            store_nulls(stored, column->nulls, batch.rows);
        } else if (stored.key_part < 0) {
            stored.dictionary->encode(column->values, column->nulls, batch.rows, stored.codes + rows_);
        }
        ++column;
    }
    rows_ += batch.rows;
}

void RowStore::find_entities(const Batch &keys, Code *entities) {
    const auto count = static_cast<int>(keys.rows);
    EntityKey &key = *layout_.key;
    key.hash(keys);
    if (key_.empty())
        std::fill_n(entities, count, 0);
    for (const EntityKey::Part *hashed = key.parts().data(); KeyPart & part : key_) {
        part.dictionary->encode(hashed->values, hashed->nulls, hashed->hashes, count, part.of_batch.data());
        ++hashed;
        if (part.pairs == nullptr) {
            std::copy_n(part.of_batch.data(), count, entities);
            continue;
        }
        Datum pairs[block_rows];
        std::transform(entities, entities + count, part.of_batch.begin(), pairs, pair_of);
        part.pairs->encode(pairs, no_nulls.data(), count, entities);
    }

    // Dictionaries number their values in the order in which they first come.
    uint16 first_rows[block_rows];
    int new_entities = 0;
    for (int row = 0; row < count; ++row) {
        first_rows[new_entities] = static_cast<uint16>(row);
        new_entities += static_cast<int>(entities[row] == hashes_.size() + new_entities);
    }
    for (const uint16 row : std::span(first_rows, new_entities)) {
        hashes_.push_back(key.hash_of(row));
        for (KeyPart &part : key_)
            part.codes.push_back(part.of_batch[row]);
    }
}

void RowStore::look_up(const EntityKey &key, int count, Code *entities) const {
    std::fill_n(entities, count, 0);
    for (const EntityKey::Part *hashed = key.parts().data(); const KeyPart &part : key_) {
        Code codes[block_rows];
        part.dictionary->find(hashed->values, hashed->nulls, hashed->hashes, count,
                              part.pairs == nullptr ? entities : codes);
        ++hashed;
        if (part.pairs == nullptr)
            continue;
        Datum pairs[block_rows];
        uint64 hashes[block_rows];
        std::transform(entities, entities + count, codes, pairs, pair_of);
        part.pairs->equality().hash(pairs, no_nulls.data(), count, hashes);
        part.pairs->find(pairs, no_nulls.data(), hashes, count, entities);
    }
}

void RowStore::sort_into_groups(int buckets) {
    next_row_.assign(hashes_.size(), 0);
    RowId *next = next_row_.data();
    for_each_row(rows_, [next, entities = entities_](int64 row) { ++next[entities[row]]; });

    bucket_ends_.assign(buckets, 0);
    for (Code entity = 0; entity < hashes_.size(); ++entity)
        bucket_ends_[buckets_[entity]] += static_cast<size_t>(next[entity] > 0);
    group_entities_.resize(std::reduce(bucket_ends_.begin(), bucket_ends_.end()));
    std::exclusive_scan(bucket_ends_.begin(), bucket_ends_.end(), bucket_ends_.begin(), size_t{0});
    for (Code entity = 0; entity < hashes_.size(); ++entity) {
        if (next[entity] > 0)
            group_entities_[bucket_ends_[buckets_[entity]]++] = entity;
    }

    group_starts_.resize(groups() + 1);
    RowId start = 0;
    for (size_t group = 0; group < groups(); ++group) {
        group_starts_[group] = start;
        start += std::exchange(next[group_entities_[group]], start);
    }
    group_starts_.back() = start;
    Assert(start == rows_);
    for_each_row(rows_, [next, entities = entities_, grouped = grouped_](int64 row) {
        grouped[next[entities[row]]++] = static_cast<RowId>(row);
    });
}

NullableDatum RowStore::key_of(size_t group, size_t part) const {
    const Code code = key_[part].codes[group_entities_[group]];
    return {key_[part].dictionary->values()[code], code == Dictionary::null_code};
}

NullableDatum RowStore::value(int column, int64 row) const {
    const StoredColumn &stored = columns_[column];
    const RowId id = grouped_[row];
    if (stored.dictionary == nullptr)
        return {stored.values[id], stored.has_nulls && stored.nulls[id]};
    const Code code = stored.key_part >= 0 ? key_[stored.key_part].codes[entities_[id]] : stored.codes[id];
    return {stored.dictionary->values()[code], code == Dictionary::null_code};
}

Column RowStore::gather(int column, size_t first_group, size_t end_group, MemoryContext memory) const {
    const StoredColumn stored = columns_[column];
    const int64 begin = first_row_of(first_group);
    const int64 count = first_row_of(end_group) - begin;
    const RowId *ids = grouped_ + begin;
    const ColumnArrays arrays(memory, count);
    if (stored.dictionary == nullptr) {
        for_each_row(count, [=](int64 row) { arrays.values[row] = stored.values[ids[row]]; });
        if (stored.has_nulls)
            for_each_row(count, [=](int64 row) { arrays.nulls[row] = stored.nulls[ids[row]]; });
        else
            std::fill_n(arrays.nulls, count, false);
        return arrays.column();
    }

    Code *codes = make_array<Code>(memory, count);
    if (stored.key_part < 0)
        for_each_row(count, [=](int64 row) { codes[row] = stored.codes[ids[row]]; });
    for (size_t group = first_group; stored.key_part >= 0 && group < end_group; ++group)
        std::fill(codes + (first_row_of(group) - begin), codes + (first_row_of(group + 1) - begin),
                  key_[stored.key_part].codes[group_entities_[group]]);
    for_each_row(count, [=, entries = stored.dictionary->values()](int64 row) {
        arrays.values[row] = entries[codes[row]];
    });
    if (stored.dictionary->has_null())
        for_each_row(count, [=](int64 row) { arrays.nulls[row] = codes[row] == Dictionary::null_code; });
    else
        std::fill_n(arrays.nulls, count, false);
    return {arrays.values, arrays.nulls, nullptr, codes, stored.dictionary};
}

} // namespace feature_ext::engine
