// A service's features for each row of a table or query.
#pragma once

#include "serving/service.h"

extern "C" {
#include <utils/tuplestore.h>
}

namespace feature_ext::serving {

class TrainingSet {
public:
    // `requests` is the name of a table, or a query.
    TrainingSet(Service &service, const char *requests);

    // Those of the requests, and then the features that do not just repeat one of them.
    TupleDesc columns() const { return columns_; }

    // Writes the chosen columns, which count from 0, in the order of the requests.
    void write(std::span<const int> chosen, TupleDesc row, Tuplestorestate *output) const;

private:
    void add_features();

    Service &service_;
    const char *text_;
    Query *requests_;
    TupleDesc request_columns_;
    Vector<Binding> bindings_; // for each part
    Vector<int> features_;     // their places in the service
    TupleDesc columns_ = nullptr;
};

} // namespace feature_ext::serving
