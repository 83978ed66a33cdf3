// The words of filter definitions that both their builders and their readers need.
#pragma once

#include "journeys/json.h"

namespace feature_ext::journeys {

enum class GroupScope { event, session, person };

// Takes Adobe's "hits", "visits" and "visitors", and also "events", "sessions" and "people" or their
// singulars.
GroupScope scope_named(const char *setting, const char *name);
// Adobe's word.
const char *name_of(GroupScope scope);

struct Verb {
    enum class Operation {
        exists,
        equals,
        less,
        at_most,
        greater,
        at_least,
        contains,
        contains_all,
        starts_with,
        ends_with,
        matches,
    };

    // Raises an error that lists the verbs.
    static Verb named(const char *name);

    const char *full_name() const { return is_negated ? psprintf("not-%s", name) : name; }
    bool takes_list() const { return std::string_view(operand) == "list"; }

    const char *name; // without "not-"
    Operation operation;
    const char *operand; // its key in a rule, or empty
    bool compares_numbers = false;
    bool ignores_case = false;
    bool is_negated = false;
};

} // namespace feature_ext::journeys
