#include "nodes/window/ticks/merged_rows.h"

namespace feature_ext::window {

class MergedRows::MergedColumn final : public ValueSource {
public:
    MergedColumn(MergedRows &rows, int column) : rows_(rows), column_(column) {}
    NullableDatum read(int64 row) override { return rows_.read(column_, row); }

private:
    MergedRows &rows_;
    int column_;
};

MergedRows::MergedRows(const TickTimes &ticks, int time_column, const ValueType &time_type, int tick_column)
    : ticks_(ticks), time_column_(time_column), tick_column_(tick_column), read_time_(time_type) {
    for (int column = 0; column <= tick_column; ++column)
        batch_.columns.push_back({.source = make<MergedColumn>(*this, column)});
    batch_.tick_times = &batch_.columns.back();
    batch_.entity_ends = {&batch_.rows, 1};
    batch_.pages = &no_pages_; // marks the batch as too large for arrays
}

const Batch &MergedRows::merge(const Batch &events, kernels::Span entity) {
    events_ = &events;
    entity_ = entity;
    first_tick_ = ticks_.number_of(read_time_(events.columns[time_column_][entity.begin].value));
    batch_.rows = entity.size() + ticks_.end() - first_tick_;
    batch_.memory = events.memory;
    ++batch_.number;
    recent_.fill(search(0, entity.begin));
    return batch_;
}

int64 MergedRows::row_of_event(int64 event) const {
    if (event <= entity_.begin)
        return 0;
    if (event >= entity_.end)
        return batch_.rows;
    const int64 time = read_time_(events_->columns[time_column_][event].value);
    return event - entity_.begin + ticks_.number_of(time) - first_tick_;
}

// Finds the event that a row belongs to, by a galloping search from `from_event`.
MergedRows::EventRows MergedRows::search(int64 row, int64 from_event) const {
    const auto is_reached = [&](int64 event) { return row_of_event(event) <= row; };
    int64 low = from_event;
    int64 high = from_event + 1;
    for (int64 step = 1; !is_reached(low); step *= 2)
        high = std::exchange(low, std::max(low - step, entity_.begin));
    for (int64 step = 1; is_reached(high); step *= 2)
        low = std::exchange(high, std::min(high + step, entity_.end));
    while (high - low > 1) {
        const int64 middle = low + (high - low) / 2;
        (is_reached(middle) ? low : high) = middle;
    }
    return {low, {row_of_event(low), row_of_event(high)}};
}

MergedRows::EventRows MergedRows::run_holding(int64 row) {
    if (recent_.front().rows.contains(row))
        return recent_.front();
    const auto distance = [row](const EventRows &run) {
        return std::max({run.rows.begin - row, row + 1 - run.rows.end, int64{0}});
    };
    auto *nearest = std::ranges::min_element(recent_, {}, distance);
    const EventRows found = distance(*nearest) == 0 ? *nearest : search(row, nearest->event);
    // After a long jump, keep the nearest entry, since another function may still be reading there.
    auto *replaced = std::abs(found.event - nearest->event) <= 2 ? nearest : &recent_.back();
    std::move_backward(recent_.data(), replaced, replaced + 1);
    return recent_.front() = found;
}

NullableDatum MergedRows::read(int column, int64 row) {
    const EventRows run = run_holding(row);
    if (row > run.rows.begin && (column == time_column_ || column == tick_column_)) {
        const int64 events_before = run.event + 1 - entity_.begin;
        return not_null(Int64GetDatum(ticks_.time_of(first_tick_ + row - events_before)));
    }
    return column == tick_column_ ? null_datum : events_->columns[column][run.event];
}

} // namespace feature_ext::window
