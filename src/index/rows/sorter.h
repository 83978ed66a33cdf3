// Puts rows of the table into the index's order, within a memory limit. The result is a few temporary
// segments, for a Merger.
#pragma once

#include "engine/partition/row_store.h"
#include "index/rows/cursor.h"

namespace feature_ext::index {

class SegmentWriter;

class Sorter {
public:
    // The sorter keeps its data in the current memory context. Given an `entity`, it drops the rows of all
    // others.
    Sorter(const Schema &schema, size_t bytes, const NullableDatum *entity = nullptr);

    // Takes a value for each of the index's columns. It may allocate in the current memory context.
    void add(const Datum *values, const bool *nulls, RowAddress address);
    int64 rows() const { return rows_; }

    // Adds the sorted runs to `inputs`. Call it after the last row.
    void finish(Vector<MergeInput> &inputs);
    // Deletes the files.
    void close();

private:
    struct SortRun {
        MemoryContext memory;
        TemporaryBlobs *blobs;
        Blob footer;
        int merges; // how many merges its rows have been through
    };

    struct Entity {
        uint32 hash;
        uint32 group; // in the store
    };

    struct SortedRow {
        int64 time;
        RowAddress address;
        int64 row; // in the store

        auto operator<=>(const SortedRow &) const = default;
    };

    void store_pending();
    void write_store(bool in_memory);
    Vector<Entity> sorted_entities() const;
    void sort_rows(Entity entity, Vector<SortedRow> &rows) const;
    void copy_store_to(SegmentWriter &writer);
    void merge_last(size_t count);
    template <typename Fill>
    SortRun write_run(bool in_memory, int merges, const Fill &fill);
    MergeInput open(const SortRun &run) const;

    const Schema &schema_;
    const NullableDatum *entity_;
    size_t bytes_;
    size_t most_runs_; // how many runs are merged at once
    engine::EntityLayout layout_;
    MemoryContext memory_ = CurrentMemoryContext;
    MemoryContext store_memory_ = new_context(memory_, "event index sort");
    MemoryContext scratch_ = new_context(memory_, "event index keys");

    engine::BatchBuffer pending_;
    Vector<engine::ColumnArrays> arrays_; // the columns of pending_
    ValueArena arena_{memory_};
    engine::ValueDictionaries *dictionaries_ = nullptr;
    engine::RowStore *store_ = nullptr;
    Vector<SortRun> runs_;
    int64 rows_ = 0;
};

} // namespace feature_ext::index
