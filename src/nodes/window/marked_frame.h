// Frames that SQL cannot express, and that only FeatureWindow evaluates. A query, or a stored view, says
//
//     ORDER BY [is_primary,] time [, ties...] ROWS feature_ext.frame('ROWS_RANGE 7d PRECEDING') PRECEDING
//
// where is_primary is there if the frame has INSTANCE_NOT_IN_WINDOW. The marker fails if it is ever called.
#pragma once

#include "kernels/openmldb_frame.h"
#include "pg/memory.h"
#include "pg/nodes.h"

extern "C" {
#include <nodes/parsenodes.h>
}

namespace feature_ext::window {

using kernels::OpenmldbFrame;

// Raises an error if the text is not one of OpenMLDB's frames.
OpenmldbFrame parse_marker_text(const char *text);

// Returns the argument of the window's marker, or null if it has no marker. The text spells one of OpenMLDB's
// frames, or one of timeline/frame_clause.h.
const char *marker_text(const WindowClause *window);
bool spells_timeline_frame(std::string_view text);
// Returns the window's frame if it is one of OpenMLDB's.
std::optional<OpenmldbFrame> marked_frame(const WindowClause *window);

// These two recognise the markers of timeline/emit_clause.h.
bool is_emit_call(const Node *node);
bool is_tick_time(const Node *node);

// Which of the window's ORDER BY keys is the time.
inline int time_key_of(const OpenmldbFrame &frame) {
    return frame.excludes_primary_rows ? 1 : 0;
}

// How many microseconds one unit of a time of this type counts for. Integers count as milliseconds.
std::optional<int64> time_unit_of(Oid type);

// Whether the call counts rows backwards, as lag does.
bool is_backward_shift(const WindowFunc *call);

// Whether the call is one of sess_timeout, sess_start_if and sess_end_if.
bool numbers_sessions(const WindowFunc *call);

// Whether the call's result depends on the frame. That of lag or rank, for example, does not.
bool reads_its_frame(const WindowFunc *call);
// Lists the calls in `targets` that use the window, apart from the marker of EMIT.
Vector<WindowFunc *> calls_over(const WindowClause *window, List *targets);
// Returns the type of a sort key, or its base type if that is a domain.
Oid key_type(SortGroupClause *key, List *targets);
Oid ascending_operator(Oid type);

// Raises an error unless the window's order, and the calls of `targets` that use it, suit its frame.
void check_marked_window(const WindowClause *window, const OpenmldbFrame &frame, List *targets);

} // namespace feature_ext::window
