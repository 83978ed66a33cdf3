// Events that tie are numbered as they arrive, and a data view is joined to filter_events on those numbers.
// So the order must not depend on the plan. An index scan has an order of its own, but a bitmap scan of the
// same index has the table's.
#include "journeys/hooks.h"

#include "pg/nodes.h"
#include "window/evaluate/batch_function.h"

extern "C" {
#include <nodes/pathnodes.h>
#include <optimizer/plancat.h>
}

namespace feature_ext::journeys {
namespace {

get_relation_info_hook_type next_hook = nullptr;

bool runs_journey(const Query *query) {
    return query->hasWindowFuncs && any_node(query->targetList, [](Node *node) {
               return IsA(node, WindowFunc) &&
                      window::BatchFunction::maker_for(castNode(WindowFunc, node)) != nullptr;
           });
}

void allow_only_bitmap_scans(PlannerInfo *root, Oid table, bool is_parent, RelOptInfo *relation) {
    if (next_hook != nullptr)
        next_hook(root, table, is_parent, relation);
    if (relation->indexlist == NIL || !runs_journey(root->parse))
        return;
    for (IndexOptInfo *index : each<IndexOptInfo>(relation->indexlist))
        index->amhasgettuple = false;
}

} // namespace

void install_hooks() {
    next_hook = std::exchange(get_relation_info_hook, allow_only_bitmap_scans);
}

} // namespace feature_ext::journeys
