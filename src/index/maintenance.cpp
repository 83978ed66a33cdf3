#include "index/maintenance.h"

#include "index/format/block_map.h"
#include "index/format/segment_writer.h"
#include "index/rows/merger.h"
#include "index/rows/table_pages.h"

extern "C" {
#include <access/tableam.h>
#include <catalog/pg_class.h>
#include <commands/progress.h>
#include <commands/vacuum.h>
#include <pgstat.h>
#include <postmaster/autovacuum.h>
#include <storage/lmgr.h>
#include <utils/snapmgr.h>
}

namespace feature_ext::index {
namespace {

// Limits the dictionary of a segment's column, since a query loads all of it to read that column.
constexpr size_t dictionary_bytes = size_t{1} << 20;
// A segment is merged with all later ones unless it is this many times as large.
constexpr uint64 size_ratio = 4;

size_t memory_limit() {
#if PG_VERSION_NUM >= 170000
    const bool is_autovacuum = AmAutoVacuumWorkerProcess();
#else
    const bool is_autovacuum = IsAutoVacuumWorkerProcess();
#endif
    return size_t{1024} *
           (is_autovacuum && autovacuum_work_mem != -1 ? autovacuum_work_mem : maintenance_work_mem);
}

// Runs `work` in a memory context of its own, under the index's maintenance lock. Queries and inserts do not
// take that lock.
template <typename Work>
void with_maintenance_lock(Relation index, const Work &work) {
    LockDatabaseObject(RelationRelationId, RelationGetRelid(index), 0, ExclusiveLock);
    MemoryContext memory = new_context(CurrentMemoryContext, "event index maintenance");
    {
        const MemoryScope scope(memory);
        work();
    }
    MemoryContextDelete(memory);
    UnlockDatabaseObject(RelationRelationId, RelationGetRelid(index), 0, ExclusiveLock);
}

// Returns the stored rows that are in blocks which the block map shows as covered now.
ValidRows *covered_rows(Relation index, const Meta &meta) {
    const uint32 pages = BlockMap::pages_in(meta);
    const auto blocks =
        static_cast<BlockNumber>(std::min<uint64>(uint64{pages} * BlockMap::page_entries, MaxBlockNumber));
    auto *valid = make<ValidRows>(blocks);
    BlockMap map(index);
    for (uint32 page = 0; page < BlockMap::pages_for(blocks); ++page) {
        for (BlockNumber block = page * BlockMap::page_entries;
             const Generation generation : map.read(page)) {
            if (const int segment = meta.segment_of(generation); segment >= 0)
                valid->set_all(block, segment);
            ++block;
        }
    }
    return valid;
}

// The segment that is being built. Until publish(), the metapage does not list its generation, so everyone
// else takes a block with that generation for uncovered.
class NextSegment {
public:
    NextSegment(Relation table, Relation index)
        : schema_(index), meta_(read_meta(index)), map_(index), sorter_(schema_, memory_limit()),
          generation_(meta_.last_generation() + 1), heap_blocks_(RelationGetNumberOfBlocks(table)) {
        if (generation_ == BlockMap::uncovered)
            fail_damaged(index, "It has used up its generations.");
        forget_unread_segments(table);
        BlockMap::grow(index, meta_, heap_blocks_);
    }

    const Schema &schema() const { return schema_; }
    Sorter &sorter() { return sorter_; }
    BlockNumber heap_blocks() const { return heap_blocks_; }
    uint32 map_pages() const { return BlockMap::pages_in(meta_); }
    // Whether the metapage can take another segment. It cannot if the lists of live and of retired segments
    // are both full, which a long transaction can cause.
    bool has_room() const {
        return meta_.segment_count < meta_.segments.size() || meta_.retired_count < meta_.retired.size();
    }

    // Gives the new generation to the uncovered blocks on one page of the map, and returns those blocks.
    // Claim a block before reading it, so that a row that arrives later uncovers it again. Every page must be
    // claimed, since an earlier attempt that failed may have left this generation on any block.
    Vector<BlockNumber> claim(uint32 page);
    // Takes back the claim on a block whose rows have not been added.
    void give_up(BlockNumber block);
    // Writes the segment, merged with those that are due, and lists it in the metapage. Returns its number of
    // rows.
    int64 publish(FunctionRef<void(int64)> on_progress);

private:
    void forget_unread_segments(Relation table);
    uint32 first_to_merge(const ValidRows &valid) const;

    Schema schema_;
    Meta meta_;
    BlockMap map_;
    Sorter sorter_;
    Generation generation_;
    BlockNumber heap_blocks_;
    BlockNumber claimed_ = 0;
};

// Drops the retired segments that no snapshot can still be reading. That frees their pages.
void NextSegment::forget_unread_segments(Relation table) {
    const std::span<RetiredSegment> waiting = std::span(meta_.retired).first(meta_.retired_count);
    const auto unread = std::ranges::remove_if(waiting, [table](const RetiredSegment &segment) {
        return GlobalVisCheckRemovableFullXid(table, segment.next_xid);
    });
    meta_.retired_count -= unread.size();
    if (!unread.empty())
        write_meta(schema_.index(), meta_);
}

Vector<BlockNumber> NextSegment::claim(uint32 page) {
    Vector<BlockNumber> blocks;
    blocks.reserve(BlockMap::page_entries);
    map_.change(page, [&](BlockMap::Entries &entries) {
        for (uint64 block = uint64{page} * BlockMap::page_entries; Generation & entry : entries) {
            if (block >= heap_blocks_) {
                entry = BlockMap::uncovered;
            } else if (meta_.segment_of(entry) < 0) {
                entry = generation_;
                blocks.push_back(static_cast<BlockNumber>(block));
            }
            ++block;
        }
    });
    claimed_ += blocks.size();
    return blocks;
}

void NextSegment::give_up(BlockNumber block) {
    Assert(claimed_ > 0);
    map_.uncover(block);
    --claimed_;
}

// Returns the first of the segments to merge into the new one. They must be the latest, since a segment has a
// range of generations. A segment is due if it is small beside the later ones or beside its stale blocks.
uint32 NextSegment::first_to_merge(const ValidRows &valid) const {
    const auto room = static_cast<uint32>(meta_.retired.size() - meta_.retired_count);
    uint32 first = std::min<uint32>(meta_.segment_count, meta_.segments.size() - 1);
    uint64 later_blocks = claimed_;
    for (uint32 merged = 1; merged <= std::min(room, meta_.segment_count); ++merged) {
        const uint32 number = meta_.segment_count - merged;
        const uint64 blocks = valid.whole_blocks(static_cast<int>(number));
        const uint64 stale = meta_.segments[number].heap_blocks - blocks;
        if (blocks < size_ratio * std::max(later_blocks, stale))
            first = number;
        later_blocks += blocks;
    }
    return first;
}

int64 NextSegment::publish(FunctionRef<void(int64)> on_progress) {
    const ValidRows &valid = *covered_rows(schema_.index(), meta_);
    const uint32 first = first_to_merge(valid);
    if (claimed_ == 0 && first == meta_.segment_count)
        return 0;

    StoredSegment segment{generation_, generation_, claimed_, 0, 0, {}, {}};
    PageWriter pages(schema_.index(), meta_, generation_);
    Vector<MergeInput> inputs;
    for (int number = static_cast<int>(first); const StoredSegment &merged : meta_.live().subspan(first)) {
        inputs.push_back({open_segment(schema_, merged), &valid, number});
        segment.first_generation = std::min(segment.first_generation, merged.first_generation);
        segment.heap_blocks += valid.whole_blocks(number++);
        meta_.retired[meta_.retired_count++] = {
            {InvalidTransactionId}, merged.page_list, merged.generation, merged.pages};
    }
    sorter_.finish(inputs);

    SegmentWriter writer(schema_, pages, dictionary_bytes);
    merge_into(writer, schema_, inputs, on_progress);
    segment.footer = writer.finish();
    segment.rows = writer.rows();
    pages.finish(segment);
    sorter_.close();

    Assert(first < meta_.segments.size());
    meta_.segments[first] = segment;
    meta_.segment_count = first + 1;
    write_meta(schema_.index(), meta_);
    return segment.rows;
}

} // namespace

void pause_for_vacuum_cost() {
#if PG_VERSION_NUM >= 180000
    vacuum_delay_point(false);
#else
    vacuum_delay_point();
#endif
}

IndexBuildResult *build(Relation table, Relation index, IndexInfo *definition) {
    if (table->rd_tableam != GetHeapamTableAmRoutine())
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("an event index needs a table of the access method \"heap\""));
    auto *result = make<IndexBuildResult>();
    create_meta(index, MAIN_FORKNUM);
    with_maintenance_lock(index, [&] {
        NextSegment &next = *make<NextSegment>(table, index);
        for (uint32 page = 0; page < next.map_pages(); ++page)
            next.claim(page);

        pgstat_progress_update_param(PROGRESS_CREATEIDX_SUBPHASE, scanning_table);
        const auto add_row = [](Relation, ItemPointer row, Datum *values, bool *nulls, bool, void *sorter) {
            static_cast<Sorter *>(sorter)->add(
                values, nulls, address_of(ItemPointerGetBlockNumber(row), ItemPointerGetOffsetNumber(row)));
        };
        if (next.heap_blocks() > 0)
            result->heap_tuples =
                table_index_build_range_scan(table, index, definition, false, false, true, 0,
                                             next.heap_blocks(), add_row, &next.sorter(), nullptr);

        pgstat_progress_update_param(PROGRESS_CREATEIDX_SUBPHASE, writing_segment);
        pgstat_progress_update_param(PROGRESS_CREATEIDX_TUPLES_TOTAL, next.sorter().rows());
        result->index_tuples = static_cast<double>(next.publish(
            [](int64 rows) { pgstat_progress_update_param(PROGRESS_CREATEIDX_TUPLES_DONE, rows); }));
    });
    return result;
}

void cover_blocks(Relation table, Relation index, BufferAccessStrategy strategy, FunctionRef<void()> pause) {
    // CREATE INDEX CONCURRENTLY is still at work, or has failed.
    if (!index->rd_index->indisvalid)
        return;
    with_maintenance_lock(index, [&] {
        NextSegment &next = *make<NextSegment>(table, index);
        if (!next.has_room())
            return;
        TablePages &pages = *make<TablePages>(next.schema(), table, all_columns(next.schema()), strategy);
        for (uint32 page = 0; page < next.map_pages(); ++page) {
            for (const BlockNumber block : next.claim(page)) {
                pause();
                if (pages.load_live(block))
                    pages.add_to(next.sorter(), true);
                else
                    next.give_up(block);
            }
        }
        pages.close();
        next.publish([pause](int64 /*rows*/) { pause(); });
    });
}

int64 uncover_dead_rows(Relation index, IndexBulkDeleteCallback is_dead, void *argument) {
    int64 dead = 0;
    with_maintenance_lock(index, [&] {
        const Schema &schema = *make<Schema>(index);
        const Meta meta = read_meta(index);
        const ValidRows *valid = covered_rows(index, meta);
        BlockMap map(index);
        for (int number = 0; const StoredSegment &stored : meta.live()) {
            const MergeInput input{open_segment(schema, stored), valid, number++};
            Merger &rows =
                *make<Merger>(schema, std::span(&input, 1), bms_make_singleton(schema.address_column()));
            rows.seek({});
            while (const Batch *batch = rows.next()) {
                pause_for_vacuum_cost();
                for (const RowAddress address :
                     std::span(batch->columns[schema.address_column()].values, batch->rows)) {
                    ItemPointerData row;
                    ItemPointerSet(&row, block_of(address), offset_of(address));
                    if (is_dead(&row, argument)) {
                        map.uncover(block_of(address));
                        ++dead;
                    }
                }
            }
        }
    });
    return dead;
}

} // namespace feature_ext::index
