// Answering requests that are given as JSON.
#pragma once

#include "serving/json_fields.h"
#include "serving/service.h"

namespace feature_ext::serving {

struct Request {
    // Raises an error unless it is an object whose keys are fields, or are passed through.
    Request(const Service &service, JsonbContainer *object);

    Vector<const char *> names;
    Vector<JsonbValue> values;
    Jsonb *passed_through = nullptr; // an object with the keys that the answer repeats, if there are any
};

// For an object, or for each of an array.
Jsonb *answer(Service &service, Jsonb *input);
// Likewise, but it calls no other node of Citus.
Jsonb *answer_here(Service &service, Jsonb *input);

inline bool is_array_of_requests(const Jsonb *input) {
    return JB_ROOT_IS_ARRAY(input) && !JB_ROOT_IS_SCALAR(input);
}

// A scalar is visited as null. An error says which request it is about.
void for_each_request(JsonbContainer *requests, FunctionRef<void(JsonbContainer *)> visit);

Jsonb *as_json(TupleDesc columns, std::span<const NullableDatum> row);

} // namespace feature_ext::serving
