#include "nodes/asof/execute/output.h"

namespace feature_ext::join {

OutputBuilder::OutputBuilder(const JoinCondition &condition, bool has_numbers)
    : keeps_unmatched_(condition.keeps_unmatched),
      buffer_(condition.scan_types.size() + (has_numbers ? 1 : 0)) {
    static constexpr std::array<Datum, block_rows> zeros{};
    static constexpr auto all_null = [] {
        std::array<bool, block_rows> nulls{};
        nulls.fill(true);
        return nulls;
    }();
    std::ranges::fill(buffer_.batch.columns, Column{zeros.data(), all_null.data()});

    const int left_width = condition.left_width;
    for (const int column : condition.left.outputs)
        left_.push_back({column, column, condition.left.types[column]});
    if (has_numbers)
        left_.push_back({static_cast<int>(condition.scan_types.size()), left_width, ValueType::of(INT8OID)});
    for (const int column : condition.right.outputs)
        right_.push_back({left_width + column, column, condition.right.types[column],
                          make_array<engine::Code>(CurrentMemoryContext, block_rows)});
}

int64 OutputBuilder::write(const Batch &left, int64 first, std::span<const int64> matches,
                           const Batch &right) {
    CHECK_FOR_INTERRUPTS();
    matches = matches.first(std::min<size_t>(matches.size(), block_rows));
    if (!left.resident())
        return write_paged(left, first, matches, right);

    const int64 taken = std::ssize(matches);
    const bool all_match = std::ranges::count(matches, no_match) == 0;
    int64 kept_matches[block_rows];
    if (all_match || keeps_unmatched_) {
        for (const CopiedColumn &copied : left_)
            buffer_.batch.columns[copied.column] = left.columns[copied.source].from(first);
    } else {
        uint16 kept[block_rows];
        size_t count = 0;
        for (const uint16 row : engine::first_rows(taken)) {
            kept[count] = row;
            kept_matches[count] = matches[row];
            count += static_cast<size_t>(matches[row] != no_match);
        }
        matches = {kept_matches, count};
        for (const CopiedColumn &copied : left_)
            buffer_.select(copied.column, left.columns[copied.source].from(first), {kept, count});
    }
    buffer_.batch.rows = std::ssize(matches);
    for (const CopiedColumn &copied : right_)
        gather(copied, right.columns[copied.source], matches, all_match || !keeps_unmatched_);
    return taken;
}

void OutputBuilder::gather(const CopiedColumn &target, const Column &source, std::span<const int64> matches,
                           bool all_match) {
    const Column from = source;
    const engine::ColumnArrays arrays = buffer_.write(target.column);
    for (int64 row = 0; const int64 match : matches)
        arrays.set(row++,
                   match != no_match ? NullableDatum{from.values[match], from.nulls[match]} : null_datum);

    // The code of NULL may be used only with a dictionary that knows of it.
    if (from.codes == nullptr || !(all_match || from.dictionary->has_null()))
        return;
    std::ranges::transform(matches, target.codes, [&from](int64 match) {
        return match != no_match ? from.codes[match] : engine::Dictionary::null_code;
    });
    buffer_.batch.columns[target.column].codes = target.codes;
    buffer_.batch.columns[target.column].dictionary = from.dictionary;
}

// A paged column's values do not last, so these are copied.
int64 OutputBuilder::write_paged(const Batch &left, int64 first, std::span<const int64> matches,
                                 const Batch &right) {
    arena_.reset();
    int64 &rows = buffer_.batch.rows = 0;
    const auto copy = [&](const CopiedColumn &target, NullableDatum value) {
        buffer_.write(target.column)
            .set(rows, value.isnull ? null_datum : not_null(arena_.copy(value.value, target.type)));
    };
    int64 taken = 0;
    for (; taken < std::ssize(matches) && arena_.used() < engine::block_bytes; ++taken) {
        const int64 match = matches[taken];
        if (match == no_match && !keeps_unmatched_)
            continue;
        for (const CopiedColumn &copied : left_)
            copy(copied, left.columns[copied.source][first + taken]);
        for (const CopiedColumn &copied : right_)
            copy(copied, match != no_match ? right.columns[copied.source][match] : null_datum);
        ++rows;
    }
    return taken;
}

} // namespace feature_ext::join
