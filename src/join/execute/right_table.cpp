#include "join/execute/right_table.h"

#include <numeric>

namespace feature_ext::join {

RightTable::RightTable(const Condition &condition)
    : condition_(condition), is_shared_(condition.right_types.size()),
      has_ranks_(condition.bound.keys().size() == 1 && condition.bound.keys().front().has_ranks()),
      slots_(16) {
    for (const window::EntityKey::Part &part : condition.right_key.parts())
        is_shared_[part.column] = static_cast<char>(part.equality.compares_images());
}

size_t RightTable::bytes() const {
    const bool will_grow = 2 * (starts_.size() + RowBlock::capacity) > slots_.size();
    return arena_.used() + rows_ * sizeof(Datum) * (condition_.bound.exists() ? 2 : 1) +
           slots_.size() * sizeof(Slot) * (will_grow ? 3 : 1) + starts_.capacity() * sizeof(uint32);
}

// Keeps the table at most half full.
void RightTable::make_room(int keys) {
    const size_t needed = 2 * (starts_.size() + keys);
    if (needed <= slots_.size())
        return;
    Vector<Slot> grown(std::bit_ceil(needed), Slot{}, slots_.get_allocator());
    const size_t mask = grown.size() - 1;
    for (const Slot &slot : slots_) {
        if (slot.row == nullptr)
            continue;
        CHECK_FOR_INTERRUPTS();
        size_t at = slot.hash & mask;
        while (grown[at].row != nullptr)
            at = (at + 1) & mask;
        grown[at] = slot;
    }
    slots_.swap(grown);
}

// Starts all of a block's cache misses together, instead of waiting for each in turn.
void RightTable::prefetch(const window::EntityKey &key, int rows) const {
    const size_t mask = slots_.size() - 1;
    for (int row = 0; row < rows; ++row)
        __builtin_prefetch(&slots_[key.hash_of(row) & mask]);
    for (int row = 0; row < rows; ++row) {
        if (const Row *first = slots_[key.hash_of(row) & mask].row) {
            __builtin_prefetch(first->values());
            __builtin_prefetch(reinterpret_cast<const char *>(first->values()) + 64);
        }
    }
}

// The slot that has the row's key, or else a free one for it.
inline size_t RightTable::find(const window::EntityKey &key, const BlockRow &row) const {
    const auto has_key = [&](const Row &stored) {
        for (const ColumnPair *pair = condition_.spec.keys.data(); const auto &part : key.parts()) {
            if (!part.equality.same(row[part.column], stored[pair++->right]))
                return false;
        }
        return true;
    };
    const auto hash = static_cast<uint32>(key.hash_of(row.row));
    const size_t mask = slots_.size() - 1;
    size_t at = hash & mask;
    while (slots_[at].row != nullptr && (slots_[at].hash != hash || !has_key(*slots_[at].row)))
        at = (at + 1) & mask;
    return at;
}

void RightTable::add(const RowBlock &block) {
    const window::EntityKey &key = condition_.right_key;
    const Types types = condition_.right_types;
    const auto width = static_cast<uint32>(types.size());
    make_room(block.rows);
    prefetch(key, block.rows);
    for (int number = 0; number < block.rows; ++number) {
        const BlockRow source{block, number};
        if (!condition_.can_match(source))
            continue;
        Slot &slot = slots_[find(key, source)];
        auto *row = new (arena_.allocate(sizeof(Row) + width * (sizeof(Datum) + sizeof(bool))))
            Row{last_, slot.row != nullptr ? slot.group : static_cast<uint32>(starts_.size()), width};
        for (int column = 0; column < std::ssize(types); ++column) {
            const NullableDatum value = source[column];
            row->nulls()[column] = value.isnull;
            if (is_shared_[column] != 0 && slot.row != nullptr)
                row->values()[column] = slot.row->values()[column];
            else
                row->values()[column] = value.isnull ? 0 : arena_.copy(value.value, types[column]);
        }
        if (slot.row == nullptr) {
            slot = {row, static_cast<uint32>(key.hash_of(number)), row->group};
            starts_.push_back(0);
        }
        ++starts_[row->group];
        ++rows_;
        last_ = row;
    }
}

// A counting sort. Within a group the last added comes first, which is usually the order wanted.
void RightTable::group_rows() {
    starts_.push_back(0);
    std::exclusive_scan(starts_.begin(), starts_.end(), starts_.begin(), uint32{0});
    sorted_ = make_array<const Row *>(memory_, rows_);
    for (const Row *row = last_; row != nullptr; row = row->previous) {
        CHECK_FOR_INTERRUPTS();
        sorted_[starts_[row->group]++] = row;
    }
    // Each start has moved on to the next one.
    std::shift_right(starts_.begin(), starts_.end(), 1);
    starts_.front() = 0;
}

void RightTable::sort_group(std::span<const Row *> rows) const {
    const auto compare = [](const void *a, const void *b, void *condition) {
        return compare_by(static_cast<const Condition *>(condition)->order,
                          **static_cast<const Row *const *>(a), **static_cast<const Row *const *>(b));
    };
    // It makes one pass over rows that are in order already.
    qsort_interruptible(static_cast<void *>(rows.data()), rows.size(), sizeof(const Row *), compare,
                        const_cast<Condition *>(&condition_));
}

void RightTable::compute_reach(Range group) {
    const std::span<const SortKey> keys = condition_.bound.keys();
    for (uint32 at = group.begin; at < group.end; ++at) {
        CHECK_FOR_INTERRUPTS();
        const Row *row = sorted_[at];
        if (has_ranks_) {
            const int64 rank = keys.front().rank(row->values()[keys.front().column()]);
            reach_ranks_[at] = at == group.begin ? rank : std::min(rank, reach_ranks_[at - 1]);
        } else {
            const bool reaches_further =
                at == group.begin || compare_by(keys, *row, *reach_rows_[at - 1]) < 0;
            reach_rows_[at] = reaches_further ? row : reach_rows_[at - 1];
        }
    }
}

void RightTable::finish() {
    group_rows();
    if (has_ranks_)
        reach_ranks_ = make_array<int64>(memory_, rows_);
    else if (condition_.bound.exists())
        reach_rows_ = make_array<const Row *>(memory_, rows_);

    constexpr size_t rows_ahead = 256;
    size_t prefetched = 0;
    for (size_t number = 0; number + 1 < starts_.size(); ++number) {
        CHECK_FOR_INTERRUPTS();
        const Range group{starts_[number], starts_[number + 1]};
        for (prefetched = std::max<size_t>(prefetched, group.begin);
             prefetched < std::min(group.begin + rows_ahead, rows_); ++prefetched)
            __builtin_prefetch(sorted_[prefetched]->values());
        sort_group({sorted_ + group.begin, sorted_ + group.end});
        if (condition_.bound.exists())
            compute_reach(group);
    }
}

inline uint32 RightTable::first_admitted(const BlockRow &left, Range group) const {
    const Bound &bound = condition_.bound;
    if (!has_ranks_) {
        const auto is_refused = [&](const Row *reach) { return !bound.admits(left, *reach); };
        return std::partition_point(reach_rows_ + group.begin, reach_rows_ + group.end, is_refused) -
               reach_rows_;
    }
    const NullableDatum value = left[bound.columns().front().left];
    if (value.isnull)
        return group.end;
    const auto is_refused = [limit = bound.keys().front().rank(value.value), is_strict = bound.is_strict()](
                                int64 reach) { return is_strict ? reach >= limit : reach > limit; };
    return std::partition_point(reach_ranks_ + group.begin, reach_ranks_ + group.end, is_refused) -
           reach_ranks_;
}

const RightTable::Row *RightTable::first_match(const BlockRow &left, Range candidates) const {
    for (const Row *row : std::span(sorted_ + candidates.begin, sorted_ + candidates.end)) {
        if (const Condition::Verdict verdict = condition_.test(left, *row);
            verdict != Condition::Verdict::try_next)
            return verdict == Condition::Verdict::match ? row : nullptr;
    }
    return nullptr;
}

// A loop for each step lets the cache misses of several rows overlap.
void RightTable::probe(const RowBlock &block, const Row **matches) const {
    const int rows = block.rows;
    Range candidates[RowBlock::capacity];
    prefetch(condition_.left_key, rows);
    for (int row = 0; row < rows; ++row) {
        const Slot &slot = slots_[find(condition_.left_key, {block, row})];
        candidates[row] = slot.row != nullptr ? Range{starts_[slot.group], starts_[slot.group + 1]} : Range{};
        if (has_ranks_)
            __builtin_prefetch(reach_ranks_ + std::midpoint(candidates[row].begin, candidates[row].end));
    }
    for (int row = 0; condition_.bound.exists() && row < rows; ++row) {
        candidates[row].begin = first_admitted({block, row}, candidates[row]);
        __builtin_prefetch(static_cast<const void *>(sorted_ + candidates[row].begin));
    }
    const bool tests_candidates = condition_.tests_candidates();
    for (int row = 0; row < rows; ++row) {
        const Range range = candidates[row];
        if (range.begin == range.end)
            matches[row] = nullptr;
        else
            matches[row] = tests_candidates ? first_match({block, row}, range) : sorted_[range.begin];
        __builtin_prefetch(matches[row]);
    }
}

} // namespace feature_ext::join
