#include "dialect/names/group_by_all.h"

#include "dialect/actions.h"
#include "dialect/constructs/hidden_stamp.h"
#include "dialect/markers.h"
#include "dialect/names/raw_columns.h"
#include "dialect/spread.h"
#include "dialect/tokens.h"
#include "pg/range_table.h"

extern "C" {
#include <catalog/pg_collation.h>
#include <optimizer/optimizer.h>
#include <parser/parsetree.h>
#include <rewrite/rewriteManip.h>
#include <utils/builtins.h>
}

namespace feature_ext::dialect {
namespace {

constexpr const char *construct = "GROUP BY ALL";

// Only analysis tells which targets are keys. Each of the others yields this constant, for a query rule to
// remove.
Node *no_key() {
    return as_node(makeConst(TEXTOID, -1, DEFAULT_COLLATION_OID, -1,
                             CStringGetTextDatum(marker_name(construct)), false, false));
}

Node *key_for(Statement &statement, ParseState *state, Node *target) {
    const ParseExprKind kind = std::exchange(state->p_expr_kind, EXPR_KIND_SELECT_TARGET);
    Node *value = analyse_on_trial(state, target);
    state->p_expr_kind = kind;
    // Spark groups by constants too, which shows if there is no row.
    const bool is_key = !contain_aggs_of_level(value, 0) && !contain_windowfuncs(value) &&
                        (statement.switches->spark_syntax || contain_vars_of_level(value, 0));
    return is_key ? value : no_key();
}

// From version 18 on, a target reads a key from the grouping step.
bool is_no_key(const Query *query, const TargetEntry *column) {
    const Node *value = as_node(column->expr);
    if (const auto *key = reinterpret_cast<const Var *>(value);
        IsA(key, Var) && key->varlevelsup == 0 && key->varattno > 0) {
        if (const List *expressions = column_expressions(rt_fetch(key->varno, query->rtable)))
            value = nth<Node>(expressions, key->varattno - 1);
    }
    return column->resjunk && value != nullptr && IsA(value, Const) && equal(value, no_key());
}

} // namespace

void mark_group_by_all(Tokens &tokens, int at) {
    if (tokens[at - 1].is("by") && tokens[at - 2].is("group") &&
        (!tokens.starts_operand(at + 1) || tokens.starts_clause(at + 1)))
        tokens.replace(at, psprintf("%s()", quoted_marker(construct)));
}

void remove_group_by_all_placeholder(Query *query) {
    for (SortGroupClause *key : each<SortGroupClause>(query->groupClause)) {
        TargetEntry *column = get_sortgroupclause_tle(key, query->targetList);
        if (!is_no_key(query, column))
            continue;
        query->groupClause = list_delete_ptr(query->groupClause, key);
        query->targetList = list_delete_ptr(query->targetList, column);
        for (AttrNumber number = 0; TargetEntry * other : each<TargetEntry>(query->targetList))
            other->resno = ++number;
        return;
    }
}

void expand_group_by_all(Statement &statement, SelectStmt *select) {
    const FuncCall *marker = list_length(select->groupClause) == 1
                                 ? as_marker_call(nth<Node>(select->groupClause, 0), construct)
                                 : nullptr;
    if (marker == nullptr)
        return;
    select->groupClause = NIL;
    int position = 0;
    for (const ResTarget *target : each<ResTarget>(select->targetList)) {
        if (is_step_that_hides_stamps(target))
            continue;
        if (!makes_columns(target->val)) {
            select->groupClause =
                lappend(select->groupClause, deferred(statement, key_for, copy_node(target->val)));
            position++;
            continue;
        }
        const RawColumns columns = is_star(target->val)
                                       ? columns_of_star(select, castNode(ColumnRef, target->val),
                                                         statement.scope->within(select->withClause))
                                       : unknown_columns;
        if (!columns.is_complete || !columns.is_in_order)
            ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                    errmsg("GROUP BY ALL cannot tell the columns of a star in the select list"),
                    errhint("List the columns, or write SELECT DISTINCT."),
                    statement.position(marker->location));
        for (int left = list_length(columns.names); left > 0; left--)
            select->groupClause = lappend(select->groupClause, integer_constant(++position));
    }
}

} // namespace feature_ext::dialect
