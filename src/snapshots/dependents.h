// Tables, columns and triggers that a command creates or drops, directly or by CASCADE. What a drop means is
// known only once the command is over: a partition may go alone, or with its whole table.
#pragma once

#include "pg/hook_calls.h"

namespace feature_ext::snapshots {

void install_object_callbacks();
void note_object(const ObjectAccess &access);

// Starts watching for the rest of the transaction. Before this call, note_object() does nothing.
void watch_objects();

// Acts on what was created or dropped, or refuses it. It is called at the end of a command.
void check_watched_objects();

} // namespace feature_ext::snapshots
