// The tables of schema feature_ext take no part in logical replication, as system catalogs take none. Their
// rows name this database's roles and tables, and a subscriber would run the jobs among them.
//
// A publisher sends none of their changes and lists them in no publication. A subscriber leaves them out of
// its subscriptions, in case its publisher does list them.
#pragma once

#include "pg/hook_calls.h"

namespace feature_ext::replication {

// An event trigger normally hides new tables. This hook does so under pg_upgrade, which creates the tables
// before the trigger.
void run_and_hide_own_tables(const UtilityCall &call, NextUtility next);

} // namespace feature_ext::replication
