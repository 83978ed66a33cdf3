// The edge of a RANGE frame whose offset has months or days.
//
// Such an edge does not always grow with the time: a month before March 31 at 01:00 is earlier than a month
// before March 30 at 23:00, and days behave likewise when the clocks change. PostgreSQL never moves an edge
// back, so a row's frame depends on the rows before it.
#pragma once

#include "index/entity/entity_reader.h"

extern "C" {
#include <datatype/timestamp.h>
}

namespace feature_ext::serving {

class FrameEdge {
public:
    FrameEdge(Oid time_type, const Interval *offset) : time_type_(time_type), offset_(offset) {}

    // The edge for a row at this time that is the first of its partition.
    int64 at(int64 time) const;
    // The edge for a row that follows the entity's stored rows. The reader must be open.
    int64 after_rows(index::EntityReader &rows, int64 time) const;

private:
    void for_each_jump(int64 from, int64 to, FunctionRef<void(int64)> visit) const;

    Oid time_type_;
    const Interval *offset_;
};

} // namespace feature_ext::serving
