// Answering requests that are given as JSON.
#pragma once

#include "serving/json_fields.h"
#include "serving/service.h"

namespace feature_ext::serving {

struct JsonRequest {
    // Splits a JSON object into names and values. Raises an error unless each key is a field or is listed in
    // pass_through.
    JsonRequest(const Service &service, JsonbContainer *object);

    Vector<const char *> names;
    Vector<JsonbValue> values;
    Jsonb *passed_through = nullptr; // an object with the keys that the answer repeats, if there are any
};

// Answers one JSON object, or each object of an array.
Jsonb *answer(Service &service, Jsonb *input);
// As answer(), but on this node, even if the service's tables are distributed.
Jsonb *answer_here(Service &service, Jsonb *input);

inline bool is_array_of_requests(const Jsonb *input) {
    return JB_ROOT_IS_ARRAY(input) && !JB_ROOT_IS_SCALAR(input);
}

// Visits each element of an array, and passes null for a scalar. An error's context says which element caused
// it.
void for_each_request(JsonbContainer *requests, FunctionRef<void(JsonbContainer *)> visit);

Jsonb *as_json(TupleDesc columns, std::span<const NullableDatum> row);

} // namespace feature_ext::serving
