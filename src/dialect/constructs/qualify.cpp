// QUALIFY: a filter after window functions, and before DISTINCT, ORDER BY and LIMIT.
//
// The condition is analysed as the ORDER BY of a marker window, which makes it a hidden column that is
// checked like any other. The query is then split in two, and the outer one filters.
#include "dialect/constructs/qualify.h"

#include "dialect/actions.h"
#include "dialect/constructs/nested_aggregates.h"
#include "dialect/deferred.h"
#include "dialect/layers.h"
#include "dialect/markers.h"
#include "dialect/tokens.h"

extern "C" {
#include <optimizer/optimizer.h>
#include <parser/parse_coerce.h>
#include <parser/parse_relation.h>
#include <rewrite/rewriteManip.h>
}

namespace feature_ext::dialect {
namespace {

Node *analyse_condition(Statement &statement, ParseState *state, Node *condition) {
    return analyse_filter(statement, state, condition, qualify_construct);
}

// The inner query's columns, as the outer one reads them.
class InnerColumns {
public:
    explicit InnerColumns(Query *inner) : inner_(inner) {}

    static Node *reference(TargetEntry *column) {
        // A constant may still be of unknown type, for INSERT or UNION to decide.
        if (IsA(column->expr, Const) && castNode(Const, column->expr)->consttype == UNKNOWNOID)
            return as_node(copy_node(column->expr));
        return as_node(makeVarFromTargetEntry(1, column));
    }

    // Comparisons stay outside, where the planner can tell that rank <= 3 ends a partition early. What is in
    // the select list is not computed again, since it may be volatile.
    Node *lift(Node *condition) {
        if (has_frame_subquery(condition))
            return lift_subqueries(condition);
        return replace_nodes(condition, [this](Node *part) -> Node * {
            if (IsA(part, Const) || IsA(part, List) || IsA(part, NamedArgExpr))
                return nullptr;
            if (TargetEntry *same = column_for(part))
                return reference(same);
            const bool is_call = IsA(part, BoolExpr) || IsA(part, OpExpr) || IsA(part, FuncExpr) ||
                                 IsA(part, NullTest) || IsA(part, RelabelType) ||
                                 IsA(part, ScalarArrayOpExpr);
            if (is_call && (contain_windowfuncs(part) || contain_volatile_functions(part)))
                return nullptr;
            refuse_volatile_columns(part);
            return reference(add(part));
        });
    }

    // What the outer query outputs for a column.
    Node *output(TargetEntry *column) {
        if (!has_frame_subquery(column->expr))
            return reference(column);
        return lift_subqueries(std::exchange(column->expr, as_expression(makeBoolConst(false, true))));
    }

private:
    // A volatile expression is a column's only if it came from that column's alias.
    TargetEntry *column_for(Node *expression) const {
        const auto columns = each<TargetEntry>(inner_->targetList);
        const auto same = std::ranges::find_if(columns, [&](const TargetEntry *column) {
            return equal(column->expr, expression) &&
                   (exprLocation(as_node(column->expr)) == exprLocation(expression) ||
                    !contain_volatile_functions(expression));
        });
        return same == columns.end() ? nullptr : *same;
    }

    void refuse_volatile_columns(Node *expression) const {
        const auto is_volatile_column = [this](Node *part) {
            return column_for(part) != nullptr && contain_volatile_functions(part);
        };
        if (contain_volatile_functions(expression) && any_node(expression, is_volatile_column))
            ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                    errmsg("QUALIFY would compute a volatile expression of the select list again"),
                    errhint("Compute it in a subquery."));
    }

    Node *lift_subqueries(const void *expression) {
        return lift_frame_subqueries(expression,
                                     [this](Node *part) { return makeVarFromTargetEntry(1, add(part)); });
    }

    TargetEntry *add(Node *expression) {
        TargetEntry *column =
            makeTargetEntry(as_expression(expression), list_length(inner_->targetList) + 1, nullptr, true);
        inner_->targetList = lappend(inner_->targetList, column);
        return column;
    }

    Query *inner_;
};

// Leaves the marker an unnamed window that nothing uses, so that the others keep their numbers.
Node *take_condition(Query *query, WindowClause *marker) {
    TargetEntry *column =
        get_sortgroupclause_tle(nth<SortGroupClause>(marker->orderClause, 0), query->targetList);
    marker->name = nullptr;
    marker->orderClause = NIL;
    // The planner filters ahead of the windows only by keys that all of them have, unused ones included.
    for (const WindowClause *window : each<WindowClause>(query->windowClause)) {
        if (marker->partitionClause == NIL)
            marker->partitionClause = list_copy_deep(window->partitionClause);
    }
    const auto is_sorted_by = [&](List *clause) {
        return get_sortgroupref_clause_noerr(column->ressortgroupref, clause) != nullptr;
    };
    const bool is_shared =
        !column->resjunk || is_sorted_by(query->sortClause) || is_sorted_by(query->distinctClause) ||
        is_sorted_by(query->groupClause) ||
        std::ranges::any_of(each<WindowClause>(query->windowClause), [&](const WindowClause *window) {
            return is_sorted_by(window->partitionClause) || is_sorted_by(window->orderClause);
        });
    if (!is_shared) {
        query->targetList = list_delete_ptr(query->targetList, column);
        for (AttrNumber number = 0; TargetEntry * other : each<TargetEntry>(query->targetList))
            other->resno = ++number;
    }
    return as_node(column->expr);
}

void split(Query *outer, WindowClause *marker) {
    Node *condition = take_condition(outer, marker);
    Query *inner = split_off_inner(outer);

    InnerColumns columns(inner);
    for (TargetEntry *column : each<TargetEntry>(list_copy(inner->targetList))) {
        if (!is_needed_by(outer, column))
            continue;
        TargetEntry *output = flatCopyTargetEntry(column);
        output->expr = as_expression(columns.output(column));
        output->resno = list_length(outer->targetList) + 1;
        outer->targetList = lappend(outer->targetList, output);
    }
    read_from_inner(outer, inner, "qualified", columns.lift(condition));
}

} // namespace

void defer_qualify_condition(Statement &statement, Node *node) {
    auto *window = castNode(WindowDef, node);
    if (!is_marker_name(window->name, qualify_construct))
        return;
    SortBy *item = list_length(window->orderClause) == 1 ? nth<SortBy>(window->orderClause, 0) : nullptr;
    if (item == nullptr || item->sortby_dir != SORTBY_DEFAULT || window->frameOptions != FRAMEOPTION_DEFAULTS)
        ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR), errmsg("QUALIFY takes one condition"),
                statement.position(window->location));
    item->node = deferred(statement, analyse_condition, item->node);
}

void split_at_qualify(Query *query) {
    const auto windows = each<WindowClause>(query->windowClause);
    const auto marker = std::ranges::find_if(windows, [](const WindowClause *window) {
        return is_marker_name(window->name, qualify_construct) && list_length(window->orderClause) == 1;
    });
    if (marker != windows.end())
        split(query, *marker);
}

void mark_qualify(Tokens &tokens, int at) {
    tokens.mark_clause(at);
}

// PostgreSQL reads FROM t QUALIFY (a) as an alias with a column's name.
void mark_qualify_before_bracket(Tokens &tokens, int at) {
    if (tokens[at + 1].is("("))
        mark_qualify(tokens, at);
}

void refuse_second_qualify(Statement &statement, Node *node) {
    bool has_one = false;
    for (const WindowDef *window : each<WindowDef>(castNode(SelectStmt, node)->windowClause)) {
        if (is_marker_name(window->name, qualify_construct) && std::exchange(has_one, true))
            ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR), errmsg("a SELECT can have only one QUALIFY"),
                    errhint("Join the conditions with AND."), statement.position(window->location));
    }
}

Node *analyse_filter(Statement &statement, ParseState *state, Node *condition, const char *clause) {
    const Node *last_set_function = state->p_last_srf;
    Node *result = coerce_to_boolean(state, transformExpr(state, condition, EXPR_KIND_SELECT_TARGET), clause);
    if (state->p_last_srf != last_set_function)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("set-returning functions are not allowed in %s", clause),
                statement.position(exprLocation(state->p_last_srf)));
    return result;
}

void add_qualify_condition(SelectStmt *select, Node *condition) {
    for (const WindowDef *window : each<WindowDef>(select->windowClause)) {
        if (is_marker_name(window->name, qualify_construct)) {
            Node *&written = nth<SortBy>(window->orderClause, 0)->node;
            written = as_node(makeBoolExpr(AND_EXPR, list_of(condition, written), -1));
            return;
        }
    }
    auto *marker = makeNode(WindowDef);
    marker->name = psprintf("%s%s", marker_prefix.data(), qualify_construct);
    marker->orderClause = list_of(make_sort_key(condition));
    marker->frameOptions = FRAMEOPTION_DEFAULTS;
    marker->location = -1;
    select->windowClause = lappend(select->windowClause, marker);
}

} // namespace feature_ext::dialect
