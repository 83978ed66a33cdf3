#include "nodes/asof/lowering.h"

#include "nodes/asof/positions.h"
#include "query/last_match.h"
#include "query/subqueries.h"

extern "C" {
#include <nodes/makefuncs.h>
#include <parser/parse_clause.h>
#include <parser/parsetree.h>
#include <rewrite/rewriteManip.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::join {
namespace {

// Each nested right side is planned up to three times, so planning time grows exponentially with the depth.
constexpr int deepest_nesting = 6;

int nesting_of(Node *node) {
    check_stack_depth();
    int depth = 0;
    if (IsA(node, Query)) {
        for (const RangeTblEntry *entry : each<RangeTblEntry>(castNode(Query, node)->rtable)) {
            if (entry->rtekind == RTE_SUBQUERY)
                depth =
                    std::max(depth, nesting_of(as_node(entry->subquery)) + (is_last_match(entry) ? 1 : 0));
        }
    }
    return depth;
}

// Makes expressions of the join's query into those of the subquery that now holds the right side.
void move_into_subquery(Node *expressions, int right, const Query *subquery, const char *construct) {
    IncrementVarSublevelsUp(expressions, 1, 0);
    for_each_var(expressions, [&](Var *column, Index depth) {
        if (column->varlevelsup != depth + 1 || column->varno != right)
            return;
        if (column->varattno == 0)
            ereport(
                ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("the condition and order of %s cannot use a whole row of its right side", construct),
                errhint("Name the columns."));
        const int location = column->location;
        *column = *castNode(Var, nth<TargetEntry>(subquery->targetList, column->varattno - 1)->expr);
        column->varlevelsup = depth;
        column->location = location;
    });
}

// Whether the condition is false for a NULL, because it compares the value.
bool rejects_null(Node *condition, const Node *value) {
    return std::ranges::any_of(each<Node>(conjuncts(condition)), [&](Node *part) {
        if (IsA(part, RowCompareExpr))
            return equal(linitial(castNode(RowCompareExpr, part)->largs), value) ||
                   equal(linitial(castNode(RowCompareExpr, part)->rargs), value);
        return IsA(part, OpExpr) && list_member(castNode(OpExpr, part)->args, value) &&
               op_strict(castNode(OpExpr, part)->opno);
    });
}

void sort_by(Query *query, Node *value, SortByDir direction, SortByNulls nulls) {
    TargetEntry *column = makeTargetEntry(
        as_expression(value), static_cast<AttrNumber>(list_length(query->targetList) + 1), nullptr, true);
    query->targetList = lappend(query->targetList, column);
    SortBy key{.type = T_SortBy,
               .node = value,
               .sortby_dir = direction,
               .sortby_nulls = nulls,
               .useOp = NIL,
               .location = -1};
    query->sortClause =
        addTargetToSortList(make_parsestate(nullptr), column, query->sortClause, query->targetList, &key);
}

} // namespace

void keep_last_match(Query *query, JoinExpr *join, const List *order, const char *construct) {
    const int right = castNode(RangeTblRef, join->rarg)->rtindex;
    List *keys = NIL;
    for (const SortBy *key : each<SortBy>(order))
        keys = lappend(keys, key->node);

    // Parking the sort keys in the join condition makes wrap_in_subquery() renumber their columns too.
    join->quals = as_node(list_of(join->quals, keys));
    Query *subquery = wrap_in_subquery(query, right);
    rt_fetch(right, query->rtable)->lateral = true;
    if (nesting_of(as_node(subquery)) >= deepest_nesting)
        ereport(ERROR, errcode(ERRCODE_STATEMENT_TOO_COMPLEX),
                errmsg("right sides of %s are nested more than %d deep", construct, deepest_nesting),
                errhint("Chain the joins from the left, or name the subqueries in a WITH clause."));
    List *&right_columns = rt_fetch(join->rtindex, query->rtable)->joinrightcols;
    for (int at = 0; at < list_length(right_columns); at++)
        lfirst_int(list_nth_cell(right_columns, at)) = at + 1;

    const List *positions = add_positions(subquery);
    auto *moved = castNode(List, std::exchange(join->quals, makeBoolConst(true, false)));
    move_into_subquery(as_node(moved), right, subquery, construct);
    subquery->hasSubLinks = subquery->hasSubLinks || checkExprHasSubLink(as_node(moved));
    subquery->jointree->quals = nth<Node>(moved, 0);

    for (const SortBy *key : each<SortBy>(order)) {
        if (IsA(key->node, Const))
            continue;
        // NULLs must sort last. But a backward scan of an ordinary index gives them first, so the default is
        // kept where the condition rules them out anyway.
        sort_by(subquery, key->node, key->sortby_dir == SORTBY_DESC ? SORTBY_ASC : SORTBY_DESC,
                rejects_null(subquery->jointree->quals, key->node) ? SORTBY_NULLS_DEFAULT
                                                                   : SORTBY_NULLS_LAST);
    }
    for (Node *position : each<Node>(positions))
        sort_by(subquery, position, SORTBY_DESC, SORTBY_NULLS_DEFAULT);
    subquery->limitCount = as_node(makeConst(INT8OID, -1, InvalidOid, 8, Int64GetDatum(1), false, true));
    subquery->limitOption = LIMIT_OPTION_COUNT;
}

} // namespace feature_ext::join
