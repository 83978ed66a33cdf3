#include "engine/sort/sorted_batch.h"

#include "engine/sort/external_sort.h"
#include "kernels/frame.h"
#include "kernels/rank_sort.h"

#include <numeric>

namespace feature_ext::engine {
namespace {

using kernels::Span;
using Keys = std::span<const SortKey>;

bool is_sorted(const Batch &batch, Keys keys, Span rows) {
    for (int64 row = rows.begin + 1; row < rows.end; ++row) {
        CHECK_FOR_INTERRUPTS();
        if (compare_rows(batch, keys, row - 1, row) > 0)
            return false;
    }
    return true;
}

// Sorts each entity by the ranks of the first key, if it has ranks, and then compares only the rows that tie.
class MemorySort {
public:
    MemorySort(const Batch &batch, Keys keys) : batch_(batch), keys_(keys), tie_keys_(keys) {
        const SortKey key = keys.front();
        const Column column = batch.columns[key.column()];
        if (!key.has_ranks())
            return;
        int64 *ranks = ranks_ = make_array<int64>(CurrentMemoryContext, batch.rows);
        const int64 null_rank = key.nulls_first() ? PG_INT64_MIN : PG_INT64_MAX;
        for_each_row(batch.rows, [=](int64 row) {
            ranks[row] = column.nulls[row] ? null_rank : key.rank(column.values[row]);
        });
        // The least or greatest value has the same rank as NULL, so with NULLs, ties must compare the first
        // key too.
        if (memchr(column.nulls, true, batch.rows) == nullptr)
            tie_keys_ = keys.subspan(1);
    }

    // Returns the row numbers in sorted order, or null if every entity is in order already.
    const uint32 *order() {
        for (int64 begin = 0; const int64 end : batch_.entity_ends)
            sort_entity({std::exchange(begin, end), end});
        return order_;
    }

private:
    void sort_entity(Span rows) {
        const bool ranks_ascend = ranks_ == nullptr || std::is_sorted(ranks_ + rows.begin, ranks_ + rows.end);
        if (ranks_ascend && (tie_keys_.empty() || is_sorted(batch_, keys_, rows)))
            return;
        if (order_ == nullptr) {
            order_ = make_array<uint32>(CurrentMemoryContext, batch_.rows);
            std::iota(order_, order_ + batch_.rows, 0);
        }
        if (ranks_ == nullptr)
            return sort_ties(rows);
        kernels::sort_by_rank({ranks_ + rows.begin, ranks_ + rows.end}, rows.begin, order_ + rows.begin);
        for (int64 begin = rows.begin, end = begin; !tie_keys_.empty() && begin < rows.end; begin = end) {
            while (end < rows.end && ranks_[order_[end]] == ranks_[order_[begin]])
                ++end;
            if (end - begin > 1)
                sort_ties({begin, end});
        }
    }

    void sort_ties(Span rows) {
        const auto compare = [](const void *left, const void *right, void *context) {
            const auto *sort = static_cast<const MemorySort *>(context);
            const uint32 a = *static_cast<const uint32 *>(left);
            const uint32 b = *static_cast<const uint32 *>(right);
            const int order = compare_rows(sort->batch_, sort->tie_keys_, a, b);
            return order != 0 ? order : static_cast<int>(a > b) - static_cast<int>(a < b);
        };
        qsort_interruptible(order_ + rows.begin, rows.size(), sizeof(uint32), compare, this);
    }

    const Batch &batch_;
    Keys keys_;
    Keys tie_keys_;
    int64 *ranks_ = nullptr;
    uint32 *order_ = nullptr;
};

template <typename Target, typename Source>
const Target *permuted(const Source *items, const uint32 *order, int64 rows) {
    auto *result = make_array<Target>(CurrentMemoryContext, rows);
    for_each_row(rows, [=](int64 row) { result[row] = items[order[row]]; });
    return result;
}

SortedBatch sort_in_memory(Batch &batch, Keys keys, std::span<const int> columns) {
    const uint32 *order = MemorySort(batch, keys).order();
    if (order == nullptr)
        return {&batch, false, {}};

    auto *sorted = make<Batch>(batch);
    std::ranges::fill(sorted->columns, Column{});
    for (const int index : columns) {
        const Column &column = batch.columns[index];
        sorted->columns[index] = {permuted<Datum>(column.values, order, batch.rows),
                                  permuted<bool>(column.nulls, order, batch.rows), nullptr,
                                  column.codes != nullptr ? permuted<Code>(column.codes, order, batch.rows)
                                                          : nullptr,
                                  column.dictionary};
    }
    const ColumnArrays origin(CurrentMemoryContext, batch.rows);
    for_each_row(batch.rows, [=](int64 row) { origin.set(row, not_null(order[row])); });
    return {sorted, true, origin.column()};
}

SortedBatch sort_on_disk(Batch &batch, Types types, Keys keys, std::span<const int> columns) {
    int64 checked = 0;
    if (std::ranges::all_of(batch.entity_ends, [&](int64 end) {
            return is_sorted(batch, keys, {std::exchange(checked, end), end});
        }))
        return {&batch, false, {}};

    // A row of the sort has the carried columns, then its number in the input, then its entity.
    const int origin = static_cast<int>(columns.size());
    const int entity = origin + 1;
    Vector<ValueType> sort_types;
    for (const int column : columns)
        sort_types.push_back(types[column]);
    sort_types.resize(entity + 1, ValueType::of(INT8OID));

    Vector<ExternalSort::Key> sort_keys;
    if (batch.entity_ends.size() > 1)
        sort_keys.push_back(ExternalSort::by_number(entity));
    for (const SortKey &key : keys) {
        const auto column = static_cast<int>(std::ranges::find(columns, key.column()) - columns.begin());
        sort_keys.push_back({column, key.sort_operator(), key.nulls_first()});
    }
    sort_keys.push_back(ExternalSort::by_number(origin));

    ExternalSort sort(sort_types, sort_keys, batch.spare_bytes / 2);
    for (int64 row = 0; const int64 end : batch.entity_ends) {
        for (; row < end; ++row) {
            for (int column = 0; column < origin; ++column)
                sort.set(column, batch.columns[columns[column]][row]);
            sort.set(origin, not_null(Int64GetDatum(row)));
            sort.set(entity, not_null(Int64GetDatum(end)));
            sort.add_row();
        }
    }

    const Vector<Column> drained = sort.drain(batch.pages, 0, entity);
    auto *sorted = make<Batch>(batch);
    std::ranges::fill(sorted->columns, Column{});
    for (int column = 0; column < origin; ++column)
        sorted->columns[columns[column]] = drained[column];
    return {sorted, true, drained[origin]};
}

} // namespace

SortedBatch sort_batch(Batch &batch, Types types, Keys keys, std::span<const int> columns) {
    if (keys.empty())
        return {&batch, false, {}};
    return batch.resident() ? sort_in_memory(batch, keys, columns)
                            : sort_on_disk(batch, types, keys, columns);
}

} // namespace feature_ext::engine
