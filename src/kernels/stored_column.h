// The stored form of a column: words in as few bits as their spread needs, and lists of byte strings. Any
// word can be read without those before it. Readers accept any bytes, and stay within them.
#pragma once

#include "kernels/host.h"
#include "kernels/packing.h"

#include <bit>
#include <string_view>

namespace feature_ext::kernels {

// Each item begins at a multiple of this, and a reader may load this many bytes past the end of its input.
inline constexpr size_t stored_alignment = 8;

void put_words(std::span<const uint64_t> words, Vector<char> &out);
void put_strings(std::span<const std::string_view> strings, Vector<char> &out);

// A double such as 19.99 fills its word, while 1999 takes few bits. If one power of ten makes whole numbers
// of all these doubles, this replaces them by those numbers and returns it. Otherwise it returns 0.
uint64_t scale_to_integers(std::span<uint64_t> doubles);

// Gives back the double's bits exactly.
inline uint64_t unscaled(uint64_t integer, double scale) {
    return std::bit_cast<uint64_t>(static_cast<double>(static_cast<int64_t>(integer)) / scale);
}

// Words that are stored minus their minimum, and without the low bits that are the same in all of them.
class PackedWords {
public:
    uint64_t operator[](size_t at) const { return word_at(at * width_); }

    size_t size() const { return size_; }
    // If no word is negative, none is less than this.
    uint64_t base() const { return base_; }
    bool are_all(uint64_t word) const { return width_ == 0 && base_ == word; }

    // Calls `take(at, word)` for `count` words from `first` on, with `at` counting from 0.
    template <typename Take>
    void for_each(size_t first, size_t count, const Take &take) const {
        PackedWords self = *this; // which `take` cannot change
        const auto read_all = [&]() __attribute__((always_inline)) {
            for (size_t at = 0, bit = first * self.width_; at < count; ++at, bit += self.width_)
                take(at, self.word_at(bit));
        };
        if (self.shift_ != 0)
            return read_all();
        // With this constant, the usual loop has one shift less.
        self.shift_ = 0;
        read_all();
    }

private:
    friend class StoredInput;

    uint64_t word_at(size_t bit) const {
        return base_ +
               ((little_endian(load_unaligned<uint64_t>(bits_ + bit / 8)) >> bit % 8 & mask_) << shift_);
    }

    const char *bits_ = nullptr;
    size_t size_ = 0;
    uint64_t base_ = 0;
    uint64_t mask_ = 0;
    size_t width_ = 0;
    int shift_ = 0;
};

// Reads the items in the order in which they were put. Each method returns false if the bytes are malformed.
class StoredInput {
public:
    explicit StoredInput(std::span<const char> bytes) : left_(bytes) {}

    [[nodiscard]] bool get_words(PackedWords &words);
    // No string is empty. They point into the input.
    [[nodiscard]] bool get_strings(Vector<std::string_view> &strings);
    bool at_end() const { return left_.empty(); }

private:
    const char *take(uint64_t bytes);

    std::span<const char> left_;
};

} // namespace feature_ext::kernels
