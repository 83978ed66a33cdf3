// Guards the versions of services against a new query for a view that they read.
#pragma once

#include "pg/hook_calls.h"
#include "pg/memory.h"
#include "pg/nodes.h"

namespace feature_ext::serving {

// Gives the derived datasets whose queries read any of the relations, and locks none of them. src/datasets
// sets this pointer, because serving may not include that layer.
extern List *(*datasets_that_read)(const List *relations);

// The versions that read the relation at any depth, through views, materialized views and derived datasets.
// It locks no relation of the user's.
Vector<Oid> versions_computed_from(Oid relation);
// The name of a version that reads the view through views and materialized views only. Null if there is none.
const char *version_that_reads(Oid view);
[[noreturn]] void refuse_change(Oid view, const char *version);

// Refuses a new query for a view that a version reads. If the version reads it only through a derived
// dataset, the query is refused only if it makes a feature look ahead.
void check_replaced_view(const ObjectAccess &access);

} // namespace feature_ext::serving
