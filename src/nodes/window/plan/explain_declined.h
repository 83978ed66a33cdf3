// Makes EXPLAIN VERBOSE say why a query with windows does not use FeatureWindow, or an event index.
#pragma once

#include "nodes/window/execute/node.h"
#include "pg/explain.h"
#include "pg/function_ref.h"

extern "C" {
#include <nodes/pathnodes.h>
}

namespace feature_ext::window {

// Calls `explain`, and adds the reasons that were noted meanwhile to its output.
void explain_with_reasons(const Query *query, ExplainState *state, FunctionRef<void()> explain);

// Records why this query level does not use `subject`. note_chosen() withdraws the reason if it does after
// all.
void note_declined(const PlannerInfo *root, const char *reason, std::string_view subject = node_name);
void note_chosen(const PlannerInfo *root, std::string_view subject = node_name);

} // namespace feature_ext::window
