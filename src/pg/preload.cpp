#include "pg/preload.h"

#include "pg/postgres.h"

extern "C" {
#include <commands/extension.h>
}

namespace feature_ext {
namespace {

bool was_preloaded = false;

} // namespace

void note_loading() {
    was_preloaded = process_shared_preload_libraries_in_progress;
    // CREATE EXTENSION is the only chance to warn, because a session that has not loaded the library accepts
    // SET for its settings silently.
    if (creating_extension)
        ereport(WARNING, errmsg("the server did not preload feature_ext"),
                errdetail("Jobs will not run. Until a session has loaded the library, it ignores "
                          "feature_ext.dialect and does not use FeatureWindow."),
                errhint_preload());
}

bool is_preloaded() {
    return was_preloaded;
}

bool may_start_workers() {
    return was_preloaded && !IsBinaryUpgrade;
}

int errhint_preload() {
    return errhint("Add the line shared_preload_libraries = 'feature_ext' to postgresql.conf, or add "
                   "feature_ext to the list that is there, and restart the server.");
}

} // namespace feature_ext
