// Fast hashing and comparison of short keys. The hashes are never stored.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace feature_ext::kernels {

// Spreads every bit of the word over the whole result.
inline uint64_t mix(uint64_t word) {
    const __uint128_t product = static_cast<__uint128_t>(word ^ 0x6A09E667F3BCC908) * 0x9E3779B97F4A7C15;
    return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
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

inline uint64_t hash_bytes(const char *bytes, size_t size) {
    uint64_t hash = mix(size);
    if (size <= 8)
        return mix(hash ^ short_word(bytes, size));
    for (size_t at = 0; at + 8 < size; at += 8)
        hash = mix(hash ^ load_unaligned<uint64_t>(bytes + at));
    return mix(hash ^ load_unaligned<uint64_t>(bytes + size - 8));
}

inline bool same_bytes(const char *a, const char *b, size_t size) {
    return size <= 8 ? short_word(a, size) == short_word(b, size) : std::memcmp(a, b, size) == 0;
}

} // namespace feature_ext::kernels
