#include "dialect/names/tables.h"

#include "dialect/actions.h"
#include "dialect/names/paths.h"
#include "dialect/names/spelling.h"
#include "dialect/own_parts.h"

extern "C" {
#include <parser/parse_type.h>
#include <utils/inval.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::dialect {

void respell_table(Statement &statement, RangeVar *table) {
    if (statement.scope->find(table).query != nullptr)
        return;
    const CommonTableExpr *query = statement.scope->find(table, WithScope::Case::any).query;
    if (query == nullptr || !statement.switches->names_ignore_case) {
        if (OidIsValid(look_up_table(table)))
            return;
        AcceptInvalidationMessages();
        if (OidIsValid(look_up_table(table)))
            return;
    }
    if (query != nullptr) {
        table->relname = query->ctename;
        statement.uses_dialect = true;
        return;
    }

    const List *candidates = tables_named(table->schemaname, table->relname);
    SpellingChoice choice(table->relname);
    ListCell *cell = nullptr;
    foreach (cell, candidates)
        choice.offer(get_rel_name(lfirst_oid(cell)));
    const char *spelling = choice.choose(statement, table->location);
    List *schemas = NIL;
    foreach (cell, candidates) {
        if (get_relname_relid(spelling, get_rel_namespace(lfirst_oid(cell))) == lfirst_oid(cell))
            schemas = lappend(schemas, get_namespace_name(get_rel_namespace(lfirst_oid(cell))));
    }
    if (schemas == NIL) {
        if (table->schemaname == nullptr)
            statement.missing_tables = lappend(statement.missing_tables, table);
        return;
    }
    table->relname = pstrdup(spelling);
    if (table->schemaname == nullptr)
        return;
    SpellingChoice schema(table->schemaname);
    for (const char *name : each<char>(schemas))
        schema.offer(name);
    if (const char *name = schema.choose(statement, table->location))
        table->schemaname = pstrdup(name);
}

void respell_column(Statement &statement, Oid table, char *&name, int location) {
    if (name == nullptr || !OidIsValid(table) || get_attnum(table, name) != InvalidAttrNumber)
        return;
    SpellingChoice choice(name);
    choice.offer_all(column_names_of(table));
    if (const char *spelling = choice.choose(statement, location))
        name = pstrdup(spelling);
}

namespace {

// The fields and subscripts of an assignment such as SET a.b[0].c = 1.
void follow_steps(Statement &statement, Oid type, const ResTarget *target) {
    auto steps = each<Node>(target->indirection);
    while (!steps.empty() && OidIsValid(type)) {
        if (IsA(steps.front(), String)) {
            const Oid fields = typeOrDomainTypeRelid(type);
            char *&name = castNode(String, steps.front())->sval;
            respell_column(statement, fields, name, target->location);
            type = get_atttype(fields, get_attnum(fields, name));
            steps = steps.subspan(1);
            continue;
        }
        List *indices = NIL;
        for (; !steps.empty() && IsA(steps.front(), A_Indices); steps = steps.subspan(1))
            indices = lappend(indices, steps.front());
        type = indices == NIL ? InvalidOid : get_base_element_type(type);
        if (OidIsValid(type) && statement.switches->subscripts_from_zero)
            count_from_one(indices);
    }
}

void respell_targets(Statement &statement, Oid table, const List *targets) {
    for (ResTarget *target : each<ResTarget>(targets)) {
        respell_column(statement, table, target->name, target->location);
        if (target->indirection != NIL)
            follow_steps(statement, get_atttype(table, get_attnum(table, target->name)), target);
    }
}

} // namespace

void respell_read(Statement &statement, Node *node) {
    respell_table(statement, castNode(RangeVar, node));
}

void respell_insert(Statement &statement, Node *node) {
    const auto *insert = castNode(InsertStmt, node);
    const Oid table = look_up_table(insert->relation);
    respell_targets(statement, table, insert->cols);
    const OnConflictClause *conflict = insert->onConflictClause;
    if (conflict == nullptr)
        return;
    respell_targets(statement, table, conflict->targetList);
    for (IndexElem *key : each<IndexElem>(conflict->infer != nullptr ? conflict->infer->indexElems : NIL))
        respell_column(statement, table, key->name, conflict->location);
}

void respell_update(Statement &statement, Node *node) {
    const auto *update = castNode(UpdateStmt, node);
    respell_targets(statement, look_up_table(update->relation), update->targetList);
}

void respell_merge(Statement &statement, Node *node) {
    const auto *merge = castNode(MergeStmt, node);
    for (const MergeWhenClause *action : each<MergeWhenClause>(merge->mergeWhenClauses))
        respell_targets(statement, look_up_table(merge->relation), action->targetList);
}

void respell_copy(Statement &statement, Node *node) {
    const auto *copy = castNode(CopyStmt, node);
    if (copy->relation == nullptr)
        return;
    respell_table(statement, copy->relation);
    for (String *column : each<String>(copy->attlist))
        respell_column(statement, look_up_table(copy->relation), column->sval, -1);
}

// The names of windows, in any case.

void respell_windows(Statement &statement, Node *node) {
    auto *select = castNode(SelectStmt, node);
    if (select->windowClause == NIL)
        return;
    for_each_own_part(select, [&](Node *part) {
        if (!IsA(part, WindowDef))
            return;
        auto *window = castNode(WindowDef, part);
        // OVER w has the name in the field where a definition has its own.
        const bool is_only_name = window->name != nullptr && !list_member_ptr(select->windowClause, window);
        char *&name = is_only_name ? window->name : window->refname;
        if (name == nullptr)
            return;
        SpellingChoice choice(name);
        for (const WindowDef *defined : each<WindowDef>(select->windowClause))
            choice.offer(defined->name);
        if (const char *spelling = choice.choose(statement, window->location))
            name = pstrdup(spelling);
    });
}

} // namespace feature_ext::dialect
