// Reading the fields of a request from JSON.
#pragma once

#include "serving/served_view.h"

extern "C" {
#include <pgtime.h>
#include <utils/jsonb.h>
}

namespace feature_ext::serving {

// Converts a JSON value to the field's type, or raises an error that names the field. With
// `reads_milliseconds`, a time may be a number of milliseconds since 1970. Times with no zone are in `zone`.
// If that is null, a field whose type has no zone accepts no offset but UTC's.
NullableDatum read_field(const RequestField &field, JsonbValue *value, bool reads_milliseconds, pg_tz *zone);

// Calls a polymorphic function, such as to_jsonb, on a record. Such a function reads its argument's type from
// the call's expression, which this supplies.
Datum call_on_record(Oid function, Datum record, Datum other = 0);

} // namespace feature_ext::serving
