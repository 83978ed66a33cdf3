#include "pg/client_input.h"

extern "C" {
#include <libpq/libpq.h>
}

namespace feature_ext {
namespace {

// At least this many bytes are buffered, and none only if this is 0.
size_t known_buffered() {
#if PG_VERSION_NUM >= 170000
    return pq_buffer_remaining_data();
#else
    return pq_buffer_has_data() ? 1 : 0;
#endif
}

} // namespace

std::optional<char> peek_buffered_input() {
    if (known_buffered() == 0)
        return std::nullopt;
    pq_startmsgread();
    const int byte = pq_peekbyte();
    pq_endmsgread();
    return static_cast<char>(byte);
}

size_t take_buffered_input(std::span<char> output) {
    size_t taken = 0;
    pq_startmsgread();
    while (const size_t count = std::min(known_buffered(), output.size() - taken)) {
        pq_getbytes(output.data() + taken, count);
        taken += count;
    }
    pq_endmsgread();
    return taken;
}

} // namespace feature_ext
