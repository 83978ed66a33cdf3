#include "relay/inner_session.h"

#include "pg/postgres.h"

extern "C" {
#include <libpq/libpq.h>
}

static_assert(feature_ext::relay::small_message_limit == PQ_SMALL_MESSAGE_LIMIT &&
              feature_ext::relay::large_message_limit == PQ_LARGE_MESSAGE_LIMIT);

#if defined(USE_OPENSSL) && !defined(OPENSSL_NO_PSK)

namespace feature_ext::relay {
namespace {

Inbox *inbox = nullptr;
void (*on_message)() = nullptr;
bool diverted = false;

// The sessions and the buffer last as long as the process.
SSL *real_session = nullptr; // null on a connection without TLS
SSL *reading_end = nullptr;
SSL *writing_end = nullptr;
BIO *records = nullptr; // written by one end, and not yet read by the other

// How the last read of the real connection went.
struct {
    bool at_end = false;
    bool would_block = false;
    int error = 0;
    int wait_for = 0;
} last_read;

void require(bool success) {
    if (success)
        return;
    // OpenSSL 3.1 and later do not always queue the reason of a failed allocation.
    const bool lacks_memory = errno == ENOMEM || ERR_GET_REASON(ERR_peek_error()) == ERR_R_MALLOC_FAILURE;
    ereport(FATAL, errcode(lacks_memory ? ERRCODE_OUT_OF_MEMORY : ERRCODE_INTERNAL_ERROR),
            errmsg("could not relay statements for feature_ext.dialect"),
            errdetail("OpenSSL reported: %s.", ERR_error_string(ERR_get_error(), nullptr)));
}

// Each step is checked at once, because the next one clears the cause of a failure.
void continue_handshake(SSL *end, int (*step)(SSL *)) {
    const int result = step(end);
    require(result == 1 || SSL_get_error(end, result) == SSL_ERROR_WANT_READ);
}

void use_session(SSL *session) {
    MyProcPort->ssl = session;
    MyProcPort->ssl_in_use = session != nullptr;
}

// As secure_read does, but without waiting.
ssize_t read_real_connection(std::span<char> buffer) {
    if (real_session != nullptr)
        return be_tls_read(MyProcPort, buffer.data(), buffer.size(), &last_read.wait_for);
#ifdef ENABLE_GSS
    if (be_gssapi_get_enc(MyProcPort))
        return be_gssapi_read(MyProcPort, buffer.data(), buffer.size());
#endif
    return secure_raw_read(MyProcPort, buffer.data(), buffer.size());
}

// Adds to the inbox what the real connection has, without waiting. Returns false if that is nothing.
bool read_from_client() {
    std::array<char, chunk_size> buffer;
    use_real_connection();
    const ssize_t count = read_real_connection(buffer);
    last_read.error = errno;
    last_read.at_end = count == 0;
    last_read.would_block = count < 0 && (errno == EAGAIN || errno == EWOULDBLOCK || errno == EINTR);
    resume_diversion();
    if (count > 0)
        inbox->receive({buffer.data(), static_cast<size_t>(count)});
    return count > 0;
}

// Returns whether the inbox has anything to release. Waiting for more is left to PostgreSQL.
bool fill_inbox() {
    if (inbox->is_releasing())
        return true;
    while (!inbox->is_ready() && read_from_client())
        CHECK_FOR_INTERRUPTS();
    if (inbox->is_ready())
        on_message();
    else if (last_read.would_block || inbox->is_empty())
        return false;
    // If the client left in mid-message, PostgreSQL gets the fragment, and says so in its own words.
    inbox->release();
    return true;
}

// Makes OpenSSL report to PostgreSQL what the real connection reported to us.
int repeat_failure(BIO *bio) {
    ERR_clear_error();
    if (last_read.would_block)
        BIO_set_flags(bio,
                      BIO_FLAGS_SHOULD_RETRY |
                          (last_read.wait_for == WL_SOCKET_WRITEABLE ? BIO_FLAGS_WRITE : BIO_FLAGS_READ));
    errno = last_read.error;
    return -1;
}

// An error raised in here leaves OpenSSL by longjmp. That is safe because any error while a message is being
// read ends the connection, and the inner session is not touched again.
int read_records(BIO *bio, char *output, int size) {
    BIO_clear_retry_flags(bio);
    if (BIO_pending(records) == 0) {
        if (fill_inbox()) {
            const std::string_view chunk = inbox->chunk();
            require(SSL_write(writing_end, chunk.data(), static_cast<int>(chunk.size())) > 0);
            inbox->drop_chunk();
        } else if (last_read.at_end) {
            SSL_shutdown(writing_end);
        } else {
            return repeat_failure(bio);
        }
    }
    const int count = BIO_read(records, output, size);
    // With these bytes the current read succeeds, and after a success PostgreSQL asks the session nothing.
    if (BIO_pending(records) == 0 && !inbox->is_releasing() && inbox->is_releasing_all() && !last_read.at_end)
        end_diversion();
    return count;
}

// The records never leave the process, so the key need not be secret.
unsigned give_key(SSL * /*end*/, const char * /*identity*/, unsigned char *key, unsigned /*limit*/) {
    constexpr unsigned size = 16;
    std::fill_n(key, size, 1);
    return size;
}

unsigned give_identity_and_key(SSL *end, const char * /*hint*/, char *identity, unsigned identity_limit,
                               unsigned char *key, unsigned key_limit) {
    strlcpy(identity, "relay", identity_limit);
    return give_key(end, identity, key, key_limit);
}

// TLS 1.2 with a pre-shared key needs no certificate or key exchange, and sends nothing after the handshake.
SSL *new_end(SSL_CTX *context, BIO *input, BIO *output) {
    SSL *end = SSL_new(context);
    require(end != nullptr && BIO_up_ref(input) && BIO_up_ref(output));
    SSL_set_bio(end, input, output);
    SSL_set_security_level(end, 0);
    SSL_set_options(end, SSL_OP_NO_TICKET);
    SSL_set_psk_server_callback(end, give_key);
    SSL_set_psk_client_callback(end, give_identity_and_key);
    require(SSL_set_min_proto_version(end, TLS1_2_VERSION) &&
            SSL_set_max_proto_version(end, TLS1_2_VERSION) &&
            SSL_set_cipher_list(end, "PSK-AES128-GCM-SHA256"));
    return end;
}

BIO *new_calling_bio() {
    BIO_METHOD *method = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "feature_ext relay");
    require(method != nullptr && BIO_meth_set_read(method, read_records) &&
            BIO_meth_set_ctrl(method, [](BIO *, int, long, void *) { return 0L; }));
    BIO *bio = BIO_new(method);
    require(bio != nullptr);
    BIO_set_init(bio, 1);
    return bio;
}

} // namespace

const char *inner_session_obstacle() {
    return nullptr;
}

void open_inner_session(Inbox &source, void (*callback)()) {
    inbox = &source;
    on_message = callback;
    real_session = MyProcPort->ssl;

    ERR_clear_error();
    SSL_CTX *context = SSL_CTX_new(TLS_method());
    records = BIO_new(BIO_s_mem());
    BIO *answers = BIO_new(BIO_s_mem());
    require(context != nullptr && records != nullptr && answers != nullptr);
    reading_end = new_end(context, records, answers);
    writing_end = new_end(context, answers, records);
    for (int round_trip = 0; round_trip < 2; round_trip++) {
        continue_handshake(writing_end, SSL_connect);
        continue_handshake(reading_end, SSL_accept);
    }
    require(SSL_connect(writing_end) == 1);
    SSL_set0_rbio(reading_end, new_calling_bio());
}

void divert_input() {
    diverted = true;
    use_session(reading_end);
}

bool is_input_diverted() {
    return diverted;
}

void end_diversion() {
    use_real_connection();
    diverted = false;
}

void use_real_connection() {
    if (diverted)
        use_session(real_session);
}

void resume_diversion() {
    if (diverted)
        use_session(reading_end);
}

} // namespace feature_ext::relay

#else

// The relay asks for the obstacle first, so the rest has nothing to do.
namespace feature_ext::relay {

const char *inner_session_obstacle() {
    return "This server was built without OpenSSL, or with one that lacks pre-shared keys.";
}

void open_inner_session(Inbox & /*source*/, void (* /*callback*/)()) {}
void divert_input() {}
void end_diversion() {}
void use_real_connection() {}
void resume_diversion() {}

bool is_input_diverted() {
    return false;
}

} // namespace feature_ext::relay

#endif
