// The rows that fit in memory, grouped by entity.
//
// A row is a few words: by-value columns as they are, all others as dictionary codes. A stable counting sort
// lists the rows by entity, so each entity's rows stay in input order.
//
// Fetching an entity's rows from all over memory would miss the processor's cache for each one. So entities
// are dealt into bins that fit the cache, a bin's rows are stored in runs, and entities are listed bin by
// bin.
#pragma once

#include "window/batch.h"
#include "window/entity_key.h"

namespace feature_ext::window {

using RowId = uint32;

class RowStore {
public:
    // Lives in the current memory context, which should hold nothing else. `coded` lists the by-value
    // columns that are worth a dictionary too.
    RowStore(Types types, const EntityKey &key, const Bitmapset *coded, size_t limit, double expected_rows);

    // The key must have hashed this block. Garbage is left in the current memory context.
    void add(const RowBlock &block);
    size_t bytes() const;
    bool full() const;
    int64 rows() const { return rows_; }

    // These three are for after the last add(). Entities are numbered from 0, and some may have no rows.
    void group();
    size_t entities() const { return entity_ends_.size(); }
    int64 entity_begin(size_t entity) const { return entity == 0 ? 0 : entity_ends_[entity - 1]; }

    // Rows are named by their place in the grouped order.
    // Call it for entities in ascending order, before their rows are read.
    void prefetch(size_t entity);
    Column gather(int column, int64 begin, int64 count, MemoryContext memory) const;
    void read(int64 begin, int count, RowBlock &block) const;

private:
    struct Field {
        Dictionary *dictionary; // or null, for a by-value column that is stored as it is
        size_t offset;
        size_t null_offset; // if there is no dictionary
    };

    static constexpr RowId run_rows = 64;

    void find_entities(const RowBlock &block, Code *entities);
    void place_rows(const Code *entities, int count);
    RowId new_run(size_t bin);
    void store_codes(const Field &field, const Code *codes, int count);
    void decode(int column, int64 begin, int64 count, Datum *values, bool *nulls, Code *codes) const;
    char *row_at(size_t row) const { return data_ + row * stride_; }

    MemoryContext memory_ = CurrentMemoryContext;
    const EntityKey &key_;
    size_t limit_;
    int64 expected_rows_;
    Vector<Field> fields_;
    Vector<Dictionary *> key_dictionaries_;  // one a part of the key
    Vector<Dictionary *> pair_dictionaries_; // fold a key's codes into one, two at a time
    Vector<int> other_columns_;              // those that the key's dictionaries do not serve
    size_t stride_ = 0;

    char *data_ = nullptr;
    Code *entity_of_ = nullptr;
    int64 rows_ = 0;
    int64 capacity_ = 0;

    int bin_bits_ = 0;
    Vector<RowId> next_in_bin_; // a multiple of run_rows if the bin needs a new run
    Vector<Vector<RowId>> runs_of_bin_;
    int64 allotted_ = 0; // rows in runs, used or not
    size_t entities_per_bin_ = 0;
    size_t prefetched_bins_ = 0;
    // For the block being added.
    std::array<RowId, RowBlock::capacity> places_{};
    Vector<std::array<Code, RowBlock::capacity>> key_codes_;

    RowId *grouped_ = nullptr;
    std::span<RowId> entity_ends_;
};

// Some consecutive rows of the grouped order.
class StoredRows final : public RowSource {
public:
    StoredRows(const RowStore &store, int64 begin, int64 end) : store_(store), next_(begin), end_(end) {}
    bool read(RowBlock &block) override;

private:
    const RowStore &store_;
    int64 next_;
    int64 end_;
};

} // namespace feature_ext::window
