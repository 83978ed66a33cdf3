// Turns batches of whole entities into small batches of scan tuples, and evaluates the chunks' calls as it
// goes.
//
// The filter runs first, with only the calls that it reads; the other calls skip the rows that it rejects.
// By-reference values may be large, so they are computed a row at a time, and only block_bytes ahead.
#pragma once

#include "engine/expression/expression.h"
#include "nodes/window/evaluate/row_walker.h"
#include "nodes/window/output/chunk_source.h"

namespace feature_ext::window {

class OutputBuilder {
public:
    OutputBuilder(ChunkSource &chunks, Types types, ScanState *node);

    // Leaves these columns out of the output from now on.
    void ignore(const Bitmapset *columns);
    void begin(Batch &batch);
    void stop();
    // Returns the next output rows, or null at the end of the batch of entities.
    const Batch *next();

private:
    // A column of the scan tuple that the filter or the output reads.
    struct StageColumn {
        int column;
        const ChunkSource::Call *call; // null if the column comes with the chunk
        ColumnArrays buffer{CurrentMemoryContext, chunk_rows};
    };

    // The first stage has the columns that the filter reads, and the second has the other output columns.
    struct Stage {
        Vector<StageColumn> columns;
        // The columns that take_rows() must compute. The others are complete as soon as the chunk begins.
        Vector<const StageColumn *> by_value;
        Vector<const StageColumn *> by_reference;
        ValueArena arena{CurrentMemoryContext};
    };

    void add_column(Stage &stage, int column);
    bool next_chunk();
    void begin_chunk(Stage &stage);
    void compute(const StageColumn &staged, Selection rows) const;
    Selection take_rows(Stage &stage, Selection &rows) const;

    ChunkSource &chunks_;
    Types types_;
    ScanState *node_;
    MemoryContext scratch_;
    ExpressionContext context_;
    Filter filter_;
    Stage filter_stage_;
    Stage output_stage_;
    Vector<int> output_columns_;
    BatchBuffer output_;

    bool has_batch_ = false;
    ChunkSource::Chunk chunk_;
    Vector<Column> columns_; // of the chunk
    Selection unfiltered_;
    Selection passed_;
};

} // namespace feature_ext::window
