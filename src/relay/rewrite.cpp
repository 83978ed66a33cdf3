#include "relay/rewrite.h"

#include "dialect/hooks.h"
#include "dialect/setting.h"
#include "pg/memory.h"
#include "relay/wrapping.h"

extern "C" {
#include <mb/pg_wchar.h>
#include <parser/parser.h>
}

namespace feature_ext::relay {
namespace {

// Lives in MessageContext, which PostgreSQL resets before it reads the next message.
struct Rewritten {
    Vector<PositionShift> shifts;
    ErrorContextCallback on_error{};
    MemoryContextCallback on_reset{};
};

Rewritten *rewritten = nullptr;

// If either side is SQL_ASCII, nothing is converted, and positions count the server's characters.
int text_encoding() {
    return pg_get_client_encoding() == PG_SQL_ASCII || GetDatabaseEncoding() == PG_SQL_ASCII
               ? GetDatabaseEncoding()
               : pg_get_client_encoding();
}

// The text is part of a terminated string, so the byte after it may be read.
size_t count_characters(std::string_view text) {
    const int encoding = text_encoding();
    size_t count = 0;
    for (size_t offset = 0; offset < text.size(); count++)
        offset += IS_HIGHBIT_SET(text[offset]) ? pg_encoding_mblen(encoding, &text[offset]) : 1;
    return count;
}

void correct_error_position(void * /*argument*/) {
    const int position = geterrposition();
    if (position > 0 && !dialect::error_position_is_clients())
        errposition(static_cast<int>(unwrapped_position(rewritten->shifts, position)));
}

void forget(void * /*argument*/) {
    if (error_context_stack == &rewritten->on_error)
        error_context_stack = rewritten->on_error.previous;
    rewritten = nullptr;
    dialect::check_before_next_statement(false);
}

void remember(Vector<PositionShift> &&shifts) {
    rewritten = make<Rewritten>(Rewritten{std::move(shifts)});
    rewritten->on_reset.func = forget;
    MemoryContextRegisterResetCallback(MessageContext, &rewritten->on_reset);
    rewritten->on_error = {error_context_stack, correct_error_position, nullptr};
    error_context_stack = &rewritten->on_error;
}

} // namespace

void rewrite_message(Inbox &inbox) {
    const dialect::ReadOptions reading{dialect::current_dialect(), standard_conforming_strings};
    const std::optional<std::string_view> sql = inbox.sql();
    if (!sql || reading.dialect == dialect::Dialect::off)
        return;

    const MemoryScope scope(MessageContext);
    std::optional<WrappedText> wrapped =
        wrap_statements(*sql, reading, {count_characters, PG_ENCODING_IS_CLIENT_ONLY(text_encoding())});
    if (!wrapped)
        return;
    const bool needs_check = inbox.type() == 'Q' && wrapped->statement_count > 1;
    if (!inbox.replace_sql({wrapped->text.data(), wrapped->text.size()}))
        return;
    remember(std::move(wrapped->shifts));
    dialect::check_before_next_statement(needs_check);
}

} // namespace feature_ext::relay
