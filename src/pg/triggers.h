// Finding a trigger by its OID, for which PostgreSQL has no cache.
#pragma once

#include "pg/postgres.h"

#include <optional>

namespace feature_ext {

struct TriggerName {
    Oid table;
    NameData name;
};

// For an object access hook: it also sees a trigger that the current command has just made.
std::optional<TriggerName> find_trigger(Oid trigger);

} // namespace feature_ext
