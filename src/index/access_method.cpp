// The callbacks of the access method. It has none for scans, so PostgreSQL's planner makes no paths for it.
// plan/paths.h makes them instead.
#include "index/access_method.h"

#include "index/background.h"
#include "index/format/block_map.h"
#include "index/maintenance.h"
#include "pg/nodes.h"

extern "C" {
#include <access/amapi.h>
#include <access/reloptions.h>
#include <access/table.h>
#include <commands/defrem.h>
#include <commands/progress.h>
#include <commands/vacuum.h>
#include <optimizer/cost.h>
}

namespace feature_ext::index {
namespace {

void build_empty(Relation index) {
    create_meta(index, INIT_FORKNUM);
}

// aminsert stores nothing. It only uncovers the row's block, so that queries read that block from the table.
bool insert(Relation index, Datum * /*values*/, bool * /*nulls*/, ItemPointer row, Relation table,
            IndexUniqueCheck /*check*/, bool /*is_unchanged*/, IndexInfo *statement) {
    if (statement->ii_AmCache == nullptr)
        statement->ii_AmCache = make_in<BlockMap>(statement->ii_Context, index);
    const BlockNumber block = ItemPointerGetBlockNumber(row);
    if (static_cast<BlockMap *>(statement->ii_AmCache)->uncover(block) ||
        ItemPointerGetOffsetNumber(row) == FirstOffsetNumber)
        note_uncovered(table, block);
    return false;
}

// ambulkdelete uncovers the blocks of dead rows. The rows leave their segment when it is next merged.
IndexBulkDeleteResult *bulk_delete(IndexVacuumInfo *vacuum, IndexBulkDeleteResult *result,
                                   IndexBulkDeleteCallback is_dead, void *argument) {
    result = result != nullptr ? result : make<IndexBulkDeleteResult>();
    result->tuples_removed += static_cast<double>(uncover_dead_rows(vacuum->index, is_dead, argument));
    return result;
}

// amvacuumcleanup covers the uncovered blocks with a new segment.
IndexBulkDeleteResult *clean_up(IndexVacuumInfo *vacuum, IndexBulkDeleteResult *result) {
    if (vacuum->analyze_only)
        return result;
    Relation table = table_open(vacuum->index->rd_index->indrelid, NoLock);
    cover_blocks(table, vacuum->index, vacuum->strategy, [] { pause_for_vacuum_cost(); });
    table_close(table, NoLock);

    result = result != nullptr ? result : make<IndexBulkDeleteResult>();
    result->num_pages = RelationGetNumberOfBlocks(vacuum->index);
    result->num_index_tuples = 0;
    const Meta meta = read_meta(vacuum->index);
    for (const StoredSegment &segment : meta.live())
        result->num_index_tuples += static_cast<double>(segment.rows);
    return result;
}

void estimate_cost(PlannerInfo * /*root*/, IndexPath * /*path*/, double /*loops*/, Cost *startup, Cost *total,
                   Selectivity *selectivity, double *correlation, double *pages) {
    *startup = *total = disable_cost;
    *selectivity = 1;
    *correlation = *pages = 0;
}

bytea *parse_options(Datum options, bool validates) {
    for (const DefElem *option : each<DefElem>(validates ? untransformRelOptions(options) : NIL))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("unrecognized parameter \"%s\"", option->defname));
    return nullptr;
}

char *name_phase(int64 phase) {
    return const_cast<char *>(phase == PROGRESS_CREATEIDX_SUBPHASE_INITIALIZE ? "initializing"
                              : phase == scanning_table                       ? "scanning table"
                              : phase == writing_segment                      ? "writing segment"
                                                                              : nullptr);
}

} // namespace

bool is_event_index(Relation index) {
    return index->rd_indam != nullptr && index->rd_indam->ambuild == build;
}

} // namespace feature_ext::index

SQL_FUNCTION(feature_ext_event_index_handler) {
    using namespace feature_ext::index;
    IndexAmRoutine *method = makeNode(IndexAmRoutine);
    method->amcanmulticol = true;
    method->amcaninclude = true;
    method->amoptionalkey = true; // else the planner would keep the conditions that a predicate implies
    method->amstorage = true;
    method->amusemaintenanceworkmem = true;
    method->amparallelvacuumoptions = VACUUM_OPTION_NO_PARALLEL;
    method->ambuild = build;
    method->ambuildempty = build_empty;
    method->aminsert = insert;
    method->ambulkdelete = bulk_delete;
    method->amvacuumcleanup = clean_up;
    method->amcostestimate = estimate_cost;
    method->amoptions = parse_options;
    method->ambuildphasename = name_phase;
    method->amvalidate = [](Oid /*operator_class*/) { return true; };
    PG_RETURN_POINTER(method);
}
