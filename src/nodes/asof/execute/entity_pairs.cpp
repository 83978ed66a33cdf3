#include "nodes/asof/execute/entity_pairs.h"

#include "engine/partition/grouped_entities.h"

#include <numeric>

namespace feature_ext::join {
namespace {

engine::EntityLayout layout_of(PairedRows &input, double expected_rows) {
    // A row is gathered, copied to its side, and perhaps sorted.
    const size_t columns = input.types().size() * (sizeof(Datum) + sizeof(bool) + sizeof(engine::Code));
    const size_t bytes_per_row = 3 * columns + 4 * sizeof(int64);
    return {input.types(), static_cast<int>(input.types().size()), &input.key(), nullptr, bytes_per_row,
            expected_rows};
}

} // namespace

using engine::Column;

void RowList::add_entity(int64 begin, int64 end) {
    std::iota(rows + count, rows + count + (end - begin), static_cast<uint32>(begin));
    ends.push_back(count += end - begin);
}

Column RowList::operator()(const Column &column) const {
    const engine::ColumnArrays arrays(CurrentMemoryContext, count);
    engine::for_each_row(count, [arrays, column, rows = rows](int64 row) {
        arrays.set(row, {column.values[rows[row]], column.nulls[rows[row]]});
    });
    if (column.codes == nullptr)
        return arrays.column();
    auto *codes = make_array<engine::Code>(CurrentMemoryContext, count);
    std::transform(rows, rows + count, codes, [&column](uint32 row) { return column.codes[row]; });
    return {arrays.values, arrays.nulls, nullptr, codes, column.dictionary};
}

EntityPairs::EntityPairs(PairedRows &input, double expected_rows, bool is_grouped) : input_(input) {
    const engine::EntityLayout layout = layout_of(input, expected_rows);
    if (is_grouped)
        entities_ = make<engine::GroupedEntities>(layout, input);
    else
        entities_ = partitioner_ = make<engine::Partitioner>(layout, input);
}

std::optional<BatchPair> EntityPairs::next() {
    const engine::Batch *entities = entities_->next();
    if (entities == nullptr)
        return std::nullopt;
    const MemoryScope scope(entities->memory);
    return input_.separate(*entities);
}

} // namespace feature_ext::join
