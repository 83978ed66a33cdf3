#include "engine/aggregate/partial_aggregation.h"

#include "pg/expressions.h"

namespace feature_ext::engine {

PartialAggregation::PartialAggregation(const Grouping &grouping, BatchSource &input, double memory_share,
                                       EState *executor)
    : grouping_(grouping), input_(input), memory_share_(memory_share),
      table_context_(CreateWorkExprContext(executor)), scratch_(CreateExprContext(executor)),
      output_(grouping.output_types.size()) {}

void PartialAggregation::start() {
    close();
    // Arrays double as they grow, so the groups are flushed at half of what they may take.
    budget_ = static_cast<size_t>(static_cast<double>(get_hash_memory_limit()) * memory_share_ / 2);
    has_read_all_ = false;
    entity_at_last_flush_ = EntityNumbers::none;
    if (grouping_.entities != nullptr)
        grouping_.entities->restart();
    input_.start();
    step_ = Step::reading;
}

void PartialAggregation::close() {
    step_ = Step::done;
    input_.close();
    if (split_ != nullptr)
        std::exchange(split_, nullptr)->close();
    MemoryContextReset(split_memory_);
    ReScanExprContext(table_context_);
}

void PartialAggregation::new_table() {
    ReScanExprContext(table_context_);
    const MemoryScope scope(table_context_->ecxt_per_tuple_memory);
    table_ = make<GroupTable>(grouping_.keys, grouping_.kept_types());
    accumulators_.clear();
    for (const AggregateCall &call : grouping_.calls) {
        Accumulator *accumulator =
            call.counts_entities ? make<EntityCount>(call, *grouping_.entities) : make_fold_accumulator(call);
        if (accumulator == nullptr)
            accumulator = make_transition_accumulator(call, table_context_, scratch_);
        accumulator->grow(1);
        accumulators_.push_back(accumulator);
    }
    next_group_ = 0;
}

// Returns false if the memory is full.
bool PartialAggregation::add(const Batch &batch) {
    CHECK_FOR_INTERRUPTS();
    const MemoryScope scope(scratch_->ecxt_per_tuple_memory);
    reset_memory(scratch_->ecxt_per_tuple_memory);
    if (grouping_.entities != nullptr)
        grouping_.entities->read(batch);
    const size_t groups_before = table_->size();
    const GroupedRows rows{batch, table_->find_groups(batch)};
    for (Accumulator *accumulator : accumulators_) {
        if (table_->size() > groups_before)
            accumulator->grow(table_->size());
        accumulator->add(rows);
    }

    const size_t bytes = MemoryContextMemAllocated(table_context_->ecxt_per_tuple_memory, true);
    statistics_.peak_memory = std::max(statistics_.peak_memory, bytes);
    return bytes <= budget_ || grouping_.keys.empty();
}

void PartialAggregation::read_input() {
    new_table();
    const Batch *batch = nullptr;
    do
        batch = input_.next();
    while (batch != nullptr && add(*batch));
    has_read_all_ = batch == nullptr;
    statistics_.flushes += has_read_all_ ? 0 : 1;
    if (grouping_.entities != nullptr && (!has_read_all_ || entity_at_last_flush_ != EntityNumbers::none))
        set_aside_split_entities();
    step_ = Step::writing_groups;
}

// Takes the entities that straddle a flush out of the groups' counts, and hands them to SplitEntities.
void PartialAggregation::set_aside_split_entities() {
    if (split_ == nullptr) {
        const MemoryScope scope(split_memory_);
        split_ = make<SplitEntities>(grouping_.keys, grouping_.kept_types(), budget_ / 2);
    }
    const int64 unfinished = has_read_all_ ? EntityNumbers::none : grouping_.entities->latest();
    const int64 continued = std::exchange(entity_at_last_flush_, unfinished);
    for (int call = 0; call < std::ssize(accumulators_); ++call) {
        if (!grouping_.calls[call].counts_entities)
            continue;
        auto *count = static_cast<EntityCount *>(accumulators_[call]);
        for (Code group = 0; group < table_->size(); ++group) {
            if (count->uncount(group, continued))
                split_->add(*table_, group, call, continued);
            if (unfinished != continued && count->uncount(group, unfinished))
                split_->add(*table_, group, call, unfinished);
        }
    }
}

bool PartialAggregation::output_has_room() const {
    return output_.batch.rows < block_rows && arena_.used() < block_bytes;
}

// Sets a column of the output's next row.
void PartialAggregation::put(int column, NullableDatum value) {
    value.value = value.isnull ? 0 : arena_.copy(value.value, grouping_.output_types[column]);
    output_.write(column).set(output_.batch.rows, value);
}

void PartialAggregation::output_groups() {
    const MemoryScope scope(scratch_->ecxt_per_tuple_memory);
    for (; next_group_ < table_->size() && output_has_room(); ++next_group_) {
        if (!table_->exists(next_group_))
            continue;
        reset_memory(scratch_->ecxt_per_tuple_memory);
        int column = 0;
        for (; column < std::ssize(grouping_.kept_types()); ++column)
            put(column, table_->kept(next_group_, column));
        for (Accumulator *accumulator : accumulators_)
            put(column++, accumulator->partial_state(next_group_));
        ++output_.batch.rows;
    }
    if (next_group_ < table_->size())
        return;
    step_ = !has_read_all_ ? Step::reading : split_ != nullptr ? Step::writing_split_entities : Step::done;
    if (step_ == Step::writing_split_entities)
        new_table(); // an empty table supplies the states of the other calls
}

void PartialAggregation::output_split_entities() {
    const MemoryScope scope(scratch_->ecxt_per_tuple_memory);
    for (; output_has_room(); ++output_.batch.rows) {
        reset_memory(scratch_->ecxt_per_tuple_memory);
        if (!split_->next()) {
            step_ = Step::done;
            return;
        }
        int column = 0;
        for (; column < std::ssize(grouping_.kept_types()); ++column)
            put(column, split_->kept(column));
        for (int call = 0; Accumulator * accumulator : accumulators_)
            put(column++,
                call++ == split_->aggregate() ? not_null(Int64GetDatum(1)) : accumulator->partial_state(0));
    }
}

const Batch *PartialAggregation::next() {
    arena_.reset();
    output_.batch.rows = 0;
    while (output_.batch.rows == 0) {
        CHECK_FOR_INTERRUPTS();
        switch (step_) {
        case Step::reading:
            read_input();
            break;
        case Step::writing_groups:
            output_groups();
            break;
        case Step::writing_split_entities:
            output_split_entities();
            break;
        case Step::done:
            close();
            return nullptr;
        }
    }
    return &output_.batch;
}

} // namespace feature_ext::engine
