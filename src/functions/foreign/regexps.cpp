// Spark's and BigQuery's regular expression functions. The first two arguments are the text and the pattern.
#include "functions/foreign/elements.h"
#include "pg/regex.h"

#include <optional>

extern "C" {
#include <lib/stringinfo.h>
#include <utils/builtins.h>
}

using namespace feature_ext;

namespace {

using Groups = Vector<std::string_view>; // the match, then its groups

struct LastPattern {
    MemoryContext memory;
    std::string_view text = {};
    std::optional<Regex> regex = {};
};

const Regex &compiled(LastPattern *last, std::string_view pattern) {
    if (last->regex && last->text == pattern)
        return *last->regex;
    // RE2 would read it as three more members of the class.
    if (pattern.find("&&[") != std::string_view::npos)
        ereport(ERROR, errcode(ERRCODE_INVALID_REGULAR_EXPRESSION),
                errmsg("Java's intersection of character classes, \"&&[\", is not supported"),
                errhint("For two literal ampersands, write \\&\\&."));
    last->regex.reset();
    MemoryContextReset(last->memory);
    const MemoryScope scope(last->memory);
    last->text = {pnstrdup(pattern.data(), pattern.size()), pattern.size()};
    return last->regex.emplace(pattern);
}

// The pattern with (?m:$) for each $ that is an anchor. It is nullptr if the pattern has no such $.
const char *with_line_anchors(std::string_view pattern) {
    StringInfoData result;
    initStringInfo(&result);
    bool is_in_class = false;
    for (size_t at = 0, length = 1; at < pattern.size(); at += length) {
        const std::string_view rest = pattern.substr(at);
        length = std::min(rest.size(), rest.starts_with("\\Q")  ? rest.find("\\E")
                                       : rest.starts_with('\\') ? 2
                                                                : 1);
        is_in_class = rest.starts_with('[') || (is_in_class && !rest.starts_with(']'));
        if (rest.starts_with('$') && !is_in_class)
            appendStringInfoString(&result, "(?m:$)");
        else
            appendBinaryStringInfo(&result, rest.data(), static_cast<int>(length));
    }
    return std::cmp_greater(result.len, pattern.size()) ? result.data : nullptr;
}

// Java's $ also matches before a line break that ends the text. RE2 can say that only of text with no other.
const Regex &pattern_argument(FunctionCallInfo fcinfo, bool as_java) {
    FmgrInfo *function = fcinfo->flinfo;
    using Patterns = std::array<LastPattern, 2>;
    if (function->fn_extra == nullptr) {
        const auto slot = [&] {
            return LastPattern{new_small_context(function->fn_mcxt, "feature_ext pattern")};
        };
        function->fn_extra = make_in<Patterns>(function->fn_mcxt, Patterns{slot(), slot()});
    }
    auto &[as_given, for_lines] = *static_cast<Patterns *>(function->fn_extra);
    const std::string_view pattern = utf8_of(PG_GETARG_TEXT_PP(1));
    if (!as_java || pattern.find('$') == std::string_view::npos || pattern.starts_with("(?m"))
        return compiled(&as_given, pattern);
    const std::string_view subject = utf8_of(PG_GETARG_TEXT_PP(0));
    const char *anchored =
        subject.ends_with('\n') || subject.ends_with('\r') ? with_line_anchors(pattern) : nullptr;
    if (anchored == nullptr)
        return compiled(&as_given, pattern);
    if (subject.find('\n') != subject.size() - 1 || subject.ends_with("\r\n"))
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("\"$\" is not supported on text that ends with a carriage return, or with one of "
                       "several line breaks"),
                errhint("Write \\z for the very end of the text."));
    return compiled(&for_lines, anchored);
}

void check_group(const Regex &regex, int group) {
    if (group < 0 || group > regex.groups())
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("regular expression has no group %d", group), errhint("Group 0 is the whole match."));
}

// The third argument or, as in BigQuery, the only group or else the whole match.
int wanted_group(FunctionCallInfo fcinfo, const Regex &regex) {
    if (PG_NARGS() > 2)
        check_group(regex, PG_GETARG_INT32(2));
    else if (regex.groups() > 1)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("regular expression has %d capturing groups, and may have only one", regex.groups()),
                errhint("Write the others as (?:...)."));
    return PG_NARGS() > 2 ? PG_GETARG_INT32(2) : regex.groups();
}

// Only Java finds an empty match right after another match.
template <typename Visit>
void for_each_match(const Regex &regex, std::string_view text, bool as_java, const Visit &visit) {
    Groups groups(regex.groups() + 1);
    const char *previous_end = nullptr;
    regex.for_each_match(text, groups, [&] {
        const std::string_view match = groups.front();
        if (as_java || !match.empty() || match.data() != previous_end)
            visit(groups);
        previous_end = match.data() + match.size();
    });
}

void append(StringInfo result, std::string_view text) {
    if (!text.empty())
        appendBinaryStringInfo(result, text.data(), static_cast<int>(text.size()));
}

// A group is $1 in Java and \1 in BigQuery. Any other character after a backslash stands for itself.
void append_replacement(StringInfo result, std::string_view replacement, const Regex &regex,
                        const Groups &groups, bool as_java) {
    const auto digit_at = [&](size_t at) {
        return at < replacement.size() && replacement[at] >= '0' && replacement[at] <= '9'
                   ? replacement[at] - '0'
                   : -1;
    };
    for (size_t at = 0; at < replacement.size(); at++) {
        const char byte = replacement[at];
        if (byte == (as_java ? '$' : '\\') && digit_at(at + 1) >= 0) {
            int group = digit_at(++at);
            while (as_java && digit_at(at + 1) >= 0 && group * 10 + digit_at(at + 1) <= regex.groups())
                group = group * 10 + digit_at(++at);
            check_group(regex, group);
            append(result, groups[group]);
        } else if ((as_java && byte == '$') || (byte == '\\' && ++at == replacement.size())) {
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("\"%c\" in the replacement of regexp_replace is not followed by a group's number",
                           byte),
                    errhint("For the character itself, put a backslash before it."));
        } else {
            appendStringInfoChar(result, replacement[at]);
        }
    }
}

} // namespace

SQL_FUNCTION(feature_ext_regexp_contains) {
    PG_RETURN_BOOL(pattern_argument(fcinfo, false).find(utf8_of(PG_GETARG_TEXT_PP(0))));
}

SQL_FUNCTION(feature_ext_spark_regexp_like) {
    PG_RETURN_BOOL(pattern_argument(fcinfo, true).find(utf8_of(PG_GETARG_TEXT_PP(0))));
}

// With a group's number it is Spark's, which gives an empty string where BigQuery's gives NULL.
SQL_FUNCTION(feature_ext_regexp_extract) {
    const Regex &regex = pattern_argument(fcinfo, PG_NARGS() > 2);
    Groups groups(wanted_group(fcinfo, regex) + 1);
    regex.find(utf8_of(PG_GETARG_TEXT_PP(0)), 0, groups);
    if (groups.back().data() == nullptr && PG_NARGS() == 2)
        PG_RETURN_NULL();
    PG_RETURN_TEXT_P(text_from_utf8(groups.back()));
}

SQL_FUNCTION(feature_ext_regexp_extract_all) {
    const Regex &regex = pattern_argument(fcinfo, PG_NARGS() > 2);
    const int group = wanted_group(fcinfo, regex);
    ArrayBuilder result(TEXTOID);
    for_each_match(regex, utf8_of(PG_GETARG_TEXT_PP(0)), PG_NARGS() > 2, [&](const Groups &groups) {
        result.add(not_null(PointerGetDatum(text_from_utf8(groups[group]))));
    });
    return result.array();
}

SQL_FUNCTION(feature_ext_replace_matches) {
    const bool as_java = PG_GETARG_BOOL(3);
    const Regex &regex = pattern_argument(fcinfo, as_java);
    const std::string_view subject = utf8_of(PG_GETARG_TEXT_PP(0));
    const std::string_view replacement = utf8_of(PG_GETARG_TEXT_PP(2));
    StringInfoData result;
    initStringInfo(&result);
    const char *copied = subject.data();
    for_each_match(regex, subject, as_java, [&](const Groups &groups) {
        append(&result, {copied, groups.front().data()});
        append_replacement(&result, replacement, regex, groups, as_java);
        copied = groups.front().data() + groups.front().size();
    });
    append(&result, {copied, subject.data() + subject.size()});
    PG_RETURN_TEXT_P(text_from_utf8({result.data, static_cast<size_t>(result.len)}));
}

// As in Java, an empty match at the start makes no part. Spark adds that an empty pattern makes none at the
// end.
SQL_FUNCTION(feature_ext_split_matches) {
    const Regex &regex = pattern_argument(fcinfo, true);
    const std::string_view subject = utf8_of(PG_GETARG_TEXT_PP(0));
    const bool is_pattern_empty = VARSIZE_ANY_EXHDR(PG_GETARG_TEXT_PP(1)) == 0;
    int splits_left = PG_GETARG_INT32(2) > 0 ? PG_GETARG_INT32(2) - 1 : PG_INT32_MAX;
    ArrayBuilder result(TEXTOID);
    const char *start = subject.begin();
    for_each_match(regex, subject, true, [&](const Groups &groups) {
        const std::string_view match = groups.front();
        if (splits_left == 0 || match.end() == subject.begin() ||
            (is_pattern_empty && match.end() == subject.end()))
            return;
        result.add(not_null(PointerGetDatum(text_from_utf8({start, match.begin()}))));
        start = match.end();
        splits_left--;
    });
    result.add(not_null(PointerGetDatum(text_from_utf8({start, subject.end()}))));
    return result.array();
}
