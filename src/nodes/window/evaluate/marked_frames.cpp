#include "nodes/window/evaluate/marked_frames.h"

#include "functions/window_functions.h"
#include "nodes/window/evaluate/row_function.h"
#include "pg/privileges.h"

extern "C" {
#include <utils/lsyscache.h>
}

namespace feature_ext::window {
namespace {

// lag and at (value [, offset [, default]]), which count only the rows before the gap.
struct LagPastGap {
    void reset() {}

    template <typename Rows>
    NullableDatum at(const kernels::Frame &frame, Rows &rows) {
        const NullableDatum offset = arguments > 1 ? rows.argument(1, frame.row) : not_null(Int32GetDatum(1));
        if (offset.isnull)
            return null_datum;
        const int64 back = DatumGetInt32(offset.value);
        if (back < 0)
            ereport(
                ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("offset must not be negative with EXCLUDE CURRENT_TIME or INSTANCE_NOT_IN_WINDOW"));
        if (back <= frame.before_gap().size())
            return rows.argument(0, back == 0 ? frame.row : frame.before_gap().end - back);
        return arguments > 2 ? rows.argument(2, frame.row) : null_datum;
    }

    int arguments;
};

// A row continues the sessions of the rows before the gap, but does not change them for later rows.
template <SessionRule rule>
class SessionsPastGap {
public:
    explicit SessionsPastGap(const WindowFunc *call) : before_gap_(call) {}

    void reset() { before_gap_.reset(); }

    template <typename Rows>
    NullableDatum at(const kernels::Frame &frame, Rows &rows) {
        // A row of a window's UNION has no frame.
        if (frame.gap.empty())
            return null_datum;
        kernels::Frame joined = frame;
        joined.row = frame.gap.begin - 1;
        if (joined.row >= frame.partition.begin)
            before_gap_.at(joined, rows);
        joined.row++;
        OwnRow<Rows> own{rows, frame.row};
        return Sessions<rule>(before_gap_).at(joined, own);
    }

private:
    template <typename Rows>
    struct OwnRow {
        NullableDatum argument(int number, int64 /*position*/) const { return rows.argument(number, row); }

        Rows &rows;
        int64 row;
    };

    Sessions<rule> before_gap_;
};

} // namespace

MarkedFrames::MarkedFrames(const OpenmldbFrame &clause, const RowWalker &walker)
    : clause_(clause), walker_(walker), time_(walker.order_keys()[time_key_of(clause)]),
      finder_(clause, time_unit_of(getBaseType(time_.type().oid)).value_or(1)) {}

int MarkedFrames::options_like(const OpenmldbFrame &clause) {
    constexpr int sliding = FRAMEOPTION_NONDEFAULT | FRAMEOPTION_ROWS | FRAMEOPTION_START_OFFSET_PRECEDING;
    if (!clause.has_current_row())
        return sliding | FRAMEOPTION_END_OFFSET_PRECEDING;
    return sliding | FRAMEOPTION_END_CURRENT_ROW | (clause.skips_rows() ? FRAMEOPTION_EXCLUDE_TIES : 0);
}

void MarkedFrames::compute() {
    const Batch &batch = walker_.batch();
    const Column first_key = batch.columns[walker_.order_keys().front().column()];
    const auto time_of = [times = batch.columns[time_.column()], type = time_.type()](int64 row) {
        const NullableDatum time = times[row];
        return time.isnull ? std::nullopt : std::optional<int64_t>(type.widen(time.value));
    };
    kernels::OpenmldbFrameFinder finder = finder_;
    for (int at = 0; at < walker_.rows(); ++at) {
        const int64 row = walker_.first_row() + at;
        if (clause_.excludes_primary_rows && first_key[row].isnull) [[unlikely]]
            ereport(
                ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
                errmsg("a frame with INSTANCE_NOT_IN_WINDOW cannot have null for whether a row is primary"));
        const bool is_primary = clause_.excludes_primary_rows && first_key[row].value != BoolGetDatum(false);
        frames_[at] = finder.next(row, walker_.partitions()[at], is_primary, time_of);
    }
    finder_ = finder;
}

void MarkedFrames::compute_at_ticks(Ticks ticks, kernels::Frame *frames) {
    const auto time_of = [times = walker_.batch().columns[time_.column()], type = time_.type()](int64 row) {
        return std::optional<int64_t>(type.widen(times[row].value));
    };
    for (const Tick &tick : ticks) {
        if (tick.is_first)
            tick_finder_.start_at(tick.partition.begin);
        const kernels::Span rows = tick_finder_.at_instant(tick.time, tick.events_end, time_of);
        frames[tick.chunk_row] = {tick.events_end - 1, tick.partition, rows, {}, false};
    }
}

Evaluator *make_past_gap(const CallSite &site) {
    check_execute_privilege(site.call->winfnoid, GetUserId());
    const RowFunctionOptions options{site.frame_options, ReadMode::all_rows};
    const PGFunction called = entry_point_of(site.call->winfnoid);
    if (called == feature_ext_sess_timeout)
        return make_row_function(SessionsPastGap<SessionRule::timeout>(site.call), site, options);
    if (called == feature_ext_sess_start_if)
        return make_row_function(SessionsPastGap<SessionRule::start_if>(site.call), site, options);
    if (called == feature_ext_sess_end_if)
        return make_row_function(SessionsPastGap<SessionRule::end_if>(site.call), site, options);
    Assert(is_backward_shift(site.call));
    return make_row_function(LagPastGap{list_length(site.call->args)}, site,
                             {site.frame_options, ReadMode::on_demand});
}

} // namespace feature_ext::window
