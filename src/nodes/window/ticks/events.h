// Filters the input of a query with EMIT to its events: the rows that have a time, and are not later than
// UNTIL. It also finds the horizon, which is UNTIL or else the latest time of any event.
#pragma once

#include "nodes/window/engine_names.h"
#include "nodes/window/node_spec.h"
#include "nodes/window/timeline/emit_clause.h"

extern "C" {
#include <nodes/execnodes.h>
#include <port/atomics.h>
}

namespace feature_ext::window {

class TimelineEvents final : public BatchSource {
public:
    // `types` are the scan tuple's.
    TimelineEvents(const EmitClause &clause, const NodeSpec &spec, Types types, BatchSource &input,
                   PlanState *node);

    const EmitClause &clause() const { return clause_; }
    int time_column() const { return time_column_; }
    int horizon_column() const { return horizon_column_; }

    // Evaluates the clause's times.
    void evaluate_times(ExprContext *context);
    void start() override { input_.start(); }
    const Batch *next() override;
    void close() override { input_.close(); }

    // Sets the shared variable in which the processes of a parallel plan keep the latest time that any has
    // read, or null in a serial plan. The variable must start at 0.
    void share_latest(pg_atomic_uint64 *latest) { shared_latest_ = latest; }

    // The time of SINCE, or the least int64 if the clause has none.
    int64 since() const { return since_; }
    // The horizon is known only after every process has read its input.
    int64 horizon() const;

    // Fills the batch's column for the EMIT marker, in a query that makes no ticks.
    void add_horizons(Batch &batch) const;

private:
    int64 evaluate_time(ExprState *time, ExprContext *context) const;
    const Batch *keep_events(const Batch &batch);
    void publish_latest();

    EmitClause clause_;
    BatchSource &input_;
    int time_column_;
    int horizon_column_;
    TimeReader read_;
    ExprState *since_state_;
    ExprState *until_state_;
    int64 since_ = PG_INT64_MIN;
    int64 until_ = PG_INT64_MAX;
    int64 latest_ = PG_INT64_MIN;
    pg_atomic_uint64 *shared_latest_ = nullptr;
    BatchBuffer kept_;
};

} // namespace feature_ext::window
