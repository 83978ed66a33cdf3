// Groups batches and aggregates them into the states that PostgreSQL's Finalize Aggregate combines.
//
// Finalize Aggregate accepts a group any number of times. So nothing is spilled here: when the groups fill
// their memory, they are output and forgotten.
#pragma once

#include "engine/aggregate/entity_count.h"

namespace feature_ext::engine {

// What to compute: the GROUP BY keys and the aggregate calls.
struct Grouping {
    // An output row has the leading columns of the input, taken from the group's first row, and then one
    // partial state for each call.
    Types output_types;
    Vector<GroupKey> keys; // all are among those leading columns
    Vector<AggregateCall> calls;
    // Set if a call is count(DISTINCT entity). The rows of each entity must then follow each other.
    EntityNumbers *entities = nullptr;

    Types kept_types() const { return output_types.first(output_types.size() - calls.size()); }
};

class PartialAggregation final : public BatchSource {
public:
    struct Statistics {
        size_t peak_memory = 0;
        int64 flushes = 0; // how often the groups filled their memory
    };

    // `memory_share` is the fraction of the hash memory limit that the groups may use.
    PartialAggregation(const Grouping &grouping, BatchSource &input, double memory_share, EState *executor);

    void start() override;
    const Batch *next() override;
    void close() override;

    Statistics statistics() const { return statistics_; }

private:
    enum class Step { reading, writing_groups, writing_split_entities, done };

    void new_table();
    void read_input();
    bool add(const Batch &batch);
    void set_aside_split_entities();
    void output_groups();
    void output_split_entities();
    bool output_has_room() const;
    void put(int column, NullableDatum value);

    const Grouping &grouping_;
    BatchSource &input_;
    double memory_share_;
    size_t budget_ = 0;
    Step step_ = Step::done;

    ExprContext *table_context_; // its per-tuple memory holds the table and the accumulators
    ExprContext *scratch_;
    GroupTable *table_ = nullptr;
    Vector<Accumulator *> accumulators_;
    bool has_read_all_ = false;
    Code next_group_ = 0;

    MemoryContext split_memory_ = new_small_context(CurrentMemoryContext, "feature_ext split entities");
    SplitEntities *split_ = nullptr;
    int64 entity_at_last_flush_ = EntityNumbers::none;

    BatchBuffer output_;
    ValueArena arena_{CurrentMemoryContext};
    Statistics statistics_;
};

} // namespace feature_ext::engine
