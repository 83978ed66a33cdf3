// The rows of a SELECT, kept until the block ends and it is known whether they were the last.
#pragma once

#include "pg/memory.h"

extern "C" {
#include <tcop/dest.h>
#include <utils/resowner.h>
#include <utils/tuplestore.h>
}

namespace feature_ext::templates {

// It keeps within work_mem, and its rows outlast the table that they came from.
class SelectedRows {
public:
    // The owner gets any temporary file, so it must outlast the subtransactions that the rows do.
    static SelectedRows *create(MemoryContext parent, ResourceOwner owner, TupleDesc columns);
    void destroy();

    DestReceiver *receiver() const { return receiver_; }
    void send_to(DestReceiver *client) const;

private:
    MemoryContext memory_;
    TupleDesc columns_;
    Tuplestorestate *rows_;
    DestReceiver *receiver_;
};

} // namespace feature_ext::templates
