// What kernels ask of their host, answered by PostgreSQL.
#include "pg/memory.h"

namespace feature_ext::kernels {

Memory *current_memory() {
    return as_memory(CurrentMemoryContext);
}

void *allocate(Memory *memory, size_t bytes) {
    return MemoryContextAllocHuge(reinterpret_cast<MemoryContext>(memory), bytes);
}

void release(void *pointer) {
    pfree(pointer);
}

void check_interrupts() {
    CHECK_FOR_INTERRUPTS();
}

void fail(Fault fault, const char *message) {
    const int code =
        fault == Fault::out_of_range ? ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE : ERRCODE_INVALID_PARAMETER_VALUE;
    ereport(ERROR, errcode(code), errmsg("%s", message));
    pg_unreachable();
}

} // namespace feature_ext::kernels
