// The EntitySource for rows that already come grouped by entity, as those of an event index do. It only cuts
// them into batches, and holds one batch at a time.
#pragma once

#include "engine/partition/entity_source.h"
#include "engine/partition/layout.h"
#include "engine/vector/paged_column.h"

namespace feature_ext::engine {

class GroupedEntities final : public EntitySource {
public:
    // The rows of an entity must follow each other in `input`, with keys that are not toasted. Their order is
    // kept.
    GroupedEntities(const EntityLayout &layout, BatchSource &input);

    void start() override;
    Batch *next() override;
    void move_results_to_disk(Batch &batch) override;
    void close() override;
    Statistics statistics() override { return statistics_; }

private:
    // A value of the input's dictionary, as our own dictionary has it.
    struct Entry {
        static constexpr Code unknown = PG_UINT32_MAX;

        Datum value = 0;
        Code code = unknown;
    };

    // One column of the batch that is being built.
    struct ColumnBuffer {
        Datum *values = nullptr;
        bool *nulls = nullptr;
        Code *codes = nullptr;
        Dictionary *dictionary = nullptr;
        // `translation` is indexed by the codes of the input's dictionary that has this id.
        uint64 translated_id = 0;
        Vector<Entry> translation;
    };

    bool fetch();
    bool has_one_entity(int first, int last) const;
    int end_of_identical(int begin) const;
    void find_starts();
    bool take_rows();
    void end_entity(int64 end);
    void append(int begin, int end);
    void append_coded(ColumnBuffer &buffer, const Column &column, int count) const;
    void append_key(int column, int begin, int end);
    void append_paged(int column, const Column &values, int64 count);
    void begin_paging();
    size_t value_bytes() const;
    size_t bytes() const { return rows_ * layout_.bytes_per_row + value_bytes(); }
    Batch *make_batch();
    void drop_batch();

    EntityLayout layout_;
    BatchSource &input_;
    size_t limit_ = 0;
    int64 usual_rows_ = 0;
    MemoryContext scan_memory_ = new_context(CurrentMemoryContext, "feature_ext entities");
    MemoryContext scratch_ = new_small_context(CurrentMemoryContext, "feature_ext keys");
    MemoryContext last_key_memory_ = new_small_context(CurrentMemoryContext, "feature_ext last key");
    MemoryContext batch_memory_;

    bool is_exhausted_ = true;
    const Batch *fetched_ = nullptr;
    int taken_ = 0;         // how many rows of fetched_ have been appended
    Vector<uint16> starts_; // the rows of fetched_ that begin an entity
    size_t next_start_ = 0;
    Vector<NullableDatum> last_key_; // the key of the last row of fetched_

    // The rows that have been appended. Those after ends_.back() belong to an entity that is not complete
    // yet, and move on to the next batch.
    Vector<ColumnBuffer> buffers_;
    ValueArena keys_{CurrentMemoryContext};
    int64 rows_ = 0;
    int64 capacity_ = 0;
    Vector<int64> ends_;
    TempFile pages_;
    Vector<PagedColumn *> paged_columns_; // replace the buffers for an entity that does not fit in memory

    uint64 scans_ = 0;
    uint64 batches_ = 0;
    Statistics statistics_;
};

} // namespace feature_ext::engine
