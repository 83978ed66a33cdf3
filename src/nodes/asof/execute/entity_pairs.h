// The input of a merge: the left and the right rows of the same entities. An entity is a value of the join's
// key.
//
// A PairedRows gives the rows of both sides in one layout. EntityPairs groups those by entity, and has the
// PairedRows take each group apart again.
#pragma once

#include "engine/partition/partitioner.h"
#include "engine/vector/entity_key.h"

namespace feature_ext::join {

// The batches have the same entities in the same order, and either side of one may be empty. Each has its
// side's columns under their own numbers. Both are resident, or both are one paged entity.
//
// Right rows come in the order of their scan, and have no NULL in the key or in a bound's first column.
struct BatchPair {
    engine::Batch *left;
    engine::Batch *right;
};

class PairedRows : public engine::BatchSource {
public:
    engine::Types types() const { return types_; }
    engine::EntityKey &key() { return key_; }

    // Takes apart a batch of whole entities, in the current memory context. An entity that can give no result
    // may be left out.
    virtual BatchPair separate(const engine::Batch &entities) const = 0;

protected:
    Vector<ValueType> types_;
    engine::EntityKey key_; // its parts are the first columns
};

// The row numbers that one side has in a resident batch. It lives in the current memory context.
struct RowList {
    explicit RowList(int64 most) : rows(make_array<uint32>(CurrentMemoryContext, most)) {}

    void add_entity(int64 begin, int64 end);
    // Copies those rows of a column.
    engine::Column operator()(const engine::Column &column) const;

    uint32 *rows;
    int64 count = 0;
    Vector<int64> &ends = *make<Vector<int64>>();
};

class EntityPairs {
public:
    // Rows that are grouped already need no Partitioner.
    EntityPairs(PairedRows &input, double expected_rows, bool is_grouped);

    // Call this before the first pair, and to begin again.
    void start() { entities_->start(); }
    // Returns nothing at the end. The pair, and all else in its memory context, lasts until the next call.
    std::optional<BatchPair> next();
    // Releases all memory and files.
    void close() { entities_->close(); }

    engine::Partitioner &partitioner() const { return *partitioner_; }
    engine::EntitySource::Statistics statistics() const { return entities_->statistics(); }

private:
    PairedRows &input_;
    engine::Partitioner *partitioner_ = nullptr;
    engine::EntitySource *entities_;
};

} // namespace feature_ext::join
