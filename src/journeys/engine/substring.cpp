// All text here is UTF-8.
#include "journeys/engine/substring.h"

#include "journeys/errors.h"
#include "pg/regex.h"

#include <optional>

extern "C" {
#include <lib/stringinfo.h>
#include <utils/builtins.h>
}

namespace feature_ext::journeys {

using Text = std::string_view;

class Substring::Method {
public:
    virtual void cut(Text whole, Vector<Text> &pieces) const = 0;
};

namespace {

constexpr size_t nowhere = Text::npos;

Text utf8_setting(const Json &method, const char *key) {
    return utf8_of(cstring_to_text(method.text(key)));
}

Text nonempty_setting(const Json &method, const char *key) {
    const Text setting = utf8_setting(method, key);
    if (setting.empty())
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("\"%s\" of a substring cannot be empty", key));
    return setting;
}

int positive_setting(const Json &number, const char *name) {
    if (number.as_integer(name) < 1)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("\"%s\" of a substring counts from 1, and cannot be %s", name, number.printed()));
    return number.as_integer(name);
}

void check_keys(const Json &object, std::initializer_list<const char *> known) {
    for (const auto &[key, value] : object.members()) {
        if (std::ranges::find(known, Text(key)) != known.end())
            continue;
        choose("substring key", key, known);
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("substring key \"%s\" must be in lower case", key));
    }
}

// The byte offset that is `count` characters after `at`, or the end of the text.
size_t advance(Text whole, size_t at, int64 count) {
    for (; count > 0 && at < whole.size(); --count) {
        for (++at; at < whole.size() && (whole[at] & 0xC0) == 0x80;)
            ++at;
    }
    return at;
}

template <typename Visit>
void for_each_character(Text whole, const Visit &visit) {
    for (size_t at = 0, end = 0; at < whole.size(); at = end) {
        end = advance(whole, at, 1);
        visit(whole.substr(at, end - at));
    }
}

Text reversed(Text whole) {
    char *end = make_array<char>(CurrentMemoryContext, whole.size() + 1) + whole.size();
    for_each_character(whole, [&](Text character) { std::ranges::copy(character, end -= character.size()); });
    return {end, whole.size()};
}

// Removes and returns what comes before the first of the characters.
Text take_until(Text &rest, Text characters) {
    const Text taken = rest.substr(0, rest.find_first_of(characters));
    rest.remove_prefix(taken.size());
    return taken;
}

Vector<Text> split(Text whole, Text delimiter) {
    Vector<Text> pieces;
    for (size_t at = 0; (at = whole.find(delimiter)) != nowhere; whole.remove_prefix(at + delimiter.size()))
        pieces.push_back(whole.substr(0, at));
    pieces.push_back(whole);
    return pieces;
}

// The methods "left" and "right". The second is the first on reversed text.
class Slice final : public Substring::Method {
public:
    Slice(const Json &method, bool from_right)
        : from_right_(from_right), from_(bound(method, "from")), to_(bound(method, "to")),
          length_(method["length"].is_null() ? 0 : positive_setting(method["length"], "length")) {
        check_keys(method, {"method", "from", "to", "length"});
        if (to_ && length_ > 0)
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("a substring takes \"to\" or \"length\", not both"));
    }

    void cut(Text whole, Vector<Text> &pieces) const override {
        if (from_right_)
            whole = reversed(whole);
        const size_t begin = from_ ? find(whole, *from_, false) : 0;
        size_t end = to_ ? find(whole, *to_, true) : whole.size();
        if (length_ > 0)
            end = advance(whole, begin, length_);
        const Text piece = begin < end && end != nowhere ? whole.substr(begin, end - begin) : "";
        pieces.push_back(from_right_ ? reversed(piece) : piece);
    }

private:
    struct Bound {
        Text match; // if empty, the index is a character's position
        int index;
        bool is_included;
    };

    std::optional<Bound> bound(const Json &method, const char *key) const {
        const Json bound = method[key];
        if (bound.is_null())
            return std::nullopt;
        if (!bound.is_object())
            return Bound{{}, positive_setting(bound, key), true};
        check_keys(bound, {"match", "index", "include"});
        const Text match = nonempty_setting(bound, "match");
        return Bound{from_right_ ? reversed(match) : match,
                     bound["index"].is_null() ? 1 : positive_setting(bound["index"], "index"),
                     bound.flag_or("include", false)};
    }

    static size_t find(Text whole, const Bound &bound, bool is_end) {
        if (bound.match.empty())
            return advance(whole, 0, bound.index - (is_end ? 0 : 1));
        size_t at = whole.find(bound.match);
        for (int seen = 1; seen < bound.index && at != nowhere; ++seen)
            at = whole.find(bound.match, at + bound.match.size());
        return at != nowhere && bound.is_included == is_end ? at + bound.match.size() : at;
    }

    bool from_right_;
    std::optional<Bound> from_;
    std::optional<Bound> to_;
    int length_;
};

class Delimited final : public Substring::Method {
public:
    explicit Delimited(const Json &method)
        : delimiter_(nonempty_setting(method, "delimiter")), index_(method.integer_or("index", 0)) {
        check_keys(method, {"method", "delimiter", "index"});
        if (index_ == 0 && !method["index"].is_null())
            ereport(
                ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("\"index\" of a substring counts from 1, or from -1 at the right, and cannot be 0"));
    }

    void cut(Text whole, Vector<Text> &pieces) const override {
        const Vector<Text> all = split(whole, delimiter_);
        const int64 at = index_ > 0 ? index_ - 1 : std::ssize(all) + index_;
        if (index_ == 0)
            pieces.insert(pieces.end(), all.begin(), all.end());
        else
            pieces.push_back(at >= 0 && at < std::ssize(all) ? all[at] : "");
    }

private:
    Text delimiter_;
    int index_; // 0 for all
};

class UrlPart final : public Substring::Method {
public:
    explicit UrlPart(const Json &method)
        : part_(choose("part", method.text("part"), {"protocol", "host", "path", "query", "hash"})),
          key_(method["key"].is_null() ? "" : nonempty_setting(method, "key")) {
        check_keys(method, {"method", "part", "key"});
        if (!key_.empty() && part_ != query)
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("only the \"query\" of a URL has a \"key\""));
    }

    void cut(Text whole, Vector<Text> &pieces) const override {
        std::array<Text, 5> parts;
        const size_t scheme = whole.find_first_of(":/?#");
        if (scheme != nowhere && whole.substr(scheme).starts_with("://"))
            parts[protocol] = whole.substr(0, scheme + 3);
        whole.remove_prefix(whole.starts_with("//") ? 2 : parts[protocol].size());
        parts[host] = host_of(take_until(whole, "/?#"));
        parts[path] = without_first(take_until(whole, "?#"));
        parts[query] = without_first(take_until(whole, "#"));
        parts[hash] = without_first(whole);
        pieces.push_back(key_.empty() ? parts[part_] : parameter(parts[query]));
    }

private:
    enum { protocol, host, path, query, hash };

    static Text without_first(Text part) { return part.substr(part.empty() ? 0 : 1); }

    // The host, without the user and the port. An IPv6 address has colons of its own, in brackets.
    static Text host_of(Text authority) {
        authority.remove_prefix(authority.rfind('@') + 1);
        return authority.substr(0, authority.find(':', authority.find(']') + 1));
    }

    Text parameter(Text parameters) const {
        for (Text pair : split(parameters, "&")) {
            if (take_until(pair, "=") == key_)
                return without_first(pair);
        }
        return "";
    }

    int part_;
    Text key_;
};

class Trimmed final : public Substring::Method {
public:
    explicit Trimmed(const Json &method)
        : characters_(method["characters"].is_null() ? "" : utf8_setting(method, "characters")),
          strips_blanks_(method.flag_or("whitespace", characters_.empty())) {
        check_keys(method, {"method", "whitespace", "characters"});
    }

    void cut(Text whole, Vector<Text> &pieces) const override {
        char *const begin = make_array<char>(CurrentMemoryContext, whole.size() + 1);
        char *end = begin;
        for_each_character(whole, [&](Text character) {
            if (characters_.find(character) == nowhere)
                end = std::ranges::copy(character, end).out;
        });
        Text piece(begin, end);
        if (strips_blanks_) {
            constexpr Text blanks = " \t\n\r\f\v";
            piece = piece.substr(0, piece.find_last_not_of(blanks) + 1);
            piece.remove_prefix(std::min(piece.find_first_not_of(blanks), piece.size()));
        }
        pieces.push_back(piece);
    }

private:
    Text characters_;
    bool strips_blanks_;
};

class Matched final : public Substring::Method {
public:
    explicit Matched(const Json &method)
        : regex_(with_plain_boundaries(utf8_setting(method, "regex")),
                 method.flag_or("case_sensitive", true)) {
        check_keys(method, {"method", "regex", "output", "case_sensitive"});
        for (Text rest = method["output"].is_null() ? "$&" : utf8_setting(method, "output"); !rest.empty();)
            output_.push_back(rest.front() == '$' ? take_reference(rest)
                                                  : Part{literal, take_until(rest, "$")});
    }

    void cut(Text whole, Vector<Text> &pieces) const override {
        Vector<Text> groups(regex_.groups() + 1);
        if (!regex_.find(whole, 0, groups)) {
            pieces.emplace_back("");
            return;
        }
        StringInfo result = makeStringInfo();
        for (const Part &part : output_) {
            const Text text = part.group == literal  ? part.text
                              : part.group == before ? Text(whole.begin(), groups[0].begin())
                              : part.group == after  ? Text(groups[0].end(), whole.end())
                                                     : groups[part.group];
            if (!text.empty())
                appendBinaryStringInfo(result, text.data(), static_cast<int>(text.size()));
        }
        pieces.emplace_back(result->data, result->len);
    }

private:
    enum { literal = -1, before = -2, after = -3 };

    struct Part {
        int group; // or one of the above
        Text text = {};
    };

    // RE2 has no \< and \>, but beside a word they are both \b.
    static Text with_plain_boundaries(Text pattern) {
        char *copy = pnstrdup(pattern.data(), pattern.size());
        bool in_class = false;
        for (char *at = copy; *at != '\0'; ++at) {
            if (*at == '[' || *at == ']')
                in_class = *at == '[';
            if (*at != '\\' || at[1] == '\0')
                continue;
            ++at;
            if (!in_class && (*at == '<' || *at == '>'))
                *at = 'b';
        }
        return copy;
    }

    Part take_reference(Text &rest) const {
        const char kind = rest.size() > 1 ? rest[1] : '\0';
        const bool in_braces = kind == '{';
        const Text number = rest.substr(in_braces ? 2 : 1);
        const Text digits = number.substr(0, number.find_first_not_of("0123456789"));
        if (!digits.empty() && (!in_braces || number.substr(digits.size()).starts_with('}'))) {
            rest = number.substr(digits.size() + (in_braces ? 1 : 0));
            const char *written = pnstrdup(digits.data(), digits.size());
            const long group = strtol(written, nullptr, 10);
            if (group > regex_.groups())
                ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                        errmsg("the output has $%s, but the regular expression has no such group", written));
            return {static_cast<int>(group)};
        }
        const size_t known = Text("&`'+$").find(kind);
        rest.remove_prefix(known == nowhere ? 1 : 2);
        const std::array<int, 4> groups{0, before, after, regex_.groups()};
        return known < groups.size() ? Part{groups[known]} : Part{literal, "$"};
    }

    Regex regex_;
    Vector<Part> output_;
};

const Substring::Method *method_from(const Json &method) {
    enum { left, right, delimiter, url, trim };
    if (!method.is_object())
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("a substring must be a JSON object, not %s", method.printed()));
    switch (choose("substring method", method.text("method"),
                   {"left", "right", "delimiter", "url", "trim", "regex"})) {
    case left:
        return make<Slice>(method, false);
    case right:
        return make<Slice>(method, true);
    case delimiter:
        return make<Delimited>(method);
    case url:
        return make<UrlPart>(method);
    case trim:
        return make<Trimmed>(method);
    default:
        return make<Matched>(method);
    }
}

} // namespace

Substring::Substring(const Json &methods) {
    for (const Json &method : methods.is_array() ? methods.items() : Vector<Json>{methods}) {
        methods_.push_back(method_from(method));
        splits_ = splits_ || (!method["delimiter"].is_null() && method["index"].is_null());
    }
}

Vector<const text *> Substring::apply(const text *whole) const {
    Vector<Text> pieces{utf8_of(whole)};
    for (const Method *method : methods_) {
        Vector<Text> next;
        for (const Text piece : pieces) {
            CHECK_FOR_INTERRUPTS();
            // An empty piece stays empty, whatever the later methods are.
            if (piece.empty())
                next.push_back(piece);
            else
                method->cut(piece, next);
        }
        pieces.swap(next);
    }
    Vector<const text *> texts;
    for (const Text piece : pieces)
        texts.push_back(text_from_utf8(piece));
    return texts;
}

} // namespace feature_ext::journeys
