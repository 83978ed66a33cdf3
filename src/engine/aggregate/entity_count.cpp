#include "engine/aggregate/entity_count.h"

#include "pg/expressions.h"

extern "C" {
#include <utils/datum.h>
}

namespace feature_ext::engine {

void EntityNumbers::read(const Batch &batch) {
    const Column keys = batch.columns[column_];
    const int64 rows = batch.rows;
    int64 number =
        latest_ != none && same_after_detoasting(equality_, latest_key_, keys[0]) ? latest_ : latest_ + 1;
    numbers_[0] = number;
    for (int64 row = 1; row < rows; ++row) {
        // The rows of an entity usually point to one copy of its key.
        if (keys.values[row] != keys.values[row - 1] || keys.nulls[row] != keys.nulls[row - 1]) [[unlikely]]
            number += same_after_detoasting(equality_, keys[row - 1], keys[row]) ? 0 : 1;
        numbers_[row] = number;
    }
    if (std::exchange(latest_, number) == number)
        return;

    reset_memory(key_memory_);
    const MemoryScope scope(key_memory_);
    latest_key_ = keys[rows - 1];
    if (!latest_key_.isnull)
        latest_key_.value = datumCopy(latest_key_.value, equality_.type().by_value, equality_.type().length);
}

void EntityCount::add(const GroupedRows &rows) {
    std::array<bool, block_rows> buffer;
    const bool *skips = rows.skipped_by(call_, buffer);
    const int64 *entities = entities_.numbers();
    const Code *groups = rows.groups;
    State *states = states_.data();
    for (int64 row = 0, count = rows.batch.rows; row < count; ++row) {
        State &state = states[groups != nullptr ? groups[row] : 0];
        // A skipped row counts as entity 0. Entity numbers only grow, so that leaves the state as it is,
        // without a branch.
        const int64 last = std::max(state.last, entities[row] * static_cast<int64>(!skips[row]));
        state.first = state.count == 0 ? last : state.first;
        state.count += static_cast<int64>(last != state.last);
        state.last = last;
    }
}

bool EntityCount::uncount(Code group, int64 entity) {
    State &state = states_[group];
    if (entity == EntityNumbers::none || (state.first != entity && state.last != entity))
        return false;
    Assert(state.count > 0);
    --state.count;
    return true;
}

SplitEntities::SplitEntities(std::span<const GroupKey> keys, Types kept_types, size_t bytes)
    : types_(kept_types.begin(), kept_types.end()), aggregate_column_(static_cast<int>(kept_types.size())) {
    types_.resize(kept_types.size() + 2, ValueType::of(INT8OID));
    for (const int column : {aggregate_column_ + 1, aggregate_column_})
        keys_.push_back({column, Equality::of_images(types_[column]), ExternalSort::by_number(column).less});
    keys_.insert(keys_.end(), keys.begin(), keys.end());

    Vector<ExternalSort::Key> order;
    for (const GroupKey &key : keys_)
        order.push_back({key.column, key.less, false});
    sort_ = make<ExternalSort>(types_, order, bytes);
}

void SplitEntities::add(const GroupTable &table, Code group, int aggregate, int64 entity) {
    const MemoryScope scope(memory_);
    for (int column = 0; column < aggregate_column_; ++column)
        sort_->set(column, table.kept(group, column));
    sort_->set(aggregate_column_, not_null(Int64GetDatum(aggregate)));
    sort_->set(aggregate_column_ + 1, not_null(Int64GetDatum(entity)));
    sort_->add_row();
}

bool SplitEntities::repeats_current() const {
    return !current_.empty() && std::ranges::all_of(keys_, [this](const GroupKey &key) {
        return same_after_detoasting(key.equality, current_[key.column], sort_->get(key.column));
    });
}

bool SplitEntities::next() {
    while (sort_->next()) {
        if (repeats_current())
            continue;
        arena_.reset();
        current_.clear();
        for (int column = 0; const ValueType &type : types_) {
            const NullableDatum value = sort_->get(column++);
            current_.push_back(value.isnull ? null_datum : not_null(arena_.copy(value.value, type)));
        }
        return true;
    }
    return false;
}

} // namespace feature_ext::engine
