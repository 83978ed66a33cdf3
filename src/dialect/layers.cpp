#include "dialect/layers.h"

#include "pg/memory.h"
#include "pg/parser.h"

extern "C" {
#include <nodes/makefuncs.h>
#include <optimizer/optimizer.h>
#include <rewrite/rewriteManip.h>
}

namespace feature_ext::dialect {
namespace {

// Accounts for the WITH clause having moved one level further out.
void reach_further_for_with(Node *node, Index depth) {
    check_stack_depth();
    if (IsA(node, RangeTblEntry) && castNode(RangeTblEntry, node)->rtekind == RTE_CTE &&
        castNode(RangeTblEntry, node)->ctelevelsup == depth)
        castNode(RangeTblEntry, node)->ctelevelsup++;
    for_each_child(node,
                   [&](Node *child) { reach_further_for_with(child, depth + (IsA(child, Query) ? 1 : 0)); });
}

// Makes every column visible, under a name of its own.
List *expose_columns(const Query *query) {
    List *names = NIL;
    for (TargetEntry *column : each<TargetEntry>(query->targetList)) {
        String *name = column->resjunk || column->resname == nullptr ? nullptr : makeString(column->resname);
        for (int number = column->resno; name == nullptr || list_member(names, name); number++)
            name = makeString(psprintf("column%d", number));
        column->resname = name->sval;
        column->resjunk = false;
        names = lappend(names, name);
    }
    return names;
}

} // namespace

Query *split_off_inner(Query *outer) {
    auto *inner = make<Query>(*outer);
    *outer = *makeNode(Query);
    outer->commandType = CMD_SELECT;
    outer->querySource = inner->querySource;
    outer->canSetTag = inner->canSetTag;
    outer->hasSubLinks = inner->hasSubLinks;
    std::swap(outer->cteList, inner->cteList);
    std::swap(outer->hasRecursive, inner->hasRecursive);
    std::swap(outer->hasModifyingCTE, inner->hasModifyingCTE);
    std::swap(outer->distinctClause, inner->distinctClause);
    std::swap(outer->hasDistinctOn, inner->hasDistinctOn);
    std::swap(outer->sortClause, inner->sortClause);
    std::swap(outer->limitOffset, inner->limitOffset);
    std::swap(outer->limitCount, inner->limitCount);
    outer->limitOption = std::exchange(inner->limitOption, LIMIT_OPTION_COUNT);
    return inner;
}

bool is_needed_by(const Query *outer, const TargetEntry *column) {
    const Index key = column->ressortgroupref;
    return !column->resjunk || get_sortgroupref_clause_noerr(key, outer->sortClause) != nullptr ||
           get_sortgroupref_clause_noerr(key, outer->distinctClause) != nullptr;
}

void read_from_inner(Query *outer, Query *inner, const char *alias, Node *condition) {
    auto *from = makeNode(RangeTblRef);
    from->rtindex = 1;
    outer->jointree = makeFromExpr(list_of(from), condition);

    IncrementVarSublevelsUp(as_node(inner), 1, 1);
    reach_further_for_with(as_node(inner), 0);
    auto *table = makeNode(RangeTblEntry);
    table->rtekind = RTE_SUBQUERY;
    table->subquery = inner;
    table->alias = makeAlias(alias, NIL);
    table->eref = makeAlias(alias, expose_columns(inner));
    table->inFromCl = true;
    outer->rtable = list_of(table);
}

} // namespace feature_ext::dialect
