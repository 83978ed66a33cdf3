// The interface through which rows flow in the engine: the consumer pulls small batches.
#pragma once

#include "engine/vector/batch.h"

extern "C" {
#include <access/htup_details.h>
}

namespace feature_ext::engine {

// The most rows that a BatchSource gives at once. A heap page always fits.
inline constexpr int block_rows = std::max<int>(MaxHeapTuplesPerPage, 256);
// A source that copies values ends a batch early once they take this much.
inline constexpr size_t block_bytes = size_t{32} * 1024;

// A selection vector: the ascending numbers of some rows of a batch that has at most block_rows.
using Selection = std::span<const uint16>;

Selection first_rows(int64 count);

// What the processes of a parallel plan can divide among them, such as the pages of a table.
class ScanPart {
public:
    // The size in pages, or in a unit that takes about as much work.
    virtual int64 size() = 0;
    // Limits the scan to this range, which may be empty. Call it after start(), and again whenever the
    // previous range has been read to its end.
    virtual void limit_to_range(int64 begin, int64 end) = 0;
    // Whether each range has a high fixed cost, however small it is.
    virtual bool wants_few_ranges() const = 0;
};

class BatchSource {
public:
    // Call this before the first batch. Calling it again restarts the scan.
    virtual void start() = 0;
    // Returns a batch of 1 to block_rows rows, in arrays, or null at the end. The batch and its values last
    // until the next call. By-reference values are never expanded objects, but may be compressed or toasted.
    virtual const Batch *next() = 0;
    // Releases buffer pins, files and memory.
    virtual void close() = 0;

    // Adds the parts that the rows come from, in order, or returns false if they cannot be divided. A source
    // that lists parts must allow next() after it has returned null, because the parts may have new ranges by
    // then.
    virtual bool list_parts(Vector<ScanPart *> & /*parts*/) { return false; }
};

// The arrays behind the batches of a BatchSource. A column gets them when it is first written.
class BatchBuffer {
public:
    explicit BatchBuffer(size_t width) : columns_(width) { batch.columns.resize(width); }

    // Returns the column's own arrays for writing, and points the batch's column at them.
    const ColumnArrays &write(int column);
    // Copies the selected rows of `from` into the batch's column, with their codes.
    void select(int column, const Column &from, Selection rows);

    Batch batch;

private:
    struct Arrays {
        std::optional<ColumnArrays> flat;
        Code *codes = nullptr;
    };

    MemoryContext memory_ = CurrentMemoryContext;
    Vector<Arrays> columns_;
};

} // namespace feature_ext::engine
