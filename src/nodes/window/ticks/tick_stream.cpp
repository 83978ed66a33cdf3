#include "nodes/window/ticks/tick_stream.h"

#include "nodes/window/timeline/frame_clause.h"

namespace feature_ext::window {
namespace {

const WindowClause *with_longest_order(const NodeSpec &spec) {
    const auto length = [&spec](const WindowFunc *call) {
        return list_length(sorting_clauses(spec.window_of(call)));
    };
    return spec.window_of(std::ranges::max(each<WindowFunc>(spec.calls), {}, length));
}

// Adapts a window to MergedRows, which hold one entity. A tick must sort after the events of its instant, so
// the tick's time becomes a second sort key. A RANGE frame with an offset allows only one key, and goes
// without.
WindowClause *over_merged_rows(WindowClause *window, const WindowFunc *call, int tick_column) {
    window->partitionClause = NIL;
    if (reads_its_frame(call) && (window->frameOptions & FRAMEOPTION_RANGE) != 0 &&
        (window->frameOptions & (FRAMEOPTION_START_OFFSET | FRAMEOPTION_END_OFFSET)) != 0)
        return window;
    SortGroupClause *tick = copy_node(nth<SortGroupClause>(window->orderClause, 0));
    tick->tleSortGroupRef = tick_column + 1;
    tick->nulls_first = true;
    window->orderClause = list_insert_nth(window->orderClause, 1, tick);
    return window;
}

} // namespace

// An input column for the rows of the chunk. Each point has the value of its latest event.
class TickStream::AtLatestEvent final : public ValueSource {
public:
    AtLatestEvent(const TickStream &stream, int column) : stream_(stream), column_(column) {}

    NullableDatum read(int64 chunk_row) override {
        return stream_.sorted_->columns[column_][stream_.points_.latest_events[chunk_row]];
    }

    Column gather() {
        if (!stream_.sorted_->resident())
            return {.source = this};
        const Column all = stream_.sorted_->columns[column_];
        const ColumnArrays arrays = arrays_;
        const auto events = std::span(stream_.points_.latest_events).first(stream_.points_.count);
        for (int chunk_row = 0; const int64 event : events)
            arrays.set(chunk_row++, {all.values[event], all.nulls[event]});
        if (all.codes == nullptr)
            return arrays.column();
        std::ranges::transform(events, codes_.begin(), [&all](int64 event) { return all.codes[event]; });
        return {arrays.values, arrays.nulls, nullptr, codes_.data(), all.dictionary};
    }

private:
    const TickStream &stream_;
    int column_;
    ColumnArrays arrays_{CurrentMemoryContext, chunk_rows};
    std::array<Code, chunk_rows> codes_{};
};

TickStream::TickStream(const NodeSpec &spec, Types types, const TimelineEvents &events, ScanState *node)
    : events_(events), types_(types), node_(node), tick_column_(spec.input_columns(types.size())),
      read_time_(types[events.time_column()]),
      ticks_(events.clause().boundary
                 ? events.clause().boundary->calendar_for(types[events.time_column()].oid)
                 : nullptr),
      longest_order_(with_longest_order(spec)), sorter_(longest_order_, types, -1, node),
      merged_(ticks_, events.time_column(), types[events.time_column()], tick_column_),
      carried_(types.size()) {
    if (events.clause().is_snapshot && events.clause().since != nullptr)
        changed_since_ = make<ChangedSince>(spec.windows, events, types[events.time_column()], &node->ps);
    for (int column = 0; column < tick_column_; ++column)
        sorter_.carry(column);

    chunk_.columns.resize(types.size());
    chunk_.columns[tick_column_] = {points_.tick_times.data(), points_.are_events.data()};
    chunk_.columns[events.horizon_column()] = horizons_.column();
    for (const WindowFunc *call : each<WindowFunc>(spec.calls)) {
        if (call != events.clause().call)
            add_call(call, spec.window_of(call), spec.column_of_call(call, types.size()));
    }
}

// Windows may differ in the order of their partition keys, and in where they put a NULL time.
WindowClause *TickStream::in_shared_order(const WindowClause *window) const {
    WindowClause *copy = copy_node(window);
    copy->partitionClause = longest_order_->partitionClause;
    linitial(copy->orderClause) = linitial(longest_order_->orderClause);
    return copy;
}

void TickStream::add_call(const WindowFunc *call, const WindowClause *written, int column) {
    WindowClause *window = in_shared_order(written);
    const auto group_in = [&](auto &groups, const auto &...arguments) -> auto & {
        const auto found = std::ranges::find_if(
            groups, [window](const auto &group) { return group.ordering().serves(window); });
        return found != groups.end()
                   ? *found
                   : groups.emplace_back(make<Ordering>(window, types_, -1, node_), arguments...);
    };
    if (call->winagg) {
        calls_.push_back(group_in(event_groups_).add_call(call, window, column));
        return;
    }
    window = over_merged_rows(window, call, tick_column_);
    if (const std::optional<Call> added =
            group_in(merged_groups_, merged_).add_call(call, window, column, chunk_))
        calls_.push_back(*added);
}

Vector<Ordering *> TickStream::orderings_of_events() {
    Vector<Ordering *> orderings{&sorter_};
    for (const CallsOverEvents &group : event_groups_)
        orderings.push_back(&group.ordering());
    return orderings;
}

void TickStream::carry(int column) {
    if (column < tick_column_ && carried_[column] == nullptr)
        carried_[column] = make<AtLatestEvent>(*this, column);
}

void TickStream::start(ExprContext *context) {
    for (const CallsOverMergedRows &group : merged_groups_)
        group.ordering().evaluate_offsets(context);
    if (changed_since_ != nullptr)
        changed_since_->start(context);
    ticks_.set_horizon(events_.horizon());
    if (events_.clause().since != nullptr)
        first_shown_tick_ = ticks_.number_of(events_.since());
    for (int chunk_row = 0; chunk_row < chunk_rows; ++chunk_row)
        horizons_.set(chunk_row, not_null(Int64GetDatum(events_.horizon())));
}

void TickStream::begin(Batch &batch) {
    batch.evaluates_each_row_once = false;
    sorted_ = sorter_.begin(batch).batch;
    batch_entity_end_ = sorted_->entity_ends.data();
    progress_ = {.next_tick = ticks_.end()};
    chunk_.pages = sorted_->pages;
    const MemoryScope scope(batch.memory);
    for (CallsOverEvents &group : event_groups_)
        group.begin(*sorted_);
}

bool TickStream::is_done_with_entity() const {
    return progress_.next_tick == ticks_.end() &&
           (!events_.clause().has_events || progress_.next_event == progress_.entity.end);
}

bool TickStream::next_entity() {
    CHECK_FOR_INTERRUPTS();
    const int64 begin = progress_.entity.end;
    if (begin == sorted_->rows)
        return false;
    batch_entity_end_ += static_cast<int>(begin == *batch_entity_end_);
    const kernels::Span entity{begin, sorter_.chunk().end_of_partition(begin, *batch_entity_end_)};

    const Column &times = sorted_->columns[events_.time_column()];
    progress_ = {entity, begin,
                 std::max(ticks_.number_of(read_time_(times[begin].value)), first_shown_tick_)};
    if (changed_since_ != nullptr &&
        !changed_since_->may_have_changed(read_time_(times[entity.end - 1].value)))
        progress_.next_tick = ticks_.end();
    if (!merged_groups_.empty()) {
        const Batch &rows = merged_.merge(*sorted_, entity);
        for (const CallsOverMergedRows &group : merged_groups_)
            group.ordering().begin_sorted(rows);
    }
    return true;
}

// Adds the current entity's points until the chunk is full or the entity is done.
void TickStream::add_points() {
    const Column times = sorted_->columns[events_.time_column()];
    const TimeReader read = read_time_;
    const bool has_events = events_.clause().has_events;
    const int64 since = events_.since();
    const int64 end_of_ticks = ticks_.end();
    Progress at = progress_;
    int count = points_.count;
    const auto add = [&](bool is_event, int64 time) {
        points_.latest_events[count] = at.next_event - 1;
        points_.next_ticks[count] = at.next_tick;
        points_.tick_times[count] = Int64GetDatum(time);
        points_.are_events[count++] = is_event;
    };

    while (count < chunk_rows) {
        const bool has_tick = at.next_tick < end_of_ticks;
        if (!has_tick && !has_events)
            break;
        const int64 tick_time = has_tick ? ticks_.time_of(at.next_tick) : PG_INT64_MAX;
        while (count < chunk_rows && at.next_event < at.entity.end) {
            const int64 time = read(times[at.next_event].value);
            if (time > tick_time)
                break;
            kernels::check_interrupts_at(at.next_event++);
            if (has_events && time >= since)
                add(true, time);
        }
        if (!has_tick || count == chunk_rows)
            break;
        points_.all_ticks[points_.tick_count++] = {tick_time, at.next_event, at.entity,
                                                   static_cast<uint16>(count), !at.has_ticked};
        at.has_ticked = true;
        ++at.next_tick;
        add(false, tick_time);
    }
    progress_ = at;
    points_.count = count;
}

ChunkSource::Chunk TickStream::next() {
    CHECK_FOR_INTERRUPTS();
    points_.count = points_.tick_count = 0;
    while (points_.count < chunk_rows) {
        if (!is_done_with_entity()) {
            add_points();
            continue;
        }
        // MergedRows holds one entity at a time, so a chunk that uses it must end with its entity.
        if ((points_.count > 0 && !merged_groups_.empty()) || !next_entity())
            break;
    }

    for (CallsOverEvents &group : event_groups_)
        group.find_frames(points_, events_.clause().has_events);
    for (CallsOverMergedRows &group : merged_groups_)
        group.find_frames(points_);
    return {&chunk_, 0, points_.count};
}

void TickStream::load(int column) {
    if (carried_[column] != nullptr)
        chunk_.columns[column] = carried_[column]->gather();
}

} // namespace feature_ext::window
