// Reading the fields of a request from JSON.
#pragma once

#include "serving/served_view.h"

extern "C" {
#include <utils/jsonb.h>
}

namespace feature_ext::serving {

// Raises an error that names the field. With `reads_milliseconds`, a time may be a number of them since 1970.
NullableDatum read_field(const Field &field, JsonbValue *value, bool reads_milliseconds);

// Calls a function of one of PostgreSQL's polymorphic signatures, which must be told its first argument's
// type.
Datum call_on_record(Oid function, Datum record, Datum other = 0);

} // namespace feature_ext::serving
