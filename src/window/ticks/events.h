// The input of a query with EMIT: the rows that have a time, and are not later than its limit.
#pragma once

#include "window/batch.h"
#include "window/load/row_source.h"
#include "window/node_spec.h"
#include "window/timeline/emit_clause.h"

extern "C" {
#include <nodes/execnodes.h>
}

namespace feature_ext::window {

class Events final : public RowSource {
public:
    // `types` are the scan tuple's.
    Events(const EmitClause &clause, const NodeSpec &spec, Types types, RowSource &input, PlanState *node);

    const EmitClause &clause() const { return clause_; }
    int time_column() const { return time_column_; }
    int horizon_column() const { return horizon_column_; }

    // Evaluates the clause's times.
    void start(ExprContext *context);
    bool read(RowBlock &block) override;
    // Without a limit, the horizon depends on every entity.
    bool sift(Sieve *sieve, int column) override {
        return until_state_ != nullptr && input_.sift(sieve, column);
    }

    // The least of all times if there is no SINCE.
    int64 since() const { return since_; }
    // Once all is read. Each process of a parallel plan reads all entities, so they agree on it.
    int64 horizon() const { return until_state_ != nullptr ? until_ : latest_; }

    // Where there are no ticks: gives the batch the results of the clause's own call.
    void add_horizons(Batch &batch) const;

private:
    int64 evaluate_time(ExprState *time, ExprContext *context) const;
    void keep_events(RowBlock &block);

    EmitClause clause_;
    RowSource &input_;
    int time_column_;
    int horizon_column_;
    TimeReader read_;
    ExprState *since_state_;
    ExprState *until_state_;
    int64 since_ = PG_INT64_MIN;
    int64 until_ = PG_INT64_MAX;
    int64 latest_ = PG_INT64_MIN;
};

} // namespace feature_ext::window
