// sess_timeout (ts, timeout), and sess_start_if and sess_end_if (ts, condition).
#pragma once

#include "functions/natural_frame.h"
#include "functions/window_arguments.h"
#include "functions/window_results.h"
#include "kernels/frame_search.h"
#include "kernels/sessions.h"
#include "pg/nodes.h"

namespace feature_ext {

enum class SessionRule { timeout, start_if, end_if };

template <SessionRule rule>
class Sessions {
public:
    explicit Sessions(const WindowFunc *call)
        : function_(call->winfnoid), time_type_(call), result_(call),
          takes_seconds_(exprType(static_cast<const Node *>(list_nth(call->args, rule_argument))) ==
                         FLOAT8OID) {}

    static NaturalFrame natural_frame() { return NaturalFrame::ignored_backward; }

    void reset() {
        sessionizer_.reset();
        next_ = 0;
    }

    template <typename Rows>
    NullableDatum at(const kernels::Frame &frame, Rows &rows) {
        NullableDatum setting = null_datum;
        for (next_ = std::max(next_, frame.partition.begin); next_ <= frame.row; ++next_) {
            kernels::check_interrupts_at(next_);
            setting = rows.argument(rule_argument, next_);
            sessionizer_.add(event_of(rows.argument(time_argument, next_), setting));
        }
        if (rule == SessionRule::timeout && setting.isnull)
            return null_datum;

        const auto &[gap, number, depth] = sessionizer_.place();
        const char *const hint = "Use smaller partitions.";
        return result_.of({
            gap ? not_null(Int64GetDatum(kernels::whole_units(*gap, kernels::TimeUnit::seconds)))
                : null_datum,
            not_null(integer_result(function_, number, hint)),
            not_null(BoolGetDatum(depth == 1)),
            not_null(integer_result(function_, depth, hint)),
        });
    }

private:
    enum { time_argument, rule_argument };

    kernels::SessionEvent event_of(NullableDatum time, NullableDatum setting) const {
        kernels::SessionEvent event;
        if (!time.isnull)
            event.time = time_type_.microseconds(time.value);
        if constexpr (rule == SessionRule::start_if)
            event.starts_session = is_match(time, setting);
        else if constexpr (rule == SessionRule::end_if)
            event.ends_session = is_match(time, setting);
        else if (!setting.isnull)
            event.timeout = takes_seconds_ ? parse_timeout(function_, setting.value)
                                           : parse_timeout_interval(function_, setting.value);
        return event;
    }

    Oid function_;
    TimeType time_type_;
    CompositeResult<4> result_;
    bool takes_seconds_;
    kernels::Sessionizer sessionizer_;
    int64 next_ = 0;
};

} // namespace feature_ext
