// What happens when the server loads the library.
#include "datasets/leak_check.h"
#include "datasets/limits.h"
#include "dialect/hooks.h"
#include "hooks.h"
#include "index/background.h"
#include "index/plan/paths.h"
#include "jobs/hooks.h"
#include "journeys/plan/hooks.h"
#include "nodes/aggregate/hooks.h"
#include "nodes/asof/hooks.h"
#include "nodes/window/hooks.h"
#include "pg/postgres.h"
#include "pg/preload.h"
#include "relay/relay.h"
#include "serving/request_log.h"
#include "snapshots/hooks.h"
#include "snapshots/reserve_sealer.h"
#include "templates/typed_block.h"

extern "C" {
#include <utils/guc.h>

PG_MODULE_MAGIC;

// NOLINTNEXTLINE(bugprone-reserved-identifier): PostgreSQL chose the name.
PGDLLEXPORT void _PG_init() {
    feature_ext::note_loading();
    feature_ext::window::initialize();
    feature_ext::index::install_planning();
    feature_ext::index::install_background_maintenance();
    feature_ext::join::initialize();
    feature_ext::aggregate::initialize();
    feature_ext::journeys::initialize();
    feature_ext::snapshots::initialize();
    feature_ext::relay::initialize();
    feature_ext::dialect::initialize();
    feature_ext::templates::initialize();
    feature_ext::serving::define_log_settings();
    feature_ext::jobs::initialize();
    feature_ext::snapshots::register_reserve_sealer();
    feature_ext::datasets::define_limits();
    feature_ext::datasets::register_with_leak_check();
    feature_ext::install_hooks();
    MarkGUCPrefixReserved("feature_ext");
}
}
