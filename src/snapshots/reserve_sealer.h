// A sealer that keeps its place among max_worker_processes, for when parallel queries or jobs have taken all
// others. A worker can connect only once, so it serves one request and ends, and the postmaster starts it
// anew.
#pragma once

#include "pg/postgres.h"

extern "C" {
#include <storage/dsm.h>
}

namespace feature_ext::snapshots {

// Does nothing unless the library is being preloaded.
void register_reserve_sealer();

// The two steps by which the postmaster sets up shared memory.
void request_sealer_state();
void attach_sealer_state();

// Hands a request to the reserve sealer. Returns false if that is busy or not running.
bool call_reserve_sealer(dsm_handle request);

// In the reserve sealer, waits for a request and returns it.
dsm_handle wait_for_call();

} // namespace feature_ext::snapshots
