// Groups the rows of a scan by entity, within a memory limit, in one process or several.
//
// Rows are loaded into a RowStore. If one process reads them all and they fit, batches are cut from that
// store. Otherwise each process writes its store out as a run whenever it is full, divided into buckets by
// the entities' hashes. When all have finished, each claims one partition after another, which is a range of
// buckets, and loads that range of every run. A partition that does not fit is divided again in another pass.
// An entity that is too large by itself becomes a batch of PagedColumns.
#pragma once

#include "engine/partition/entity_source.h"
#include "engine/partition/sections.h"
#include "engine/vector/paged_column.h"

namespace feature_ext::engine {

class Partitioner final : public EntitySource {
public:
    // `input` must give positions, as a DividedScan does.
    Partitioner(const EntityLayout &layout, BatchSource &input);

    // Joins a parallel plan. From now on the partitioner groups the rows that all processes read, and returns
    // this process's share of the entities. Null pointers make it serial again.
    void share(RunDirectory *directory, dsa_area *area, int processes);

    // Reads this process's input, and waits for the others to do so.
    void start() override;
    Batch *next() override;
    void move_results_to_disk(Batch &batch) override;
    void close() override;
    Statistics statistics() override;

private:
    struct Partition {
        int first_bucket;
        int end_bucket;
    };

    // One pass of partitioning. The first divides the input, and each later one divides a partition of the
    // pass before it.
    struct Pass {
        MemoryContext memory;
        RunSet runs;
        Vector<Partition> partitions = {};
        // After the first pass, the key of the largest entity, which gets the last bucket to itself. That
        // separates a huge entity from the rest at once, so every pass makes progress, however the hashes
        // fall.
        BatchBuffer *largest = nullptr;
    };

    void read_input();
    void write_input_run(int64 morsel);
    Pass &add_pass(bool is_shared);
    void write_run(int64 morsel, size_t most_memory);
    void choose_partitions();
    void drop_pass();
    bool load_next_partition();
    void load_partition(Pass &pass, Partition partition);
    void choose_largest(Pass &pass);

    void new_store();
    bool store_exceeds(size_t budget) const;
    size_t memory_in_use() const;
    size_t room_for_runs() const;

    Batch *new_batch(size_t spare_bytes);
    Batch *batch_from_store();
    void add_to_paged(size_t first_group, size_t end_group);
    Batch *finish_paged(size_t spare_bytes);
    void drop_batch();

    EntityLayout layout_;
    BatchSource &input_;
    RunDirectory *directory_ = nullptr;
    dsa_area *area_ = nullptr;
    int processes_ = 1;

    size_t limit_ = 0;
    size_t store_budget_ = 0;
    int buckets_ = 0;

    MemoryContext scan_memory_ = new_context(CurrentMemoryContext, "feature_ext partitions");
    MemoryContext store_memory_ = new_context(CurrentMemoryContext, "feature_ext rows");
    MemoryContext partition_memory_ = new_context(CurrentMemoryContext, "feature_ext partition");
    MemoryContext scratch_ = new_context(CurrentMemoryContext, "feature_ext keys");
    // See EntityLayout::new_batch_memory().
    MemoryContext batch_memory_;

    ValueDictionaries *dictionaries_ = nullptr;
    SectionWriter *writer_ = nullptr;
    SectionReader *reader_ = nullptr;
    Vector<Pass *> passes_;
    RowStore *store_ = nullptr;
    size_t largest_store_ = 0;
    size_t next_group_ = 0;
    size_t end_group_ = 0;

    TempFile pages_;
    Vector<PagedColumn *> paged_columns_; // those of the entity that is being written to pages_
    int64 paged_rows_ = 0;

    uint64 partitions_loaded_ = 0;
    uint64 batches_ = 0;
    Statistics statistics_;
};

} // namespace feature_ext::engine
