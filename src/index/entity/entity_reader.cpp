#include "index/entity/entity_reader.h"

#include <numeric>

extern "C" {
#include <access/tableam.h>
#include <utils/datum.h>
}

namespace feature_ext::index {
namespace {

std::span<const ChunkSummary> chunks_with(const Segment &segment, uint32 hash) {
    const auto chunks = segment.chunks();
    const auto first = std::ranges::lower_bound(chunks, hash, {}, &ChunkSummary::last_hash);
    return {first, std::ranges::upper_bound(first, chunks.end(), hash, {}, &ChunkSummary::first_hash)};
}

bool has_one_hash(const ChunkSummary &chunk) {
    return chunk.first_hash == chunk.last_hash;
}

} // namespace

EntityReader::EntityReader(Relation index, const Bitmapset *columns)
    : schema_(index), columns_(bms_copy(columns)), batch_(schema_.columns()) {}

void EntityReader::seek(const NullableDatum *entity) {
    entity_ = entity;
    hash_ = schema_.hash(entity);
    meta_ = read_meta(schema_.index());
    follow_segments();
}

// Brings segments_ in line with the metapage. Only the latest segments are ever replaced. Whole entries are
// compared, because TRUNCATE reuses generations, but the checksums then differ.
void EntityReader::follow_segments() {
    const auto is_same = [](const KnownSegment *known, const StoredSegment &stored) {
        return memcmp(&known->stored, &stored, sizeof stored) == 0;
    };
    const auto gone = std::ranges::mismatch(segments_, meta_.live(), is_same).in1;
    std::for_each(gone, segments_.end(), [](KnownSegment *segment) { MemoryContextDelete(segment->memory); });
    segments_.erase(gone, segments_.end());
    for (const StoredSegment &stored : meta_.live().subspan(segments_.size())) {
        const MemoryScope scope(new_context(memory_, "event index segment"));
        auto *chunks = make<ChunkReader>(schema_, *open_segment(schema_, stored));
        segments_.push_back(make<KnownSegment>(KnownSegment{stored, CurrentMemoryContext, chunks, {}}));
    }
}

int64 EntityReader::estimate_rows(const RowKeyRange &range) const {
    int64 rows = 0;
    for (const KnownSegment *segment : segments_) {
        for (const ChunkSummary &chunk : chunks_with(segment->chunks->segment(), hash_)) {
            if (has_one_hash(chunk) && range.overlaps(chunk.least_time, chunk.greatest_time))
                rows += chunk.rows;
        }
    }
    return rows;
}

void EntityReader::open(Relation table, Snapshot snapshot) {
    table_ = table;
    snapshot_ = snapshot;
    Vector<const Segment *> segments;
    for (const KnownSegment *segment : segments_)
        segments.push_back(&segment->chunks->segment());
    visible_ = make<VisibleRows>(schema_, table, snapshot, meta_, segments,
                                 WantedRows{columns_, entity_, size_t{1024} * work_mem});
    note_changes(visible_->valid());

    pieces_.clear();
    for (const MergeInput &input : visible_->inputs()) {
        for (Piece &piece : input.number >= 0 ? pieces_in(*segments_[input.number])
                                              : find_pieces(*make<ChunkReader>(schema_, *input.segment)))
            pieces_.emplace_back(&piece, &input);
    }
}

void EntityReader::close() {
    if (visible_ != nullptr)
        std::exchange(visible_, nullptr)->close();
}

void EntityReader::note_changes(const ValidRows &valid) {
    const Vector<BlockNumber> changed = valid.differences_from(known_valid_);
    if (changed.empty())
        return;
    for (KnownSegment *segment : segments_) {
        for (KnownEntity &entity : segment->entities) {
            for (Piece &piece : entity.pieces)
                piece.note_changes(changed);
        }
    }
    known_valid_ = valid;
}

Vector<Piece> &EntityReader::pieces_in(KnownSegment &segment) {
    if (std::ranges::none_of(chunks_with(segment.chunks->segment(), hash_), has_one_hash))
        return find_pieces(*segment.chunks);
    for (KnownEntity &known : segment.entities) {
        if (known.hash == hash_ && schema_.compare(known.values.data(), entity_) == 0)
            return known.pieces;
    }
    const MemoryScope scope(segment.memory);
    Vector<NullableDatum> values(entity_, entity_ + schema_.entity_columns());
    for (auto type = schema_.types().begin(); NullableDatum & value : values) {
        value.value = value.isnull ? 0 : datumCopy(value.value, type->by_value, type->length);
        ++type;
    }
    return segment.entities.emplace_back(KnownEntity{hash_, values, std::move(find_pieces(*segment.chunks))})
        .pieces;
}

Vector<Piece> &EntityReader::find_pieces(ChunkReader &chunks) const {
    auto &pieces = *make<Vector<Piece>>();
    for (const ChunkSummary &chunk : chunks_with(chunks.segment(), hash_)) {
        const size_t number = &chunk - chunks.segment().chunks().data();
        if (const auto [begin, end] = chunks.find_entity(number, hash_, entity_); begin < end)
            pieces.emplace_back(chunks, number, begin, end);
    }
    return pieces;
}

void EntityReader::for_each_slice(const RowKeyRange &range, FunctionRef<void(const PieceSlice &)> visit) {
    CHECK_FOR_INTERRUPTS();
    for (const auto &[piece, input] : pieces_) {
        if (const PieceSlice slice = piece->within(range); slice.begin < slice.end) {
            piece->check_visibility(*input);
            visit(slice);
        }
    }
}

int64 EntityReader::count(const RowKeyRange &range) {
    int64 rows = 0;
    for_each_slice(range, [&](const PieceSlice &slice) { rows += slice.piece->count_visible(slice); });
    return rows;
}

std::optional<RowKey> EntityReader::find_from_end(const RowKeyRange &range, int64 later) {
    if (count(range) <= later)
        return std::nullopt;
    // Finds by bisection the greatest value from `least` to `greatest` that has more than `later` rows at or
    // after it.
    const auto search = [&](int64 least, int64 greatest, const auto &key_at) {
        while (least < greatest) {
            const int64 middle = std::midpoint(greatest, least);
            if (count({std::max(key_at(middle), range.first), range.last}) > later)
                least = middle;
            else
                greatest = middle - 1;
        }
        return least;
    };
    const int64 time = search(range.first.time, range.last.time, [](int64 at) { return RowKey{at, 0}; });
    return RowKey{time, static_cast<RowAddress>(search(0, last_address, [time](int64 at) {
                      return RowKey{time, static_cast<RowAddress>(at)};
                  }))};
}

// Makes the cut before the last `later` rows of the range. Returns nothing if the range has fewer.
std::optional<EntityReader::Cut> EntityReader::cut_off(const RowKeyRange &range, int64 later,
                                                       bool &splits_ties) {
    const std::optional<RowKey> first = find_from_end(range, later - 1);
    if (!first)
        return std::nullopt;
    splits_ties = splits_ties || count({{first->time, 0}, *first}) > 1;
    const BlockNumber block = block_of(first->address);
    Cut cut{{{first->time, address_of(block, 0)}, {first->time, address_of(block, PG_UINT16_MAX)}}, {}, 0};
    Vector<std::pair<OffsetNumber, RowAddress>> ties;
    for_each_slice(cut.block, [&](const PieceSlice &slice) {
        slice.piece->for_each_address(slice, [&](RowAddress address) {
            ItemPointerData ctid;
            ItemPointerSet(&ctid, block, offset_of(address));
            // This follows the HOT chain from its root, and updates `ctid`. A row that came from the table
            // has its ctid already.
            table_index_fetch_tuple_check(table_, &ctid, snapshot_, nullptr);
            ties.emplace_back(OffsetNumber{ItemPointerGetOffsetNumber(&ctid)}, address);
            cut.first_later += address < first->address ? 1 : 0;
        });
    });
    std::ranges::sort(ties);
    for (const auto &[offset, address] : ties)
        cut.rows.push_back({first->time, address});
    return cut;
}

Vector<RowKeyRange> EntityReader::last_rows(const RowKeyRange &range, int64 skipped, int64 most,
                                            bool &splits_ties) {
    const std::optional<Cut> end = skipped > 0 ? cut_off(range, skipped, splits_ties) : std::nullopt;
    if (most <= 0 || (skipped > 0 && !end))
        return {};
    const std::optional<Cut> start =
        most < PG_INT64_MAX - skipped ? cut_off(range, skipped + most, splits_ties) : std::nullopt;

    Vector<RowKeyRange> ranges;
    const auto add_rows = [&](const Cut &cut, size_t begin, size_t until) {
        for (const RowKey row : std::span(cut.rows).subspan(begin, until - begin))
            ranges.push_back({row, row});
    };
    if (start && end && start->block.first == end->block.first) {
        add_rows(*start, start->first_later, end->first_later);
        return ranges;
    }
    // The ends of a block's range are offsets that no row has, so the ranges cannot overlap.
    if (start)
        add_rows(*start, start->first_later, start->rows.size());
    ranges.push_back({start ? start->block.last : range.first, end ? end->block.first : range.last});
    if (end)
        add_rows(*end, 0, end->first_later);
    return ranges;
}

void EntityReader::read(const PieceSlice &slice, const Bitmapset *columns,
                        FunctionRef<void(const Batch &, engine::Selection)> take) {
    std::array<uint16, engine::block_rows> visible;
    for (size_t first = slice.begin; first < slice.end; first += visible.size()) {
        CHECK_FOR_INTERRUPTS();
        const PieceSlice some{slice.piece, first, std::min(first + visible.size(), slice.end)};
        batch_.batch.rows = static_cast<int64>(some.end - some.begin);
        for (int column = -1; (column = bms_next_member(columns, column)) >= 0;) {
            Assert(bms_is_member(column, columns_));
            if (column < schema_.entity_columns())
                batch_.write(column).fill(batch_.batch.rows, entity_[column]);
            else
                slice.piece->copy(some, column, batch_.write(column));
        }
        take(batch_.batch, slice.piece->select_visible(some, visible.data()));
    }
}

} // namespace feature_ext::index
