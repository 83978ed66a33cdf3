// Works out how much of a query level's rows the rest of the statement reads. PostgreSQL's own tuple_fraction
// does not tell: it is zero below a join, in a WITH query, under a run condition and in a function.
#pragma once

#include "pg/hook_calls.h"
#include "pg/nodes.h"

extern "C" {
#include <nodes/pathnodes.h>
}

namespace feature_ext::window {

// How much of the rows is read, from the least to the most.
enum class Demand : uint8_t {
    part,    // a LIMIT, a cursor, EXISTS or a run condition is there to stop early
    unknown, // a join, the readers of a WITH query, or a function may stop early
    client,  // the rows go to the client, which expects all of them but may want the first ones soon
    all,
};

// What is known of the steps that consume some rows.
struct Consumers {
    Demand demand;
    bool want_order = false; // an ORDER BY could use the order in which PostgreSQL's plan gives the rows
};

// Describes the consumers of a query level's windows, which PostgreSQL would compute by one of `paths`.
Consumers consumers_of_windows(PlannerInfo *root, const List *paths);

// The demand for the rows of a join, whose outer side is `left`.
Demand demand_for_join(PlannerInfo *root, const RelOptInfo *join, const RelOptInfo *left);

// Whether the level may run many times, as it does if it refers to an outer query's row.
bool is_rescanned(const PlannerInfo *root);

// A ProcessUtility hook. It notes commands such as CREATE TABLE AS, which read all of their query's rows.
void run_and_note_demand(const UtilityCall &call, NextUtility next);

} // namespace feature_ext::window
