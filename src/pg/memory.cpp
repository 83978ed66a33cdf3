#include "pg/memory.h"

#include <sys/mman.h>

namespace feature_ext {

void prefer_huge_pages([[maybe_unused]] void *array, [[maybe_unused]] size_t bytes) {
#ifdef MADV_HUGEPAGE
    constexpr size_t huge_page = size_t{2} << 20;
    // It is only advice, so a failure does not matter.
    const size_t skipped = -reinterpret_cast<uintptr_t>(array) % huge_page;
    if (bytes >= skipped + 4 * huge_page)
        madvise(static_cast<char *>(array) + skipped, (bytes - skipped) / huge_page * huge_page,
                MADV_HUGEPAGE);
#endif
}

} // namespace feature_ext
