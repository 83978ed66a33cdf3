#include "query/subqueries.h"

#include "pg/range_table.h"

extern "C" {
#include <nodes/makefuncs.h>
#include <parser/parse_relation.h>
#include <parser/parsetree.h>
#include <rewrite/rewriteManip.h>
#include <utils/fmgroids.h>
}

namespace feature_ext {
namespace {

// Updates the Vars of a table that has become a subquery, which has no dropped columns. `numbers` gives each
// column's new number, by its old one.
void renumber_columns(Query *query, int rt_index, const Vector<AttrNumber> &numbers) {
    const bool has_dropped = std::ranges::count(numbers, 0) > 1;
    for_each_var(as_node(query), [&](Var *column, Index depth) {
        if (column->varlevelsup != depth || column->varno != rt_index)
            return;
        if (column->varattno < 0 || (column->varattno == 0 && has_dropped))
            ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                    errmsg("cannot read %s of \"%s\" through this join",
                           column->varattno < 0 ? "system columns" : "the whole row",
                           rt_fetch(rt_index, query->rtable)->eref->aliasname),
                    errhint("Join a subquery that selects what is needed."));
        column->varattno = numbers[column->varattno];
        if (column->varnosyn == static_cast<Index>(rt_index))
            column->varattnosyn = column->varattno;
    });
}

} // namespace

Query *wrap_in_subquery(Query *query, int rt_index) {
    RangeTblEntry *entry = rt_fetch(rt_index, query->rtable);
    auto *subquery = makeNode(Query);
    subquery->commandType = CMD_SELECT;
    subquery->canSetTag = true;
    subquery->hasSubLinks =
        entry->rtekind != RTE_RELATION && entry->rtekind != RTE_SUBQUERY && query->hasSubLinks;
    auto *from = makeNode(RangeTblRef);
    from->rtindex = 1;
    subquery->jointree = makeFromExpr(list_of(from), nullptr);
    move_table(query, entry, subquery);
    IncrementVarSublevelsUp_rtable(subquery->rtable, 1, 0);

    List *names = NIL;
    Vector<AttrNumber> numbers(1);
    List *columns = all_columns(nth<RangeTblEntry>(subquery->rtable, 0), 1);
    for (Var *column : each<Var>(columns)) {
        auto *name = nth<String>(entry->eref->colnames, column->varattno - 1);
        names = lappend(names, copy_node(name));
        numbers.resize(column->varattno);
        numbers.push_back(static_cast<AttrNumber>(list_length(names)));
        subquery->targetList = lappend(
            subquery->targetList, makeTargetEntry(as_expression(column), numbers.back(), name->sval, false));
    }
    numbers.resize(list_length(entry->eref->colnames) + 1);

    const char *name = entry->eref->aliasname;
    const bool is_lateral = entry->lateral;
    *entry = *makeNode(RangeTblEntry);
    entry->rtekind = RTE_SUBQUERY;
    entry->subquery = subquery;
    entry->alias = makeAlias(name, NIL);
    entry->eref = makeAlias(name, names);
    entry->lateral = is_lateral;
    entry->inFromCl = true;
    renumber_columns(query, rt_index, numbers);
    return subquery;
}

Var *add_column(const Query *query, int rt_index, Expr *value, const char *name) {
    RangeTblEntry *entry = rt_fetch(rt_index, query->rtable);
    List *&names = entry->eref->colnames;
    String *unique = makeString(pstrdup(name));
    for (int suffix = 2; list_member(names, unique); suffix++)
        unique = makeString(psprintf("%s%d", name, suffix));

    // Output columns must come before junk columns.
    TargetEntry *column = makeTargetEntry(value, 0, unique->sval, false);
    List *&targets = entry->subquery->targetList;
    targets = list_insert_nth(targets, list_length(names), column);
    for (AttrNumber number = 0; TargetEntry * target : each<TargetEntry>(targets))
        target->resno = ++number;
    names = lappend(names, unique);
    return makeVarFromTargetEntry(rt_index, column);
}

Var *number_rows(Query *query, int rt_index, const char *name) {
    Query *numbered = wrap_in_subquery(query, rt_index);
    auto *window = makeNode(WindowClause);
    window->frameOptions = FRAMEOPTION_DEFAULTS;
    window->winref = 1;
    numbered->windowClause = list_of(window);
    numbered->hasWindowFuncs = true;
    auto *call = makeNode(WindowFunc);
    call->winfnoid = F_ROW_NUMBER;
    call->wintype = INT8OID;
    call->winref = window->winref;
    call->location = -1;
    return add_column(query, rt_index, as_expression(call), name);
}

List *union_all_branches(const Query *query) {
    List *branches = NIL;
    const bool has_other_operation = any_node(query->setOperations, [&](Node *part) {
        if (IsA(part, RangeTblRef))
            branches = lappend(branches, rt_fetch(castNode(RangeTblRef, part)->rtindex, query->rtable));
        return IsA(part, SetOperationStmt) && (castNode(SetOperationStmt, part)->op != SETOP_UNION ||
                                               !castNode(SetOperationStmt, part)->all);
    });
    return has_other_operation ? NIL : branches;
}

void add_set_operation_column(const Query *query, Oid type, Oid collation) {
    any_node(query->setOperations, [=](Node *part) {
        if (IsA(part, SetOperationStmt)) {
            auto *operation = castNode(SetOperationStmt, part);
            operation->colTypes = lappend_oid(operation->colTypes, type);
            operation->colTypmods = lappend_int(operation->colTypmods, -1);
            operation->colCollations = lappend_oid(operation->colCollations, collation);
        }
        return false;
    });
}

} // namespace feature_ext
