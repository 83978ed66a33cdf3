// Before PostgreSQL's headers, which redefine names that it uses.
#include <re2/re2.h>

#include "pg/regex.h"

#include "pg/memory.h"

extern "C" {
#include <mb/pg_wchar.h>
#include <utils/builtins.h>
}

namespace feature_ext {
namespace {

// RE2 bounds the compiled program, but not the parse tree.
constexpr size_t longest_pattern = 100'000;
// A match cannot be interrupted. At worst it runs each instruction for each byte, and copies all groups too.
constexpr double most_steps = 4e9;
constexpr size_t most_groups = 100;
constexpr double groups_per_step = 8;

std::string_view converted(std::string_view bytes, char *(*convert)(const char *, int, int)) {
    if (GetDatabaseEncoding() == PG_UTF8)
        return bytes;
    const char *result = convert(bytes.data(), static_cast<int>(bytes.size()), PG_UTF8);
    return result == bytes.data() ? bytes : result;
}

// RE2 allocates with new, so the context must delete it.
RE2 *compile(std::string_view pattern, bool case_sensitive) {
    auto *release = make<MemoryContextCallback>();
    RE2::Options options;
    options.set_log_errors(false);
    options.set_case_sensitive(case_sensitive);
    auto *compiled = new RE2({pattern.data(), pattern.size()}, options);
    release->func = [](void *expression) { delete static_cast<RE2 *>(expression); };
    release->arg = compiled;
    MemoryContextRegisterResetCallback(CurrentMemoryContext, release);
    return compiled;
}

void check_work(const RE2 &compiled, size_t bytes, size_t parts) {
    if (parts > most_groups + 1)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("regular expression cannot capture more than %zu groups", most_groups),
                errhint("Write those that need not capture as (?:...)."));
    const double steps_per_byte = compiled.ProgramSize() * (1 + static_cast<double>(parts) / groups_per_step);
    if (static_cast<double>(bytes) * steps_per_byte > most_steps)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("regular expression is too large for a text of %zu bytes", bytes),
                errdetail("It can search at most %.0f bytes.", std::floor(most_steps / steps_per_byte)),
                errhint("Divide the expression or the text."));
}

} // namespace

std::string_view utf8_of(const text *value) {
    return converted({VARDATA_ANY(value), VARSIZE_ANY_EXHDR(value)}, pg_server_to_any);
}

text *text_from_utf8(std::string_view utf8) {
    // \C matches one byte, which may be part of a character.
    pg_verify_mbstr(PG_UTF8, utf8.data(), static_cast<int>(utf8.size()), false);
    const std::string_view bytes = converted(utf8.empty() ? "" : utf8, pg_any_to_server);
    return cstring_to_text_with_len(bytes.data(), static_cast<int>(bytes.size()));
}

Regex::Regex(std::string_view utf8_pattern, bool case_sensitive) {
    if (utf8_pattern.size() > longest_pattern)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("regular expression is longer than %zu bytes", longest_pattern));
    compiled_ = compile(utf8_pattern, case_sensitive);
    if (!compiled_->ok())
        ereport(ERROR, errcode(ERRCODE_INVALID_REGULAR_EXPRESSION),
                errmsg("invalid regular expression \"%s\": %s", text_to_cstring(text_from_utf8(utf8_pattern)),
                       text_to_cstring(text_from_utf8(compiled_->error()))),
                errhint("The syntax is RE2's, which has no backreferences and no lookaround."));
}

int Regex::groups() const {
    return compiled_->NumberOfCapturingGroups();
}

bool Regex::find(std::string_view utf8, size_t from, std::span<std::string_view> parts) const {
    CHECK_FOR_INTERRUPTS();
    check_work(*compiled_, utf8.size() - from, parts.size());
    Vector<re2::StringPiece> pieces(parts.size());
    if (!compiled_->Match({utf8.data(), utf8.size()}, from, utf8.size(), RE2::UNANCHORED, pieces.data(),
                          static_cast<int>(pieces.size())))
        return false;
    std::ranges::transform(pieces, parts.begin(), [](re2::StringPiece piece) {
        return std::string_view(piece.data(), piece.size());
    });
    return true;
}

} // namespace feature_ext
