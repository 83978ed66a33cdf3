// The scopes and verbs of filter definitions, shared by the code that writes filters and the code that reads
// them.
#pragma once

#include "journeys/json.h"

namespace feature_ext::journeys {

// The group of events that a filter, a count or a persisted value applies to.
enum class GroupScope { event, session, person };

// Parses a scope. It takes Adobe's "hits", "visits" and "visitors", and also "events", "sessions" and
// "people" or their singulars.
GroupScope scope_named(const char *setting, const char *name);
// Adobe's word for the scope.
const char *name_of(GroupScope scope);

// The operator of a filter's rule, such as "streq" or "not-contains".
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

    // Looks a verb up. For an unknown name it raises an error that lists the verbs.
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
