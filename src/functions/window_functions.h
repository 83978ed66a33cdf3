// The extension's window functions, for any executor. Each is a class with these members:
//
//   explicit Function(const WindowFunc *call);
//       Checks the planned call. The current memory context lasts as long as the object, so keep it if the
//       object must allocate state later.
//   NaturalFrame natural_frame() const;
//   void reset();
//       Comes before the first row of each partition.
//   template <typename Rows> NullableDatum at(const kernels::Frame &frame, Rows &rows);
//       Is called for increasing rows, of which any may be skipped. The current memory context is a
//       short-lived one, in which a by-reference result is allocated.
//
// `rows.argument(int number, int64 position)` gives an argument's value on any row of the partition. A
// by-reference value is valid until the function next reads a row other than the current one. To keep it
// longer, copy it.
#pragma once

#include "functions/attribution.h"
#include "functions/frame_values.h"
#include "functions/natural_frame.h"
#include "functions/sessions.h"
#include "functions/time_between.h"
#include "pg/entry_point.h"

// Each C entry point, and the class behind it.
#define FOR_EACH_WINDOW_FUNCTION(X)                                                                          \
    X(feature_ext_time_between_previous_match, TimeBetween<kernels::Direction::backward>)                    \
    X(feature_ext_time_between_next_match, TimeBetween<kernels::Direction::forward>)                         \
    X(feature_ext_previous, ShiftedValue<kernels::Direction::backward>)                                      \
    X(feature_ext_next, ShiftedValue<kernels::Direction::forward>)                                           \
    X(feature_ext_at, EarlierValue)                                                                          \
    X(feature_ext_first_value, OutermostValue<kernels::End::first>)                                          \
    X(feature_ext_last_value, OutermostValue<kernels::End::last>)                                            \
    X(feature_ext_lag_ignore_nulls, OffsetNonNullValue<kernels::Direction::backward>)                        \
    X(feature_ext_lead_ignore_nulls, OffsetNonNullValue<kernels::Direction::forward>)                        \
    X(feature_ext_nth_value_ignore_nulls, NthNonNullValue)                                                   \
    X(feature_ext_sess_timeout, Sessions<SessionRule::timeout>)                                              \
    X(feature_ext_sess_start_if, Sessions<SessionRule::start_if>)                                            \
    X(feature_ext_sess_end_if, Sessions<SessionRule::end_if>)                                                \
    X(feature_ext_attribution_first_touch, Attribution<NoExpiry<kernels::End::first>>)                       \
    X(feature_ext_attribution_last_touch, Attribution<NoExpiry<kernels::End::last>>)                         \
    X(feature_ext_attribution_first_touch_exp_if, Attribution<ExpiryOnCondition<kernels::End::first>>)       \
    X(feature_ext_attribution_last_touch_exp_if, Attribution<ExpiryOnCondition<kernels::End::last>>)         \
    X(feature_ext_attribution_first_touch_exp_timeout, Attribution<ExpiryOnTimeout<kernels::End::first>>)    \
    X(feature_ext_attribution_last_touch_exp_timeout, Attribution<ExpiryOnTimeout<kernels::End::last>>)

#define DECLARE_ENTRY_POINT(entry_point, Function) extern "C" PGDLLEXPORT Datum entry_point(PG_FUNCTION_ARGS);
FOR_EACH_WINDOW_FUNCTION(DECLARE_ENTRY_POINT)
#undef DECLARE_ENTRY_POINT

namespace feature_ext {

bool is_our_window_function(Oid function);

// If the call is to one of ours, passes a new object of its class to `visit`, as an rvalue.
template <typename Visitor>
bool visit_window_function(const WindowFunc *call, Visitor &&visit) {
    const PGFunction called = entry_point_of(call->winfnoid);
#define VISIT_IF_CALLED(entry_point, Function)                                                               \
    if (called == (entry_point)) {                                                                           \
        visit(Function(call));                                                                               \
        return true;                                                                                         \
    }
    FOR_EACH_WINDOW_FUNCTION(VISIT_IF_CALLED)
#undef VISIT_IF_CALLED
    return false;
}

} // namespace feature_ext
