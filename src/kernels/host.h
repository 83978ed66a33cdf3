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

    // NOLINTNEXTLINE(bugprone-sizeof-expression): T may well be a pointer.
    T *allocate(size_t count) { return static_cast<T *>(kernels::allocate(memory, count * sizeof(T))); }
    void deallocate(T *pointer, size_t /*count*/) { release(pointer); }
    bool operator==(const Allocator &) const = default;

    Memory *memory = current_memory();
};

template <typename T>
using Vector = std::vector<T, Allocator<T>>;

} // namespace feature_ext::kernels
