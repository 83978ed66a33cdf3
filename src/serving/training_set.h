// A service's features for each row of a table or query.
#pragma once

#include "serving/stored_events.h"

namespace feature_ext::serving {

// Calls its argument with each request.
using RequestSource = FunctionRef<void(FunctionRef<void(TupleTableSlot *)>)>;

using TrainingVisit = FunctionRef<void(const RowStore &request, std::span<const NullableDatum> features)>;

// Computes a service's features for requests that all have the same columns.
class TrainingSet {
public:
    TrainingSet(Service &service, TupleDesc request_columns, std::optional<RequestKind> kind);

    const BoundRequest &bound() const { return bound_; }

    // Visits each request in order, with all features of the service.
    void answer(RequestSource source, std::optional<TimestampTz> as_of, TrainingVisit visit) const;

    // How many stored events each request matches. The training set must be of kind `stored`.
    Vector<StoredMatch> matches(RequestSource source) const;

    // As answer() and matches(), but on this node, even if the service's tables are distributed.
    void answer_here(RequestSource source, std::optional<TimestampTz> as_of, TrainingVisit visit) const;
    Vector<StoredMatch> matches_here(RequestSource source) const;

private:
    void check_shards(std::optional<TimestampTz> as_of) const;
    void read_stored(Vector<const char *> names);
    void check_are_new(std::optional<int64> stored) const;

    Service &service_;
    TupleDesc request_columns_;
    TupleDesc input_columns_; // of the parts: those of the requests, and then those of a stored event
    std::optional<RequestKind> kind_;
    bool is_stored_;
    // Finds the events for kind `stored`. If the call has no kind, it checks that the events are new.
    std::optional<StoredEvents> events_;
    const char *event_field_ = nullptr; // the column that made events of the requests, if no kind did
    BoundRequest bound_;
};

// The rows of a table or query, with their features beside them.
class TrainingQuery {
public:
    // `requests` is the name of a table, or a query.
    TrainingQuery(Service &service, const char *requests, std::optional<RequestKind> kind);

    // The requests' columns, and then the features that do not just repeat one of them.
    TupleDesc columns() const { return columns_; }

    // Writes the chosen columns, which count from 0, in the order of the requests.
    void write(std::span<const int> chosen, TupleDesc row, std::optional<TimestampTz> as_of,
               Tuplestorestate *output) const;

private:
    bool repeats_column(size_t part, int output, int column) const;
    void add_features();

    Service &service_;
    const char *text_;
    Query *requests_;
    TupleDesc request_columns_;
    TrainingSet set_;
    Vector<int> features_; // the positions of the added features in the service
    TupleDesc columns_ = nullptr;
};

} // namespace feature_ext::serving
