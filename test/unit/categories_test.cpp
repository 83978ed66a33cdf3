// KeyMap and Categories against std::map and sorting.
#include "kernels/categories.h"

#include "sliding_values.h"

#include <map>

namespace feature_ext::kernels {
namespace {

using Counts = std::map<int64_t, int64_t>;
using Listing = std::vector<std::pair<int64_t, int64_t>>;

// Lists keys downwards, after the greater counts if `by_count`. Every three keys share a hash.
struct Rules {
    using Key = int64_t;
    struct Tally {
        int64_t score;
    };

    static uint64_t hash(Key key) { return key / 3; }
    static bool equal(Key a, Key b) { return a == b; }
    void open(Key & /*key*/, Tally & /*tally*/) const { ++open_categories; }
    void close(Key /*key*/, Tally & /*tally*/) const { --open_categories; }
    bool ranks_by_score() const { return by_count; }
    static void rescore(Tally &tally, int64_t rows) { tally.score = rows; }
    static bool before(const auto &a, const auto &b) {
        return std::pair(a.tally.score, a.key) > std::pair(b.tally.score, b.key);
    }

    bool by_count = false;
    mutable int64_t open_categories = 0;
};

Counts counts_of(const std::deque<int64_t> &frame) {
    Counts counts;
    for (const int64_t key : frame)
        ++counts[key];
    return counts;
}

Listing sorted(const Counts &counts, bool by_count, size_t limit) {
    Listing listing(counts.rbegin(), counts.rend());
    if (by_count)
        std::stable_sort(listing.begin(), listing.end(), [](auto a, auto b) { return a.second > b.second; });
    listing.resize(std::min(listing.size(), limit));
    return listing;
}

Listing listed(Categories<Rules> &categories, size_t limit) {
    Listing listing;
    categories.in_order([&](const auto &category) {
        listing.emplace_back(category.key, category.rows);
        return listing.size() < limit;
    });
    return listing;
}

void check_key_map(int64_t keys) {
    const Rules rules;
    KeyMap<Rules, int64_t> map(rules);
    const auto remove = [&](int64_t key) {
        auto *slot = map.find(key);
        ASSERT_NE(slot, nullptr);
        if (--slot->value == 0)
            map.erase(slot);
    };
    const auto check = [&](const auto &frame) {
        Counts found;
        map.for_each([&](const auto &slot) { found[slot.key] = slot.value; });
        EXPECT_EQ(found, counts_of(frame));
        EXPECT_EQ(map.size(), std::ssize(found));
        EXPECT_EQ(map.find(keys + 1), nullptr);
    };
    slide_randomly(
        keys, true, integers(-keys, keys), [&](int64_t key) { ++map.find_or_add(key).value; }, remove, check);
}

TEST(KeyMap, HoldsTheKeysOfTheFrame) {
    for (const int64_t keys : {1, 5, 60, 100000})
        check_key_map(keys);
}

void check_order(bool by_count, int64_t keys, size_t limit) {
    const Rules rules{by_count};
    Categories<Rules> categories(rules);
    slide_randomly(
        keys, true, integers(0, keys), [&](int64_t key) { categories.add(key); },
        [&](int64_t key) { categories.remove(key); },
        [&](const auto &frame) {
            const Counts counts = counts_of(frame);
            EXPECT_EQ(listed(categories, limit), sorted(counts, by_count, limit));
            EXPECT_EQ(rules.open_categories, std::ssize(counts));
        });
    categories.truncate(0);
    EXPECT_EQ(rules.open_categories, 0);
}

TEST(Categories, ListsByKeyOrByScore) {
    for (const bool by_count : {false, true}) {
        check_order(by_count, 3, 100);
        check_order(by_count, 40, 3);
        check_order(by_count, 1000, 1000);
    }
}

TEST(Categories, TruncationKeepsTheGreatestKeysWhole) {
    const Rules rules;
    Categories<Rules> categories(rules);
    const auto add = [&](int64_t key) {
        categories.add(key);
        categories.truncate(4);
    };
    slide_randomly(
        1, false, integers(0, 50), add, [](int64_t) {},
        [&](const auto &frame) { EXPECT_EQ(listed(categories, 100), sorted(counts_of(frame), false, 4)); });
    categories.truncate(0);
}

TEST(Categories, RefusesToRemoveAnUnknownKey) {
    const Rules rules;
    Categories<Rules> categories(rules);
    EXPECT_THROW(categories.remove(1), std::runtime_error);
}

} // namespace
} // namespace feature_ext::kernels
