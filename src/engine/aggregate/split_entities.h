// Counts the entities that straddle a flush of PartialAggregation. If memory fills up in the middle of an
// entity, a group could count that entity both before and after the flush. So the group counts it neither
// time, and records it here instead. At the end each distinct record counts once.
#pragma once

#include "engine/aggregate/group_table.h"
#include "engine/sort/external_sort.h"

namespace feature_ext::engine {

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
