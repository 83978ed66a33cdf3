// Sends requests to the nodes that have their keys' shards, and gives the answers in the order of the
// requests. The service has a distribution.
#pragma once

#include "serving/training_set.h"

extern "C" {
#include <utils/jsonb.h>
}

namespace feature_ext::serving {

// Answers one JSON object, or each object of an array.
Jsonb *answer_on_shards(const Service &service, Jsonb *input);

// A shard's task is the training set's kind, null if it has none, or this name, which asks for each request's
// StoredMatch.
inline constexpr const char *task_of_matching = "matches";
TupleDesc columns_of_matching();

// Visits each request in order, with its row of `result`.
void run_on_shards(const Service &service, const char *task, TupleDesc request_columns, RequestSource source,
                   TupleDesc result, TrainingVisit visit);

} // namespace feature_ext::serving
