// The log of requests: feature_ext.log_request writes it, and feature_ext.request_report reads it.
#pragma once

#include "pg/memory.h"

extern "C" {
#include <datatype/timestamp.h>
#include <utils/jsonb.h>
}

namespace feature_ext::serving {

void define_log_settings();

// Moves to a restored version the requests that were logged for its view before DROP ... CASCADE took that.
void pass_log_on(Oid old_view, TimestampTz dropped_at, Oid version);

struct LoggedRequest {
    Jsonb *input;
    Jsonb *answer;
    const char *time_zone; // of the session, in which times were read and written
    const char *shape;     // equal for two requests if their zones and their keys are
};

// The newest requests to a version that have not expired, sorted by shape. The caller must check the user's
// rights.
Vector<LoggedRequest> logged_requests(Oid version, TimestampTz since, int limit);

} // namespace feature_ext::serving
