#include "dialect/names/raw_columns.h"

#include "dialect/constructs/hidden_stamp.h"
#include "dialect/constructs/snapshot.h"
#include "dialect/markers.h"
#include "pg/names.h"
#include "snapshots/snapshots.h"

namespace feature_ext::dialect {
namespace {

// The items of a FROM clause, or of a join in it, that go by this name.
List *items_named(const List *items, const char *name) {
    check_stack_depth();
    List *found = NIL;
    for (Node *item : each<Node>(items)) {
        if (IsA(item, JoinExpr) && castNode(JoinExpr, item)->alias == nullptr) {
            const auto *join = castNode(JoinExpr, item);
            found = list_concat(found, items_named(list_of(join->larg, join->rarg), name));
        } else if (Alias **alias = alias_of(item); alias != nullptr && *alias != nullptr) {
            found = strcmp((*alias)->aliasname, name) == 0 ? lappend(found, item) : found;
        } else if (IsA(item, RangeVar) && strcmp(castNode(RangeVar, item)->relname, name) == 0) {
            found = lappend(found, item);
        }
    }
    return found;
}

// What a star takes its columns from. NIL if that is in doubt.
List *items_under_star(const SelectStmt *select, const ColumnRef *star) {
    if (list_length(star->fields) == 1)
        return select->fromClause;
    if (list_length(star->fields) != 2)
        return NIL;
    return items_named(select->fromClause, strVal(linitial(star->fields)));
}

RawColumns columns_of_query(Node *query, const WithScope &scope) {
    check_stack_depth();
    CHECK_FOR_INTERRUPTS();
    if (!IsA(query, SelectStmt))
        return unknown_columns;
    const auto *select = castNode(SelectStmt, query);
    const WithScope inner = scope.within(select->withClause);
    if (select->op != SETOP_NONE)
        return columns_of_query(as_node(select->larg), inner);
    RawColumns columns;
    for (int number = 1;
         select->valuesLists != NIL && number <= list_length(nth<List>(select->valuesLists, 0)); number++)
        columns.names = lappend(columns.names, makeString(psprintf("column%d", number)));
    for (const ResTarget *target : each<ResTarget>(select->targetList)) {
        if (is_step_that_hides_stamps(target))
            continue;
        const bool spreads_value = IsA(target->val, A_Indirection) &&
                                   IsA(llast(castNode(A_Indirection, target->val)->indirection), A_Star);
        if (is_star(target->val))
            columns.append(columns_of_star(select, castNode(ColumnRef, target->val), inner));
        else
            columns.names = lappend(columns.names, makeString(pstrdup(output_name(target))));
        if (spreads_value || !columns.is_complete)
            return unknown_columns;
    }
    // The limit on the number of columns is what bounds this work, for WITH queries that each read another
    // twice.
    return columns.names == NIL ? unknown_columns : columns;
}

RawColumns columns_of_table(const RangeVar *table, const WithScope &scope) {
    const WithScope::Found found = scope.find(table);
    if (found.query == nullptr) {
        const Oid relation = look_up_table(table);
        return OidIsValid(relation) ? RawColumns{column_names_of(relation)} : unknown_columns;
    }
    if (!found.is_finished)
        return unknown_columns;
    RawColumns columns = columns_of_query(found.query->ctequery, found.inside());
    columns.rename(found.query->aliascolnames);
    return columns;
}

} // namespace

Alias **alias_of(Node *item) {
    if (IsA(item, RangeVar))
        return &castNode(RangeVar, item)->alias;
    if (table_under_snapshot(item) != nullptr)
        return &castNode(RangeFunction, item)->alias;
    return IsA(item, RangeSubselect) ? &castNode(RangeSubselect, item)->alias : nullptr;
}

RawColumns without_hidden(RawColumns columns) {
    const String *stamp = makeString(pstrdup(snapshots::stamp_column));
    columns.names =
        list_difference(list_difference_ptr(columns.names, columns.hidden), list_of(as_node(stamp)));
    return columns;
}

RawColumns columns_of_star(const SelectStmt *select, const ColumnRef *star, const WithScope &scope) {
    const List *items = items_under_star(select, star);
    RawColumns columns = items != NIL ? RawColumns{} : unknown_columns;
    for (Node *item : each<Node>(items)) {
        columns.append(without_hidden(columns_of_item(item, scope)));
        if (!columns.is_complete)
            return unknown_columns;
    }
    return columns;
}

RawColumns columns_of_item(Node *item, const WithScope &scope) {
    check_stack_depth();
    RawColumns columns = unknown_columns;
    const Alias *alias = alias_of(item) != nullptr ? *alias_of(item) : nullptr;
    if (IsA(item, RangeVar)) {
        columns = columns_of_table(castNode(RangeVar, item), scope);
    } else if (const RangeVar *table = table_under_snapshot(item)) {
        columns = columns_of_table(table, scope);
    } else if (IsA(item, RangeSubselect)) {
        columns = columns_of_query(castNode(RangeSubselect, item)->subquery, scope);
    } else if (IsA(item, JoinExpr)) {
        const auto *join = castNode(JoinExpr, item);
        columns = columns_of_item(join->larg, scope);
        columns.append(columns.is_complete ? columns_of_item(join->rarg, scope) : unknown_columns);
        columns.is_in_order = columns.is_in_order && join->usingClause == NIL && !join->isNatural;
        alias = join->alias;
    }
    const bool starts_with_marker = IsA(item, RangeSubselect) && columns.names != NIL &&
                                    marked_construct(strVal(linitial(columns.names))) != nullptr;
    columns.rename(alias != nullptr ? alias->colnames : NIL);
    if (starts_with_marker)
        columns.hidden = list_of(nth<Node>(columns.names, 0));
    return columns;
}

} // namespace feature_ext::dialect
