#include "index/format/block_map.h"

namespace feature_ext::index {
namespace {

BlockMap::Entries &entries_in(void *page) {
    return *reinterpret_cast<BlockMap::Entries *>(PageGetContents(static_cast<Page>(page)));
}

uint32 checksum_of_entries(const BlockMap::Entries &entries) {
    return checksum_of({reinterpret_cast<const char *>(&entries), sizeof entries});
}

// Locks a page of the map and verifies its checksum, since a damaged entry could silently hide a block's
// rows.
Buffer lock_checked_page(Relation index, BlockNumber block, bool exclusive) {
    const Buffer buffer = lock_page(index, block, PageKind::map, exclusive);
    Page page = BufferGetPage(buffer);
    if (trailer_of(page).checksum != checksum_of_entries(entries_in(page)))
        fail_damaged(index, psprintf("Page %u has the wrong checksum.", block));
    return buffer;
}

} // namespace

uint32 BlockMap::pages_in(const Meta &meta) {
    return (1U << (std::ranges::find(meta.map_extents, 0U) - meta.map_extents.begin())) - 1;
}

void BlockMap::grow(Relation index, Meta &meta, BlockNumber heap_blocks) {
    static constexpr std::array<char, sizeof(Entries)> zeros{};
    for (uint32 pages = 0; (pages = pages_in(meta)) < pages_for(heap_blocks);) {
        BlockNumber &first = meta.map_extents[std::bit_width(pages)];
        for (uint32 page = 0; page <= pages; ++page) {
            const BlockNumber block = add_page(index);
            first = page == 0 ? block : first;
            Assert(block == first + page);
            write_page(index, block, {0, InvalidBlockNumber, checksum_of(zeros), 0, PageKind::map}, zeros);
        }
        write_meta(index, meta);
    }
}

BlockNumber BlockMap::locate(uint32 page) {
    const int extent = static_cast<int>(std::bit_width(page + 1)) - 1;
    if (extents_[extent] == 0)
        extents_[extent] = read_map_extent(index_, extent);
    return extents_[extent] != 0 ? extents_[extent] + (page + 1 - (1U << extent)) : InvalidBlockNumber;
}

BlockMap::Entries BlockMap::read(uint32 page) {
    CHECK_FOR_INTERRUPTS();
    const BlockNumber block = locate(page);
    if (block == InvalidBlockNumber)
        return {};
    const Buffer buffer = lock_checked_page(index_, block, false);
    const Entries entries = entries_in(BufferGetPage(buffer));
    UnlockReleaseBuffer(buffer);
    return entries;
}

void BlockMap::change(uint32 page, FunctionRef<void(Entries &)> edit) {
    const Buffer buffer = lock_checked_page(index_, locate(page), true);
    GenericXLogState *change = GenericXLogStart(index_);
    Page changed = GenericXLogRegisterBuffer(change, buffer, 0);
    Entries &entries = entries_in(changed);
    edit(entries);
    trailer_of(changed).checksum = checksum_of_entries(entries);
    if (entries != entries_in(BufferGetPage(buffer)))
        GenericXLogFinish(change);
    else
        GenericXLogAbort(change);
    UnlockReleaseBuffer(buffer);
}

bool BlockMap::uncover(BlockNumber heap_block) {
    const uint32 page = heap_block / page_entries;
    const uint32 entry = heap_block % page_entries;
    const BlockNumber block = locate(page);
    if (block == InvalidBlockNumber)
        return false;
    const Buffer buffer = lock_page(index_, block, PageKind::map);
    const bool is_covered = entries_in(BufferGetPage(buffer))[entry] != uncovered;
    UnlockReleaseBuffer(buffer);
    if (is_covered)
        change(page, [entry](Entries &entries) { entries[entry] = uncovered; });
    return is_covered;
}

double BlockMap::estimate_coverage(const Meta &meta, BlockNumber heap_blocks) {
    constexpr uint64 most_pages = 16;
    const uint64 pages = pages_for(heap_blocks);
    const uint64 samples = std::min<uint64>(pages, most_pages);
    int64 seen = 0;
    int64 covered = 0;
    for (uint64 sample = 0; sample < samples; ++sample) {
        const auto page = static_cast<uint32>((2 * sample + 1) * pages / (2 * samples));
        const Entries entries = read(page);
        const auto used = std::span(entries).first(std::min(page_entries, heap_blocks - page * page_entries));
        seen += std::ssize(used);
        covered += std::ranges::count_if(used, [last = meta.last_generation()](Generation generation) {
            return generation != uncovered && generation <= last;
        });
    }
    // The sample may miss the table's end, where most new rows are.
    double stored = 0;
    for (const StoredSegment &segment : meta.live())
        stored += segment.heap_blocks;
    return seen > 0 ? std::min(static_cast<double>(covered) / static_cast<double>(seen), stored / heap_blocks)
                    : 1;
}

} // namespace feature_ext::index
