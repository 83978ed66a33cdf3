// Inserts rows into a table a page at a time, as COPY does. The leader of a parallel query may use it while
// the query runs.
#pragma once

#include "pg/memory.h"

extern "C" {
#include <access/heapam.h>
#include <nodes/execnodes.h>
}

namespace feature_ext {

class BulkInsert {
public:
    // Whether an INSERT by the current user would do no more than store rows, test them for NULL and index
    // their columns. The table must be locked. The trigger named `ignored` is the caller's own.
    static bool suits(Oid table, const char *ignored);

    // Construct this before parallel mode begins.
    explicit BulkInsert(Oid table);

    // Buffers a row. It has the table's columns, without the dropped ones.
    void add(const TupleTableSlot *row);
    void finish();

private:
    void flush();

    EState *executor_;
    ResultRelInfo *target_;
    Relation table_;
    CommandId command_;
    BulkInsertState pages_;
    Vector<TupleTableSlot *> slots_;
    size_t waiting_rows_ = 0;
    size_t waiting_bytes_ = 0;
};

} // namespace feature_ext
