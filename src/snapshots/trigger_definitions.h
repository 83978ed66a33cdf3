// Creates, drops and updates the triggers of a tracked table. Each function takes a table with its
// partitions.
#pragma once

#include "snapshots/catalog.h"

extern "C" {
#include <utils/relcache.h>
}

namespace feature_ext::snapshots {

// These three run as the current user, who must own the table and its partitions. PostgreSQL copies row
// triggers to each new partition, but not TRUNCATE triggers.
void add_row_triggers(Oid table);
void add_truncate_triggers(Oid table);
void remove_triggers(Oid table);

// Renames the trigger that stamps updated rows, if a user's BEFORE UPDATE trigger would fire after it.
void keep_restamp_trigger_last(Oid table);
bool may_fire_after_restamp(const char *trigger);

// Adds the trigger that a table needs if a subscription writes it: an apply worker inserts a row that moves
// between partitions with the stamp that it had. Other tables go without this trigger, because it makes COPY
// insert rows one by one.
void add_subscriber_trigger(Oid table);

// Replaces those triggers that are still as version 0.1.0 made them.
void update_triggers(Oid table);

// Whether the running command is one that this file issued.
bool is_defining_triggers();

bool is_tracking_trigger(const char *name);

// Whether a single table or partition has the triggers of a tracked table.
bool has_tracking_triggers(Relation table);

// Whether the table's triggers accept an updated row that keeps its stamp, which those of 0.1.0 do not.
bool accepts_unchanged_rows(Relation table);
// Whether a trigger of the user's, on this table or on one that it is a partition of, is given updated rows.
bool shows_updated_rows(Relation table);

} // namespace feature_ext::snapshots
