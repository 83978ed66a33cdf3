// Which rows a window call reads: in which direction, how far, and whether it can stop at the latest match.
#pragma once

#include "nodes/window/marked_frame.h"
#include "nodes/window/timeline/frame_clause.h"
#include "serving/analysis/expressions.h"

namespace feature_ext::serving {

// The rows that one window call may read.
struct WindowExtent {
    enum class Kind {
        frame,
        offset,    // one row at a distance, as lag does
        prefix,    // any row up to its own, as row_number does
        partition, // any row, as ntile does
    };

    WindowExtent(const Query *query, const WindowFunc *call);

    // Whether the call reads rows of a later time: following rows, or preceding ones if the order is
    // descending.
    bool reads_later_rows() const { return is_descending ? reads_preceding : reads_following; }
    // Whether the call may evaluate its first argument and its filter on its own row.
    bool reads_own_row() const;
    // Whether the call reads a standard frame that has any of these FRAMEOPTION bits.
    bool has_mode(int option) const {
        return kind == Kind::frame && !marked && !timeline && (options & option) != 0;
    }

    const WindowClause *window;
    std::optional<window::OpenmldbFrame> marked;
    std::optional<window::TimelineFrame> timeline;
    Kind kind = Kind::frame;
    int options; // of the frame that the call reads, which need not be the written one

    int time_key = 0;     // the position of the time among the ORDER BY keys
    Node *time = nullptr; // null if the window has no order
    bool is_descending = false;
    bool null_time_is_early = false; // rows with no time are among the earlier ones

    bool reads_preceding = true;
    bool reads_following = false;
    bool reads_later_ties = false;

    // How far back the call reads, if that is limited: as a number of rows, and as an interval or bigint.
    std::optional<int64> rows;
    Node *span = nullptr;

private:
    void read_order(const Query *query);
    void read_offset(const WindowFunc *call, int direction, bool skips_nulls);
    void read_marked_frame(const window::OpenmldbFrame &frame);
    void read_timeline_frame(const window::TimelineFrame &frame);
    void read_frame();
};

// The value of a constant expression of an integer type.
std::optional<int64> integer_value(const Node *expression);

// Says that a window call, such as lag IGNORE NULLS, looks back only as far as the `count` latest earlier
// rows that meet `condition`.
struct LastMatch {
    Node *condition; // an expression of the call's query
    int64 count;
};

std::optional<LastMatch> last_match_of(const WindowExtent &extent, const WindowFunc *call);

} // namespace feature_ext::serving
