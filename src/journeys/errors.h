// Checks and error contexts that the readers of definitions and report arguments share.
#pragma once

#include "pg/postgres.h"

#include <initializer_list>

namespace feature_ext::journeys {

// Refuses to drop something because `user` needs it.
[[noreturn]] void fail_in_use(const char *what, const char *name, const char *user);

// The index of `given` among the names, in any letter case. If it is none of them, this raises an error that
// lists them.
int choose(const char *setting, const char *given, std::initializer_list<const char *> names);

// The same, for singular names that may also be given in the plural.
int choose_unit(const char *setting, const char *given, std::initializer_list<const char *> names);

inline bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
    return std::ranges::find(names, name) != names.end();
}

// Adds `kind "name"` to the context of errors until the end of the scope. Skipping the destructor is
// harmless, because error recovery sets the context itself.
class ErrorContext {
public:
    ErrorContext(const char *kind, const char *name);
    ~ErrorContext() { error_context_stack = callback_.previous; }
    ErrorContext(const ErrorContext &) = delete;
    ErrorContext &operator=(const ErrorContext &) = delete;

private:
    ErrorContextCallback callback_{};
    const char *kind_;
    const char *name_;
};

} // namespace feature_ext::journeys
