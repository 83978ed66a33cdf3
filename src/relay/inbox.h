// Holds the bytes that a client has sent, from the start of a message until they are handed to PostgreSQL.
// Free of postgres.h.
//
// A read may go past the message's end. That excess is handed over in one chunk with the message's last byte,
// so it lands in PostgreSQL's own buffer, and the relay holds nothing while a statement runs.
#pragma once

#include "kernels/host.h"

#include <optional>
#include <string_view>

namespace feature_ext::relay {

// The size of PostgreSQL's receive buffer, PQ_RECV_BUFFER_SIZE, which is private to pqcomm.c.
inline constexpr size_t chunk_size = 8192;

// PQ_SMALL_MESSAGE_LIMIT and PQ_LARGE_MESSAGE_LIMIT.
inline constexpr size_t small_message_limit = 10000;
inline constexpr size_t large_message_limit = 0x3ffffffe;

// Whether the relay must hold a message of this type. PostgreSQL can read any other for itself.
bool is_held(char type);

class Inbox {
public:
    // Takes at most chunk_size bytes, and only while the inbox is not ready.
    void receive(std::string_view bytes);

    bool is_empty() const { return bytes_.empty(); }
    char type() const { return bytes_.front(); }

    // Whether the first message is complete, or is one to leave to PostgreSQL: not held, or of a bad length.
    bool is_ready() const;

    // The SQL of a complete Query or Parse message, unless it is malformed.
    std::optional<std::string_view> sql() const;

    // Returns false, and changes nothing, if the message would become too long.
    bool replace_sql(std::string_view replacement);

    // Begins the handing over, which may be before the inbox is ready if the client has gone.
    void release();
    bool is_releasing() const { return release_end_ > 0; }

    // Whether what is being released is all that the inbox has, and PostgreSQL is to read on for itself.
    bool is_releasing_all() const { return releasing_all_; }

    // The chunk stays the same until drop_chunk(). Dropping the last one ends the release.
    std::string_view chunk() const;
    void drop_chunk();

private:
    std::optional<size_t> declared_size() const;
    bool is_complete() const;

    kernels::Vector<char> bytes_;
    size_t released_ = 0;
    size_t message_end_ = 0;
    size_t release_end_ = 0;
    bool releasing_all_ = false;
};

} // namespace feature_ext::relay
