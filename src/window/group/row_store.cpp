#include "window/group/row_store.h"

#include <numeric>

extern "C" {
#include <nodes/bitmapset.h>
}

namespace feature_ext::window {
namespace {

// Beside the row itself: its entity, and its place in the grouped order.
constexpr size_t bytes_for_grouping = sizeof(Code) + sizeof(RowId);
constexpr int64 most_rows = PG_INT32_MAX - RowBlock::capacity;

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
}

size_t RowStore::bytes() const {
    // Capacity that no row has touched takes no memory.
    const size_t untouched = (capacity_ - rows_) * (stride_ + sizeof(Code));
    const size_t to_group = grouped_ == nullptr ? rows_ * sizeof(RowId) : 0;
    return MemoryContextMemAllocated(memory_, true) - untouched + to_group;
}

bool RowStore::full() const {
    return rows_ > 0 && (rows_ > most_rows || bytes() > limit_);
}

void RowStore::reserve(int64 rows) {
    if (rows <= capacity_)
        return;
    const auto within_limit = static_cast<int64>(limit_ / (stride_ + bytes_for_grouping));
    capacity_ = std::max(rows, std::min(std::max(2 * capacity_, expected_rows_ + expected_rows_ / 8),
                                        within_limit + RowBlock::capacity));
    data_ = resized(memory_, data_, capacity_ * stride_);
    entity_of_ = resized(memory_, entity_of_, capacity_);
}

void RowStore::add(const RowBlock &block) {
    const int count = block.rows;
    reserve(rows_ + count);
    add_entities(block);

    for (const int column : other_columns_) {
        const Field field = fields_[column];
        const RowBlock::Values &source = block.columns[column];
        if (field.dictionary == nullptr) {
            const size_t stride = stride_;
            char *target = row_at(rows_);
            for (int row = 0; row < count; ++row, target += stride) {
                memcpy(target + field.offset, &source.values[row], sizeof(Datum));
                target[field.null_offset] = static_cast<char>(source.nulls[row]);
            }
            continue;
        }
        uint64 hashes[RowBlock::capacity];
        Code codes[RowBlock::capacity];
        if (field.dictionary->looks_up())
            field.dictionary->equality().hash(source.values, source.nulls, count, hashes);
        field.dictionary->encode(source.values, source.nulls, hashes, count, codes);
        store_codes(field, codes, count);
    }
    rows_ += count;
}

void RowStore::add_entities(const RowBlock &block) {
    const int count = block.rows;
    Code *entities = entity_of_ + rows_;
    std::fill_n(entities, count, 0);

    for (size_t index = 0; index < key_dictionaries_.size(); ++index) {
        const EntityKey::Part &part = key_.parts()[index];
        const RowBlock::Values &source = block.columns[part.column];
        Code codes[RowBlock::capacity];
        key_dictionaries_[index]->encode(source.values, source.nulls, part.hashes, count, codes);
        if (fields_[part.column].dictionary == key_dictionaries_[index])
            store_codes(fields_[part.column], codes, count);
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
    char *target = row_at(rows_) + field.offset;
    for (int row = 0; row < count; ++row, target += stride)
        memcpy(target, &codes[row], sizeof(Code));
}

void RowStore::group() {
    size_t entities = 1;
    if (!key_dictionaries_.empty())
        entities = (pair_dictionaries_.empty() ? key_dictionaries_ : pair_dictionaries_).back()->size();
    RowId *next = make_array<RowId>(memory_, entities);
    RowId *grouped = resized<RowId>(memory_, nullptr, rows_);
    const Code *entity_of = entity_of_;

    std::fill_n(next, entities, 0);
    for_each_row(rows_, [=](int64 row) { ++next[entity_of[row]]; });
    std::exclusive_scan(next, next + entities, next, RowId{0});
    for_each_row(rows_, [=](int64 row) { grouped[next[entity_of[row]]++] = static_cast<RowId>(row); });

    grouped_ = grouped;
    entity_ends_ = {next, entities};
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

void RowStore::prefetch(int64 begin, int64 count) const {
    for (const RowId row : std::span(grouped_ + begin, std::min<int64>(count, 4096)))
        __builtin_prefetch(row_at(row) + stride_ / 2, 0, 2);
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
