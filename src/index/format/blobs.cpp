#include "index/format/blobs.h"

#include "index/format/block_map.h"
#include "kernels/stored_column.h"

extern "C" {
#include <access/xlog.h>
}

namespace feature_ext::index {
namespace {

uint32 size_of(std::span<const char> bytes) {
    if (bytes.size() > PG_UINT32_MAX)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("values are too long for an event index"));
    return static_cast<uint32>(bytes.size());
}

} // namespace

std::span<char> BlobBuffer::with_room(size_t bytes) {
    if (data_ == nullptr || bytes > capacity_) {
        capacity_ = bytes + bytes / 8;
        data_ = resize_array(memory_, data_, capacity_ + kernels::stored_alignment);
    }
    std::fill_n(data_ + bytes, kernels::stored_alignment, 0);
    return {data_, bytes};
}

std::span<const char> TemporaryBlobs::read(const Blob &blob, BlobBuffer &buffer) {
    if (in_memory_)
        return {DatumGetPointer(blob.address), blob.bytes};
    const std::span<char> bytes = buffer.with_room(blob.bytes);
    file_.read(static_cast<int64>(blob.address), bytes);
    return bytes;
}

Blob TemporaryBlobs::write(std::span<const char> bytes) {
    Blob blob{static_cast<uint64>(file_.size()), size_of(bytes), 0};
    if (in_memory_) {
        char *copy = make_array<char>(memory_, bytes.size() + kernels::stored_alignment);
        std::fill_n(std::ranges::copy(bytes, copy).out, kernels::stored_alignment, 0);
        blob.address = PointerGetDatum(copy);
    } else {
        file_.append(as_bytes(bytes));
    }
    return blob;
}

BlockNumber PageReader::copy_from(BlockNumber block, size_t offset, std::span<char> target) const {
    CHECK_FOR_INTERRUPTS();
    if (block >= size_)
        fail_damaged(index_, psprintf("It refers to page %u, which does not exist.", block));
    const Buffer buffer = lock_page(index_, block, PageKind::data);
    const PageTrailer trailer = trailer_of(BufferGetPage(buffer));
    std::copy_n(PageGetContents(BufferGetPage(buffer)) + offset, target.size(), target.begin());
    UnlockReleaseBuffer(buffer);

    // Without hot_standby_feedback, the primary may reuse pages that a standby's snapshot still needs.
    if (trailer.generation > generation_ && TransactionStartedDuringRecovery())
        ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
                errmsg("canceling statement due to conflict with recovery"),
                errdetail("The primary has reused pages of event index \"%s\" that the query was reading.",
                          RelationGetRelationName(index_)),
                errhint("Run the query again. With hot_standby_feedback on, the primary keeps such pages."));
    if (trailer.generation != generation_)
        fail_damaged(index_, psprintf("Page %u belongs to another segment.", block));
    return trailer.next;
}

std::span<const char> PageReader::read(const Blob &blob, BlobBuffer &buffer) {
    const std::span<char> bytes = buffer.with_room(blob.bytes);
    const auto first = static_cast<BlockNumber>(blob.address / BLCKSZ);
    BlockNumber block = first;
    size_t offset = std::min(blob.address % BLCKSZ, page_capacity);
    for (std::span<char> left = bytes; !left.empty(); offset = 0) {
        const size_t count = std::min(left.size(), page_capacity - offset);
        block = copy_from(block, offset, left.first(count));
        left = left.subspan(count);
    }
    if (checksum_of(bytes) != blob.checksum)
        fail_damaged(index_, psprintf("Data that begins on page %u has the wrong checksum.", first));
    return bytes;
}

Vector<BlockNumber> PageReader::list_pages(const Blob &page_list) {
    BlobBuffer buffer;
    const std::span<const char> bytes = read(page_list, buffer);
    const std::span listed(reinterpret_cast<const BlockNumber *>(bytes.data()),
                           bytes.size() / sizeof(BlockNumber));
    Vector<BlockNumber> pages(listed.begin(), listed.end());
    // The stored list ends with the page on which the list itself begins. The chain gives the pages after
    // that.
    while (!pages.empty() && pages.back() < size_ && pages.size() <= size_)
        pages.push_back(copy_from(pages.back(), 0, {}));
    if (pages.empty() || pages.back() != InvalidBlockNumber)
        fail_damaged(index_, "The pages of a segment have no end.");
    pages.pop_back();
    return pages;
}

PageWriter::PageWriter(Relation index, const Meta &meta, Generation generation)
    : index_(index), generation_(generation), is_used_(RelationGetNumberOfBlocks(index)) {
    const auto use = [this](BlockNumber block) {
        if (block >= is_used_.size() || is_used_[block])
            fail_damaged(index_, psprintf("Page %u is missing, or has two uses.", block));
        is_used_[block] = true;
    };
    use(0);
    for (size_t extent = 0; extent < meta.map_extents.size() && meta.map_extents[extent] != 0; ++extent) {
        for (uint32 page = 0; page < 1U << extent; ++page)
            use(meta.map_extents[extent] + page);
    }
    for (const StoredSegment &segment : meta.live())
        std::ranges::for_each(PageReader(index, segment.generation).list_pages(segment.page_list), use);
    for (const RetiredSegment &segment : meta.retired_segments())
        std::ranges::for_each(PageReader(index, segment.generation).list_pages(segment.page_list), use);
    begin_page();
}

void PageWriter::begin_page() {
    while (next_free_ < is_used_.size() && is_used_[next_free_])
        ++next_free_;
    const BlockNumber next = next_free_ < is_used_.size() ? next_free_++ : add_page(index_);
    if (!pages_.empty())
        write_page(index_, pages_.back(), {generation_, next, 0, 0, PageKind::data}, contents_);
    pages_.push_back(next);
    contents_.clear();
}

Blob PageWriter::write(std::span<const char> bytes) {
    const Blob blob{uint64{pages_.back()} * BLCKSZ + contents_.size(), size_of(bytes), checksum_of(bytes)};
    while (!bytes.empty()) {
        if (contents_.size() == page_capacity)
            begin_page();
        const size_t count = std::min(bytes.size(), page_capacity - contents_.size());
        const size_t before = contents_.size();
        contents_.resize(before + count);
        std::copy_n(bytes.data(), count, contents_.data() + before);
        bytes = bytes.subspan(count);
    }
    return blob;
}

void PageWriter::finish(StoredSegment &segment) {
    const Vector<BlockNumber> listed = pages_;
    segment.page_list =
        write({reinterpret_cast<const char *>(listed.data()), listed.size() * sizeof(BlockNumber)});
    segment.pages = static_cast<BlockNumber>(pages_.size());
    write_page(index_, pages_.back(), {generation_, InvalidBlockNumber, 0, 0, PageKind::data}, contents_);
}

} // namespace feature_ext::index
