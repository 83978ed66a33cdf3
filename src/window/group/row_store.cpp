#include "window/group/row_store.h"

#include <numeric>

extern "C" {
#include <nodes/bitmapset.h>
}

namespace feature_ext::window {
namespace {

// Beside the row itself: its entity, and its place in the grouped order.
constexpr size_t bytes_for_grouping = sizeof(Code) + sizeof(RowId);
constexpr int64 most_rows = PG_INT32_MAX / 2;

constexpr size_t bin_bytes = size_t{256} * 1024;
constexpr int most_bin_bits = 9;
constexpr size_t cache_line = 64;

template <typename T>
T *resized(MemoryContext memory, T *array, size_t count) {
    array = array == nullptr ? make_array<T>(memory, count)
                             : static_cast<T *>(repalloc_huge(array, count * sizeof(T)));
    prefer_huge_pages(array, count * sizeof(T));
    return array;
}

} // namespace

RowStore::RowStore(Types types, const EntityKey &key, const Bitmapset *coded, size_t limit,
                   double expected_rows)
    : key_(key), limit_(limit),
      expected_rows_(static_cast<int64>(std::min<double>(expected_rows, most_rows))), fields_(types.size()) {
    for (const EntityKey::Part &part : key.parts()) {
        auto *dictionary = make<Dictionary>(part.equality, false);
        if (!key_dictionaries_.empty())
            pair_dictionaries_.push_back(
                make<Dictionary>(Equality::of_images(ValueType::of(INT8OID)), false));
        key_dictionaries_.push_back(dictionary);
        // Otherwise equal keys may differ, as 1.0 and 1.00 do, and each row must keep its own.
        if (part.equality.compares_images() && fields_[part.column].dictionary == nullptr)
            fields_[part.column].dictionary = dictionary;
    }
    for (int column = 0; column < std::ssize(types); ++column) {
        Field &field = fields_[column];
        if (field.dictionary != nullptr)
            continue;
        other_columns_.push_back(column);
        if (!types[column].by_value || bms_is_member(column, coded))
            field.dictionary = make<Dictionary>(Equality::of_images(types[column]), true);
    }

    for (Field &field : fields_) {
        field.offset = stride_;
        field.null_offset = stride_ + sizeof(Datum);
        stride_ += field.dictionary != nullptr ? sizeof(Code) : sizeof(Datum) + sizeof(bool);
    }
    stride_ = std::max<size_t>(stride_, 1);
    key_codes_.resize(key_dictionaries_.size());

    const size_t expected_bytes = key.parts().empty() ? 0 : std::min(expected_rows_ * stride_, limit);
    bin_bits_ = std::min(static_cast<int>(std::bit_width(expected_bytes / bin_bytes)), most_bin_bits);
    next_in_bin_.resize(size_t{1} << bin_bits_);
    runs_of_bin_.resize(size_t{1} << bin_bits_);
}

size_t RowStore::bytes() const {
    // Capacity that no row has touched takes no memory.
    const size_t untouched = (capacity_ - allotted_) * (stride_ + sizeof(Code));
    const size_t to_group = grouped_ == nullptr ? rows_ * sizeof(RowId) : 0;
    return MemoryContextMemAllocated(memory_, true) - untouched + to_group;
}

bool RowStore::full() const {
    return rows_ > 0 && (rows_ > most_rows || bytes() > limit_);
}

RowId RowStore::new_run(size_t bin) {
    if (allotted_ + run_rows > capacity_) {
        const auto within_limit = static_cast<int64>(limit_ / (stride_ + bytes_for_grouping));
        const int64 wanted = std::max(2 * capacity_, expected_rows_ + expected_rows_ / 8);
        capacity_ = std::max(std::min(wanted, within_limit), allotted_) + 8 * run_rows;
        data_ = resized(memory_, data_, capacity_ * stride_);
        entity_of_ = resized(memory_, entity_of_, capacity_);
    }
    const auto first = static_cast<RowId>(std::exchange(allotted_, allotted_ + run_rows));
    runs_of_bin_[bin].push_back(first);
    return first;
}

void RowStore::place_rows(const Code *entities, int count) {
    const size_t mask = next_in_bin_.size() - 1;
    for (int row = 0; row < count; ++row) {
        RowId &next = next_in_bin_[entities[row] & mask];
        if (next % run_rows == 0) [[unlikely]]
            next = new_run(entities[row] & mask);
        const RowId place = places_[row] = next++;
        entity_of_[place] = entities[row] >> bin_bits_;
        __builtin_prefetch(row_at(place) + stride_ + cache_line, 1);
    }
}

void RowStore::add(const RowBlock &block) {
    const int count = block.rows;
    Code codes[RowBlock::capacity];
    find_entities(block, codes);
    place_rows(codes, count);

    for (size_t index = 0; index < key_dictionaries_.size(); ++index) {
        const Field &field = fields_[key_.parts()[index].column];
        if (field.dictionary == key_dictionaries_[index])
            store_codes(field, key_codes_[index].data(), count);
    }
    for (const int column : other_columns_) {
        const Field field = fields_[column];
        const RowBlock::Values &source = block.columns[column];
        if (field.dictionary == nullptr) {
            const size_t stride = stride_;
            char *data = data_;
            for (int row = 0; row < count; ++row) {
                char *target = data + places_[row] * stride;
                memcpy(target + field.offset, &source.values[row], sizeof(Datum));
                target[field.null_offset] = static_cast<char>(source.nulls[row]);
            }
            continue;
        }
        uint64 hashes[RowBlock::capacity];
        if (field.dictionary->looks_up())
            field.dictionary->equality().hash(source.values, source.nulls, count, hashes);
        field.dictionary->encode(source.values, source.nulls, hashes, count, codes);
        store_codes(field, codes, count);
    }
    rows_ += count;
}

void RowStore::find_entities(const RowBlock &block, Code *entities) {
    const int count = block.rows;
    std::fill_n(entities, count, 0);
    for (size_t index = 0; index < key_dictionaries_.size(); ++index) {
        const EntityKey::Part &part = key_.parts()[index];
        const RowBlock::Values &source = block.columns[part.column];
        Code *codes = key_codes_[index].data();
        key_dictionaries_[index]->encode(source.values, source.nulls, part.hashes, count, codes);
        if (index == 0) {
            std::copy_n(codes, count, entities);
            continue;
        }
        RowBlock::Values pairs;
        uint64 hashes[RowBlock::capacity];
        for (int row = 0; row < count; ++row)
            pairs.set(row, not_null(uint64{entities[row]} << 32 | codes[row]));
        Dictionary *dictionary = pair_dictionaries_[index - 1];
        dictionary->equality().hash(pairs.values, pairs.nulls, count, hashes);
        dictionary->encode(pairs.values, pairs.nulls, hashes, count, entities);
    }
}

void RowStore::store_codes(const Field &field, const Code *codes, int count) {
    const size_t stride = stride_;
    char *target = data_ + field.offset;
    for (int row = 0; row < count; ++row)
        memcpy(target + places_[row] * stride, &codes[row], sizeof(Code));
}

void RowStore::group() {
    size_t codes = 1;
    if (!key_dictionaries_.empty())
        codes = (pair_dictionaries_.empty() ? key_dictionaries_ : pair_dictionaries_).back()->size();
    entities_per_bin_ = ((codes - 1) >> bin_bits_) + 1;
    const size_t entities = entities_per_bin_ << bin_bits_;
    entity_ends_ = {make_array<RowId>(memory_, entities), entities};
    std::ranges::fill(entity_ends_, 0);
    RowId *grouped = grouped_ = resized<RowId>(memory_, nullptr, rows_);

    RowId rows_before = 0;
    for (size_t bin = 0; bin < runs_of_bin_.size(); ++bin) {
        const auto for_each_in_bin = [this, bin, entity_of = entity_of_](const auto &step) {
            for (const RowId first : runs_of_bin_[bin]) {
                CHECK_FOR_INTERRUPTS();
                const RowId end = std::min(first + run_rows, next_in_bin_[bin]);
                for (RowId row = first; row < end; ++row)
                    step(row, entity_of[row]);
            }
        };
        RowId *next = &entity_ends_[bin * entities_per_bin_];
        for_each_in_bin([=](RowId /*row*/, Code entity) { ++next[entity]; });
        std::exclusive_scan(next, next + entities_per_bin_, next, rows_before);
        for_each_in_bin([=](RowId row, Code entity) { grouped[next[entity]++] = row; });
        rows_before = next[entities_per_bin_ - 1];
    }
}

void RowStore::prefetch(size_t entity) {
    const size_t run_bytes = run_rows * stride_;
    for (; prefetched_bins_ <= entity / entities_per_bin_; ++prefetched_bins_) {
        const Vector<RowId> &runs = runs_of_bin_[prefetched_bins_];
        // A bin with a giant in it does not fit the cache.
        if (runs.size() * run_bytes > 4 * bin_bytes)
            continue;
        for (const RowId first : runs) {
            for (size_t offset = 0; offset < run_bytes; offset += cache_line)
                __builtin_prefetch(row_at(first) + offset, 0, 2);
        }
    }
}

void RowStore::decode(int column, int64 begin, int64 count, Datum *values, bool *nulls, Code *codes) const {
    const Field field = fields_[column];
    const RowId *ids = grouped_ + begin;
    const char *data = data_;
    const size_t stride = stride_;
    if (field.dictionary == nullptr) {
        for_each_row(count, [=](int64 row) {
            const char *source = data + ids[row] * stride;
            values[row] = kernels::load_unaligned<Datum>(source + field.offset);
            nulls[row] = source[field.null_offset] != 0;
        });
        return;
    }
    const Datum *entries = field.dictionary->values();
    for_each_row(count, [=](int64 row) {
        const auto code =
            static_cast<Code>(kernels::load_unaligned<Code>(data + ids[row] * stride + field.offset));
        codes[row] = code;
        values[row] = entries[code];
        nulls[row] = code == Dictionary::null_code;
    });
}

Column RowStore::gather(int column, int64 begin, int64 count, MemoryContext memory) const {
    const Dictionary *dictionary = fields_[column].dictionary;
    const ColumnArrays arrays(memory, count);
    Code *codes = dictionary != nullptr ? make_array<Code>(memory, count) : nullptr;
    decode(column, begin, count, arrays.values, arrays.nulls, codes);
    return {arrays.values, arrays.nulls, nullptr, codes, dictionary};
}

void RowStore::read(int64 begin, int count, RowBlock &block) const {
    Code codes[RowBlock::capacity];
    for (int column = 0; column < std::ssize(fields_); ++column)
        decode(column, begin, count, block.columns[column].values, block.columns[column].nulls, codes);
    block.rows = count;
}

bool StoredRows::read(RowBlock &block) {
    const auto count = static_cast<int>(std::min<int64>(end_ - next_, RowBlock::capacity));
    store_.read(std::exchange(next_, next_ + count), count, block);
    return count > 0;
}

} // namespace feature_ext::window
