// Presents an EntitySource as a BatchSource, by cutting its batches into small ones. The rows of an entity
// still follow each other.
#pragma once

#include "engine/partition/entity_source.h"
#include "engine/vector/batch_source.h"

namespace feature_ext::engine {

class EntityRows final : public BatchSource {
public:
    EntityRows(EntitySource &entities, Types types)
        : entities_(entities), types_(types), output_(types.size()) {}

    void start() override;
    const Batch *next() override;
    void close() override;

private:
    void copy_paged_rows();

    EntitySource &entities_;
    Types types_;
    BatchBuffer output_;
    ValueArena arena_{CurrentMemoryContext};
    const Batch *whole_ = nullptr;
    int64 next_row_ = 0;
};

} // namespace feature_ext::engine
