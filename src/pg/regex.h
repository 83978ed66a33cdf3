// Perl-style regular expressions. RE2 matches in time linear in the text, and a limit on the work keeps any
// from running away.
#pragma once

#include "pg/postgres.h"

namespace re2 {
class RE2;
}

namespace feature_ext {

// RE2 reads UTF-8. These copy only in a database of another encoding.
std::string_view utf8_of(const text *value);
text *text_from_utf8(std::string_view utf8);

// A handle. The compiled expression lasts as long as the memory context that was current when it was made.
class Regex {
public:
    // Raises an error that quotes a pattern which RE2 refuses.
    explicit Regex(std::string_view utf8_pattern, bool case_sensitive = true);

    // How many groups capture.
    int groups() const;

    // Looks for the first match that starts at byte `from` or later; anchors still see the whole text.
    // parts[0] becomes the match and parts[n] group n, whose data() is null if it took no part.
    bool find(std::string_view utf8, size_t from = 0, std::span<std::string_view> parts = {}) const;

private:
    re2::RE2 *compiled_;
};

} // namespace feature_ext
