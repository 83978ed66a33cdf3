// All that a kernel may ask of the program around it. The extension answers with memory contexts and
// ereport, the unit tests with malloc and exceptions.
//
// Any of these calls may leave by longjmp, so a kernel owns nothing but memory from allocate().
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace feature_ext::kernels {

// A region that is freed as a whole.
struct Memory;

enum class Fault { out_of_range, invalid_argument };

// What allocate() aligns to, as palloc does.
inline constexpr size_t memory_alignment = 8;

Memory *current_memory();
void *allocate(Memory *memory, size_t bytes);
void release(void *pointer);
void check_interrupts();
[[noreturn]] void fail(Fault fault, const char *message);

// For loops over ascending positions.
inline void check_interrupts_at(int64_t position) {
    constexpr int64_t interval = 4096;
    if ((position & (interval - 1)) == interval - 1) [[unlikely]]
        check_interrupts();
}

// Keeps a standard container in the region that was current when the container was made.
template <typename T>
struct Allocator {
    using value_type = T;

    Allocator() = default;
    explicit Allocator(Memory *memory) : memory(memory) {}
    template <typename Other>
    Allocator(const Allocator<Other> &other) : memory(other.memory) {}

    // A type that needs more alignment, such as long double, gets padding whose last byte tells its length.
    T *allocate(size_t count) {
        constexpr size_t most_padding = alignof(T) > memory_alignment ? alignof(T) : 0;
        // NOLINTNEXTLINE(bugprone-sizeof-expression): T may well be a pointer.
        auto *bytes =
            static_cast<unsigned char *>(kernels::allocate(memory, count * sizeof(T) + most_padding));
        if constexpr (most_padding > 0) {
            const size_t padding = most_padding - reinterpret_cast<uintptr_t>(bytes) % most_padding;
            bytes += padding;
            bytes[-1] = static_cast<unsigned char>(padding);
        }
        return reinterpret_cast<T *>(bytes);
    }

    void deallocate(T *pointer, size_t /*count*/) {
        auto *bytes = reinterpret_cast<unsigned char *>(pointer);
        release(alignof(T) > memory_alignment ? bytes - bytes[-1] : bytes);
    }

    bool operator==(const Allocator &) const = default;

    Memory *memory = current_memory();
};

template <typename T>
using Vector = std::vector<T, Allocator<T>>;

} // namespace feature_ext::kernels
