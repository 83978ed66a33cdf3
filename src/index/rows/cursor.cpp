#include "index/rows/cursor.h"

namespace feature_ext::index {
namespace {

// A binary search. Returns the first index from `begin` on at which `is_before` is false, or else `end`.
template <typename Test>
size_t first_not(size_t begin, size_t end, const Test &is_before) {
    while (begin < end) {
        const size_t middle = begin + (end - begin) / 2;
        if (is_before(middle))
            begin = middle + 1;
        else
            end = middle;
    }
    return begin;
}

} // namespace

SegmentCursor::SegmentCursor(const Schema &schema, const MergeInput &input,
                             std::span<Dictionary *const> dictionaries)
    : schema_(schema), input_(input), entity_(schema.entity_columns()) {
    columns_.reserve(schema.columns());
    for (int column = 0; column < schema.columns(); ++column)
        columns_.emplace_back(schema, *input.segment, column, dictionaries[column]);
}

bool SegmentCursor::seek(const ScanBounds &bounds) {
    bounds_ = bounds;
    const auto chunks = input_.segment->chunks();
    return enter_chunk(
        first_not(0, chunks.size(), [&](size_t at) { return chunks[at].last_hash < bounds.least_hash; }));
}

bool SegmentCursor::next_chunk() {
    return enter_chunk(chunk_ + 1);
}

void SegmentCursor::load_addresses() {
    if (std::exchange(chunk_of_addresses_, chunk_) != chunk_)
        input_.segment->read_pair(chunk_, schema_.address_column(), addresses_buffer_, blocks_, offsets_);
}

// Enters the first chunk from this one on that has a valid row within the bounds.
bool SegmentCursor::enter_chunk(size_t chunk) {
    const auto chunks = input_.segment->chunks();
    for (; chunk < chunks.size() && chunks[chunk].first_hash <= bounds_.greatest_hash; ++chunk) {
        CHECK_FOR_INTERRUPTS();
        if (chunks[chunk].greatest_time < bounds_.least_time ||
            chunks[chunk].least_time > bounds_.greatest_time)
            continue;
        if (std::exchange(chunk_, chunk) != chunk)
            input_.segment->read_pair(chunk, schema_.hash_column(), runs_buffer_, hashes_, run_ends_);
        if (input_.valid != nullptr)
            load_addresses();
        run_ = first_not(0, hashes_.size(), [this](size_t run) {
            return static_cast<int64>(hashes_[run]) < bounds_.least_hash;
        });
        if (enter_run() && skip(0))
            return true;
    }
    return false;
}

bool SegmentCursor::enter_run() {
    if (run_ == hashes_.size() || static_cast<int64>(hashes_[run_]) > bounds_.greatest_hash)
        return false;
    const ChunkSummary &summary = input_.segment->chunks()[chunk_];
    hash_ = static_cast<uint32>(hashes_[run_]);
    row_ = run_ > 0 ? run_ends_[run_ - 1] : 0;
    end_ = run_ends_[run_];
    if (row_ >= end_ || end_ > summary.rows)
        fail_damaged(schema_.index(), "A run is malformed.");
    if (summary.least_time < bounds_.least_time)
        row_ = first_not(row_, end_, [this](size_t row) { return time_at(row) < bounds_.least_time; });
    if (summary.greatest_time > bounds_.greatest_time)
        end_ = first_not(row_, end_, [this](size_t row) { return time_at(row) <= bounds_.greatest_time; });
    return true;
}

bool SegmentCursor::skip(size_t rows) {
    for (row_ += rows;;) {
        while (input_.valid != nullptr && row_ < end_ && !is_valid(row_))
            ++row_;
        if (row_ < end_)
            return true;
        ++run_;
        if (!enter_run())
            return false;
    }
}

const NullableDatum *SegmentCursor::entity() {
    for (size_t column = 0; column < entity_.size(); ++column) {
        columns_[column].load(chunk_);
        entity_[column] = columns_[column][run_];
    }
    return entity_.data();
}

int SegmentCursor::compare_entities(SegmentCursor &other) {
    if (hash_ != other.hash_)
        return hash_ < other.hash_ ? -1 : 1;
    return schema_.compare(entity(), other.entity());
}

bool SegmentCursor::precedes(SegmentCursor &other) {
    if (const int order = compare_entities(other); order != 0)
        return order < 0;
    const int64 time = time_at(row_);
    const int64 other_time = other.time_at(other.row_);
    return time != other_time ? time < other_time : address_at(row_) < other.address_at(other.row_);
}

size_t SegmentCursor::rows_before(SegmentCursor *other, size_t most) {
    Assert(most > 0 && row_ < end_);
    size_t end = std::min(end_, row_ + most);
    if (other != nullptr && end > row_ + 1 && compare_entities(*other) == 0) {
        const int64 limit = other->time_at(other->row_);
        end = first_not(row_ + 1, end, [&](size_t row) {
            const int64 time = time_at(row);
            return time != limit ? time < limit : address_at(row) < other->address_at(other->row_);
        });
    }
    if (input_.valid == nullptr)
        return end - row_;
    size_t row = row_ + 1;
    while (row < end && (input_.valid->has_all(blocks_[row], input_.number) || is_valid(row)))
        ++row;
    return row - row_;
}

NullableDatum SegmentCursor::value_of_run(int column) {
    if (column == schema_.hash_column())
        return not_null(hash_);
    columns_[column].load(chunk_);
    return columns_[column][run_];
}

bool SegmentCursor::copy(int column, size_t first, size_t rows, Datum *values, bool *nulls, Code *codes) {
    if (column != schema_.address_column()) {
        columns_[column].load(chunk_);
        return columns_[column].copy(first, rows, values, nulls, codes);
    }
    for (size_t at = 0; at < rows; ++at)
        values[at] = address_at(first + at);
    std::fill_n(nulls, rows, false);
    return false;
}

} // namespace feature_ext::index
