// Comparison sorts mispredict a branch at every other step. This one distributes rows by their leading digits
// until few are left together, places those by counting, and lets an insertion sort settle the near ties.
#include "kernels/rank_sort.h"

#include "kernels/host.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

namespace feature_ext::kernels {
namespace {

constexpr size_t insertion_rows = 4;
constexpr int counted_index_bits = 7;
constexpr size_t counted_rows = size_t{1} << counted_index_bits;
constexpr int most_digit_bits = 10;
constexpr size_t rows_between_interrupts = 1 << 16;

class RankSort {
public:
    explicit RankSort(const int64_t *ranks) : ranks_(ranks) {}

    // Each level of recursion uses up ten bits of the ranks.
    void distribute(std::span<uint32_t> rows, uint32_t *scratch) const {
        if (rows.size() <= insertion_rows)
            return;
        int64_t least = ranks_[rows[0]];
        int64_t greatest = least;
        each_of(rows, [&](uint32_t row) {
            least = std::min(least, ranks_[row]);
            greatest = std::max(greatest, ranks_[row]);
        });
        if (least == greatest)
            return;

        const uint64_t width = static_cast<uint64_t>(greatest) - static_cast<uint64_t>(least);
        const int digit_bits = rows.size() <= counted_rows ? 31 - counted_index_bits : most_digit_bits;
        const int shift = std::max(static_cast<int>(std::bit_width(width)) - digit_bits, 0);
        const auto digit_of = [&](uint32_t row) {
            return (static_cast<uint64_t>(ranks_[row]) - static_cast<uint64_t>(least)) >> shift;
        };

        if (rows.size() <= counted_rows)
            return place_by_counting(rows, scratch, digit_of);

        std::array<uint32_t, size_t{1} << most_digit_bits> storage;
        const std::span<uint32_t> next(storage.data(), (width >> shift) + 1);
        std::ranges::fill(next, 0);
        uint32_t fullest = 0;
        each_of(rows, [&](uint32_t row) { fullest = std::max(fullest, ++next[digit_of(row)]); });
        std::exclusive_scan(next.begin(), next.end(), next.begin(), uint32_t{0});
        each_of(rows, [&](uint32_t row) { scratch[next[digit_of(row)]++] = row; });
        std::copy_n(scratch, rows.size(), rows.begin());

        if (fullest <= insertion_rows)
            return;
        for (uint32_t begin = 0; const uint32_t end : next) {
            if (end - begin > insertion_rows)
                distribute(rows.subspan(begin, end - begin), scratch);
            begin = end;
        }
    }

    // After distribute(), no row is more than counted_rows from its place.
    void finish(std::span<uint32_t> rows) const {
        size_t at = 0;
        each_of(rows, [&](uint32_t row) {
            size_t place = at++;
            for (; place > 0 && ranks_[rows[place - 1]] > ranks_[row]; --place)
                rows[place] = rows[place - 1];
            rows[place] = row;
        });
    }

private:
    // A row's place is the number of smaller keys. That is quadratic, but has no branches and takes four keys
    // at a step.
    template <typename DigitOf>
    static void place_by_counting(std::span<uint32_t> rows, uint32_t *scratch, const DigitOf &digit_of) {
        using Lanes = int32_t __attribute__((vector_size(16)));
        constexpr size_t lanes = 4;
        std::array<Lanes, counted_rows / lanes> keys;
        const size_t vectors = (rows.size() + lanes - 1) / lanes;
        keys[vectors - 1] = Lanes{};
        for (size_t at = 0; at < rows.size(); ++at)
            keys[at / lanes][at % lanes] =
                static_cast<int32_t>(digit_of(rows[at]) << counted_index_bits | at);

        std::array<Lanes, counted_rows / lanes> smaller_keys;
        std::fill_n(smaller_keys.begin(), vectors, Lanes{});
        for (size_t other = 0; other < rows.size(); ++other) {
            const int32_t key = keys[other / lanes][other % lanes];
            for (size_t vector = 0; vector < vectors; ++vector)
                smaller_keys[vector] -= keys[vector] > key; // true is -1
        }
        for (size_t at = 0; at < rows.size(); ++at)
            scratch[smaller_keys[at / lanes][at % lanes]] = rows[at];
        std::copy_n(scratch, rows.size(), rows.begin());
    }

    template <typename Step>
    static void each_of(std::span<const uint32_t> rows, const Step &step) {
        for (size_t begin = 0; begin < rows.size(); begin += rows_between_interrupts) {
            if (begin > 0)
                check_interrupts();
            const size_t end = std::min(rows.size(), begin + rows_between_interrupts);
            for (size_t at = begin; at < end; ++at)
                step(rows[at]);
        }
        if (rows.size() > size_t{1} << most_digit_bits)
            check_interrupts();
    }

    const int64_t *ranks_;
};

// Sorts ranks that form two ascending runs, which is the usual input from a union of two logs. It returns
// false for any other order.
bool merge_two_runs(std::span<const int64_t> ranks, uint32_t first, uint32_t *order) {
    const auto second = std::ranges::is_sorted_until(ranks);
    if (!std::is_sorted(second, ranks.end()))
        return false;
    const auto middle = static_cast<uint32_t>(second - ranks.begin());
    const auto end = static_cast<uint32_t>(ranks.size());
    uint32_t left = 0;
    uint32_t right = middle;
    while (left < middle && right < end)
        *order++ = first + (ranks[right] < ranks[left] ? right++ : left++);
    std::iota(order, order + (middle - left), first + left);
    std::iota(order + (middle - left), order + (middle - left) + (end - right), first + right);
    return true;
}

} // namespace

void sort_by_rank(std::span<const int64_t> ranks, uint32_t first, uint32_t *order) {
    if (merge_two_runs(ranks, first, order))
        return;
    const std::span<uint32_t> rows(order, ranks.size());
    std::iota(rows.begin(), rows.end(), 0);

    std::array<uint32_t, 1024> small_scratch;
    Vector<uint32_t> large_scratch(rows.size() > small_scratch.size() ? rows.size() : 0);
    const RankSort sort(ranks.data());
    sort.distribute(rows, large_scratch.empty() ? small_scratch.data() : large_scratch.data());
    sort.finish(rows);
    for (uint32_t &row : rows)
        row += first;
}

} // namespace feature_ext::kernels
