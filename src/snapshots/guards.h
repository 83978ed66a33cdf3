// Commands on tracked tables: the history follows those that it can, and the others are refused.
#pragma once

#include "snapshots/catalog.h"

namespace feature_ext::snapshots {

// Raises the error "cannot ACTION of tracked table", where the action is a phrase such as `drop column "x"`.
[[noreturn]] void refuse(const Tracked &tracked, const char *action, const char *reason,
                         const char *hint = nullptr);

[[noreturn]] void refuse_to_lose_trigger(const Tracked &tracked, const char *verb);
[[noreturn]] void refuse_to_lose_rows(const Tracked &tracked, const char *verb, const char *partition);
[[noreturn]] void refuse_inheritance(const Tracked &tracked);

// Refuses the action if a column of a tracked table holds values of the type, however deep inside.
void protect_values_of_type(Oid type, const char *action);

} // namespace feature_ext::snapshots
