#include "query/declared_position.h"

extern "C" {
#include <nodes/makefuncs.h>
#include <optimizer/cost.h>
#include <optimizer/optimizer.h>
#include <optimizer/tlist.h>
}

namespace feature_ext {
namespace {

// The winref of the declaration; the parser numbers real windows from 1. Its frame offsets hold is_total and
// follows_scans.
constexpr Index position_window = 0;

WindowClause *declaration_in(const Query *query) {
    auto *last =
        query->windowClause != NIL ? static_cast<WindowClause *>(llast(query->windowClause)) : nullptr;
    return last != nullptr && last->winref == position_window ? last : nullptr;
}

bool flag_in(Node *offset) {
    return DatumGetBool(castNode(Const, offset)->constvalue);
}

void remove_columns(PlannerInfo *root, PathTarget *target, const List *clauses) {
    PathTarget *rest = create_empty_pathtarget();
    for (int column = 0; column < list_length(target->exprs); ++column) {
        const Index key = get_pathtarget_sortgroupref(target, column);
        if (get_sortgroupref_clause_noerr(key, const_cast<List *>(clauses)) == nullptr)
            add_column_to_pathtarget(rest, nth<Expr>(target->exprs, column), key);
    }
    *target = *set_pathtarget_cost_width(root, rest);
}

} // namespace

void declare_position(Query *query, const RowPosition &position) {
    Assert(!declares_position(query));
    auto *window = makeNode(WindowClause);
    window->winref = position_window;
    window->startOffset = makeBoolConst(position.is_total, false);
    window->endOffset = makeBoolConst(position.follows_scans, false);
    // The planner moves an outer condition into the query only if every window partitions by its columns.
    if (query->windowClause != NIL)
        window->partitionClause = copy_node(nth<WindowClause>(query->windowClause, 0)->partitionClause);
    for (const RowPosition::Key &key : position.keys)
        window->orderClause = lappend(window->orderClause, key.add_to(query));
    query->windowClause = lappend(query->windowClause, window);
}

bool declares_position(const Query *query) {
    return declaration_in(query) != nullptr;
}

RowPosition declared_position(const Query *query, List *columns) {
    const WindowClause *window = declaration_in(query);
    Assert(window != nullptr);
    RowPosition position{{}, flag_in(window->startOffset), flag_in(window->endOffset)};
    for (SortGroupClause *clause : each<SortGroupClause>(window->orderClause)) {
        if (Node *value = get_sortgroupclause_expr(clause, columns); !IsA(value, Const))
            position.keys.push_back({value, clause->sortop, clause->nulls_first});
    }
    return position;
}

std::optional<RowPosition> take_declared_position(PlannerInfo *root) {
    const WindowClause *window = declaration_in(root->parse);
    if (window == nullptr)
        return std::nullopt;
    RowPosition position = declared_position(root->parse, root->processed_tlist);
    root->parse->windowClause = list_delete_last(root->parse->windowClause);
    // Set-returning functions are computed in further steps, whose targets the planner does not show us.
    if (root->parse->hasTargetSRFs)
        return position;

    // The targets are changed in place, because the planner keeps pointers to them.
    for (const UpperRelationKind stage : {UPPERREL_WINDOW, UPPERREL_FINAL})
        remove_columns(root, root->upper_targets[stage], window->orderClause);
    List *rest = NIL;
    for (TargetEntry *column : each<TargetEntry>(root->processed_tlist)) {
        if (get_sortgroupref_clause_noerr(column->ressortgroupref, window->orderClause) == nullptr)
            rest = lappend(rest, column);
    }
    root->processed_tlist = rest;
    return position;
}

void forget_taken_columns(RangeTblEntry *subquery, const PlannerInfo *planned) {
    // The removed columns are the last in the target list.
    if (List *&columns = subquery->subquery->targetList; declares_position(subquery->subquery))
        columns = list_truncate(list_copy(columns), list_length(planned->processed_tlist));
}

bool needs_input_order(const PlannerInfo *root) {
    for (; root != nullptr; root = root->parent_root) {
        const WindowClause *window = declaration_in(root->parse);
        if (window != nullptr && !flag_in(window->startOffset))
            return true;
    }
    return false;
}

} // namespace feature_ext
