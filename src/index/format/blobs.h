// Stores the blobs of a segment: in pages of the index or, for a run of a sort, in memory or a temporary
// file. Blobs are written once, in order.
#pragma once

#include "index/format/pages.h"
#include "pg/temp_file.h"

namespace feature_ext::index {

// Memory that grows to the largest blob read into it.
class BlobBuffer {
public:
    // The bytes are aligned, and followed by kernels::stored_alignment more.
    std::span<char> with_room(size_t bytes);

private:
    MemoryContext memory_ = CurrentMemoryContext;
    char *data_ = nullptr;
    size_t capacity_ = 0;
};

class BlobSource {
public:
    virtual std::span<const char> read(const Blob &blob, BlobBuffer &buffer) = 0;
};

class BlobSink {
public:
    virtual Blob write(std::span<const char> bytes) = 0;
};

class TemporaryBlobs final : public BlobSource, public BlobSink {
public:
    explicit TemporaryBlobs(bool in_memory) : in_memory_(in_memory) {}

    std::span<const char> read(const Blob &blob, BlobBuffer &buffer) override;
    Blob write(std::span<const char> bytes) override;
    void close() { file_.close(); }

private:
    bool in_memory_;
    MemoryContext memory_ = CurrentMemoryContext;
    TempFile file_;
};

// Reads blobs from the index. A segment's pages form a chain. A blob's address is the number of its first
// page times BLCKSZ, plus its offset in that page's contents.
class PageReader final : public BlobSource {
public:
    PageReader(Relation index, Generation generation)
        : index_(index), generation_(generation), size_(RelationGetNumberOfBlocks(index)) {}

    std::span<const char> read(const Blob &blob, BlobBuffer &buffer) override;
    // All pages of the segment.
    Vector<BlockNumber> list_pages(const Blob &page_list);

private:
    // Copies bytes out of one page, and returns the next page of the chain.
    BlockNumber copy_from(BlockNumber block, size_t offset, std::span<char> target) const;

    Relation index_;
    Generation generation_;
    BlockNumber size_;
};

// Writes blobs to the index. The caller must hold the maintenance lock.
class PageWriter final : public BlobSink {
public:
    // The writer reuses the pages that `meta` does not lead to, before it extends the file.
    PageWriter(Relation index, const Meta &meta, Generation generation);

    Blob write(std::span<const char> bytes) override;
    // Sets the segment's `page_list` and `pages`.
    void finish(StoredSegment &segment);

private:
    void begin_page();

    Relation index_;
    Generation generation_;
    Vector<bool> is_used_;
    BlockNumber next_free_ = 0;
    Vector<BlockNumber> pages_;
    Vector<char> contents_; // the contents of pages_.back(), which is not written yet
};

} // namespace feature_ext::index
