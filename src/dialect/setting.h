// The dialect's settings.
#pragma once

#include "dialect/dialects.h"

namespace feature_ext::dialect {

// What USE added to the search path. As a setting, it is rolled back and reset along with the path.
inline constexpr const char *used_schema_setting = "feature_ext.used_schema";

// Both run as the setting's hooks, under the rules for those. `check` refuses a value by returning false,
// after GUC_check_errmsg. `assign` may not fail, and runs before the setting changes.
struct SettingObserver {
    bool (*check)(Dialect proposed) = nullptr;
    void (*assign)(Dialect next) = nullptr;
};

// Call this before define_setting(), which applies a value that was given before the library was loaded.
void observe_setting(SettingObserver observer);
void define_setting();

Dialect current_dialect();

// The dialect of text that is handed to one of our functions: the caller's, or `on` if that is `off`.
Dialect dialect_for_stored_text();

// Like dialect_for_stored_text, for text whose analysis PostgreSQL may cache. After the first call, a change
// of the setting discards cached plans.
Dialect dialect_for_cached_text();

} // namespace feature_ext::dialect
