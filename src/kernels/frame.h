// A row and its window frame, as positions in window order.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

namespace feature_ext::kernels {

// The positions from begin up to, but not including, end.
struct Span {
    int64_t begin;
    int64_t end;

    bool empty() const { return begin >= end; }
    int64_t size() const { return std::max<int64_t>(end - begin, 0); }
    bool contains(int64_t position) const { return begin <= position && position < end; }
};

// From one row of a partition to a later one, no bound moves backwards.
struct Frame {
    int64_t row;
    Span partition;
    Span rows;          // within the partition, and begin <= end
    Span gap;           // what EXCLUDE cuts out: empty, or a span around `row` that may reach past `rows`
    bool gap_keeps_row; // EXCLUDE TIES

    // With a gap, the frame is these three parts, in this order.
    Span before_gap() const { return {rows.begin, std::min(rows.end, gap.begin)}; }
    bool row_in_gap() const { return gap_keeps_row && rows.contains(row); }
    Span after_gap() const { return {std::max(rows.begin, gap.end), rows.end}; }

    // In order. Any of them may be empty.
    std::array<Span, 3> parts() const {
        if (gap.empty())
            return {rows, Span{}, Span{}};
        return {before_gap(), Span{row, row + (row_in_gap() ? 1 : 0)}, after_gap()};
    }

    // The frame as one span, unless the gap lies inside it.
    std::optional<Span> unbroken() const {
        if (gap.empty())
            return rows;
        std::optional<Span> whole;
        for (const Span part : parts()) {
            if (part.empty())
                continue;
            if (whole && whole->end != part.begin)
                return std::nullopt;
            whole = Span{whole ? whole->begin : part.begin, part.end};
        }
        return whole.value_or(Span{row, row});
    }

    bool contains(int64_t position) const {
        return rows.contains(position) && (!gap.contains(position) || (gap_keeps_row && position == row));
    }
};

} // namespace feature_ext::kernels
