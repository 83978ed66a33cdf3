// The other systems' functions on text.
#include "functions/foreign/elements.h"
#include "pg/memory.h"
#include "pg/regex.h"
#include "pg/scanner.h"

extern "C" {
#include <lib/stringinfo.h>
#include <mb/pg_wchar.h>
#include <utils/builtins.h>
}

using namespace feature_ext;

// Functions on text that SQL would express badly.

namespace {

// Unicode's property White_Space.
constexpr auto white_space = std::to_array<std::string_view>(
    {" ",      "\t",     "\n",     "\v",     "\f",     "\r",     "\u0085", "\u00a0", "\u1680",
     "\u2000", "\u2001", "\u2002", "\u2003", "\u2004", "\u2005", "\u2006", "\u2007", "\u2008",
     "\u2009", "\u200a", "\u2028", "\u2029", "\u202f", "\u205f", "\u3000"});

// The length of the white space character that passes the test, or else 0.
template <typename Test>
size_t space_where(const Test &test) {
    const auto *space = std::ranges::find_if(white_space, test);
    return space != white_space.end() ? space->size() : 0;
}

// Takes .key, ."key", ['key'] or [0].
std::optional<std::string_view> scan_step(Scanner &scanner) {
    constexpr auto brackets = std::to_array<std::pair<std::string_view, std::string_view>>(
        {{".\"", "\""}, {"['", "']"}, {"[\"", "\"]"}, {"[", "]"}, {".", ""}});
    for (const auto &[open, close] : brackets) {
        if (!scanner.take(open))
            continue;
        const size_t end = open == "."   ? scanner.rest.find_first_of(".[*")
                           : open == "[" ? scanner.count_digits()
                                         : scanner.rest.find(close);
        const std::string_view key = scanner.rest.substr(0, end);
        scanner.rest.remove_prefix(key.size());
        return scanner.take(close) && !key.empty() ? std::optional(key) : std::nullopt;
    }
    return std::nullopt;
}

} // namespace

SQL_FUNCTION(feature_ext_trim_white_space) {
    std::string_view rest = utf8_of(PG_GETARG_TEXT_PP(0));
    for (size_t length = PG_GETARG_BOOL(1) ? 1 : 0; length > 0; rest.remove_prefix(length))
        length = space_where([&](std::string_view space) { return rest.starts_with(space); });
    for (size_t length = PG_GETARG_BOOL(2) ? 1 : 0; length > 0; rest.remove_suffix(length))
        length = space_where([&](std::string_view space) { return rest.ends_with(space); });
    PG_RETURN_TEXT_P(text_from_utf8(rest));
}

// Delimiters may overlap, as in Spark.
SQL_FUNCTION(feature_ext_substring_index) {
    const std::string_view whole = utf8_of(PG_GETARG_TEXT_PP(0));
    const std::string_view delimiter = utf8_of(PG_GETARG_TEXT_PP(1));
    const int count = PG_GETARG_INT32(2);
    if (count == 0 || delimiter.empty())
        PG_RETURN_TEXT_P(cstring_to_text(""));
    size_t at = count > 0 ? whole.find(delimiter) : whole.rfind(delimiter);
    for (int64 left = std::abs(int64{count}); left > 1 && at != std::string_view::npos; left--) {
        CHECK_FOR_INTERRUPTS();
        at = count > 0 ? whole.find(delimiter, at + 1)
             : at > 0  ? whole.rfind(delimiter, at - 1)
                       : std::string_view::npos;
    }
    if (at == std::string_view::npos)
        PG_RETURN_TEXT_P(text_from_utf8(whole));
    PG_RETURN_TEXT_P(text_from_utf8(count > 0 ? whole.substr(0, at) : whole.substr(at + delimiter.size())));
}

SQL_FUNCTION(feature_ext_json_path) {
    Scanner scanner{utf8_of(PG_GETARG_TEXT_PP(0))};
    ArrayBuilder steps(TEXTOID);
    bool is_valid = scanner.take("$");
    while (is_valid && !scanner.rest.empty()) {
        const std::optional<std::string_view> key = scan_step(scanner);
        is_valid = key.has_value();
        steps.add(not_null(PointerGetDatum(text_from_utf8(key.value_or("")))));
    }
    if (!is_valid)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("JSON path \"%s\" is not supported", text_to_cstring(PG_GETARG_TEXT_PP(0))),
                errhint("A path is $, followed by steps such as .key, ['key'] and [0]."));
    return steps.array();
}

// Unicode's changes of case that are not from one letter to one, which PostgreSQL makes only in some locales.
// These functions replace such letters, so that upper or lower then gives the same result in any.

namespace {

bool is_ascii(const text *value) {
    return std::ranges::all_of(std::string_view(VARDATA_ANY(value), VARSIZE_ANY_EXHDR(value)),
                               [](char byte) { return !IS_HIGHBIT_SET(byte); });
}

// The argument, with each match of the pattern replaced by what `append` adds for it.
template <typename Append>
Datum replace_letters(FunctionCallInfo fcinfo, std::string_view pattern, const Append &append) {
    text *given = PG_GETARG_TEXT_PP(0);
    if (is_ascii(given) || GetDatabaseEncoding() == PG_SQL_ASCII)
        PG_RETURN_TEXT_P(given);
    if (fcinfo->flinfo->fn_extra == nullptr) {
        const MemoryScope scope(fcinfo->flinfo->fn_mcxt);
        fcinfo->flinfo->fn_extra = make<Regex>(pattern);
    }
    const std::string_view whole = utf8_of(given);
    const char *done = whole.data();
    StringInfoData result;
    initStringInfo(&result);
    std::array<std::string_view, 1> match;
    static_cast<const Regex *>(fcinfo->flinfo->fn_extra)->for_each_match(whole, match, [&] {
        appendBinaryStringInfo(&result, done, static_cast<int>(match[0].data() - done));
        append(&result, match[0]);
        done = match[0].data() + match[0].size();
    });
    appendBinaryStringInfo(&result, done, static_cast<int>(whole.data() + whole.size() - done));
    PG_RETURN_TEXT_P(text_from_utf8({result.data, static_cast<size_t>(result.len)}));
}

// The letters whose capital is several characters, from Unicode's SpecialCasing.txt.
#define MULTIPLE_CAPITALS                                                                                    \
    R"(ß\x{149}\x{1f0}\x{390}\x{3b0}\x{587}\x{1e96}-\x{1e9a}\x{1f50}\x{1f52}\x{1f54}\x{1f56})"              \
    R"(\x{1f80}-\x{1faf}\x{1fb2}-\x{1fb7}\x{1fbc}\x{1fc2}-\x{1fc7}\x{1fcc}\x{1fd2}-\x{1fd7})"                \
    R"(\x{1fe2}-\x{1fe4}\x{1fe6}\x{1fe7}\x{1ff2}-\x{1ff7}\x{1ffc}\x{fb00}-\x{fb06}\x{fb13}-\x{fb17})"

constexpr std::string_view iota_subscript = "\u0345";

// The letters and accents that such a letter is made of.
const char *parts_of(std::string_view letter) {
    if (letter == "ß")
        return "ss";
    return TextDatumGetCString(DirectFunctionCall2(
        unicode_normalize_func, PointerGetDatum(text_from_utf8(letter)), CStringGetTextDatum("NFKD")));
}

void append_capitals(StringInfo result, std::string_view letter) {
    const char *parts = parts_of(letter);
    // The capital of a letter with an iota subscript keeps its accents composed, unlike its parts.
    if (std::string_view(parts).ends_with(iota_subscript))
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("upper of a Greek letter with an iota subscript is not supported"),
                errhint("To use the rules of the database's locale, write pg_catalog.upper."));
    appendStringInfoString(result, parts);
}

// The match is the first letter of a word, after any space.
void append_initial(StringInfo result, std::string_view match) {
    if (match.starts_with(' ')) {
        appendStringInfoChar(result, ' ');
        match.remove_prefix(1);
    }
    const char *parts = parts_of(match);
    // The title case of these letters is not their parts with the first as a capital.
    const bool is_digraph = match >= "\u0149" && match <= "\u01f3" && match != "\u01f0";
    if (is_digraph || std::string_view(parts).ends_with(iota_subscript))
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("initcap of a word that starts with a digraph or an iota subscript is not supported"),
                errhint("To use the rules of the database's locale, write pg_catalog.initcap."));
    appendStringInfoString(result, parts);
}

void append_small_letters(StringInfo result, std::string_view word) {
    constexpr std::string_view sigma = "Σ";
    constexpr std::string_view dotted = "İ";
    const bool has_final_sigma = word.ends_with(sigma) && word != sigma;
    word.remove_suffix(has_final_sigma ? sigma.size() : 0);
    for (size_t at = word.find(dotted); at != std::string_view::npos; at = word.find(dotted)) {
        appendBinaryStringInfo(result, word.data(), static_cast<int>(at));
        appendStringInfoString(result, "i\u0307");
        word.remove_prefix(at + dotted.size());
    }
    appendBinaryStringInfo(result, word.data(), static_cast<int>(word.size()));
    appendStringInfoString(result, has_final_sigma ? "ς" : "");
}

} // namespace

SQL_FUNCTION(feature_ext_before_upper) {
    return replace_letters(fcinfo, "[" MULTIPLE_CAPITALS "]", append_capitals);
}

// A word starts the text, or follows a space. The further letters are those whose title case is not their
// capital.
SQL_FUNCTION(feature_ext_before_initcap) {
    return replace_letters(fcinfo, "(?:^| )[" MULTIPLE_CAPITALS R"(\x{1c4}-\x{1cc}\x{1f1}-\x{1f3}])",
                           append_initial);
}

// A word is a run of letters that have case, with perhaps marks, apostrophes and the like between them.
SQL_FUNCTION(feature_ext_before_lower) {
    const text *given = PG_GETARG_TEXT_PP(0);
    // Most text has neither letter, and then need not be split into words.
    if (const std::string_view bytes(VARDATA_ANY(given), VARSIZE_ANY_EXHDR(given));
        GetDatabaseEncoding() == PG_UTF8 && bytes.find("Σ") == std::string_view::npos &&
        bytes.find("İ") == std::string_view::npos)
        PG_RETURN_TEXT_P(given);
    return replace_letters(
        fcinfo,
        R"([\p{Lu}\p{Ll}\p{Lt}])"
        R"((?:[\p{Lu}\p{Ll}\p{Lt}\p{Lm}\p{Mn}\p{Me}\p{Cf}\p{Sk}'.:\x{b7}\x{387}\x{2018}\x{2019}]*)"
        R"([\p{Lu}\p{Ll}\p{Lt}])?)",
        append_small_letters);
}
