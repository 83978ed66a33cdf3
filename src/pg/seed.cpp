#include "pg/seed.h"

#include "pg/postgres.h"

#include <utility>

extern "C" {
#include <catalog/objectaccess.h>
#include <utils/fmgroids.h>
#include <utils/guc_tables.h>
}

namespace feature_ext {
namespace {

bool may_be_set = true;
object_access_hook_type next_access_hook = nullptr;
GucRealAssignHook assign_seed = nullptr;

void on_object_access(ObjectAccessType access, Oid catalog, Oid object, int part, void *details) {
    if (access == OAT_FUNCTION_EXECUTE && object == F_SETSEED)
        may_be_set = true;
    if (next_access_hook != nullptr)
        next_access_hook(access, catalog, object, part, details);
}

void on_assign_seed(double seed, void *extra) {
    may_be_set = true;
    assign_seed(seed, extra);
}

config_generic *seed_setting() {
#if PG_VERSION_NUM >= 160000
    return find_option("seed", false, false, ERROR);
#else
    return *std::ranges::find(std::span(get_guc_variables(), GetNumConfigOptions()), std::string_view("seed"),
                              &config_generic::name);
#endif
}

} // namespace

void watch_seed() {
    if (!process_shared_preload_libraries_in_progress)
        return;
    may_be_set = false;
    next_access_hook = std::exchange(object_access_hook, on_object_access);
    assign_seed = std::exchange(reinterpret_cast<config_real *>(seed_setting())->assign_hook, on_assign_seed);
}

bool seed_may_be_set() {
    return may_be_set;
}

} // namespace feature_ext
