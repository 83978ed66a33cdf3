#include "dialect/setting.h"

#include "pg/postgres.h"

extern "C" {
#include <utils/guc.h>
#include <utils/plancache.h>
}

namespace feature_ext::dialect {
namespace {

int setting = static_cast<int>(Dialect::off);
char *used_schema = nullptr;
SettingObserver observer;
bool plans_depend_on_setting = false;

// The values of feature_ext.dialect. PostgreSQL needs an empty entry at the end.
constexpr auto options = [] {
    std::array<config_enum_entry, dialects.size() + 1> entries{};
    for (size_t index = 0; index < dialects.size(); index++)
        entries[index] = {dialects[index].name, static_cast<int>(index), false};
    return entries;
}();

// NOLINTNEXTLINE(readability-non-const-parameter): PostgreSQL chose the signature.
bool check(int *proposed, void ** /*extra*/, GucSource source) {
    // ALTER ROLE and ALTER DATABASE only try the value, for other connections.
    return source == PGC_S_TEST || observer.check == nullptr ||
           observer.check(static_cast<Dialect>(*proposed));
}

Dialect at_least_on(Dialect dialect) {
    return dialect == Dialect::off ? Dialect::on : dialect;
}

void assign(int next, void * /*extra*/) {
    if (plans_depend_on_setting && at_least_on(static_cast<Dialect>(next)) != dialect_for_stored_text())
        ResetPlanCache();
    if (observer.assign != nullptr)
        observer.assign(static_cast<Dialect>(next));
}

} // namespace

void observe_setting(SettingObserver new_observer) {
    observer = new_observer;
}

void define_setting() {
    DefineCustomEnumVariable("feature_ext.dialect", "Sets the SQL dialect in which statements are read.",
                             "\"on\" adds other systems' syntax. A system's name also gives text that "
                             "PostgreSQL accepts that system's meaning.",
                             &setting, static_cast<int>(Dialect::off), options.data(), PGC_USERSET, 0, check,
                             assign, nullptr);
    DefineCustomStringVariable(used_schema_setting, "Shows the schema that USE put on the search path.",
                               nullptr, &used_schema, "", PGC_USERSET, GUC_NO_SHOW_ALL | GUC_NOT_IN_SAMPLE,
                               nullptr, nullptr, nullptr);
}

Dialect current_dialect() {
    return static_cast<Dialect>(setting);
}

Dialect dialect_for_stored_text() {
    return at_least_on(current_dialect());
}

Dialect dialect_for_cached_text() {
    plans_depend_on_setting = true;
    return dialect_for_stored_text();
}

} // namespace feature_ext::dialect
