#include "nodes/window/ticks/events.h"

#include "pg/expressions.h"

namespace feature_ext::window {
namespace {

// Makes signed times order as unsigned words, with the least time as 0.
constexpr uint64 sign_bit = uint64{1} << 63;

class Horizons final : public ValueSource {
public:
    Horizons(const TimelineEvents &events, Column times, TimeReader read)
        : events_(events), times_(times), read_(read) {}

    NullableDatum read(int64 row) override {
        return {Int64GetDatum(events_.horizon()), read_(times_[row].value) < events_.since()};
    }

private:
    const TimelineEvents &events_;
    Column times_;
    TimeReader read_;
};

} // namespace

TimelineEvents::TimelineEvents(const EmitClause &clause, const NodeSpec &spec, Types types,
                               BatchSource &input, PlanState *node)
    : clause_(clause), input_(input),
      time_column_(column_of(nth<SortGroupClause>(spec.window_of(clause.call)->orderClause, 0))),
      horizon_column_(spec.column_of_call(clause.call, types.size())), read_(types[time_column_]),
      since_state_(ExecInitExpr(clause.since, node)), until_state_(ExecInitExpr(clause.until, node)),
      kept_(spec.input_columns(types.size())) {}

int64 TimelineEvents::evaluate_time(ExprState *time, ExprContext *context) const {
    const NullableDatum value = evaluate(time, context);
    if (value.isnull)
        ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("the times of EMIT must not be null"));
    return read_.finite(value.value);
}

void TimelineEvents::evaluate_times(ExprContext *context) {
    if (since_state_ != nullptr)
        since_ = evaluate_time(since_state_, context);
    if (until_state_ != nullptr)
        until_ = evaluate_time(until_state_, context);
    latest_ = PG_INT64_MIN;
}

const Batch *TimelineEvents::next() {
    while (const Batch *batch = input_.next()) {
        if (const Batch *kept = keep_events(*batch); kept->rows > 0)
            return kept;
    }
    publish_latest();
    return nullptr;
}

const Batch *TimelineEvents::keep_events(const Batch &batch) {
    const Column times = batch.columns[time_column_];
    const TimeReader read = read_;
    const int64 until = until_;
    int64 latest = latest_;
    uint16 rows[block_rows];
    int kept = 0;
    for (int row = 0; row < batch.rows; ++row) {
        if (times.nulls[row] || read(times.values[row]) > until)
            continue;
        latest = std::max(latest, read.finite(times.values[row]));
        rows[kept++] = static_cast<uint16>(row);
    }
    latest_ = latest;
    if (kept == batch.rows)
        return &batch;

    for (int column = 0; column < std::ssize(kept_.batch.columns); ++column)
        kept_.select(column, batch.columns[column], std::span(rows, kept));
    kept_.batch.rows = kept;
    kept_.batch.position = batch.position;
    return &kept_.batch;
}

void TimelineEvents::publish_latest() {
    const uint64 ours = static_cast<uint64>(latest_) ^ sign_bit;
    uint64 known = 0;
    while (shared_latest_ != nullptr && known < ours &&
           !pg_atomic_compare_exchange_u64(shared_latest_, &known, ours))
        continue;
}

int64 TimelineEvents::horizon() const {
    if (until_state_ != nullptr)
        return until_;
    return shared_latest_ != nullptr ? static_cast<int64>(pg_atomic_read_u64(shared_latest_) ^ sign_bit)
                                     : latest_;
}

void TimelineEvents::add_horizons(Batch &batch) const {
    auto *horizons = make_in<Horizons>(batch.memory, *this, batch.columns[time_column_], read_);
    batch.columns[horizon_column_] = {.source = horizons};
    if (!batch.resident())
        return;
    const ColumnArrays arrays(batch.memory, batch.rows);
    for_each_row(batch.rows, [&](int64 row) { arrays.set(row, horizons->read(row)); });
    batch.columns[horizon_column_] = arrays.column();
}

} // namespace feature_ext::window
