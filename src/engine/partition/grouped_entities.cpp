#include "engine/partition/grouped_entities.h"

#include "engine/vector/fill.h"
#include "pg/expressions.h"

extern "C" {
#include <utils/datum.h>
}

namespace feature_ext::engine {

GroupedEntities::GroupedEntities(const EntityLayout &layout, BatchSource &input)
    : layout_(layout), input_(input), batch_memory_(layout.new_batch_memory()) {}

void GroupedEntities::start() {
    close();
    limit_ = get_hash_memory_limit();
    usual_rows_ = std::clamp<int64>(static_cast<int64>(limit_ / 4 / layout_.bytes_per_row), 1,
                                    EntityLayout::usual_batch_rows);
    {
        const MemoryScope scope(scan_memory_);
        const auto parts = layout_.key->parts();
        for (int column = 0; column < std::ssize(layout_.types); ++column) {
            ColumnBuffer &buffer = buffers_.emplace_back();
            if (layout_.needs_dictionary(column) &&
                std::ranges::count(parts, column, &EntityKey::Part::column) == 0)
                buffer.dictionary = make<Dictionary>(Equality::of_images(layout_.types[column]), true);
        }
    }
    ++scans_;
    is_exhausted_ = false;
    input_.start();
}

bool GroupedEntities::fetch() {
    fetched_ = is_exhausted_ ? nullptr : input_.next();
    is_exhausted_ = fetched_ == nullptr;
    taken_ = 0;
    if (!is_exhausted_)
        find_starts();
    return !is_exhausted_;
}

bool GroupedEntities::has_one_entity(int first, int last) const {
    return std::ranges::all_of(layout_.key->parts(), [=, this](const EntityKey::Part &part) {
        const Column &key = fetched_->columns[part.column];
        return part.equality.same(key[first], key[last]);
    });
}

// Returns the end of the rows from `begin` on that have identical Datums in the key. Most entities' rows do,
// so this saves calls of the equality function.
int GroupedEntities::end_of_identical(int begin) const {
    constexpr int stride = 8;
    auto end = static_cast<int>(fetched_->rows);
    for (const EntityKey::Part &part : layout_.key->parts()) {
        const Column key = fetched_->columns[part.column];
        const auto is_identical = [&](int row) {
            return key.values[row] == key.values[begin] && key.nulls[row] == key.nulls[begin];
        };
        int row = begin + 1;
        // If the key has one column, the rows between two identical ones belong to the same entity, and can
        // be skipped.
        while (layout_.key->parts().size() == 1 && row + stride <= end && is_identical(row + stride - 1))
            row += stride;
        while (row < end && is_identical(row))
            ++row;
        end = row;
    }
    return end;
}

void GroupedEntities::find_starts() {
    const auto rows = static_cast<int>(fetched_->rows);
    reset_memory(scratch_);
    const MemoryScope scope(scratch_);
    starts_.clear();
    next_start_ = 0;
    for (size_t number = 0; number < last_key_.size() && starts_.empty(); ++number) {
        const EntityKey::Part &part = layout_.key->parts()[number];
        if (!part.equality.same(last_key_[number], fetched_->columns[part.column][0]))
            starts_.push_back(0);
    }
    for (int row = end_of_identical(0); row < rows; row = end_of_identical(row)) {
        if (!has_one_entity(row - 1, row))
            starts_.push_back(static_cast<uint16>(row));
    }

    last_key_.clear();
    reset_memory(last_key_memory_);
    MemoryContextSwitchTo(last_key_memory_);
    for (const EntityKey::Part &part : layout_.key->parts()) {
        NullableDatum &last = last_key_.emplace_back(fetched_->columns[part.column][rows - 1]);
        if (!last.isnull)
            last.value = datumCopy(last.value, part.equality.type().by_value, part.equality.type().length);
    }
}

void GroupedEntities::end_entity(int64 end) {
    if (end > (ends_.empty() ? 0 : ends_.back()))
        ends_.push_back(end);
}

// Appends the fetched rows to the batch, up to the first entity that the batch has no room for. Returns
// whether the batch is full.
bool GroupedEntities::take_rows() {
    const bool must_end = !paged_columns_.empty() || value_bytes() > limit_ / 4;
    for (; next_start_ < starts_.size(); ++next_start_) {
        const int start = starts_[next_start_];
        const int64 end = rows_ + start - taken_;
        end_entity(end);
        if (end >= (must_end ? 1 : usual_rows_)) {
            append(taken_, start);
            return true;
        }
    }
    append(taken_, static_cast<int>(fetched_->rows));
    return false;
}

void GroupedEntities::append(int begin, int end) {
    const int count = end - begin;
    if (paged_columns_.empty() && rows_ + count > capacity_) {
        capacity_ = std::max(rows_ + count, 2 * capacity_);
        for (ColumnBuffer &buffer : buffers_) {
            buffer.values = resize_array(scan_memory_, buffer.values, capacity_ + fill_slack);
            buffer.nulls = resize_array(scan_memory_, buffer.nulls, capacity_);
            if (buffer.dictionary != nullptr)
                buffer.codes = resize_array(scan_memory_, buffer.codes, capacity_);
        }
    }
    for (int column = 0; count > 0 && column < std::ssize(buffers_); ++column) {
        const Column from = fetched_->columns[column].from(begin);
        ColumnBuffer &buffer = buffers_[column];
        if (!paged_columns_.empty()) {
            append_paged(column, from, count);
            continue;
        }
        std::copy_n(from.nulls, count, buffer.nulls + rows_);
        if (buffer.dictionary != nullptr)
            append_coded(buffer, from, count);
        else if (layout_.types[column].by_value)
            std::copy_n(from.values, count, buffer.values + rows_);
        else
            append_key(column, begin, end);
    }
    rows_ += count;
    taken_ = end;
}

void GroupedEntities::append_coded(ColumnBuffer &buffer, const Column &column, int count) const {
    Datum *values = buffer.values + rows_;
    Code *codes = buffer.codes + rows_;
    Dictionary &dictionary = *buffer.dictionary;
    if (column.codes == nullptr || !column.dictionary->equality().compares_images()) {
        dictionary.encode(column.values, column.nulls, count, codes);
        std::transform(codes, codes + count, values,
                       [known = dictionary.values()](Code code) { return known[code]; });
        return;
    }

    if (std::exchange(buffer.translated_id, column.dictionary->id()) != column.dictionary->id())
        buffer.translation.clear();
    buffer.translation.resize(column.dictionary->size());
    Entry *translation = buffer.translation.data();
    const Code *given = column.codes;
    for (int row = 0; row < count; ++row) {
        Entry &entry = translation[given[row]];
        if (entry.code == Entry::unknown) [[unlikely]] {
            dictionary.encode(column.values + row, column.nulls + row, 1, &entry.code);
            entry.value = dictionary.values()[entry.code];
        }
        values[row] = entry.value;
        codes[row] = entry.code;
    }
}

// Copies a by-reference key once for each entity. If equal keys may differ in their bytes, as 1.0 and 1.00
// do, it is copied for each row.
void GroupedEntities::append_key(int column, int begin, int end) {
    const Column key = fetched_->columns[column];
    const bool are_identical = layout_.key_part_of(column) >= 0;
    auto next_start = std::ranges::upper_bound(starts_, begin);
    for (int row = begin, until = 0; row < end; row = until) {
        until = !are_identical                ? row + 1
                : next_start != starts_.end() ? std::min<int>(*next_start++, end)
                                              : end;
        fill_with_slack(buffers_[column].values + rows_ + (row - begin), until - row,
                        key.nulls[row] ? 0 : keys_.copy(key.values[row], layout_.types[column]));
    }
}

void GroupedEntities::append_paged(int column, const Column &values, int64 count) {
    for_each_row(count, [&](int64 row) { paged_columns_[column]->append(values[row]); });
}

void GroupedEntities::begin_paging() {
    statistics_.peak_memory = std::max(statistics_.peak_memory, bytes());
    const MemoryScope scope(batch_memory_);
    for (int column = 0; const ColumnBuffer &buffer : buffers_) {
        paged_columns_.push_back(make<PagedColumn>(&pages_, layout_.types[column]));
        append_paged(column++, {buffer.values, buffer.nulls}, rows_);
    }
    ++statistics_.paged_entities;
}

size_t GroupedEntities::value_bytes() const {
    size_t bytes = keys_.used();
    for (const ColumnBuffer &buffer : buffers_)
        bytes += buffer.dictionary != nullptr ? buffer.dictionary->bytes() : 0;
    return bytes;
}

Batch *GroupedEntities::next() {
    drop_batch();
    for (;;) {
        CHECK_FOR_INTERRUPTS();
        if ((fetched_ == nullptr || taken_ == fetched_->rows) && !fetch()) {
            end_entity(rows_);
            break;
        }
        if (take_rows())
            break;
        if (paged_columns_.empty() && bytes() > limit_ / 4 * 3) {
            if (!ends_.empty())
                break;
            begin_paging();
        }
    }
    return ends_.empty() ? nullptr : make_batch();
}

Batch *GroupedEntities::make_batch() {
    const MemoryScope scope(batch_memory_);
    auto *batch = make<Batch>();
    batch->rows = ends_.back();
    batch->entity_ends = ends_;
    batch->columns.resize(layout_.batch_width);
    batch->memory = batch_memory_;
    batch->number = ++batches_;
    batch->dictionary_memory = scan_memory_;
    batch->dictionary_number = scans_;
    if (!paged_columns_.empty()) {
        std::ranges::transform(paged_columns_, batch->columns.begin(), &PagedColumn::finish);
        batch->pages = &pages_;
        batch->spare_bytes = limit_ / 2;
        return batch;
    }
    std::ranges::transform(buffers_, batch->columns.begin(), [](const ColumnBuffer &buffer) {
        return Column{buffer.values, buffer.nulls, nullptr, buffer.codes, buffer.dictionary};
    });
    batch->spare_bytes = std::max(limit_ - std::min(limit_, bytes()), limit_ / 8);
    statistics_.peak_memory = std::max(statistics_.peak_memory, bytes());
    return batch;
}

void GroupedEntities::move_results_to_disk(Batch &batch) {
    batch.pages = &pages_;
    batch.number = ++batches_;
}

void GroupedEntities::drop_batch() {
    statistics_.peak_disk = std::max<size_t>(statistics_.peak_disk, pages_.size());
    pages_.close();
    paged_columns_.clear();
    MemoryContextReset(batch_memory_);

    const int64 dropped = ends_.empty() ? 0 : ends_.back();
    ends_.clear();
    rows_ -= dropped;
    if (rows_ == 0)
        keys_.reset();
    const bool has_too_many_values = value_bytes() > limit_ / 8;
    for (ColumnBuffer &buffer : buffers_) {
        if (rows_ > 0) {
            memmove(buffer.values, buffer.values + dropped, rows_ * sizeof(Datum));
            memmove(buffer.nulls, buffer.nulls + dropped, rows_ * sizeof(bool));
            if (buffer.codes != nullptr)
                memmove(buffer.codes, buffer.codes + dropped, rows_ * sizeof(Code));
        } else if (has_too_many_values && buffer.dictionary != nullptr &&
                   buffer.dictionary->bytes() > limit_ / 8 / buffers_.size()) {
            buffer.dictionary->clear();
            buffer.translation.clear();
        }
    }
}

void GroupedEntities::close() {
    input_.close();
    ends_.clear();
    rows_ = capacity_ = 0;
    buffers_.clear();
    drop_batch();
    is_exhausted_ = true;
    fetched_ = nullptr;
    last_key_.clear();
    MemoryContextReset(scan_memory_);
}

} // namespace feature_ext::engine
