#include "index/format/pages.h"

extern "C" {
#include <access/xloginsert.h>
#include <port/pg_crc32c.h>
#include <storage/lmgr.h>
}

namespace feature_ext::index {
namespace {

constexpr BlockNumber meta_block = 0;

void fill_page(Page page, const PageTrailer &trailer, std::span<const char> contents) {
    Assert(contents.size() <= page_capacity);
    PageInit(page, BLCKSZ, sizeof trailer);
    trailer_of(page) = trailer;
    std::ranges::copy(contents, PageGetContents(page));
    // WAL leaves out what follows pd_lower.
    reinterpret_cast<PageHeader>(page)->pd_lower = PageGetContents(page) + contents.size() - page;
}

std::span<const char> bytes_of(const Meta &meta) {
    return {reinterpret_cast<const char *>(&meta), sizeof meta};
}

void fill_meta(Page page, const Meta &meta) {
    fill_page(page, {0, InvalidBlockNumber, checksum_of(bytes_of(meta)), 0, PageKind::meta}, bytes_of(meta));
}

const Meta &meta_in(Relation index, Buffer buffer) {
    const auto &meta = *reinterpret_cast<const Meta *>(PageGetContents(BufferGetPage(buffer)));
    if (meta.magic != Meta::own_magic)
        fail_damaged(index, "Its metapage is not that of an event index.");
    if (meta.version != Meta::own_version)
        ereport(ERROR, errcode(ERRCODE_INDEX_CORRUPTED),
                errmsg("event index \"%s\" has format version %u, but this library reads version %u",
                       RelationGetRelationName(index), meta.version, Meta::own_version),
                errhint("Please REINDEX it."));
    return meta;
}

} // namespace

int Meta::segment_of(Generation generation) const {
    const auto found = std::ranges::lower_bound(live(), generation, {}, &StoredSegment::generation);
    return found != live().end() && found->first_generation <= generation
               ? static_cast<int>(found - live().begin())
               : -1;
}

void fail_damaged(Relation index, const char *detail) {
    ereport(ERROR, errcode(ERRCODE_INDEX_CORRUPTED),
            errmsg("event index \"%s\" is damaged", RelationGetRelationName(index)),
            errdetail_internal("%s", detail), errhint("Please REINDEX it."));
}

uint32 checksum_of(std::span<const char> bytes) {
    pg_crc32c checksum = 0;
    INIT_CRC32C(checksum);
    COMP_CRC32C(checksum, bytes.data(), bytes.size());
    FIN_CRC32C(checksum);
    return checksum;
}

Buffer lock_page(Relation index, BlockNumber block, PageKind kind, bool exclusive) {
    if (block == P_NEW)
        fail_damaged(index, "It refers to a page that cannot exist.");
    const Buffer buffer = ReadBuffer(index, block);
    LockBuffer(buffer, exclusive ? BUFFER_LOCK_EXCLUSIVE : BUFFER_LOCK_SHARE);
    if (trailer_of(BufferGetPage(buffer)).kind != kind)
        fail_damaged(index, psprintf("Page %u is of the wrong kind.", block));
    return buffer;
}

BlockNumber add_page(Relation index) {
    LockRelationForExtension(index, ExclusiveLock);
    const Buffer buffer = ReadBuffer(index, P_NEW);
    UnlockRelationForExtension(index, ExclusiveLock);
    const BlockNumber block = BufferGetBlockNumber(buffer);
    ReleaseBuffer(buffer);
    return block;
}

void write_page(Relation index, BlockNumber block, const PageTrailer &trailer,
                std::span<const char> contents) {
    CHECK_FOR_INTERRUPTS();
    const Buffer buffer = ReadBufferExtended(index, MAIN_FORKNUM, block, RBM_ZERO_AND_LOCK, nullptr);
    GenericXLogState *change = GenericXLogStart(index);
    fill_page(GenericXLogRegisterBuffer(change, buffer, GENERIC_XLOG_FULL_IMAGE), trailer, contents);
    GenericXLogFinish(change);
    UnlockReleaseBuffer(buffer);
}

void create_meta(Relation index, ForkNumber fork) {
    const Buffer buffer = ReadBufferExtended(index, fork, P_NEW, RBM_NORMAL, nullptr);
    if (BufferGetBlockNumber(buffer) != meta_block)
        elog(ERROR, "index \"%s\" already contains data", RelationGetRelationName(index));
    LockBuffer(buffer, BUFFER_LOCK_EXCLUSIVE);
    START_CRIT_SECTION();
    fill_meta(BufferGetPage(buffer), Meta{});
    MarkBufferDirty(buffer);
    // A generic record would not be written for the init fork of an unlogged index.
    if (fork == INIT_FORKNUM || RelationNeedsWAL(index))
        log_newpage_buffer(buffer, true);
    END_CRIT_SECTION();
    UnlockReleaseBuffer(buffer);
}

Meta read_meta(Relation index) {
    const Buffer buffer = lock_page(index, meta_block, PageKind::meta);
    const Meta meta = meta_in(index, buffer);
    const uint32 checksum = trailer_of(BufferGetPage(buffer)).checksum;
    UnlockReleaseBuffer(buffer);
    if (checksum != checksum_of(bytes_of(meta)) || meta.segment_count > meta.segments.size() ||
        meta.retired_count > meta.retired.size())
        fail_damaged(index, "Its metapage has the wrong checksum.");
    return meta;
}

BlockNumber read_map_extent(Relation index, int extent) {
    const Buffer buffer = lock_page(index, meta_block, PageKind::meta);
    const BlockNumber first = meta_in(index, buffer).map_extents[extent];
    UnlockReleaseBuffer(buffer);
    return first;
}

void write_meta(Relation index, Meta &meta) {
    const Buffer buffer = lock_page(index, meta_block, PageKind::meta, true);
    // Read the next XID under the page's lock, so that whoever has seen these segments as live took a
    // snapshot before it.
    for (RetiredSegment &segment : std::span(meta.retired).first(meta.retired_count)) {
        if (!FullTransactionIdIsValid(segment.next_xid))
            segment.next_xid = ReadNextFullTransactionId();
    }
    GenericXLogState *change = GenericXLogStart(index);
    fill_meta(GenericXLogRegisterBuffer(change, buffer, GENERIC_XLOG_FULL_IMAGE), meta);
    GenericXLogFinish(change);
    UnlockReleaseBuffer(buffer);
}

} // namespace feature_ext::index
