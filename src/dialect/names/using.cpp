// JOIN ... USING in any case. PostgreSQL offers no hook there, so the two sides' columns are worked out from
// the raw tree, as far as it shows them. Where the sides differ in case, one gets a column alias.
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
        if (spreads_value ||
            (is_star(target->val) && list_length(castNode(ColumnRef, target->val)->fields) > 1))
            return unknown_columns;
        if (!is_star(target->val))
            columns.names = lappend(columns.names, makeString(pstrdup(output_name(target))));
        for (Node *item : each<Node>(is_star(target->val) ? select->fromClause : NIL)) {
            columns.append(without_stamps(columns_of_item(item, inner)));
            if (!columns.is_complete)
                return unknown_columns;
        }
    }
    return columns;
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

// Tells whether it could.
bool rename_column(Node *item, const Columns &columns, std::string_view from, const char *to) {
    Alias **alias = alias_of(item);
    if (alias == nullptr || !columns.is_complete || !columns.is_in_order)
        return false;
    if (*alias == nullptr)
        *alias = makeAlias(IsA(item, RangeVar) ? castNode(RangeVar, item)->relname : "unnamed_subquery", NIL);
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

const Registered<TreeRule> rule({.node = T_JoinExpr, .apply = respell_using});

} // namespace
} // namespace feature_ext::dialect
