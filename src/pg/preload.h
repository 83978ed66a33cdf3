// How the library came to be loaded, and what to tell a user who has not preloaded it.
#pragma once

namespace feature_ext {

// Records how the library is being loaded. _PG_init calls this.
void note_loading();

// Whether the library is in shared_preload_libraries, so that its hooks see every session's statements.
bool is_preloaded();

// Whether the extension has its shared memory and its permanent workers. It has none in the servers that
// pg_upgrade starts, since nothing may change in those.
bool may_start_workers();

// The hint on how to preload the library, as an argument for ereport.
int errhint_preload();

} // namespace feature_ext
