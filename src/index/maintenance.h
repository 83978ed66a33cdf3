// Changes an event index: builds it, covers new blocks, merges segments, and uncovers the blocks of VACUUM's
// dead rows.
#pragma once

#include "index/format/pages.h"
#include "pg/function_ref.h"

extern "C" {
#include <access/genam.h>
#include <nodes/execnodes.h>
}

namespace feature_ext::index {

// The steps that pg_stat_progress_create_index shows. PostgreSQL has taken 1.
enum BuildPhase : uint8 { scanning_table = 2, writing_segment };

// The access method's ambuild.
IndexBuildResult *build(Relation table, Relation index, IndexInfo *definition);

// Writes the rows of the uncovered blocks as a new segment, together with those of the segments that are due
// to be merged. It evaluates the index's expressions, so the caller must have become the table's owner.
// It calls `pause` often, with no page locked.
void cover_blocks(Relation table, Relation index, BufferAccessStrategy strategy, FunctionRef<void()> pause);

// Calls vacuum_delay_point(), whose arguments differ between versions.
void pause_for_vacuum_cost();

// Uncovers the blocks of the rows for which `is_dead` holds, and returns how many rows those are.
int64 uncover_dead_rows(Relation index, IndexBulkDeleteCallback is_dead, void *argument);

} // namespace feature_ext::index
