#include "journeys/query/search.h"

extern "C" {
#include <lib/stringinfo.h>
}

namespace feature_ext::journeys {
namespace {

constexpr int deepest_nesting = 30;

class SearchParser {
public:
    explicit SearchParser(const char *search) : search_(search), next_(search) {}

    Json whole() {
        constexpr std::array openers{"(", "NOT", "CONTAINS", "MATCH", "BEGINS-WITH", "ENDS-WITH"};
        if (!at_end() && strpbrk(search_, "'\"") == nullptr &&
            std::ranges::none_of(openers, [this](const char *word) { return sees(word); }))
            return rule("contains", search_);
        const Json test = at_end() ? Json() : any_of(0);
        if (!at_end())
            fail_expected("AND or OR");
        return test;
    }

private:
    bool at_end() {
        next_ += strspn(next_, " \t\r\n");
        return *next_ == '\0';
    }

    bool sees(const char *word) {
        const size_t size = strlen(word);
        return !at_end() && pg_strncasecmp(next_, word, size) == 0 &&
               (size == 1 || isalpha(static_cast<unsigned char>(next_[size])) == 0);
    }

    bool take(const char *word) {
        const bool found = sees(word);
        next_ += found ? strlen(word) : 0;
        return found;
    }

    [[noreturn]] void fail_expected(const char *wanted) {
        ereport(
            ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("search \"%s\" needs %s %s", search_, wanted,
                   at_end() ? "at its end" : psprintf("before \"%s\"", next_)),
            errhint(
                "Join CONTAINS, MATCH, BEGINS-WITH or ENDS-WITH 'text' with AND, OR, NOT and parentheses."));
    }

    static Json joined(const char *conjunction, std::span<const Json> parts) {
        return parts.size() == 1 ? parts.front()
                                 : Json::object({{"func", conjunction}, {"preds", Json::array(parts)}});
    }

    Json any_of(int depth) {
        Vector<Json> parts{all_of(depth)};
        while (take("OR"))
            parts.push_back(all_of(depth));
        return joined("or", parts);
    }

    Json all_of(int depth) {
        Vector<Json> parts{term(depth)};
        while (take("AND") || sees("NOT"))
            parts.push_back(term(depth));
        return joined("and", parts);
    }

    Json term(int depth) {
        CHECK_FOR_INTERRUPTS();
        if (depth > deepest_nesting)
            ereport(ERROR, errcode(ERRCODE_STATEMENT_TOO_COMPLEX),
                    errmsg("a search cannot be nested more than %d levels deep", deepest_nesting));
        if (take("NOT"))
            return Json::object({{"func", "without"}, {"pred", term(depth + 1)}});
        if (take("(")) {
            const Json inner = any_of(depth + 1);
            if (!take(")"))
                fail_expected("a closing parenthesis");
            return inner;
        }
        const char *verb = take("MATCH")         ? "streq"
                           : take("BEGINS-WITH") ? "starts-with"
                           : take("ENDS-WITH")   ? "ends-with"
                                                 : nullptr;
        if (verb == nullptr)
            take("CONTAINS");
        return rule(verb != nullptr ? verb : "contains", quoted());
    }

    static Json rule(const char *verb, const char *text) {
        return Json::object({{"func", verb}, {"str", text}, {"case_sensitive", false}});
    }

    // Reads a quoted string. A quote within it is doubled, or follows a backslash.
    const char *quoted() {
        if (!sees("'") && !sees("\""))
            fail_expected("a quoted string");
        const char quote = *next_++;
        StringInfo text = makeStringInfo();
        for (; *next_ != quote || next_[1] == quote; ++next_) {
            if (*next_ == '\0')
                fail_expected("a closing quote");
            if ((*next_ == quote || *next_ == '\\') && next_[1] == quote)
                ++next_;
            appendStringInfoChar(text, *next_);
        }
        ++next_;
        return text->data;
    }

    const char *search_;
    const char *next_;
};

} // namespace

Json parse_search(const char *search) {
    return SearchParser(search).whole();
}

} // namespace feature_ext::journeys
