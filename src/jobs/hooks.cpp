#include "jobs/hooks.h"

#include "jobs/board.h"
#include "jobs/settings.h"
#include "jobs/wakeups.h"
#include "pg/worker.h"

namespace feature_ext::jobs {

void install_hooks() {
    define_settings();
    // pg_upgrade starts both servers, and nothing may change in them.
    if (!process_shared_preload_libraries_in_progress || IsBinaryUpgrade)
        return;
    reserve_board();
    install_wakeups();
    register_permanent_worker({"feature_ext_launch", "feature_ext launcher", InvalidOid, InvalidOid});
}

} // namespace feature_ext::jobs
