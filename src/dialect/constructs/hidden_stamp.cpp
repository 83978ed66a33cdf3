// A tracked table's stamp column counts only where it is named: a star leaves it out, and an INSERT with no
// column list passes over it.
#include "dialect/constructs/hidden_stamp.h"

#include "dialect/actions.h"
#include "dialect/deferred.h"
#include "dialect/markers.h"
#include "dialect/names/columns.h"
#include "pg/names.h"
#include "snapshots/snapshots.h"

extern "C" {
#include <parser/parsetree.h>
}

namespace feature_ext::dialect {
namespace {

// A subquery has a stamp only if it names it.
bool is_tables_stamp(const ParseState *state, const char *name, const ParseNamespaceColumn &column) {
    if (!snapshots::is_stamp(name, column.p_vartype))
        return false;
    const RTEKind kind = rt_fetch(column.p_varno, state->p_rtable)->rtekind;
    return kind == RTE_RELATION || kind == RTE_FUNCTION;
}

// A subquery that stands for UNNEST or for a wildcard table starts with such a column.
bool is_marker_column(const ParseState *state, const ParseNamespaceColumn &column) {
    const RangeTblEntry *table = column.p_varattno == 1 ? rt_fetch(column.p_varno, state->p_rtable) : nullptr;
    return table != nullptr && table->rtekind == RTE_SUBQUERY &&
           marked_construct(nth<TargetEntry>(table->subquery->targetList, 0)->resname) != nullptr;
}

Node *hide(Statement & /*statement*/, ParseState *state, Node * /*node*/) {
    hide_from_stars(state);
    return nullptr;
}

// The column list for an INSERT that passes over the stamp. It is NIL if no column follows the stamp, since
// PostgreSQL's own list then does that.
List *columns_around_stamp(const RangeVar *name) {
    const Oid table = look_up_table(name);
    if (snapshots::stamp_column_of(table) == InvalidAttrNumber)
        return NIL;
    const List *names = column_names_of(table);
    List *columns = NIL;
    for (const String *column : each<String>(names)) {
        if (strcmp(column->sval, snapshots::stamp_column) != 0)
            columns = lappend(columns, make_target(nullptr, column->sval));
        else if (column == llast(names))
            return NIL;
    }
    return columns;
}

// Cuts the column list to the number of values. With more values than columns the statement gives the stamp
// too, and needs no list.
List *columns_for_values(List *columns, const List *values) {
    return list_length(values) <= list_length(columns) ? list_truncate(columns, list_length(values)) : NIL;
}

// By now PostgreSQL has read the list. Without one, it lets a query fill only the first columns.
Node *forget_column_list(Statement & /*statement*/, ParseState * /*state*/, Node *node) {
    castNode(InsertStmt, node)->cols = NIL;
    return nullptr;
}

} // namespace

void hide_stamps_in_insert(Statement &statement, Node *node) {
    auto *insert = castNode(InsertStmt, node);
    hide_stamps(statement, returning_targets(node));
    if (insert->cols != NIL || insert->selectStmt == nullptr)
        return;
    insert->cols = columns_around_stamp(insert->relation);
    if (insert->cols == NIL)
        return;
    auto *first = castNode(SelectStmt, insert->selectStmt);
    while (first->op != SETOP_NONE)
        first = first->larg;
    if (first->valuesLists != NIL)
        insert->cols = columns_for_values(insert->cols, nth<List>(first->valuesLists, 0));
    else
        first->targetList = lcons(deferred_step(statement, forget_column_list, node), first->targetList);
}

void hide_stamps_in_merge(Statement &statement, Node *node) {
    const auto *merge = castNode(MergeStmt, node);
    hide_stamps(statement, returning_targets(node));
    for (MergeWhenClause *action : each<MergeWhenClause>(merge->mergeWhenClauses)) {
        if (action->commandType == CMD_INSERT && action->targetList == NIL)
            action->targetList = columns_for_values(columns_around_stamp(merge->relation), action->values);
    }
}

void hide_stamps_in_select(Statement &statement, Node *node) {
    hide_stamps(statement, castNode(SelectStmt, node)->targetList);
}

void hide_stamps_in_returning(Statement &statement, Node *node) {
    hide_stamps(statement, returning_targets(node));
}

void hide_from_stars(const ParseState *state) {
    for (; state != nullptr; state = state->parentParseState) {
        for (const ParseNamespaceItem *table : each<ParseNamespaceItem>(state->p_namespace)) {
            for_each_column(table, [&](const char *name, ParseNamespaceColumn &column) {
                column.p_dontexpand = column.p_dontexpand || is_tables_stamp(state, name, column) ||
                                      is_marker_column(state, column);
            });
        }
    }
}

void hide_stamps(Statement &statement, List *targets) {
    const bool has_star = std::ranges::any_of(each<ResTarget>(targets), [](const ResTarget *target) {
        return is_star(target->val) && deferred_content(target->val) == nullptr;
    });
    if (!has_star)
        return;
    Node *name = as_node(makeString(pstrdup(snapshots::stamp_column)));
    // A list that is not empty grows in place.
    [[maybe_unused]] const List *longer = lcons(deferred_step(statement, hide, name), targets);
    Assert(longer == targets);
}

bool is_step_that_hides_stamps(const ResTarget *target) {
    Node *content = deferred_content(target->val);
    return content != nullptr && IsA(content, String) &&
           strcmp(strVal(content), snapshots::stamp_column) == 0;
}

} // namespace feature_ext::dialect
