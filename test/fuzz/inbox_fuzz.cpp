// Sends any bytes, cut up anyhow, through the inbox to a model of PostgreSQL's reader. What that reads must
// be what was sent, but for each statement's text, and nothing may be left behind while it works on a
// message.
#include "relay/inbox.h"

#include <cassert>
#include <random>
#include <string>

namespace {

using namespace feature_ext::relay;

std::string framed(char type, std::string_view body) {
    std::string message(1, type);
    for (int shift = 24; shift >= 0; shift -= 8)
        message += static_cast<char>((body.size() + 4) >> shift);
    return message.append(body);
}

// Random bytes seldom frame a message, so each line becomes one, of its first byte's type. A line that begins
// with ! goes as it is, and each * stands for a third of a chunk.
std::string stream_of(std::string_view input) {
    std::string stream;
    while (!input.empty()) {
        const std::string_view line = input.substr(0, input.find('\n', 1));
        input.remove_prefix(std::min(line.size() + 1, input.size()));
        std::string body;
        for (const char byte : line.substr(1))
            body.append(byte == '*' && stream.size() + body.size() < 8 * chunk_size ? chunk_size / 3 : 1,
                        byte);
        stream += line[0] == '!' ? body : framed(line[0], body);
    }
    return stream;
}

// The size of the first message, or 0 if PostgreSQL would end the connection there.
size_t message_size(std::string_view stream) {
    if (stream.size() < 5)
        return 0;
    size_t length = 0;
    for (const char byte : stream.substr(1, 4))
        length = length * 256 + static_cast<unsigned char>(byte);
    const bool may_be_long = std::string_view("QPBFd").find(stream[0]) != std::string_view::npos;
    const size_t limit = may_be_long ? large_message_limit : small_message_limit;
    return length >= 4 && length <= limit && length < stream.size() ? length + 1 : 0;
}

std::string with_sql_doubled(std::string_view message) {
    std::string body(message.substr(5));
    const size_t name_end = body.find('\0');
    const size_t begin = message[0] == 'P' ? name_end + 1 : 0;
    const size_t end = body.find('\0', begin);
    if ((message[0] == 'Q' || message[0] == 'P') && end != std::string::npos)
        body.insert(begin, body.substr(begin, end - begin));
    return framed(message[0], body);
}

class Backend {
public:
    explicit Backend(std::string_view stream) : unsent_(stream), random_(stream.size()) {}

    // Fewer bytes than asked for mean that the client has gone.
    std::string read_message(size_t size) {
        if (!diverted_ && (buffer_.empty() || is_held(buffer_[0]))) {
            inbox_.receive(buffer_);
            buffer_.clear();
            diverted_ = true;
        }
        std::string message;
        while (message.size() < size && (!buffer_.empty() || refill())) {
            const size_t count = std::min(size - message.size(), buffer_.size());
            message += buffer_.substr(0, count);
            buffer_.erase(0, count);
        }
        return message;
    }

    bool is_diverted() const { return diverted_; }

private:
    std::string_view receive() {
        const std::string_view bytes = unsent_.substr(0, random_() % 2 ? chunk_size : 1 + random_() % 9);
        unsent_.remove_prefix(bytes.size());
        return bytes;
    }

    bool refill() {
        if (!diverted_)
            return !(buffer_ = receive()).empty();
        if (!inbox_.is_releasing()) {
            while (!inbox_.is_ready() && !unsent_.empty())
                inbox_.receive(receive());
            if (inbox_.is_empty())
                return false;
            if (const auto sql = inbox_.sql())
                assert(inbox_.replace_sql(std::string(*sql).append(*sql)));
            inbox_.release();
        }
        buffer_ = inbox_.chunk();
        assert(!buffer_.empty() && buffer_.size() <= chunk_size);
        inbox_.drop_chunk();
        diverted_ = inbox_.is_releasing() || !inbox_.is_releasing_all();
        assert(diverted_ || inbox_.is_empty());
        return true;
    }

    std::string_view unsent_;
    std::minstd_rand random_;
    std::string buffer_;
    Inbox inbox_;
    bool diverted_ = false;
};

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const std::string stream = stream_of({reinterpret_cast<const char *>(data), size});
    Backend backend(stream);
    std::string_view rest = stream;
    while (const size_t sent = message_size(rest)) {
        const std::string expected = with_sql_doubled(rest.substr(0, sent));
        assert(backend.read_message(expected.size()) == expected);
        assert(backend.is_diverted() == (std::string_view("Hdcf").find(rest[0]) != std::string_view::npos));
        rest.remove_prefix(sent);
    }
    assert(backend.read_message(SIZE_MAX) == rest);
    return 0;
}
