#include "window/ticks/events.h"

#include "pg/expressions.h"

namespace feature_ext::window {
namespace {

class Horizons final : public ValueSource {
public:
    Horizons(const Events &events, Column times, TimeReader read)
        : events_(events), times_(times), read_(read) {}

    NullableDatum read(int64 row) override {
        return {Int64GetDatum(events_.horizon()), read_(times_[row].value) < events_.since()};
    }

private:
    const Events &events_;
    Column times_;
    TimeReader read_;
};

} // namespace

Events::Events(const EmitClause &clause, const NodeSpec &spec, Types types, RowSource &input, PlanState *node)
    : clause_(clause), input_(input),
      time_column_(column_of(nth<SortGroupClause>(spec.window_of(clause.call)->orderClause, 0))),
      horizon_column_(spec.column_of_call(clause.call, types.size())), read_(types[time_column_]),
      since_state_(ExecInitExpr(clause.since, node)), until_state_(ExecInitExpr(clause.until, node)) {}

int64 Events::evaluate_time(ExprState *time, ExprContext *context) const {
    const NullableDatum value = evaluate(time, context);
    if (value.isnull)
        ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("the times of EMIT must not be null"));
    return read_.finite(value.value);
}

void Events::start(ExprContext *context) {
    if (since_state_ != nullptr)
        since_ = evaluate_time(since_state_, context);
    if (until_state_ != nullptr)
        until_ = evaluate_time(until_state_, context);
    latest_ = PG_INT64_MIN;
}

bool Events::read(RowBlock &block) {
    while (input_.read(block)) {
        keep_events(block);
        if (block.rows > 0)
            return true;
        CHECK_FOR_INTERRUPTS();
    }
    return false;
}

void Events::keep_events(RowBlock &block) {
    const RowBlock::Values &times = block.columns[time_column_];
    const TimeReader read = read_;
    const int64 until = until_;
    const int rows = block.rows;
    int64 latest = latest_;
    int kept = 0;
    for (int row = 0; row < rows; ++row) {
        if (times.nulls[row] || read(times.values[row]) > until)
            continue;
        latest = std::max(latest, read.finite(times.values[row]));
        if (kept < row) [[unlikely]] {
            for (RowBlock::Values &column : block.columns)
                column.set(kept, column[row]);
        }
        ++kept;
    }
    latest_ = latest;
    block.rows = kept;
}

void Events::add_horizons(Batch &batch) const {
    auto *horizons = make_in<Horizons>(batch.memory, *this, batch.columns[time_column_], read_);
    batch.columns[horizon_column_] = {.source = horizons};
    if (!batch.resident())
        return;
    const ColumnArrays arrays(batch.memory, batch.rows);
    for_each_row(batch.rows, [&](int64 row) { arrays.set(row, horizons->read(row)); });
    batch.columns[horizon_column_] = arrays.column();
}

} // namespace feature_ext::window
