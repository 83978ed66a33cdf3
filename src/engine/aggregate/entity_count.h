// Computes count(DISTINCT entity) over rows that come one entity at a time. That needs no set of values: a
// group counts an entity if it differs from the last one that the group has seen.
#pragma once

#include "engine/aggregate/accumulator.h"
#include "engine/aggregate/group_table.h"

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

} // namespace feature_ext::engine
