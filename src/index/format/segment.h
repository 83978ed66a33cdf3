// A segment is rows in the index's order, cut into chunks. It never changes.
//
// Here a run is the rows of one entity in one chunk, as in run-length encoding. A chunk has a blob for each
// of these parts:
//
//     a column of the entity    a value for each run
//     any other column          a value for each row
//     the addresses             each row's block, then each row's offset
//     the runs                  each run's hash, then each run's end
//
// A by-value column is stored as its words, then its null flags. Any other column is a list of values, then a
// code for each row, with 0 for NULL. If the list is empty, the codes are those of the segment's dictionary
// for that column.
#pragma once

#include "index/format/blobs.h"
#include "index/format/schema.h"
#include "kernels/stored_column.h"

namespace feature_ext::index {

inline constexpr uint32 most_chunk_rows = 4096;

struct ChunkSummary {
    uint32 rows;
    uint32 runs;
    uint32 first_hash;
    uint32 last_hash;
    int64 least_time;
    int64 greatest_time;
};

// The start of a segment's footer. It is followed by each chunk's summary, each chunk's blobs, and a
// dictionary's blob for each part.
struct FooterHeader {
    uint32 chunks;
    uint32 parts;
    // A bitmap of the heap blocks in which two rows have the same entity and time, without its leading zeros.
    Blob tied_blocks;
    uint64 first_tied_word;
};

class Segment {
public:
    // Reads the footer.
    Segment(const Schema &schema, BlobSource &source, const Blob &footer);

    BlobSource &source() const { return source_; }
    std::span<const ChunkSummary> chunks() const { return chunks_; }
    // Parts are numbered as the columns of a batch are, with the runs in the place of the hashes.
    const Blob &blob(size_t chunk, int part) const { return blobs_[chunk * header_.parts + part]; }
    const Blob &dictionary(int column) const { return blob(chunks_.size(), column); }
    // Reads the two arrays of a chunk's addresses or runs. The words last until the buffer is used again.
    void read_pair(size_t chunk, int part, BlobBuffer &buffer, kernels::PackedWords &first,
                   kernels::PackedWords &second) const;

    bool has_ties_in(BlockNumber heap_block) const {
        const uint64 word = heap_block / 64 - header_.first_tied_word;
        return word < tied_blocks_.size() && (tied_blocks_[word] >> heap_block % 64 & 1) != 0;
    }

private:
    const Schema &schema_;
    BlobSource &source_;
    FooterHeader header_{};
    std::span<const ChunkSummary> chunks_;
    std::span<const Blob> blobs_;
    std::span<const uint64> tied_blocks_;
};

// Opens a segment that is stored in the index, as opposed to a run of a sort.
Segment *open_segment(const Schema &schema, const StoredSegment &stored);

} // namespace feature_ext::index
