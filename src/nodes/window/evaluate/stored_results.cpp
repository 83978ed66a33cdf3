#include "nodes/window/evaluate/stored_results.h"

#include "engine/sort/external_sort.h"
#include "engine/vector/paged_column.h"
#include "pg/expressions.h"

extern "C" {
#include <utils/datum.h>
}

namespace feature_ext::window {
namespace {

using Call = Ordering::Call;

// The results of one call for a chunk.
struct ChunkResults {
    void evaluate(const Call &call, Selection wanted) {
        call.evaluator->evaluate(call.frames->frames(), wanted, values.data(), nulls.data());
    }
    NullableDatum operator[](int at) const { return {values[at], nulls[at]}; }

    std::array<Datum, chunk_rows> values;
    std::array<bool, chunk_rows> nulls;
};

// Rows with the same frame share one copy of a by-reference result.
NullableDatum copy_unless_same(NullableDatum value, NullableDatum latest, const ValueType &type,
                               ValueArena &copies) {
    if (value.isnull)
        return null_datum;
    if (!latest.isnull && datumIsEqual(latest.value, value.value, false, type.length))
        return latest;
    return not_null(copies.copy(value.value, type));
}

bool store_in_memory(Ordering &ordering, Batch &batch, const SortedBatch &sorted, MemoryContext scratch) {
    Vector<ColumnArrays> targets;
    for (const Call &call : ordering.calls())
        batch.columns[call.column] = targets.emplace_back(batch.memory, batch.rows).column();
    Vector<NullableDatum> latest(targets.size(), null_datum);
    ValueArena copies(batch.memory);
    const auto origin_of = [origins = sorted.origin.values](int64 row) {
        return origins != nullptr ? DatumGetInt64(origins[row]) : row;
    };

    const MemoryScope scope(scratch);
    ChunkResults results;
    while (ordering.next_chunk()) {
        const int64 first_row = ordering.chunk().first_row();
        const Selection selection = first_rows(ordering.chunk().rows());
        for (size_t index = 0; index < targets.size(); ++index) {
            const Call &call = ordering.calls()[index];
            const ColumnArrays target = targets[index];
            const ValueType &type = ordering.types()[call.column];
            reset_memory(scratch);
            if (type.by_value) {
                results.evaluate(call, selection);
                for (const int at : selection)
                    target.set(origin_of(first_row + at), results[at]);
                continue;
            }
            for (const int at : selection) {
                reset_memory(scratch);
                results.evaluate(call, selection.subspan(at, 1));
                latest[index] = copy_unless_same(results[at], latest[index], type, copies);
                target.set(origin_of(first_row + at), latest[index]);
                if (copies.used() > batch.spare_bytes)
                    return false;
            }
        }
    }
    batch.spare_bytes -= copies.used();
    return true;
}

// Calls `take(row, results)` for each row in the ordering's order.
template <typename Take>
void for_each_result_row(Ordering &ordering, MemoryContext scratch, const Take &take) {
    const std::span<const Call> calls = ordering.calls();
    Vector<ChunkResults> results(calls.size());
    Vector<NullableDatum> row(calls.size());
    ValueArena flattened(CurrentMemoryContext);

    while (ordering.next_chunk()) {
        const Selection selection = first_rows(ordering.chunk().rows());
        for (const int at : selection) {
            {
                reset_memory(scratch);
                const MemoryScope scope(scratch);
                for (size_t index = 0; index < calls.size(); ++index) {
                    const ValueType &type = ordering.types()[calls[index].column];
                    if (!type.by_value || at == 0)
                        results[index].evaluate(calls[index],
                                                type.by_value ? selection : selection.subspan(at, 1));
                    row[index] = results[index][at];
                    if (!row[index].isnull)
                        row[index].value = flattened.copy(row[index].value, type);
                }
            }
            take(ordering.chunk().first_row() + at, row);
            if (flattened.used() > block_bytes)
                flattened.reset();
        }
    }
}

Vector<Column> page_in_order(Ordering &ordering, const Batch &batch, MemoryContext scratch) {
    Vector<PagedColumn *> targets;
    for (const Call &call : ordering.calls())
        targets.push_back(make<PagedColumn>(batch.pages, ordering.types()[call.column]));
    for_each_result_row(ordering, scratch, [&](int64 /*row*/, std::span<const NullableDatum> results) {
        for (size_t index = 0; index < results.size(); ++index)
            targets[index]->append(results[index]);
    });
    Vector<Column> columns;
    for (PagedColumn *target : targets)
        columns.push_back(target->finish());
    return columns;
}

Vector<Column> page_by_origin(Ordering &ordering, const Batch &batch, Column origin, MemoryContext scratch) {
    Vector<ValueType> types{ValueType::of(INT8OID)};
    for (const Call &call : ordering.calls())
        types.push_back(ordering.types()[call.column]);
    ExternalSort sort(types, std::array{ExternalSort::by_number(0)}, batch.spare_bytes / 2);
    for_each_result_row(ordering, scratch, [&](int64 row, std::span<const NullableDatum> results) {
        sort.set(0, origin[row]);
        for (int index = 0; index < std::ssize(results); ++index)
            sort.set(1 + index, results[index]);
        sort.add_row();
    });
    return sort.drain(batch.pages, 1, static_cast<int>(types.size()));
}

} // namespace

bool store_results(Ordering &ordering, Batch &batch, MemoryContext scratch) {
    const MemoryScope scope(batch.memory);
    const SortedBatch sorted = ordering.begin(batch);
    if (batch.resident())
        return store_in_memory(ordering, batch, sorted, scratch);

    const Vector<Column> columns = sorted.reordered ? page_by_origin(ordering, batch, sorted.origin, scratch)
                                                    : page_in_order(ordering, batch, scratch);
    for (size_t index = 0; index < columns.size(); ++index)
        batch.columns[ordering.calls()[index].column] = columns[index];
    return true;
}

} // namespace feature_ext::window
