#include "serving/summaries/frame_edge.h"

#include <numeric>

extern "C" {
#include <catalog/pg_type_d.h>
#include <utils/fmgrprotos.h>
#include <utils/timestamp.h>
}

namespace feature_ext::serving {
namespace {

// The last four days of March all lead to February 28, and a zone may skip a day.
constexpr int64 longest_setback = 5 * USECS_PER_DAY;
// Jumps that cancel each other are about a day apart, or more.
constexpr int64 step = USECS_PER_DAY / 2;

} // namespace

int64 FrameEdge::at(int64 time) const {
    return DatumGetTimestamp(
        DirectFunctionCall2(time_type_ == TIMESTAMPTZOID ? timestamptz_mi_interval : timestamp_mi_interval,
                            TimestampGetDatum(time), PointerGetDatum(offset_)));
}

// Visits the last time before each jump of the edge.
void FrameEdge::for_each_jump(int64 from, int64 to, FunctionRef<void(int64)> visit) const {
    if (at(to) - at(from) == to - from)
        return;
    if (from + 1 == to)
        return visit(from);
    const int64 middle = std::midpoint(from, to);
    for_each_jump(from, middle, visit);
    for_each_jump(middle, to, visit);
}

int64 FrameEdge::after_rows(index::EntityReader &rows, int64 time) const {
    int64 edge = at(time);
    const auto take_last_row = [&](int64 until) {
        if (at(until) <= edge)
            return;
        if (const auto last =
                rows.find_from_end(index::RowKeyRange::of_times(time - longest_setback, until), 0))
            edge = std::max(edge, at(last->time));
    };
    for (int64 from = time - longest_setback; from < time; from += step)
        for_each_jump(from, from + step, take_last_row);
    return edge;
}

} // namespace feature_ext::serving
