#include "relay/inbox.h"

#include <algorithm>

namespace feature_ext::relay {
namespace {

// A type, then four bytes of length, which counts itself but not the type.
constexpr size_t header_size = 5;

// Whether a message of this type holds SQL, as Query and Parse do.
bool has_sql(char type) {
    return type == 'Q' || type == 'P';
}

// Flush, and what is left of a failed COPY. With no reply, nothing would tell the relay to listen again.
bool has_no_reply(char type) {
    return type == 'H' || type == 'd' || type == 'c' || type == 'f';
}

size_t length_limit(char type) {
    return has_sql(type) || type == 'd' ? large_message_limit : small_message_limit;
}

} // namespace

bool is_held(char type) {
    return has_sql(type) || has_no_reply(type);
}

void Inbox::receive(std::string_view bytes) {
    bytes_.insert(bytes_.end(), bytes.begin(), bytes.end());
}

// The first message's size with its header, if that has come and PostgreSQL would accept it.
std::optional<size_t> Inbox::declared_size() const {
    if (bytes_.size() < header_size)
        return std::nullopt;
    size_t length = 0;
    for (size_t index = 1; index < header_size; index++)
        length = length << 8 | static_cast<unsigned char>(bytes_[index]);
    if (length < header_size - 1 || length > length_limit(type()))
        return std::nullopt;
    return length + 1;
}

bool Inbox::is_complete() const {
    return declared_size().value_or(SIZE_MAX) <= bytes_.size() && is_held(type());
}

bool Inbox::is_ready() const {
    return !is_empty() &&
           (!is_held(type()) || is_complete() || (bytes_.size() >= header_size && !declared_size()));
}

std::optional<std::string_view> Inbox::sql() const {
    if (!is_complete() || !has_sql(type()))
        return std::nullopt;
    std::string_view body = std::string_view(bytes_.data(), declared_size().value_or(0)).substr(header_size);
    // Parse begins with the statement's name. If that has no end, the search below finds none either.
    if (type() == 'P')
        body.remove_prefix(body.find('\0') + 1);
    const size_t end = body.find('\0');
    if (end == std::string_view::npos)
        return std::nullopt;
    return body.substr(0, end);
}

bool Inbox::replace_sql(std::string_view replacement) {
    const std::optional<std::string_view> old = sql();
    if (!old)
        return false;
    size_t length = declared_size().value_or(0) - 1 - old->size() + replacement.size();
    if (length > large_message_limit)
        return false;

    const auto begin = bytes_.begin() + (old->data() - bytes_.data());
    kernels::Vector<char> replaced(bytes_.get_allocator());
    replaced.reserve(bytes_.size() - old->size() + replacement.size());
    replaced.insert(replaced.end(), bytes_.begin(), begin);
    replaced.insert(replaced.end(), replacement.begin(), replacement.end());
    replaced.insert(replaced.end(), begin + old->size(), bytes_.end());
    for (size_t index = header_size - 1; index > 0; index--, length >>= 8)
        replaced[index] = static_cast<char>(length);
    bytes_.swap(replaced);
    return true;
}

void Inbox::release() {
    message_end_ = is_complete() ? declared_size().value_or(0) : bytes_.size();
    releasing_all_ = !is_complete() || !has_no_reply(type());
    release_end_ = releasing_all_ ? bytes_.size() : message_end_;
}

std::string_view Inbox::chunk() const {
    const size_t left = release_end_ - released_;
    // The message's last byte is kept for the last chunk, or PostgreSQL would not ask for that.
    return {bytes_.data() + released_,
            left <= chunk_size ? left : std::min(chunk_size, message_end_ - 1 - released_)};
}

void Inbox::drop_chunk() {
    released_ += chunk().size();
    if (released_ < release_end_)
        return;
    // A new vector, so that a long message's memory is given back.
    bytes_ = kernels::Vector<char>(bytes_.begin() + released_, bytes_.end(), bytes_.get_allocator());
    released_ = release_end_ = 0;
}

} // namespace feature_ext::relay
