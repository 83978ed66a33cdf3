// C++ objects in PostgreSQL's memory contexts. ereport skips destructors, so none is ever run: an object
// may own nothing but memory of its own context, which goes when the context does.
#pragma once

#include "kernels/host.h"
#include "pg/postgres.h"

#include <new>
#include <utility>

namespace feature_ext {

using kernels::Vector;

inline kernels::Memory *as_memory(MemoryContext context) {
    return reinterpret_cast<kernels::Memory *>(context);
}

// Creates a memory context. The name is not copied, so it must be a literal.
inline MemoryContext new_context(MemoryContext parent, const char *name) {
    return AllocSetContextCreateInternal(parent, name, ALLOCSET_DEFAULT_SIZES);
}

inline MemoryContext new_small_context(MemoryContext parent, const char *name) {
    return AllocSetContextCreateInternal(parent, name, ALLOCSET_SMALL_SIZES);
}

template <typename T, typename... Arguments>
T *make_in(MemoryContext context, Arguments &&...arguments) {
    static_assert(alignof(T) <= MAXIMUM_ALIGNOF);
    return new (MemoryContextAlloc(context, sizeof(T))) T(std::forward<Arguments>(arguments)...);
}

template <typename T, typename... Arguments>
T *make(Arguments &&...arguments) {
    return make_in<T>(CurrentMemoryContext, std::forward<Arguments>(arguments)...);
}

// Allocates an array, whose elements are not initialised.
template <typename T>
T *make_array(MemoryContext context, size_t count) {
    return kernels::Allocator<T>(as_memory(context)).allocate(count);
}

// Gives an array, which may be null, room for `count` elements. Those that it has are kept.
template <typename T>
T *resize_array(MemoryContext context, T *array, size_t count) {
    static_assert(std::is_trivial_v<T> && alignof(T) <= MAXIMUM_ALIGNOF);
    return array == nullptr ? make_array<T>(context, count)
                            : static_cast<T *>(repalloc_huge(array, count * sizeof(T)));
}

// Makes a context current until the end of the scope. Skipping the destructor is harmless, because error
// recovery sets the current context itself.
class MemoryScope {
public:
    explicit MemoryScope(MemoryContext context) : previous_(MemoryContextSwitchTo(context)) {}
    ~MemoryScope() { MemoryContextSwitchTo(previous_); }
    MemoryScope(const MemoryScope &) = delete;
    MemoryScope &operator=(const MemoryScope &) = delete;

private:
    MemoryContext previous_;
};

} // namespace feature_ext
