// The index access method event_index. README.md describes how the index works.
#pragma once

#include "pg/postgres.h"

extern "C" {
#include <utils/relcache.h>
}

namespace feature_ext::index {

bool is_event_index(Relation index);

} // namespace feature_ext::index
