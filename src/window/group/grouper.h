// Turns the input into batches of whole entities, within a memory limit.
//
// Rows are loaded into a RowStore. If they overflow it, they are split by entity into files, and each file is
// loaded in turn, and split again if need be. An entity that is too large by itself becomes a paged batch.
#pragma once

#include "window/group/row_store.h"
#include "window/spill/paged_column.h"
#include "window/spill/spill_set.h"

namespace feature_ext::window {

class Grouper {
public:
    struct Layout {
        Types types;     // of the input's columns
        int batch_width; // those, and room for results
        EntityKey *key;
        const Bitmapset *coded; // see RowStore
        size_t bytes_per_row;   // that evaluating a batch in memory takes
    };

    struct Statistics {
        size_t peak_memory = 0;
        size_t peak_disk = 0;
        int64 files = 0;
        int64 paged_entities = 0;
    };

    explicit Grouper(const Layout &layout);

    // Reads the whole input.
    void load(RowSource &input, Shares shares, double expected_rows);
    // Null at the end. The batch, and all else in its memory context, lasts until the next call.
    Batch *next_batch();
    // For a resident batch whose results turn out not to fit in memory.
    void move_results_to_disk(Batch &batch);

    void reset();
    Statistics statistics();

private:
    struct Origin {
        RowSource &source;
        Shares shares;
        double expected_rows;
        int depth;
        bool one_entity;
    };

    bool read_hashed(RowSource &source, Shares shares, RowBlock &block);
    void load_store(const Origin &origin);
    void split(const Origin &origin);
    int files_for(const Origin &origin) const;
    void load_next_file();
    void drop_store();

    Batch *new_batch(size_t spare_bytes);
    Batch *batch_from_store();
    Batch *paged_batch(RowSource &stored, const Origin *rest);
    void drop_batch();

    Layout layout_;
    size_t limit_ = 0;
    MemoryContext memory_ = CurrentMemoryContext;
    MemoryContext store_memory_ = new_context(memory_, "FeatureWindow rows");
    MemoryContext spill_memory_ = new_context(memory_, "FeatureWindow spill");
    MemoryContext block_memory_ = new_context(memory_, "FeatureWindow block");
    // Its first block is kept between batches, and is large enough for most.
    MemoryContext batch_memory_;
    RowBlock block_;
    ShareSieve *sieve_ = nullptr; // if the key has one column
    ValueArena file_values_{memory_};

    RowStore *store_ = nullptr;
    size_t next_entity_ = 0;
    uint64 stores_ = 0;
    uint64 batches_ = 0;
    Batch *ready_ = nullptr; // a giant that overflowed the store

    LogicalTapeSet *tapes_ = nullptr;
    Vector<SpillFile *> pending_;
    PageFile pages_;
    Statistics statistics_;
};

} // namespace feature_ext::window
