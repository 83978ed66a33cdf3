#include "nodes/window/plan/window_sets.h"

#include "nodes/window/evaluate/batch_function.h"
#include "nodes/window/marked_frame.h"
#include "nodes/window/timeline/emit_clause.h"
#include "nodes/window/timeline/frame_clause.h"
#include "pg/planner.h"

extern "C" {
#include <optimizer/clauses.h>
#include <optimizer/optimizer.h>
#include <utils/fmgroids.h>
#include <utils/regproc.h>
}

namespace feature_ext::window {
namespace {

// The hashable clauses of `key` that the window partitions by too.
List *shared_key(const List *key, const WindowClause *window) {
    List *shared = NIL;
    for (SortGroupClause *clause : each<SortGroupClause>(key)) {
        if (clause->hashable && has_same_key(window->partitionClause, clause))
            shared = lappend(shared, clause);
    }
    return shared;
}

WindowSet &set_for(Vector<WindowSet> &sets, const WindowClause *window) {
    List *own_key = shared_key(window->partitionClause, window);
    for (WindowSet &set : sets) {
        List *shared = shared_key(set.entity_key, window);
        if (shared != NIL || (own_key == NIL && set.entity_key == NIL)) {
            set.entity_key = shared;
            return set;
        }
    }
    return sets.emplace_back(WindowSet{own_key});
}

// Whether a frame offset contains a sort or partition key. The planner would replace it by a reference to the
// key's column, which an offset cannot read.
bool offset_repeats_key(PlannerInfo *root, const WindowClause *window) {
    return any_node(list_of(window->startOffset, window->endOffset), [root](Node *part) {
        return !IsA(part, Const) && std::ranges::any_of(each<TargetEntry>(root->processed_tlist),
                                                        [part](const TargetEntry *entry) {
                                                            return entry->ressortgroupref != 0 &&
                                                                   equal(entry->expr, part);
                                                        });
    });
}

// Whether a volatile call occurs twice. The planner would take both for one column, but each needs its own
// values.
bool is_volatile_and_repeated(PlannerInfo *root, const WindowFunc *call) {
    int uses = 0;
    return contain_volatile_functions(as_node(call)) &&
           any_node(root->processed_tlist, [&](Node *part) { return equal(part, call) && ++uses > 1; });
}

} // namespace

bool has_same_key(const List *clauses, const SortGroupClause *clause) {
    return std::ranges::any_of(each<SortGroupClause>(clauses), [clause](const SortGroupClause *other) {
        return other->tleSortGroupRef == clause->tleSortGroupRef && other->eqop == clause->eqop;
    });
}

Vector<WindowSet> divide_windows(PlannerInfo *root) {
    const List *windows = root->parse->windowClause;
    const WindowFuncLists *used = find_window_functions(as_node(root->processed_tlist), list_length(windows));
    Vector<WindowSet> sets;
    List *filter = NIL;
    for (WindowClause *window : each<WindowClause>(windows)) {
        List *calls = list_concat_unique(NIL, used->windowFuncs[window->winref]);
        if (calls == NIL)
            continue;
        WindowSet &set = set_for(sets, window);
        set.windows = lappend(set.windows, window);
        set.calls = list_concat(set.calls, calls);
        filter = list_concat(filter, run_conditions(window, calls));
    }
    sets.back().filter = filter;
    return sets;
}

bool requires_feature_window(PlannerInfo *root) {
    bool is_required = any_node(root->processed_tlist, [](Node *node) {
        return IsA(node, WindowFunc) && BatchFunction::maker_for(castNode(WindowFunc, node)) != nullptr;
    });
    for (const WindowClause *window : each<WindowClause>(root->parse->windowClause)) {
        if (const std::optional<OpenmldbFrame> frame = marked_frame(window)) {
            check_marked_window(window, *frame, root->processed_tlist);
            is_required = true;
        }
        if (const std::optional<TimelineFrame> frame = TimelineFrame::of(window)) {
            frame->check(window, root->processed_tlist);
            is_required = true;
        }
    }
    if (const std::optional<EmitClause> emit = EmitClause::find(root->processed_tlist)) {
        emit->check(root->parse->windowClause, root->processed_tlist);
        is_required = true;
    }
    return is_required;
}

const char *why_unsupported(PlannerInfo *root, std::span<const WindowSet> sets) {
    const std::optional<EmitClause> emit = EmitClause::find(root->processed_tlist);
    if (emit && sets.size() > 1)
        return "its windows do not list their keys in the same order";
    for (const WindowSet &set : sets) {
        if (BatchFunction::has_summary(set.calls) && (sets.size() > 1 || list_length(set.calls) > 1))
            return "a report must be its only window function";
        for (const WindowFunc *call : each<WindowFunc>(set.calls)) {
            if (!can_evaluate(call) && !(emit && equal(call, emit->call)))
                return psprintf("function %s can run only in WindowAgg", format_procedure(call->winfnoid));
            if (is_volatile_and_repeated(root, call))
                return "a call with a volatile argument is repeated";
        }
        for (const WindowClause *window : each<WindowClause>(set.windows)) {
            if (offset_repeats_key(root, window))
                return "a frame offset is also a sort or partition key";
        }
    }
    return nullptr;
}

WindowFunc *input_position() {
    // No window has the reference 0, so no call in a query equals this one.
    auto *position = makeNode(WindowFunc);
    position->winfnoid = F_ROW_NUMBER;
    position->wintype = INT8OID;
    position->location = -1;
    return position;
}

} // namespace feature_ext::window
