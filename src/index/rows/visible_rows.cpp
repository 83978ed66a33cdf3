#include "index/rows/visible_rows.h"

#include "index/format/block_map.h"
#include "index/rows/table_pages.h"

extern "C" {
#include <access/visibilitymap.h>
#include <access/xact.h>
#include <storage/predicate.h>
#include <utils/snapmgr.h>
}

namespace feature_ext::index {
namespace {

bool may_trust_visibility_map() {
#if PG_VERSION_NUM < 170000
    // Only a heap page can tell that the snapshot is too old.
    if (old_snapshot_threshold >= 0)
        return false;
#endif
    // Under SERIALIZABLE, a writer looks for predicate locks before it clears the block's all-visible bit. A
    // reader could slip between the two steps unless it takes the buffer lock.
    return !IsolationIsSerializable();
}

} // namespace

BlockNumber estimate_blocks_read(Relation table, BlockNumber heap_blocks) {
    BlockNumber all_visible = 0;
    if (may_trust_visibility_map())
        visibilitymap_count(table, &all_visible, nullptr);
    return heap_blocks - std::min(all_visible, heap_blocks);
}

VisibleRows::VisibleRows(const Schema &schema, Relation table, Snapshot snapshot, const Meta &meta,
                         std::span<const Segment *const> segments, const WantedRows &wanted)
    : schema_(schema), table_(table), snapshot_(snapshot), bytes_(wanted.bytes),
      wants_ctids_(bms_is_member(schema.address_column(), wanted.columns)),
      orders_ties_(wanted.entity == nullptr), trusts_visibility_map_(may_trust_visibility_map()),
      sorter_(make<Sorter>(schema, wanted.bytes / 2, wanted.entity)) {
    if (!IsMVCCSnapshot(snapshot))
        elog(ERROR, "an event index can only be read with an MVCC snapshot");
    PredicateLockRelation(table, snapshot);
    heap_blocks_ = RelationGetNumberOfBlocks(table);
    valid_ = make<ValidRows>(heap_blocks_);
    for (const Segment *segment : segments)
        inputs_.push_back({segment, valid_, static_cast<int>(inputs_.size())});

    const bool is_large = heap_blocks_ > static_cast<BlockNumber>(NBuffers / 4);
    TablePages &pages = *make<TablePages>(schema, table, wanted.columns,
                                          is_large ? GetAccessStrategy(BAS_BULKREAD) : nullptr);
    for (uint32 map_page = 0; map_page < BlockMap::pages_for(heap_blocks_); ++map_page)
        check_blocks(meta, map_page, pages);
    pages.close();
    if (BufferIsValid(visibility_page_))
        ReleaseBuffer(visibility_page_);

    for (MergeInput &input : inputs_) {
        if (valid_->whole_blocks(input.number) == meta.segments[input.number].heap_blocks)
            input.valid = nullptr;
    }
    sorter_->finish(inputs_);
}

// Handles the blocks on one page of the block map: marks their valid stored rows, or reads them from the
// table.
void VisibleRows::check_blocks(const Meta &meta, uint32 map_page, TablePages &pages) {
    const BlockNumber first = map_page * BlockMap::page_entries;
    const BlockNumber count = std::min(BlockMap::page_entries, heap_blocks_ - first);
    BlockMap map(schema_.index());
    const BlockMap::Entries before = map.read(map_page);
    for (BlockNumber entry = 0; entry < count; ++entry) {
        if (const int segment = meta.segment_of(before[entry]); segment >= 0)
            check_block(first + entry, segment, pages);
    }

    // VACUUM uncovers a block before it frees a line pointer. So if the entry is still the same, what we have
    // seen of the block was about the segment's rows.
    pg_read_barrier();
    const BlockMap::Entries after = map.read(map_page);
    for (BlockNumber entry = 0; entry < count; ++entry) {
        if (after[entry] != before[entry])
            valid_->set_none(first + entry);
        if (valid_->has_none(first + entry)) {
            pages.load_visible(first + entry, snapshot_);
            pages.add_to(*sorter_, false);
        }
    }
}

// Marks the valid rows of a covered block. Marks none if the block must be read from the table.
void VisibleRows::check_block(BlockNumber block, int segment, TablePages &pages) {
    // A HOT update changes a row's ctid, and neither the index nor the visibility map learns of that.
    const bool needs_ctids = wants_ctids_ || (orders_ties_ && inputs_[segment].segment->has_ties_in(block));
    if ((trusts_visibility_map_ && !needs_ctids && VM_ALL_VISIBLE(table_, block, &visibility_page_)) ||
        pages.is_plainly_visible(block, snapshot_))
        return valid_->set_all(block, segment);

    const TablePages::BlockVisibility &view = pages.load_visible(block, snapshot_);
    // A segment may lack rows that were deleted before it was written.
    if (view.has_old || (view.has_moved && needs_ctids))
        return;
    if (view.is_whole)
        valid_->set_all(block, segment);
    else if (valid_->partial_bytes() < bytes_ / 4)
        valid_->set_some(block, segment, view.roots);
}

void VisibleRows::close() {
    sorter_->close();
}

IndexReader::IndexReader(const Schema &schema, Relation table, Snapshot snapshot, const Bitmapset *wanted,
                         size_t bytes) {
    const Meta meta = read_meta(schema.index());
    Vector<const Segment *> segments;
    for (const StoredSegment &stored : meta.live())
        segments.push_back(open_segment(schema, stored));
    visible_ = make<VisibleRows>(schema, table, snapshot, meta, segments, WantedRows{wanted, nullptr, bytes});
    merger_ = make<Merger>(schema, visible_->inputs(), wanted);
}

} // namespace feature_ext::index
