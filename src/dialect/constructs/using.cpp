// JOIN ... USING and NATURAL JOIN in any case. PostgreSQL offers no hook there, so the two sides' columns are
// worked out from the raw tree, as far as it shows them. Where the sides differ in case, one gets a column
// alias.
#include "dialect/constructs/hidden_stamp.h"
#include "dialect/constructs/snapshot.h"
#include "dialect/names/spelling.h"
#include "dialect/rules.h"
#include "snapshots/snapshots.h"

extern "C" {
#include <access/htup_details.h>
}

namespace feature_ext::dialect {
namespace {

// The names of some columns, as Strings.
struct Columns {
    List *names = NIL;
    bool is_complete = true; // all are there
    bool is_in_order = true; // and no others, in their places

    void append(const Columns &more) {
        names = list_concat(names, more.names);
        is_complete = is_complete && more.is_complete && list_length(names) <= MaxTupleAttributeNumber;
        is_in_order = is_in_order && more.is_in_order;
    }

    void rename(const List *aliases) {
        if (aliases == NIL)
            return;
        is_complete = is_complete && is_in_order;
        names = list_concat(copy_node(aliases), list_copy_tail(names, list_length(aliases)));
    }
};

constexpr Columns unknown_columns{NIL, false, false};

Alias **alias_of(Node *item) {
    if (IsA(item, RangeVar))
        return &castNode(RangeVar, item)->alias;
    if (table_under_snapshot(item) != nullptr)
        return &castNode(RangeFunction, item)->alias;
    return IsA(item, RangeSubselect) ? &castNode(RangeSubselect, item)->alias : nullptr;
}

Columns columns_of_item(Node *item, const Scope &scope);

Columns without_stamps(Columns columns) {
    const String *stamp = makeString(pstrdup(snapshots::stamp_column));
    columns.names = list_difference(columns.names, list_of(as_node(stamp)));
    return columns;
}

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

Columns columns_of_query(Node *query, const Scope &scope) {
    check_stack_depth();
    CHECK_FOR_INTERRUPTS();
    if (!IsA(query, SelectStmt))
        return unknown_columns;
    const auto *select = castNode(SelectStmt, query);
    const Scope inner = scope.within(select->withClause);
    if (select->op != SETOP_NONE)
        return columns_of_query(as_node(select->larg), inner);
    Columns columns;
    for (int number = 1;
         select->valuesLists != NIL && number <= list_length(nth<List>(select->valuesLists, 0)); number++)
        columns.names = lappend(columns.names, makeString(psprintf("column%d", number)));
    for (const ResTarget *target : each<ResTarget>(select->targetList)) {
        if (is_step_that_hides_stamps(target))
            continue;
        const bool spreads_value = IsA(target->val, A_Indirection) &&
                                   IsA(llast(castNode(A_Indirection, target->val)->indirection), A_Star);
        const List *items =
            is_star(target->val) ? items_under_star(select, castNode(ColumnRef, target->val)) : NIL;
        if (spreads_value || (is_star(target->val) && items == NIL))
            return unknown_columns;
        if (!is_star(target->val))
            columns.names = lappend(columns.names, makeString(pstrdup(output_name(target))));
        for (Node *item : each<Node>(items)) {
            columns.append(without_stamps(columns_of_item(item, inner)));
            if (!columns.is_complete)
                return unknown_columns;
        }
    }
    // The limit on the number of columns is what bounds this work, for WITH queries that each read another
    // twice.
    return columns.names == NIL ? unknown_columns : columns;
}

Columns columns_of_table(const RangeVar *table, const Scope &scope) {
    const Scope::Found found = scope.find(table);
    if (found.query == nullptr) {
        const Oid relation = look_up_table(table);
        return OidIsValid(relation) ? Columns{column_names_of(relation)} : unknown_columns;
    }
    if (!found.is_finished)
        return unknown_columns;
    Columns columns = columns_of_query(found.query->ctequery, found.inside());
    columns.rename(found.query->aliascolnames);
    return columns;
}

Columns columns_of_item(Node *item, const Scope &scope) {
    check_stack_depth();
    Columns columns = unknown_columns;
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
    columns.rename(alias != nullptr ? alias->colnames : NIL);
    return columns;
}

// Aliases must differ, so this one tells where the subquery is in the text.
char *alias_for_subquery(Node *item) {
    int location = -1;
    walk(item, [&](Node *part, const Scope &) { location = location < 0 ? exprLocation(part) : location; });
    return psprintf("unnamed_subquery_at_%d", location);
}

// Tells whether it could.
bool rename_column(Node *item, const Columns &columns, std::string_view from, const char *to) {
    Alias **alias = alias_of(item);
    if (alias == nullptr || !columns.is_complete || !columns.is_in_order)
        return false;
    if (*alias == nullptr)
        *alias = makeAlias(IsA(item, RangeVar) ? castNode(RangeVar, item)->relname : alias_for_subquery(item),
                           NIL);
    for (String *name : each<String>(columns.names)) {
        if (name->sval == from)
            name->sval = pstrdup(to);
    }
    (*alias)->colnames = columns.names;
    return true;
}

void respell_using(Statement &statement, Node *node) {
    const auto *join = castNode(JoinExpr, node);
    if (join->usingClause == NIL)
        return;
    const Columns left = columns_of_item(join->larg, *statement.scope);
    const Columns right = columns_of_item(join->rarg, *statement.scope);
    for (String *name : each<String>(join->usingClause)) {
        const auto spelling_in = [&](const Columns &columns) -> const char * {
            SpellingChoice choice(name->sval);
            choice.offer_all(columns.is_complete ? columns.names : NIL);
            return choice.is_empty() ? name->sval : choice.choose(statement, -1);
        };
        const char *on_left = spelling_in(left);
        const char *on_right = spelling_in(right);
        if (strcmp(on_left, on_right) == 0 || rename_column(join->rarg, right, on_right, on_left))
            name->sval = pstrdup(on_left);
        else if (rename_column(join->larg, left, on_left, on_right))
            name->sval = pstrdup(on_right);
    }
}

void respell_natural(Statement &statement, Node *node) {
    const auto *join = castNode(JoinExpr, node);
    if (!join->isNatural)
        return;
    const Columns left = columns_of_item(join->larg, *statement.scope);
    const Columns right = columns_of_item(join->rarg, *statement.scope);
    for (const String *name : each<String>(right.names)) {
        const char *on_right = name->sval;
        SpellingChoice choice(on_right);
        choice.offer_all(left.names);
        char *on_left = choice.is_empty() ? nullptr : pstrdup(choice.choose(statement, -1));
        if (on_left == nullptr || list_member(right.names, makeString(on_left)) ||
            rename_column(join->rarg, right, on_right, on_left) ||
            rename_column(join->larg, left, on_left, on_right))
            continue;
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("this NATURAL JOIN cannot match the columns \"%s\" and \"%s\"", on_left, on_right),
                errhint("Write the condition with ON."));
    }
}

const Registered<TreeRule> using_rule({.node = T_JoinExpr, .apply = respell_using});
// PostgreSQL accepts the join, and compares only the columns whose names are the same.
const Registered<TreeRule>
    natural_rule({.node = T_JoinExpr, .only_with = &Switches::names_ignore_case, .apply = respell_natural});

} // namespace
} // namespace feature_ext::dialect
