#include "journeys/verbs.h"

#include "journeys/errors.h"

namespace feature_ext::journeys {
namespace {

using enum Verb::Operation;

constexpr std::array<Verb, 20> verbs{{
    {"streq", equals, "str"},
    {"streq-in", equals, "list"},
    {"contains", contains, "str"},
    {"matches", matches, "glob"},
    {.name = "starts-with", .operation = starts_with, .operand = "str", .ignores_case = true},
    {.name = "ends-with", .operation = ends_with, .operand = "str", .ignores_case = true},
    {.name = "contains-any-of", .operation = contains, .operand = "list", .ignores_case = true},
    {.name = "contains-all-of", .operation = contains_all, .operand = "list", .ignores_case = true},
    {"strlt", less, "str"},
    {"strle", at_most, "str"},
    {"strgt", greater, "str"},
    {"strge", at_least, "str"},
    {.name = "eq", .operation = equals, .operand = "num", .compares_numbers = true},
    {.name = "eq-any-of", .operation = equals, .operand = "list", .compares_numbers = true},
    {.name = "lt", .operation = less, .operand = "num", .compares_numbers = true},
    {.name = "le", .operation = at_most, .operand = "num", .compares_numbers = true},
    {.name = "gt", .operation = greater, .operand = "num", .compares_numbers = true},
    {.name = "ge", .operation = at_least, .operand = "num", .compares_numbers = true},
    {"exists", exists, ""},
    {"event-exists", exists, ""},
}};

bool can_be_negated(const Verb &verb) {
    return verb.operation < less || verb.operation > at_least;
}

} // namespace

GroupScope scope_named(const char *setting, const char *name) {
    const int chosen =
        choose(setting, name,
               {"hits", "visits", "visitors", "events", "sessions", "people", "event", "session", "person"});
    return static_cast<GroupScope>(chosen % 3);
}

const char *name_of(GroupScope scope) {
    return std::array{"hits", "visits", "visitors"}[static_cast<int>(scope)];
}

Verb Verb::named(const char *name) {
    const bool is_negated = pg_strncasecmp(name, "not-", 4) == 0;
    const char *partner = is_negated ? name + 4 : name;
    if (pg_strcasecmp(partner, "eq-in") == 0)
        partner = "eq-any-of";
    for (Verb verb : verbs) {
        verb.is_negated = is_negated;
        if (pg_strcasecmp(partner, verb.name) == 0 && (!is_negated || can_be_negated(verb)))
            return verb;
    }
    const char *listed = "The verbs are";
    for (const Verb &verb : verbs)
        listed = psprintf("%s %s%s%s", listed, can_be_negated(verb) ? "[not-]" : "", verb.name,
                          &verb == &verbs.back() ? "." : ",");
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("verb \"%s\" is not known", name),
            errhint("%s", listed));
}

} // namespace feature_ext::journeys
