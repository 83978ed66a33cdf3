// Brings new rows into event indexes without a command. A transaction that has uncovered enough blocks starts
// a background worker when it commits or prepares. The worker maintains all event indexes of the database.
#pragma once

#include "pg/postgres.h"

extern "C" {
#include <storage/block.h>
#include <utils/relcache.h>
}

namespace feature_ext::index {

// Defines feature_ext.maintain_event_indexes.
void install_background_maintenance();

// aminsert calls this for a block of the table that is new, or was covered until now.
void note_uncovered(Relation table, BlockNumber block);

} // namespace feature_ext::index
