// Makes EXPLAIN VERBOSE say why a query with windows does not use FeatureWindow.
#pragma once

#include "pg/postgres.h"

extern "C" {
#include <nodes/pathnodes.h>
}

namespace feature_ext::window {

void install_explain_hook();

// `reason` holds for this query level unless note_chosen() follows.
void note_declined(const PlannerInfo *root, const char *reason);
void note_chosen(const PlannerInfo *root);

} // namespace feature_ext::window
