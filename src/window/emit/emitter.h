// Turns batches into output rows, a chunk at a time, and evaluates the chunks' calls as it goes.
//
// The filter runs first, with only the calls that it reads; the other calls skip the rows that it rejects.
// By-value results are computed a chunk at a time. By-reference ones, which may be large, a row at a time.
#pragma once

#include "window/emit/chunk_filter.h"
#include "window/emit/chunks.h"
#include "window/evaluate/ordering.h"

namespace feature_ext::window {

class Emitter final : private ChunkFilter::Rows {
public:
    Emitter(Chunks &chunks, Types types, ScanState *node);

    void begin(Batch &batch);
    void stop();
    // Null at the end of the batch.
    TupleTableSlot *next();

private:
    // The values of one column for the current chunk, by place.
    struct Supply {
        const Datum *values = nullptr;
        const bool *nulls = nullptr;
        int column = -1;                    // of the scan tuple, or -1 for a constant
        const Chunks::Call *call = nullptr; // if it is computed here
        bool by_value = true;
        ColumnArrays buffer{CurrentMemoryContext, chunk_rows};
    };

    struct Feed {
        const Supply *supply;
        int target;
        // The supply's, at hand for the loop that runs for every value.
        const Datum *values = nullptr;
        const bool *nulls = nullptr;
    };

    // What it takes to fill one slot.
    struct Stage {
        TupleTableSlot *slot = nullptr;
        Vector<Feed> feeds;
        Vector<Supply *> chunk_calls;
        Vector<Supply *> row_calls;
        Vector<Supply *> stored;
    };

    void feed_column(Stage &stage, int column, int target);
    bool feed_output_directly();
    bool next_chunk();
    void prepare_chunk(Stage &stage, Evaluator::Wanted wanted) const;
    void fill(Stage &stage, uint16 at);
    bool passes(ExprState *condition, uint16 at) override;
    Column by_place(int column) const override;

    Chunks &chunks_;
    Types types_;
    ScanState *node_;
    ExprContext *context_;
    Vector<Supply *> supplies_; // by column
    Stage filter_;
    Stage output_;
    bool projects_ = false;
    ChunkFilter *chunk_filter_ = nullptr;
    bool filters_rows_ = false; // rather than chunks

    bool has_batch_ = false;
    Chunks::Chunk chunk_;
    Evaluator::Wanted pending_;
};

} // namespace feature_ext::window
