#include "datasets/hidden_reads.h"

#include "datasets/query.h"
#include "pg/memory.h"
#include "pg/parser.h"
#include "pg/query_reading.h"
#include "pg/scoped_value.h"

extern "C" {
#include <access/transam.h>
#include <catalog/namespace.h>
#include <nodes/pathnodes.h>
#include <utils/guc.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::datasets {
namespace {

struct ReadTracker {
    const DestReceiver *destination; // of the query itself
    const List *named;
    List *hidden = NIL;
    MemoryContext memory = CurrentMemoryContext;
};

ReadTracker *tracker = nullptr;

bool is_users_table(const RangeTblEntry *entry) {
    return entry->rtekind == RTE_RELATION && entry->relkind != RELKIND_VIEW &&
           entry->relid >= FirstNormalObjectId &&
           get_rel_namespace(entry->relid) != get_namespace_oid("feature_ext", false);
}

// The query's own plan counts too, because the planner puts the bodies of some functions into it.
void note_tables(const PlannedStmt *plan, const List *named) {
    const MemoryScope scope(tracker->memory);
    Bitmapset *children = nullptr;
    for (const AppendRelInfo *link : each<AppendRelInfo>(plan->appendRelations)) {
        if (OidIsValid(link->parent_reloid))
            children = bms_add_member(children, static_cast<int>(link->child_relid));
    }
    for (int rt_index = 0; const RangeTblEntry *entry : each<RangeTblEntry>(plan->rtable)) {
        if (!bms_is_member(++rt_index, children) && !list_member_oid(named, entry->relid) &&
            is_users_table(entry))
            tracker->hidden = list_append_unique_oid(tracker->hidden, entry->relid);
    }
    bms_free(children);
}

bool calls_users_function(Node *node) {
    check_stack_depth();
    const check_function_callback is_users = [](Oid function, void *) {
        return function >= FirstNormalObjectId && !is_own_function(function);
    };
    bool found = check_functions_in_node(node, is_users, nullptr);
    for_each_child(node, [&](Node *child) { found = found || calls_users_function(child); });
    return found;
}

} // namespace

void note_hidden_reads(const QueryDesc *query) {
    if (tracker != nullptr)
        note_tables(query->plannedstmt, query->dest == tracker->destination ? tracker->named : NIL);
}

List *run_and_find_hidden_reads(Query *query, const char *text, DestReceiver *destination) {
    auto *own = make<ReadTracker>(ReadTracker{destination, relations_read(query)});
    const int settings_level = NewGUCNestLevel();
    if (calls_users_function(as_node(query)))
        set_until_level_ends("max_parallel_workers_per_gather", "0");
    with_value(tracker, own, [&] { run_query(query, text, destination); });
    AtEOXact_GUC(true, settings_level);
    return own->hidden;
}

} // namespace feature_ext::datasets
