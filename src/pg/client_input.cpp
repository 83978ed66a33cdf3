#include "pg/client_input.h"

extern "C" {
#include <libpq/libpq.h>
}

namespace feature_ext {

std::optional<char> peek_buffered_input() {
#if PG_VERSION_NUM >= 170000
    const bool has_data = pq_buffer_remaining_data() > 0;
#else
    const bool has_data = pq_buffer_has_data();
#endif
    if (!has_data)
        return std::nullopt;
    pq_startmsgread();
    const int byte = pq_peekbyte();
    pq_endmsgread();
    return static_cast<char>(byte);
}

size_t take_buffered_input(std::span<char> output) {
    pq_startmsgread();
#if PG_VERSION_NUM >= 170000
    const size_t taken = std::min<size_t>(pq_buffer_remaining_data(), output.size());
    pq_getbytes(output.data(), taken);
#else
    size_t taken = 0;
    while (taken < output.size() && pq_buffer_has_data())
        output[taken++] = static_cast<char>(pq_getbyte());
#endif
    pq_endmsgread();
    return taken;
}

} // namespace feature_ext
