#include "nodes/window/evaluate/timeline_frames.h"

#include "kernels/recent_windows.h"
#include "nodes/window/node_spec.h"

namespace feature_ext::window {
namespace {

using kernels::Frame;
using kernels::Span;

int key_column_of(const WindowClause *window, const TimelineFrame &clause) {
    const auto keys = each<SortGroupClause>(window->orderClause);
    return column_of(clause.boundary ? keys[clause.time_key()] : keys.back());
}

// Frames over the latest periods of a calendar.
class CalendarFrames final : public TimelineFrames {
public:
    CalendarFrames(const TimelineFrame &clause, int time_column, const RowWalker &walker,
                   kernels::Calendar &calendar)
        : TimelineFrames(clause, time_column), walker_(walker), read_(walker.order_keys().front().type()),
          at_rows_(calendar, clause.windows), at_ticks_(calendar, clause.windows) {}

    // Rows with no time come first or last, and count as a period of their own.
    void compute() override {
        const Column times = keys_in(walker_.batch());
        const auto time_of = [times, read = read_](int64 row) { return read(times[row].value); };
        for (int at = 0; at < walker_.rows(); ++at) {
            const int64 row = walker_.first_row() + at;
            const Span partition = walker_.partitions()[at];
            const NullableDatum time = times[row];
            if (std::exchange(lacks_time_, time.isnull) != time.isnull || row == partition.begin)
                at_rows_.start_at(begin_ = row);
            if (!time.isnull)
                begin_ = at_rows_.begin_at(read_.finite(time.value), row, time_of);
            set_frame(frames_[at], begin_, row + 1, partition);
        }
    }

    void compute_at_ticks(Ticks ticks, Frame *frames) override {
        const auto time_of = [times = keys_in(walker_.batch()), read = read_](int64 row) {
            return read(times[row].value);
        };
        kernels::RecentPeriods periods = at_ticks_;
        for (const Tick &tick : ticks) {
            if (tick.is_first)
                periods.start_at(tick.partition.begin);
            const int64 begin = periods.begin_at(tick.time, tick.events_end, time_of);
            set_frame(frames[tick.chunk_row], begin, tick.events_end, tick.partition);
        }
        at_ticks_ = periods;
    }

private:
    const RowWalker &walker_;
    TimeReader read_;
    kernels::RecentPeriods at_rows_;
    kernels::RecentPeriods at_ticks_;
    int64 begin_ = 0;
    bool lacks_time_ = false;
};

// Frames over the latest runs of rows. A run ends with a row that meets the condition, and the next begins
// only with the following event.
class ConditionFrames final : public TimelineFrames {
public:
    ConditionFrames(const TimelineFrame &clause, int condition_column, const RowWalker &walker)
        : TimelineFrames(clause, condition_column), walker_(walker), at_rows_(clause.windows),
          at_ticks_(clause.windows) {}

    void compute() override {
        const auto opens = opening_test();
        for (int at = 0; at < walker_.rows(); ++at) {
            const int64 row = walker_.first_row() + at;
            const Span partition = walker_.partitions()[at];
            if (row == partition.begin)
                at_rows_.start_at(row);
            set_frame(frames_[at], at_rows_.begin_at(row, opens), row + 1, partition);
        }
    }

    void compute_at_ticks(Ticks ticks, Frame *frames) override {
        const auto opens = opening_test();
        for (const Tick &tick : ticks) {
            if (tick.is_first)
                at_ticks_.start_at(tick.partition.begin);
            const int64 begin = at_ticks_.begin_at(tick.events_end - 1, opens);
            set_frame(frames[tick.chunk_row], begin, tick.events_end, tick.partition);
        }
    }

private:
    // Whether a row begins a run. A tick never does, though it repeats the condition of the event before it.
    struct OpeningTest {
        bool operator()(int64 row) const {
            return is_true(conditions[row - 1]) && (tick_times == nullptr || (*tick_times)[row].isnull);
        }

        Column conditions;
        const Column *tick_times;
    };

    OpeningTest opening_test() const { return {keys_in(walker_.batch()), walker_.batch().tick_times}; }

    const RowWalker &walker_;
    kernels::RecentRuns at_rows_;
    kernels::RecentRuns at_ticks_;
};

// The frames of a training set. A partition has its stored rows first, and then its requests.
class RequestFrames final : public TimelineFrames {
public:
    RequestFrames(const TimelineFrame &clause, int key_column, const RowWalker &walker)
        : TimelineFrames(clause, key_column), walker_(walker), time_(walker.order_keys()[1]),
          read_(time_.type()), is_event_(clause.requests == TimelineFrame::Requests::events),
          windows_(clause.windows), runs_(windows_), fewer_runs_(windows_ - 1) {
        if (clause.boundary)
            periods_.emplace(*clause.boundary->calendar_for(time_.type().oid), windows_);
    }

    void compute() override {
        const Column times = walker_.batch().columns[time_.column()];
        const Column are_requests = walker_.batch().columns[walker_.order_keys().front().column()];
        for (int at = 0; at < walker_.rows(); ++at) {
            const int64 row = walker_.first_row() + at;
            const Span partition = walker_.partitions()[at];
            if (row == partition.begin)
                start_at(row);
            const NullableDatum time = times[row];
            if (const NullableDatum is_request = are_requests[row];
                !is_request.isnull && !is_true(is_request)) {
                add_stored(row, time.isnull);
                frames_[at] = {row, partition, {partition.begin, partition.begin}, {0, 0}, false};
                continue;
            }
            if (!time.isnull) {
                for (end_ = std::max(end_, timed_.begin);
                     end_ < timed_.end && read_(times[end_].value) <= read_(time.value); ++end_)
                    kernels::check_interrupts_at(end_);
            }
            begin_ = std::max(begin_, time.isnull ? end_ : first_row(time.value, times));
            frames_[at] = is_event_ ? Frame{row, partition, {begin_, row + 1}, {end_, row + 1}, true}
                                    : Frame{row, partition, {begin_, end_}, {0, 0}, false};
        }
    }

    void compute_at_ticks(Ticks /*ticks*/, Frame * /*frames*/) override {
        ereport(ERROR, errcode(ERRCODE_WINDOWING_ERROR),
                errmsg("a frame for requests cannot be used with EMIT"));
    }

private:
    void start_at(int64 row) {
        begin_ = end_ = row;
        timed_ = {row, row};
        runs_.start_at(row);
        fewer_runs_.start_at(row);
        if (periods_)
            periods_->start_at(row);
    }

    // Rows with no time come first or last. In a calendar they count as a period of their own.
    void add_stored(int64 row, bool lacks_time) {
        if (!lacks_time) {
            timed_.end = row + 1;
        } else if (timed_.empty() && time_.nulls_first()) {
            timed_ = {row + 1, row + 1};
            if (periods_)
                periods_->start_at(row + 1);
        }
    }

    int64 first_row(Datum now, const Column &times) {
        if (periods_)
            return periods_->begin_at(read_.finite(now), end_,
                                      [&](int64 row) { return read_(times[row].value); });
        const Column conditions = keys_in(walker_.batch());
        const auto opens = [&](int64 row) { return is_true(conditions[row - 1]); };
        if (end_ == begin_)
            return begin_;
        // A request that is an event, and follows the end of a run, begins the next run.
        if (is_event_ && opens(end_))
            return windows_ == 1 ? end_ : fewer_runs_.begin_at(end_ - 1, opens);
        return runs_.begin_at(end_ - 1, opens);
    }

    const RowWalker &walker_;
    const SortKey &time_;
    TimeReader read_;
    bool is_event_;
    int64 windows_;
    std::optional<kernels::RecentPeriods> periods_;
    kernels::RecentRuns runs_;
    kernels::RecentRuns fewer_runs_;
    Span timed_{}; // the stored rows that have a time
    int64 begin_ = 0;
    int64 end_ = 0;
};

} // namespace

TimelineFrames *TimelineFrames::make_for(const WindowClause *window, const RowWalker &walker) {
    const std::optional<TimelineFrame> clause = TimelineFrame::of(window);
    if (!clause)
        return nullptr;
    const int column = key_column_of(window, *clause);
    if (clause->requests != TimelineFrame::Requests::none)
        return make<RequestFrames>(*clause, column, walker);
    if (!clause->boundary)
        return make<ConditionFrames>(*clause, column, walker);
    return make<CalendarFrames>(*clause, column, walker,
                                *clause->boundary->calendar_for(walker.order_keys().front().type().oid));
}

int TimelineFrames::options_like() const {
    if (clause_.requests != TimelineFrame::Requests::none)
        return FRAMEOPTION_NONDEFAULT | FRAMEOPTION_ROWS | FRAMEOPTION_START_OFFSET_PRECEDING |
               (clause_.requests == TimelineFrame::Requests::events
                    ? FRAMEOPTION_END_CURRENT_ROW | FRAMEOPTION_EXCLUDE_TIES
                    : FRAMEOPTION_END_OFFSET_PRECEDING);
    // This must not be ROWS UNBOUNDED PRECEDING. Evaluators would then trust Frame::partition.end, but the
    // partitions that set_frame() makes up end earlier than they say.
    const int start = clause_.windows == 1 ? FRAMEOPTION_RANGE | FRAMEOPTION_START_UNBOUNDED_PRECEDING
                                           : FRAMEOPTION_ROWS | FRAMEOPTION_START_OFFSET_PRECEDING;
    return FRAMEOPTION_NONDEFAULT | start | FRAMEOPTION_END_CURRENT_ROW;
}

bool TimelineFrames::serves(const WindowClause *window) const {
    return TimelineFrame::of(window) == clause_ && key_column_of(window, clause_) == key_column_;
}

} // namespace feature_ext::window
