#include "kernels/hash.h"

#include <gtest/gtest.h>
#include <set>
#include <string>

namespace feature_ext::kernels {
namespace {

TEST(Hash, EveryByteOfEveryLengthCounts) {
    for (size_t size = 0; size <= 80; ++size) {
        const std::string original(size, 'a');
        const std::string longer = original + "tail";
        EXPECT_TRUE(same_bytes(original.data(), longer.data(), size));
        EXPECT_EQ(hash_bytes(original.data(), size), hash_bytes(longer.data(), size));
        for (size_t at = 0; at < size; ++at) {
            std::string changed = original;
            changed[at] = 'b';
            EXPECT_FALSE(same_bytes(original.data(), changed.data(), size)) << size << " " << at;
            EXPECT_NE(hash_bytes(original.data(), size), hash_bytes(changed.data(), size))
                << size << " " << at;
        }
    }
}

// Tables use the low bits, and shares the high ones. Random hashes would fill 63% of the buckets.
TEST(Hash, SerialKeysSpreadOverLowAndHighBits) {
    constexpr uint64_t keys = 1 << 14;
    for (const std::string prefix : {"", "user-", "https://example.com/products/", "0000000000"}) {
        std::set<uint64_t> low;
        std::set<uint64_t> high;
        for (uint64_t number = 0; number < keys; ++number) {
            const std::string key = prefix + std::to_string(number);
            const uint64_t hash = prefix.empty() ? mix(number << 20) : hash_bytes(key.data(), key.size());
            low.insert(hash % keys);
            high.insert(hash >> 50);
        }
        EXPECT_GT(low.size(), keys / 2) << prefix;
        EXPECT_GT(high.size(), keys / 2) << prefix;
    }
}

} // namespace
} // namespace feature_ext::kernels
