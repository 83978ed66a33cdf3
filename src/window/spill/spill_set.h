// Splits rows that do not fit in memory into files, each of which holds whole entities in input order.
//
// One entity, the largest seen so far, gets a file to itself. So a giant is parted from the rest at once,
// and every split makes progress, however the hashes fall.
#pragma once

#include "window/entity_key.h"

extern "C" {
#include <utils/logtape.h>
}

namespace feature_ext::window {

class SpillFile final : public RowSource {
public:
    SpillFile(LogicalTapeSet *tapes, Types types, int depth, bool one_entity);

    void write(const RowBlock &block, int row, Vector<char> &buffer);
    void finish_writing();
    void start_reading(ValueArena *arena);
    bool read(RowBlock &block) override;
    void close();

    int64 rows() const { return rows_; }
    int depth() const { return depth_; }
    bool one_entity() const { return one_entity_; }

private:
    LogicalTape *tape_;
    Types types_;
    ValueArena *arena_ = nullptr;
    int64 rows_ = 0;
    int64 rows_read_ = 0;
    int depth_;
    bool one_entity_;
};

class SpillSet {
public:
    // The entity that gets its own file is that of the block's first row, which the key has hashed.
    SpillSet(LogicalTapeSet *tapes, Types types, const EntityKey &key, const RowBlock &largest, int files,
             int depth);

    // The key must have hashed this block.
    void add(const RowBlock &block);
    // Hands over the files that have rows.
    void finish(Vector<SpillFile *> &pending);

private:
    bool is_largest(const RowBlock &block, int row) const;

    MemoryContext memory_ = CurrentMemoryContext;
    const EntityKey &key_;
    int depth_;
    Vector<SpillFile *> files_; // the last is the largest entity's
    Vector<NullableDatum> largest_key_;
    uint64 largest_hash_;
    Vector<char> buffer_;
};

} // namespace feature_ext::window
