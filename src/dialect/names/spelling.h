// Matching a name to the spelling that something has.
#pragma once

#include "dialect/statement.h"
#include "pg/names.h"

namespace feature_ext::dialect {

// Picks among names that are offered one by one. The name as PostgreSQL reads it is best, then the name as
// typed, then any other case.
class SpellingChoice {
public:
    explicit SpellingChoice(const char *name) : name_(name) {}

    // Returns whether the candidate matches the name, in any case.
    bool offer(const char *candidate);
    void offer_all(const List *strings);

    bool is_exact() const { return exact_; }
    bool is_empty() const { return !exact_ && others_ == NIL; }

    // The best match, or nullptr if there is none. If two match equally well, the spelling typed at
    // `location` decides, or else it is an error.
    const char *choose(Statement &statement, int location) const;

private:
    const char *name_;
    bool exact_ = false;
    List *others_ = NIL;
};

// Reads the names of a path as they were typed, in order.
class TypedNames {
public:
    TypedNames(const StatementText &source, int location);

    // The next name that differs from `name` at most in case, passing over brackets. Failing that, `name`.
    const char *next(const char *name);

private:
    const StatementText &source_;
    Lexer lexer_;
};

} // namespace feature_ext::dialect
