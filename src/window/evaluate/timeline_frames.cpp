#include "window/evaluate/timeline_frames.h"

#include "kernels/recent_windows.h"
#include "window/node_spec.h"

namespace feature_ext::window {
namespace {

using kernels::Frame;
using kernels::Span;

int key_column_of(const WindowClause *window, const TimelineFrame &clause) {
    const auto keys = each<SortGroupClause>(window->orderClause);
    return column_of(clause.boundary ? keys.front() : keys.back());
}

class CalendarFrames final : public TimelineFrames {
public:
    CalendarFrames(const TimelineFrame &clause, int time_column, const RowWalker &walker,
                   kernels::Calendar &calendar)
        : TimelineFrames(clause, time_column), walker_(walker), read_(walker.order_keys().front().type()),
          at_rows_(calendar, clause.windows), at_ticks_(calendar, clause.windows) {}

    // Rows with no time come first or last, and are a window of their own.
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
            set_frame(frames[tick.place], begin, tick.events_end, tick.partition);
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

// A window stays open until the event after its last.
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
            set_frame(frames[tick.place], begin, tick.events_end, tick.partition);
        }
    }

private:
    // Where ticks are rows, each repeats the condition of the event before it.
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

} // namespace

TimelineFrames *TimelineFrames::make_for(const WindowClause *window, const RowWalker &walker) {
    const std::optional<TimelineFrame> clause = TimelineFrame::of(window);
    if (!clause)
        return nullptr;
    const int column = key_column_of(window, *clause);
    if (!clause->boundary)
        return make<ConditionFrames>(*clause, column, walker);
    return make<CalendarFrames>(*clause, column, walker,
                                *clause->boundary->calendar_for(walker.order_keys().front().type().oid));
}

int TimelineFrames::options_like() const {
    // Not ROWS UNBOUNDED PRECEDING, which evaluators take as a promise that partitions end where they say.
    const int start = clause_.windows == 1 ? FRAMEOPTION_RANGE | FRAMEOPTION_START_UNBOUNDED_PRECEDING
                                           : FRAMEOPTION_ROWS | FRAMEOPTION_START_OFFSET_PRECEDING;
    return FRAMEOPTION_NONDEFAULT | start | FRAMEOPTION_END_CURRENT_ROW;
}

bool TimelineFrames::serves(const WindowClause *window) const {
    return TimelineFrame::of(window) == clause_ && key_column_of(window, clause_) == key_column_;
}

} // namespace feature_ext::window
