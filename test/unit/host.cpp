// What kernels ask of their host, answered by the C++ library.
#include "kernels/host.h"

#include <new>
#include <stdexcept>

namespace feature_ext::kernels {

Memory *current_memory() {
    return nullptr;
}

void *allocate(Memory * /*memory*/, size_t bytes) {
    return ::operator new(bytes);
}

void release(void *pointer) {
    ::operator delete(pointer);
}

void check_interrupts() {}

void fail(Fault /*fault*/, const char *message) {
    throw std::runtime_error(message);
}

} // namespace feature_ext::kernels
