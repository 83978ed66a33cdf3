// Fast hashing and comparison of short keys. The hashes are never stored.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace feature_ext::kernels {

inline uint64_t multiply_and_fold(uint64_t a, uint64_t b = 0) {
    a ^= 0x6A09E667F3BCC908;
    b ^= 0x9E3779B97F4A7C15;
    // Given one 128-bit variable for both halves, GCC passes it through memory.
    return (a * b) ^ static_cast<uint64_t>(static_cast<__uint128_t>(a) * b >> 64);
}

// Spreads every bit over the whole result. One round would leave serial numbers in clusters.
inline uint64_t mix(uint64_t word) {
    return multiply_and_fold(multiply_and_fold(word));
}

template <typename Word>
uint64_t load_unaligned(const char *bytes) {
    Word word;
    std::memcpy(&word, bytes, sizeof word);
    return word;
}

// For up to eight bytes: two strings of one length are equal if their words are.
inline uint64_t short_word(const char *bytes, size_t size) {
    if (size >= 4)
        return load_unaligned<uint32_t>(bytes) << 32 | load_unaligned<uint32_t>(bytes + size - 4);
    if (size == 0)
        return 0;
    return load_unaligned<uint8_t>(bytes) << 16 | load_unaligned<uint8_t>(bytes + size / 2) << 8 |
           load_unaligned<uint8_t>(bytes + size - 1);
}

// Covers more than eight bytes with pairs of words, which may overlap, and calls `visit` with their offsets.
// The steps are long so that keys of similar lengths take the same branches.
template <typename Visit>
[[gnu::always_inline]] inline void for_each_word_pair(size_t size, const Visit &visit) {
    if (size <= 16)
        return visit(0, size - 8);
    size_t at = 0;
    do {
        visit(at, at + 8);
        at += 16;
    } while (at + 16 < size);
    visit(size - 16, size - 8);
}

inline uint64_t hash_bytes(const char *bytes, size_t size) {
    if (size <= 8)
        return multiply_and_fold(multiply_and_fold(short_word(bytes, size), size));
    uint64_t hash = size;
    // No product waits for another. The rotation makes the order of the pairs count.
    for_each_word_pair(size, [&](size_t first, size_t second) {
        hash = std::rotl(hash, 23) + multiply_and_fold(load_unaligned<uint64_t>(bytes + first),
                                                       load_unaligned<uint64_t>(bytes + second));
    });
    return multiply_and_fold(hash);
}

inline bool same_bytes(const char *a, const char *b, size_t size) {
    if (size <= 8)
        return short_word(a, size) == short_word(b, size);
    uint64_t difference = 0;
    for_each_word_pair(size, [&](size_t first, size_t second) {
        difference |= (load_unaligned<uint64_t>(a + first) ^ load_unaligned<uint64_t>(b + first)) |
                      (load_unaligned<uint64_t>(a + second) ^ load_unaligned<uint64_t>(b + second));
    });
    return difference == 0;
}

} // namespace feature_ext::kernels
