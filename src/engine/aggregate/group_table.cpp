#include "engine/aggregate/group_table.h"

namespace feature_ext::engine {

GroupTable::GroupTable(std::span<const GroupKey> keys, Types kept_types) : kept_types_(kept_types) {
    Assert(!keys.empty() || kept_types.empty());
    const Equality of_pairs = Equality::of_images(ValueType::of(INT8OID));
    for (const GroupKey &key : keys)
        parts_.push_back({key.column, make<Dictionary>(key.equality, false),
                          parts_.empty() ? nullptr : make<Dictionary>(of_pairs, false)});
    if (keys.empty())
        exists_.push_back(1);
}

void GroupTable::encode(Part &part, const Column &column, int rows, Code *codes) {
    Datum values[block_rows];
    std::copy_n(column.values, rows, values);
    part.values->equality().detoast(values, column.nulls, rows);
    part.values->encode(values, column.nulls, rows, codes);
}

// Does the same as encode() for a column that has dictionary codes, but hashes each distinct code only once.
void GroupTable::translate(Part &part, const Column &column, int rows, Code *codes) {
    if (std::exchange(part.translated_dictionary, column.dictionary->id()) != column.dictionary->id())
        part.translation.clear();
    part.translation.resize(column.dictionary->size());
    Code *translation = part.translation.data();

    Code unknown[block_rows];
    Datum values[block_rows];
    bool nulls[block_rows];
    int count = 0;
    for (int row = 0; row < rows; ++row) {
        const Code code = column.codes[row];
        if (translation[code] == 0) [[unlikely]] {
            translation[code] = PG_UINT32_MAX;
            unknown[count] = code;
            values[count] = column.values[row];
            nulls[count++] = column.nulls[row];
        }
        codes[row] = translation[code] - 1;
    }
    if (count == 0)
        return;

    encode(part, {values, nulls}, count, codes);
    for (int at = 0; at < count; ++at)
        translation[unknown[at]] = codes[at] + 1;
    for (int row = 0; row < rows; ++row)
        codes[row] = translation[column.codes[row]] - 1;
}

const Code *GroupTable::find_groups(const Batch &batch) {
    if (parts_.empty())
        return nullptr;
    // A translation has an entry for each code of the input's dictionary, which could exceed our memory
    // limit.
    const size_t most_translated = get_hash_memory_limit() / 16 / sizeof(Code) / parts_.size();
    const auto rows = static_cast<int>(batch.rows);
    for (Part &part : parts_) {
        const Column &column = batch.columns[part.column];
        Code *target = part.pairs == nullptr ? groups_.data() : codes_.data();
        if (column.codes != nullptr && column.dictionary->size() <= most_translated)
            translate(part, column, rows, target);
        else
            encode(part, column, rows, target);
        if (part.pairs == nullptr)
            continue;

        static constexpr std::array<bool, block_rows> no_nulls{};
        Datum pairs[block_rows];
        for (int row = 0; row < rows; ++row)
            pairs[row] = Datum{groups_[row]} << 32 | codes_[row];
        part.pairs->encode(pairs, no_nulls.data(), rows, groups_.data());
    }
    keep_new_groups(batch);
    return groups_.data();
}

// Copies the kept columns from the first row of each new group. The dictionaries cannot supply them, because
// one may hold 1.0 from another group where this group has only 1.00.
void GroupTable::keep_new_groups(const Batch &batch) {
    const Dictionary &last = parts_.back().pairs != nullptr ? *parts_.back().pairs : *parts_.back().values;
    const size_t groups = last.size() - (last.has_null() ? 0 : 1);
    if (std::exchange(existing_, groups) == groups)
        return;
    exists_.resize(last.size());
    kept_.resize(last.size() * kept_types_.size());
    for (int64 row = 0; row < batch.rows; ++row) {
        if (std::exchange(exists_[groups_[row]], 1) != 0)
            continue;
        for (size_t column = 0; column < kept_types_.size(); ++column) {
            const NullableDatum value = batch.columns[column][row];
            kept_[groups_[row] * kept_types_.size() + column] =
                value.isnull ? null_datum : not_null(arena_.copy(value.value, kept_types_[column]));
        }
    }
}

} // namespace feature_ext::engine
