// Makes paths that read tables through their event indexes. FeatureWindow, LastJoin and BatchAggregate ask
// for them here, since the index offers none to PostgreSQL's planner.
#pragma once

#include "pg/function_ref.h"
#include "pg/memory.h"

extern "C" {
#include <nodes/pathnodes.h>
}

namespace feature_ext::index {

// Grouping keys: some expressions, and the equality operator of each.
struct GroupingKeys {
    List *expressions = NIL;
    List *equality_operators = NIL; // of OIDs
};

// What a plan node needs from a scan.
struct ScanRequest {
    // The columns to return. A ctid among them makes the scan look at every block of the table.
    PathTarget *target;
    // What the consumer would like the rows to be grouped by.
    GroupingKeys entity = {};
    // For each of these sets of keys, rows that are equal in it must come in the order of a sequential scan.
    Vector<GroupingKeys> ordered_ties = {};
    // Conditions on the relation that the scan must not apply. They are allowed only if the relation is a
    // table.
    List *left_out = NIL;
};

struct ScanPath {
    Path *path = nullptr; // not partial: a DividedScan divides it by ranges of entities
    // Whether the rows of each entity come together, within one such range, and in the order of the index's
    // time.
    bool is_grouped = false;
    bool may_run_in_workers = true; // false if an index's expressions are not parallel safe
    // Why there is no path. Null if no table has an event index.
    const char *reason = nullptr;
    bool lacks_tie_order = false; // whether ScanRequest::ordered_ties ruled out an index
};

// Callbacks for a join that keeps the order of its left rows, so that the left side can be read from an
// index. LastJoin supplies them, since this layer cannot include its headers.
struct JoinMethods {
    // Returns such a join among the relation's paths, or null.
    Path *(*find)(const RelOptInfo *relation);
    RelOptInfo *(*left_of)(const Path *join);
    // Returns a copy of the join that gives the `needed` expressions, and whose left rows come from the path
    // that `scan` makes. Returns null if `scan` does.
    Path *(*with_left)(Path *join, const List *needed, FunctionRef<Path *(PathTarget *)> scan);
};

// Call this before the first such join is planned.
void set_join_methods(const JoinMethods &methods);

// Whether the relation is a table with any event index, or is made of one by Appends, subqueries or such
// joins.
bool has_event_index(PlannerInfo *root, RelOptInfo *relation);

// Makes a path that applies the relation's own conditions. In an Append, a table that has no suitable index
// is read sequentially.
ScanPath make_scan_path(PlannerInfo *root, RelOptInfo *relation, const ScanRequest &request);

bool is_scan_path(const Path *path);

// Defines feature_ext.enable_event_index, and registers the node.
void install_planning();

} // namespace feature_ext::index
