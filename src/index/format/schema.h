// The columns of an event index, and the order of its rows: by the entity's hash, the entity, the time, and
// the row's address in the table.
#pragma once

#include "engine/vector/batch_source.h"

extern "C" {
#include <storage/itemptr.h>
#include <utils/relcache.h>
#include <utils/sortsupport.h>
}

namespace feature_ext::index {

using engine::Batch;
using engine::Code;
using engine::Column;
using engine::Dictionary;

// An ItemPointer as a number. For a row that had HOT updates, it is that of the chain's first version.
using RowAddress = uint64;

inline RowAddress address_of(BlockNumber block, OffsetNumber offset) {
    return uint64{block} << 16 | offset;
}

inline BlockNumber block_of(RowAddress address) {
    return static_cast<BlockNumber>(address >> 16);
}

inline OffsetNumber offset_of(RowAddress address) {
    return static_cast<OffsetNumber>(address);
}

// A NULL time sorts last, as this value.
inline constexpr int64 null_time = PG_INT64_MAX;

// The time column of an index has a type of one of these two kinds.
inline bool is_time_type(Oid type) {
    return type == TIMESTAMPOID || type == TIMESTAMPTZOID || type == DATEOID;
}
inline bool is_integer_type(Oid type) {
    return type == INT8OID || type == INT4OID || type == INT2OID;
}

// The number of the index's time column, from 0. The columns before it are the entity.
int time_column_of(Relation index);

// Rows pass between the parts of the index in batches that have its columns, then the address, then the hash.
class Schema {
public:
    // Raises an error if the index cannot have these columns.
    explicit Schema(Relation index);

    Relation index() const { return index_; }
    int columns() const { return address_column(); }
    int entity_columns() const { return time_column_; }
    int time_column() const { return time_column_; }
    int address_column() const { return hash_column() - 1; }
    int hash_column() const { return static_cast<int>(types_.size()) - 1; }
    engine::Types types() const { return types_; }

    const engine::Equality &equality(int column) const { return entity_[column].equality; }
    // hash() and compare() take a value for each of the entity's columns. They may allocate in the current
    // memory context.
    uint32 hash(const NullableDatum *entity) const;
    int compare(const NullableDatum *left, const NullableDatum *right) const;

    int64 time_of(NullableDatum time) const {
        return time.isnull ? null_time : types_[time_column_].widen(time.value);
    }

private:
    struct EntityColumn {
        engine::Equality equality;
        FmgrInfo *hash;
        SortSupport order;
    };

    Relation index_;
    int time_column_;
    Vector<ValueType> types_;
    Vector<EntityColumn> entity_;
};

} // namespace feature_ext::index
