// One window function's view of the partition that PostgreSQL's WindowAgg is working on.
//
// The window function API hides the frame's bounds, and has one read pointer a function: reading alternately
// at two places in a partition that has spilled walks the file between them each time. So this goes around
// the API, to WindowAggState and to read pointers of its own.
#pragma once

#include "kernels/frame.h"
#include "pg/postgres.h"

extern "C" {
#include <nodes/execnodes.h>
#include <windowapi.h>
}

namespace feature_ext {

class WindowAggRows {
public:
    // The current memory context must last as long as the query.
    explicit WindowAggRows(FunctionCallInfo fcinfo);

    int written_frame_options() const { return node_->frameOptions; }

    // Call this first for every row. It returns true if the partition is new.
    bool enter_partition();

    // The current row's frame. `options` are the written ones, or those of a ROWS frame with no offset or
    // exclusion.
    kernels::Frame frame(int options);

    // A by-reference value lasts until the next read of a row other than the current one.
    NullableDatum argument(int number, int64 position);

private:
    struct Cursor {
        int read_pointer;
        int64 position;
        uint64 last_use;
        TupleTableSlot *row;
    };

    void update_frame_bounds();
    Cursor &cursor_for(int64 position);
    Cursor &add_cursor();
    void move(Cursor &cursor, int64 position);

    WindowObject window_;
    WindowAggState *node_;
    List *arguments_ = NIL;
    MemoryContext query_memory_;
    MemoryContext row_memory_; // for arguments of rows other than the current one
    std::array<Cursor, 12> cursors_{};
    size_t cursor_count_ = 0;
    uint64 reads_ = 0;
};

} // namespace feature_ext
