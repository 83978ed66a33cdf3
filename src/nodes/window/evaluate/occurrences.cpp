#include "nodes/window/evaluate/occurrences.h"

#include "engine/sort/external_sort.h"
#include "engine/sort/sort_key.h"
#include "kernels/sliding_distinct.h"
#include "pg/expressions.h"

extern "C" {
#include <utils/datum.h>
}

namespace feature_ext::window {
namespace {

constexpr int32 never_before = kernels::SlidingDistinct::never_before;
constexpr int64 never_again = kernels::SlidingDistinct::never_again;

int32 *none_seen(MemoryContext memory, size_t codes) {
    auto *last_seen = make_array<int32>(memory, codes);
    std::fill_n(last_seen, codes, never_before);
    return last_seen;
}

} // namespace

Occurrences::Occurrences(const CountedValues &source, const Equality &equality, Oid sort_operator,
                         NullableDatum null_equivalent)
    : source_(source), equality_(equality), sort_operator_(sort_operator), null_equivalent_(null_equivalent) {
}

NullableDatum Occurrences::value_at(const Column &values, int64 row) const {
    const NullableDatum value = values[row];
    return value.isnull ? null_equivalent_ : value;
}

bool Occurrences::counts(const Column &values, int64 row) const {
    return (source_.filter == nullptr || is_true(passes_[row])) &&
           !(source_.skips_nulls && values[row].isnull);
}

void Occurrences::find_in(const Batch &batch) {
    if (std::exchange(batch_number_, batch.number) == batch.number)
        return;
    const MemoryScope scope(batch.memory);
    const Column values = source_.argument->for_all_rows(batch);
    if (source_.filter != nullptr)
        passes_ = source_.filter->for_all_rows(batch);
    if (batch.resident())
        find_in_memory(batch, values);
    else
        find_on_disk(batch, values);
}

void Occurrences::find_in_memory(const Batch &batch, const Column &values) {
    if (values.codes != nullptr && values.dictionary->codes_are_unique() && equality_.compares_images() &&
        memchr(values.nulls, true, batch.rows) == nullptr) {
        if (std::exchange(dictionary_number_, batch.dictionary_number) != batch.dictionary_number)
            last_seen_size_ = 0;
        if (values.dictionary->size() > last_seen_size_) {
            last_seen_size_ = std::max(values.dictionary->size(), 2 * last_seen_size_);
            last_seen_ = none_seen(batch.dictionary_memory, last_seen_size_);
        }
        link(batch, values, values.codes, last_seen_);
        for_each_row(batch.rows, [seen = last_seen_, codes = values.codes](int64 row) {
            seen[codes[row]] = never_before;
        });
        return;
    }

    auto *codes = make_array<Code>(batch.memory, batch.rows);
    MemoryContext coding = new_context(batch.memory, "FeatureWindow distinct values");
    MemoryContext scratch = new_context(coding, "FeatureWindow distinct block");
    MemoryContextSwitchTo(coding);
    Dictionary &dictionary = *make<Dictionary>(equality_, false);
    MemoryContextSwitchTo(scratch);
    const ColumnArrays block(coding, block_rows);
    // A value that is computed on demand does not last, so such values are encoded one at a time.
    const int step = values.source != nullptr ? 1 : block_rows;
    for (int64 begin = 0; begin < batch.rows; begin += step) {
        CHECK_FOR_INTERRUPTS();
        reset_memory(scratch);
        const auto count = static_cast<int>(std::min<int64>(batch.rows - begin, step));
        for (int row = 0; row < count; ++row)
            block.set(row, value_at(values, begin + row));
        equality_.detoast(block.values, block.nulls, count);
        dictionary.encode(block.values, block.nulls, count, codes + begin);
    }
    MemoryContextSwitchTo(batch.memory);
    link(batch, values, codes, none_seen(coding, dictionary.size()));
    MemoryContextDelete(coding);
}

void Occurrences::link(const Batch &batch, const Column &values, const Code *codes, int32 *last_seen) {
    auto *previous = make_array<Datum>(batch.memory, batch.rows);
    // One spare element in front takes the links from never_before, which saves a branch.
    Datum *next = make_array<Datum>(batch.memory, batch.rows + 1) + 1;
    const auto link_row = [=](int64 row) {
        const int64 earlier = std::exchange(last_seen[codes[row]], static_cast<int32>(row));
        previous[row] = earlier;
        next[row] = never_again;
        next[earlier] = row;
    };
    if (source_.filter == nullptr && !source_.skips_nulls) {
        for_each_row(batch.rows, link_row);
    } else {
        for_each_row(batch.rows, [&](int64 row) {
            if (counts(values, row))
                return link_row(row);
            previous[row] = never_again;
            next[row] = never_before;
        });
    }
    auto *nulls = make_array<bool>(batch.memory, batch.rows);
    std::fill_n(nulls, batch.rows, false);
    previous_ = {previous, nulls};
    next_ = {next, nulls};
}

void Occurrences::find_on_disk(const Batch &batch, const Column &values) {
    const ValueType number = ValueType::of(INT8OID);
    const ValueType type = equality_.type();
    const std::array value_types{type, number};
    ExternalSort by_value(value_types,
                          std::array{ExternalSort::Key{0, sort_operator_, false}, ExternalSort::by_number(1)},
                          batch.spare_bytes / 2);
    enum { row_column, previous_column, next_column };
    const std::array link_types{number, number, number};
    ExternalSort by_row(link_types, std::array{ExternalSort::by_number(row_column)}, batch.spare_bytes / 2);

    for (int64 row = 0; row < batch.rows; ++row) {
        if (!counts(values, row)) {
            by_row.set(row_column, not_null(Int64GetDatum(row)));
            by_row.set(previous_column, not_null(Int64GetDatum(never_again)));
            by_row.set(next_column, not_null(Int64GetDatum(never_before)));
            by_row.add_row();
            continue;
        }
        by_value.set(0, value_at(values, row));
        by_value.set(1, not_null(Int64GetDatum(row)));
        by_value.add_row();
    }

    // Equal values now follow each other in row order. A row is passed on once its successor is known.
    const SortKey order(0, type, sort_operator_, false);
    NullableDatum held_value = null_datum;
    int64 held_row = never_before;
    for (bool more = true; more;) {
        more = by_value.next();
        const int64 row = more ? DatumGetInt64(by_value.get(1).value) : never_again;
        const bool repeats =
            more && held_row != never_before && order.compare(held_value, by_value.get(0)) == 0;
        if (held_row != never_before) {
            by_row.set(next_column, not_null(Int64GetDatum(repeats ? row : never_again)));
            by_row.add_row();
        }
        by_row.set(row_column, not_null(Int64GetDatum(row)));
        by_row.set(previous_column, not_null(Int64GetDatum(repeats ? held_row : never_before)));
        held_row = row;
        if (more && !repeats) {
            if (!type.by_value && !held_value.isnull)
                pfree(DatumGetPointer(held_value.value));
            held_value = by_value.get(0);
            if (!held_value.isnull)
                held_value.value = datumCopy(held_value.value, type.by_value, type.length);
        }
    }

    const Vector<Column> links = by_row.drain(batch.pages, previous_column, next_column + 1);
    previous_ = links[0];
    next_ = links[1];
}

} // namespace feature_ext::window
