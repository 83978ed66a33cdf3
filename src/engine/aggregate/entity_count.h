// Computes count(DISTINCT entity) over rows that come one entity at a time. That needs no set of values: a
// group counts an entity if it differs from the last one that the group has seen.
#pragma once

#include "engine/aggregate/accumulator.h"
#include "engine/aggregate/group_table.h"
#include "engine/sort/external_sort.h"

namespace feature_ext::engine {

// Numbers the entities from 1, in the order in which their rows come.
class EntityNumbers {
public:
    static constexpr int64 none = 0;

    EntityNumbers(int column, const Equality &equality) : column_(column), equality_(equality) {}

    void restart() { latest_ = none; }
    // Numbers the rows of the next batch. Leaves garbage in the current memory context.
    void read(const Batch &batch);

    // The entity number of each row of the batch that was read last.
    const int64 *numbers() const { return numbers_.data(); }
    int64 latest() const { return latest_; }

private:
    int column_;
    Equality equality_;
    std::array<int64, block_rows> numbers_{};
    int64 latest_ = none;
    NullableDatum latest_key_ = null_datum;
    MemoryContext key_memory_ = new_small_context(CurrentMemoryContext, "feature_ext entity");
};

// The accumulator of count(DISTINCT entity).
class EntityCount final : public Accumulator {
public:
    EntityCount(const AggregateCall &call, const EntityNumbers &entities)
        : call_(call), entities_(entities) {}

    void grow(size_t groups) override { states_.resize(groups); }
    void add(const GroupedRows &rows) override;
    NullableDatum partial_state(Code group) override { return not_null(Int64GetDatum(states_[group].count)); }

    // Takes an entity out of the group's count, and returns true, if it is the first or the last one there.
    bool uncount(Code group, int64 entity);

private:
    struct State {
        int64 count = 0;
        int64 first = EntityNumbers::none;
        int64 last = EntityNumbers::none;
    };

    const AggregateCall &call_;
    const EntityNumbers &entities_;
    Vector<State> states_;
};

// Counts the entities that straddle a flush of PartialAggregation. If memory fills up in the middle of an
// entity, a group could count that entity both before and after the flush. So the group counts it neither
// time, and records it here instead. At the end each distinct record counts once.
class SplitEntities {
public:
    // `keys` and `kept_types` are those of the GroupTable. The object keeps its data in the current memory
    // context.
    SplitEntities(std::span<const GroupKey> keys, Types kept_types, size_t bytes);

    // Records that the aggregate call with this number has seen the entity in the group.
    void add(const GroupTable &table, Code group, int aggregate, int64 entity);

    // Moves to the next distinct record, or returns false. Leaves garbage in the current memory context.
    bool next();
    NullableDatum kept(int column) const { return current_[column]; }
    int aggregate() const { return static_cast<int>(DatumGetInt64(current_[aggregate_column_].value)); }

    void close() { sort_->end(); }

private:
    bool repeats_current() const;

    MemoryContext memory_ = CurrentMemoryContext;
    // A record has the kept columns, then the number of the aggregate call, then that of the entity.
    Vector<ValueType> types_;
    int aggregate_column_;
    Vector<GroupKey> keys_;
    ExternalSort *sort_;
    Vector<NullableDatum> current_;
    ValueArena arena_{CurrentMemoryContext};
};

} // namespace feature_ext::engine
