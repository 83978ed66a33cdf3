// A wrapper of PostgreSQL's tuplesort, for rows that are set and read one value at a time.
#pragma once

#include "engine/vector/batch.h"

extern "C" {
#include <executor/tuptable.h>
#include <utils/tuplesort.h>
}

namespace feature_ext::engine {

class ExternalSort {
public:
    struct Key {
        int column;
        Oid less;
        bool nulls_first;
    };

    // An ascending key for a bigint column, such as one of row numbers.
    static Key by_number(int column);

    // Create and use the sort in the batch's memory context. Either read it to the end or call end(). A sort
    // that `rewinds` always needs end().
    ExternalSort(Types types, std::span<const Key> keys, size_t bytes, bool rewinds = false);
    void end();

    void set(int column, NullableDatum value);
    void add_row();

    // Moves to the next row in sorted order. At the end it frees the sort and returns false.
    bool next();
    NullableDatum get(int column) const { return {output_->tts_values[column], output_->tts_isnull[column]}; }

    // mark() remembers the current row, and rewind() makes it current again. Both need a sort that `rewinds`.
    void mark();
    void rewind();

    // Reads all rows, and returns the columns from `first` up to `end` as PagedColumns in `file`.
    Vector<Column> drain(TempFile *file, int first, int end);

private:
    Types types_;
    TupleTableSlot *input_;
    TupleTableSlot *output_;
    TupleTableSlot *marked_ = nullptr;
    Tuplesortstate *sort_;
    bool sorted_ = false;
};

} // namespace feature_ext::engine
