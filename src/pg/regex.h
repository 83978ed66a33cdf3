// Perl-style regular expressions. RE2 matches in time linear in the text, but cannot be interrupted, so work
// that might take long runs in a child process.
#pragma once

#include "pg/function_ref.h"
#include "pg/postgres.h"

namespace re2 {
class RE2;
}

namespace feature_ext {

// These convert to and from UTF-8, which RE2 reads. They copy only in a database of another encoding.
std::string_view utf8_of(const text *value);
text *text_from_utf8(std::string_view utf8);

// A handle on a compiled expression, which lasts as long as the memory context that was current when it was
// made.
class Regex {
public:
    // Raises an error that quotes a pattern which RE2 refuses.
    explicit Regex(std::string_view utf8_pattern, bool case_sensitive = true);

    // How many groups capture.
    int groups() const { return groups_; }

    // Looks for the first match that starts at byte `from` or later; anchors still see the whole text.
    // parts[0] becomes the match and parts[n] group n, whose data() is null if it took no part.
    bool find(std::string_view utf8, size_t from = 0, std::span<std::string_view> parts = {}) const;

    // Calls `visit` each time that the parts, of which there is at least one, hold the next match. An empty
    // match may directly follow another match. `visit` must use no regular expression itself.
    void for_each_match(std::string_view utf8, std::span<std::string_view> parts,
                        FunctionRef<void()> visit) const;

private:
    struct Search;
    struct Request;

    static void serve(FILE *input, FILE *output);
    bool try_in_child();
    void run(const Search &search, FunctionRef<void()> visit) const;
    void run_in_child(const Search &search, FunctionRef<void()> visit) const;

    // Expressions are numbered from 1, in the order in which they are made.
    uint64 number_;
    std::string_view pattern_;
    bool case_sensitive_;
    int groups_ = 0;
    int instructions_ = 0;
    // It is null if compiling takes so long that only a child process may do it.
    re2::RE2 *compiled_ = nullptr;
};

} // namespace feature_ext
