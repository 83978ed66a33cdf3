// Gives window calls other frames, so that requests stay out of the frames in which they do not belong.
#pragma once

#include "serving/analysis/from_chain.h"
#include "serving/analysis/window_extent.h"

namespace feature_ext::serving {

// The next three functions return what to compute in place of a call. `is_request` is an expression of the
// call's query that is true on the rows of requests.

// The call for an instant, which is in no frame and does not count as one of a frame's rows.
Node *at_instant(Query *query, const WindowFunc *call, Node *is_request);

// The call for stored rows that tie with an instant, and must not see it.
WindowFunc *without_request(const WindowFunc *call, Node *is_request);

// The call for many requests in one pass, each of which sees the stored rows and no other request. Null if
// FeatureWindow has no such frame.
WindowFunc *apart_from_other_requests(const FromChain &chain, int level, const WindowFunc *call,
                                      Node *is_request, bool is_instant);

// The rows in a request's frame, of those that are not later than it.
struct RequestFrame {
    static constexpr int64 endless = window::OpenmldbFrame::endless;

    // A stored row meets all these limits on its time. Ages are in the time's own unit.
    int64 least_age = 0;
    int64 greatest_age = endless;
    const Interval *start_offset = nullptr; // intervals whose length varies
    const Interval *end_offset = nullptr;
    std::optional<window::Boundary> boundary = std::nullopt;
    int32 periods = 0;
    // Of those rows, the latest `skipped_rows` are left out, and then at most `most_rows` are taken.
    int64 skipped_rows = 0;
    int64 most_rows = endless;

    bool has_own_row = false;
    bool has_tie_keys = false;     // rows of one time are not in the order of their position
    bool may_precede_ties = false; // the request need not be the last of them

    bool operator==(const RequestFrame &) const = default;
};

// Describes the call's frame for a request. The result is empty if a RequestFrame cannot express it.
std::optional<RequestFrame> frame_of_request(WindowExtent extent, const WindowFunc *call, bool is_instant);

// The unique column by which all windows order the rows of one time, as a Var of varno 1. Null if there is
// none.
const Var *find_tie_breaker(const FromChain &chain);

// Changes the windows so that no row sees a later one of its own time, and says whether that was possible.
bool hide_later_ties(const FromChain &chain);

} // namespace feature_ext::serving
