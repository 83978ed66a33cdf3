// The pages of an event index, and its metapage. Every change is logged with a generic WAL record.
#pragma once

#include "pg/memory.h"

extern "C" {
#include <access/generic_xlog.h>
#include <access/transam.h>
#include <storage/bufmgr.h>
#include <utils/rel.h>
}

namespace feature_ext::index {

// Each new segment of an index gets the next generation, starting from 1.
using Generation = uint32;

enum class PageKind : uint16 { meta = 0xFE01, map, data };

// The special space of every page.
struct PageTrailer {
    Generation generation; // of the segment that a data page belongs to
    BlockNumber next;      // that segment's next page
    uint32 checksum;       // of the contents of the metapage, or of a page of the block map
    uint16 unused;
    PageKind kind; // last, where tools look for the kind of an index page
};

inline constexpr size_t page_capacity =
    BLCKSZ - MAXALIGN(SizeOfPageHeaderData) - MAXALIGN(sizeof(PageTrailer));

inline PageTrailer &trailer_of(void *page) {
    return *reinterpret_cast<PageTrailer *>(static_cast<char *>(page) + BLCKSZ -
                                            MAXALIGN(sizeof(PageTrailer)));
}

// Where some bytes of a segment are stored.
struct Blob {
    uint64 address;
    uint32 bytes;
    uint32 checksum;
};

// A segment's entry in the metapage.
struct StoredSegment {
    // The segment has the rows of the heap blocks whose entries in the block map lie in this range of
    // generations.
    Generation first_generation;
    Generation generation;
    BlockNumber heap_blocks; // the number of those blocks when the segment was written
    BlockNumber pages;
    int64 rows;
    Blob footer;
    Blob page_list;
};

// A segment that was merged into another. Queries may still be reading it.
struct RetiredSegment {
    FullTransactionId next_xid; // the next transaction ID at the time of the merge
    Blob page_list;
    Generation generation;
    BlockNumber pages;
};

// The contents of the metapage.
struct Meta {
    static constexpr uint32 own_magic = 0x45564958;
    static constexpr uint32 own_version = 1;

    std::span<const StoredSegment> live() const { return std::span(segments).first(segment_count); }
    std::span<const RetiredSegment> retired_segments() const {
        return std::span(retired).first(retired_count);
    }
    Generation last_generation() const { return segment_count > 0 ? live().back().generation : 0; }
    // Returns the index in live() of the segment whose range has this generation, or -1.
    int segment_of(Generation generation) const;

    uint32 magic = own_magic;
    uint32 version = own_version;
    uint32 segment_count = 0;
    uint32 retired_count = 0;
    // The first page of each extent of the block map, or 0 until it is needed. Extent n has 2^n pages.
    std::array<BlockNumber, 26> map_extents{};
    std::array<StoredSegment, BLCKSZ / 256> segments{}; // the oldest first
    std::array<RetiredSegment, BLCKSZ / 64> retired{};
};

static_assert(sizeof(Meta) <= page_capacity && std::has_unique_object_representations_v<Meta>);

[[noreturn]] void fail_damaged(Relation index, const char *detail);
uint32 checksum_of(std::span<const char> bytes);

// Returns the buffer pinned and locked, or raises an error if the page is of another kind.
Buffer lock_page(Relation index, BlockNumber block, PageKind kind, bool exclusive = false);
// Adds an empty page to the file.
BlockNumber add_page(Relation index);
// Replaces a page, whatever it held.
void write_page(Relation index, BlockNumber block, const PageTrailer &trailer,
                std::span<const char> contents);

void create_meta(Relation index, ForkNumber fork);
Meta read_meta(Relation index);
// Reads one element of Meta::map_extents. Inserts use this, to avoid copying and checksumming the whole page.
BlockNumber read_map_extent(Relation index, int extent);
// Writes the metapage, and sets next_xid in retired segments that lack it. The caller must hold the
// maintenance lock.
void write_meta(Relation index, Meta &meta);

} // namespace feature_ext::index
