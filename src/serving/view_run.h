// Computes one view's features for a training set. Call add() for each request, then answer(), and then
// read_next() for each request in the same order.
#pragma once

#include "serving/request_store.h"
#include "serving/rewrite/table_reads.h"
#include "serving/service.h"

namespace feature_ext::serving {

class ViewRun {
public:
    // For stored events, the last columns of `input` are those of `event_fields`, which is otherwise empty.
    ViewRun(Service &service, ServicePart &part, const Binding &binding, TupleDesc input,
            std::span<const RequestField> event_fields, std::optional<TimestampTz> as_of);

    void add(ExprContext *request);
    void answer();
    void read_next(std::span<NullableDatum> features) const;
    void close() const { answers_.close(); }

private:
    RequestStore new_store(const Binding &binding, TupleDesc input,
                           std::span<const RequestField> event_fields);
    void read_snapshots(Query *query) const;
    PlannedStmt *plan_one(const Bitmapset *null_keys);
    PlannedStmt *plan_all(QueryEnvironment *environment) const;
    int64 answer_one_by_one(double seconds);
    void answer_at_once(PlannedStmt *plan, QueryEnvironment *environment, int64 skipped) const;

    MemoryContext memory_ = CurrentMemoryContext;
    Service &service_;
    ServicePart &part_;
    RequestMode mode_;
    std::optional<TimestampTz> as_of_;
    std::optional<StoredEvent> event_; // set for stored events, if the view reads their table
    Vector<RequestField> fields_;      // the view's, and then those of the event
    Vector<RequestPlan> plans_; // for as_of and stored events, which the service's cached plans cannot serve
    RequestStore requests_;
    RowStore answers_;
};

} // namespace feature_ext::serving
