// The rows that are in memory at one time, by column, and their grouping by entity.
//
// A by-value column is stored as it is, the key once for each entity, and all else as dictionary codes. A
// stable counting sort lists the rows by entity, so each entity's rows stay in the order in which they were
// added.
#pragma once

#include "engine/partition/value_dictionaries.h"

namespace feature_ext::engine {

using RowId = uint32;

class RowStore {
public:
    // The store keeps its data in the current memory context. It makes a dictionary of its own for each
    // column whose dictionary in `dictionaries` is retired.
    RowStore(const EntityLayout &layout, const ValueDictionaries &dictionaries, size_t expected_bytes);

    // add() and find_entities() take a batch of at most block_rows, and leave garbage in the current memory
    // context.
    void add(const Batch &batch);
    // Numbers the entities of a batch, and adds those that are new. Only the key's columns are read. An
    // entity that never gets a row is left out of the groups.
    void find_entities(const Batch &keys, Code *entities);
    // Looks up the entities of the rows that `key` has hashed last, which must have the same types as our
    // key. Entities are numbered from 1 in the order of their first rows. An entity that the store lacks gets
    // 0.
    void look_up(const EntityKey &key, int count, Code *entities) const;
    // Forgets the rows, but keeps the arrays.
    void clear();

    int64 rows() const { return rows_; }
    size_t bytes() const;
    size_t bytes_per_row() const { return bytes_per_row_; }
    // An upper bound, which leaves out the bytes of by-reference keys.
    size_t bytes_per_entity() const;

    // Makes a group of each entity's rows. Groups are ordered by `bucket_of(entity, hash)`, which must be
    // less than `buckets`.
    template <typename BucketOf>
    void group(int buckets, const BucketOf &bucket_of) {
        buckets_.clear();
        for (Code entity = 0; entity < hashes_.size(); ++entity)
            buckets_.push_back(static_cast<uint16>(bucket_of(entity, hashes_[entity])));
        sort_into_groups(buckets);
    }
    void group() {
        group(1, [](Code /*entity*/, uint64 /*hash*/) { return 0; });
    }

    // The methods below need group() to have been called. They number the rows in grouped order.
    size_t groups() const { return group_entities_.size(); }
    int64 first_row_of(size_t group) const { return group_starts_[group]; }
    NullableDatum key_of(size_t group, size_t part) const;
    NullableDatum value(int column, int64 row) const;
    Column gather(int column, size_t first_group, size_t end_group, MemoryContext memory) const;

private:
    friend class SectionWriter;
    friend class SectionReader;

    struct StoredColumn {
        int key_part; // the part of the key that supplies the values, or -1
        Dictionary *dictionary = nullptr;
        bool owns_dictionary = false;
        Code *codes = nullptr; // if it has a dictionary and is not part of the key
        // These hold a column that has no dictionary. `nulls` is valid only once `has_nulls` is set.
        Datum *values = nullptr;
        bool *nulls = nullptr;
        bool has_nulls = false;
    };

    struct KeyPart {
        Dictionary *dictionary;
        // Numbers the pairs of the earlier parts' combined code and this part's code. Null for the first
        // part.
        Dictionary *pairs;
        Vector<Code> codes; // by entity
        std::array<Code, block_rows> of_batch;
    };

    void reserve(int64 more_rows);
    void store_nulls(StoredColumn &stored, const bool *nulls, int64 count) const;
    void sort_into_groups(int buckets);

    MemoryContext memory_ = CurrentMemoryContext;
    const EntityLayout &layout_;
    Vector<StoredColumn> columns_;
    Vector<KeyPart> key_;
    size_t bytes_per_row_ = sizeof(Code) + sizeof(RowId);

    int64 rows_ = 0;
    int64 capacity_ = 0;
    int64 expected_rows_;
    Code *entities_ = nullptr; // by row
    Vector<uint64> hashes_;    // by entity

    RowId *grouped_ = nullptr;
    Vector<uint16> buckets_; // by entity
    Vector<RowId> next_row_; // by entity
    Vector<Code> group_entities_;
    Vector<RowId> group_starts_; // by group, followed by the end of the last group
    Vector<size_t> bucket_ends_; // by bucket: the end of its groups
};

} // namespace feature_ext::engine
