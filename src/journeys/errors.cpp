#include "journeys/errors.h"

#include "pg/durations.h"
#include "pg/sql_text.h"

namespace feature_ext::journeys {

void fail_in_use(const char *what, const char *name, const char *user) {
    ereport(ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
            errmsg("cannot drop %s \"%s\" because %s uses it", what, name, user),
            errhint("Drop or change that first."));
}

int choose(const char *setting, const char *given, std::initializer_list<const char *> names) {
    for (const char *const &name : names) {
        if (pg_strcasecmp(given, name) == 0)
            return static_cast<int>(&name - names.begin());
    }
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("%s \"%s\" is not known", setting, given),
            errhint("The choices are: %s.", sql_list(names, std::identity())));
}

int choose_unit(const char *setting, const char *given, std::initializer_list<const char *> names) {
    const std::optional<int> found = find_unit(given, names);
    return found ? *found : choose(setting, given, names);
}

ErrorContext::ErrorContext(const char *kind, const char *name) : kind_(kind), name_(name) {
    callback_.callback = [](void *self) {
        const auto *context = static_cast<const ErrorContext *>(self);
        errcontext("%s \"%s\"", context->kind_, context->name_);
    };
    callback_.arg = this;
    callback_.previous = error_context_stack;
    error_context_stack = &callback_;
}

} // namespace feature_ext::journeys
