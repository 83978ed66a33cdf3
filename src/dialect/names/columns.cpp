#include "dialect/names/columns.h"

#include "dialect/declarations.h"
#include "dialect/deferred.h"
#include "dialect/functional_notation.h"
#include "dialect/lookup.h"
#include "dialect/names/elements.h"
#include "dialect/names/fields.h"
#include "dialect/names/keywords.h"
#include "dialect/names/paths.h"
#include "dialect/spread.h"
#include "pg/names.h"

extern "C" {
#include <parser/parse_relation.h>
}

namespace feature_ext::dialect {

namespace {

// Before version 16, the dialect has had to give it an alias.
bool is_unnamed_subquery(const RangeTblEntry *entry) {
    return entry->rtekind == RTE_SUBQUERY &&
           (entry->alias == nullptr ||
            std::string_view(entry->alias->aliasname).starts_with("unnamed_subquery"));
}

bool answers_to(const RangeTblEntry *entry, const char *name) {
    check_stack_depth();
    if (!is_unnamed_subquery(entry))
        return same_name(entry->eref->aliasname, name);
    // The first branch of a UNION names its columns, and so its table too.
    const Query *query = entry->subquery;
    while (query->setOperations != nullptr)
        query = nth<RangeTblEntry>(query->rtable, 0)->subquery;
    return std::ranges::any_of(each<RangeTblEntry>(query->rtable),
                               [&](const RangeTblEntry *inner) { return answers_to(inner, name); });
}

// In OpenMLDB a subquery with no alias answers to the names in its own FROM clause: t.c in FROM (SELECT *
// FROM t).
FoundTable find_unnamed_subquery(Statement &statement, ParseState *state, const char *name, int location) {
    FoundTable table;
    for (const ParseState *level = state; level != nullptr; level = level->parentParseState) {
        for (ParseNamespaceItem *item : each<ParseNamespaceItem>(level->p_namespace)) {
            if (!is_in_sight(level, item) || !is_unnamed_subquery(item->p_rte) ||
                !answers_to(item->p_rte, name))
                continue;
            if (table.item != nullptr)
                ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_ALIAS),
                        errmsg("table reference \"%s\" is ambiguous", name),
                        errhint("Give each subquery an alias."), statement.position(location));
            table.item = item;
        }
        if (table.item != nullptr)
            return table;
        table.levels_up++;
    }
    return {};
}

// In OpenMLDB an alias may have a database before it: db.a.c in FROM t AS a.
FoundTable find_aliased_table(Statement &statement, ParseState *state, const char *name, int location) {
    FoundTable table;
    table.item = refnameNamespaceItem(state, nullptr, name, location, &table.levels_up);
    if (table.item == nullptr)
        return find_unnamed_subquery(statement, state, name, location);
    return table.item->p_rte->alias != nullptr ? table : FoundTable{};
}

// The columns of this name, in any case, at the nearest query level that has one.
SpellingChoice find_column(const ParseState *state, const char *name) {
    SpellingChoice choice(name);
    for (; state != nullptr && choice.is_empty(); state = state->parentParseState)
        offer_columns(choice, state);
    return choice;
}

Node *unqualified_column(Statement &statement, ParseState *state, const char *name, int location) {
    const char *spelling = find_column(state, name).choose(statement, location);
    return spelling == nullptr ? nullptr : colNameToVar(state, spelling, false, location);
}

SpellingChoice column_choice(const FoundTable &table, const char *name) {
    SpellingChoice choice(name);
    if (table.item != nullptr)
        choice.offer_all(table.item->p_names->colnames);
    return choice;
}

Node *column_of(Statement &statement, ParseState *state, const FoundTable &table, const char *name,
                int location) {
    const char *spelling = column_choice(table, name).choose(statement, location);
    return spelling == nullptr ? nullptr
                               : scanNSItemForColumn(state, table.item, table.levels_up, spelling, location);
}

Node *expand_alias(Statement &statement, ParseState *state, const Statement::AliasUse &alias, int location) {
    statement.count_expansion(location);
    return analyse_expression(state, copy_node(alias.meaning));
}

// Finds the column that the first names of a path mean, and tells how many those are. A table wins over a
// column.
std::pair<Node *, size_t> find_start(Statement &statement, ParseState *state, std::span<Node *const> names,
                                     int location) {
    for (const size_t qualifiers : {2, 1}) {
        if (names.size() <= qualifiers)
            continue;
        const FoundTable table = find_table(statement, state, names.first(qualifiers), location);
        if (Node *column = column_of(statement, state, table, strVal(names[qualifiers]), location))
            return {column, qualifiers + 1};
    }
    if (Node *column = unqualified_column(statement, state, strVal(names[0]), location))
        return {column, 1};
    if (const auto alias = statement.aliases.find(location); alias != statement.aliases.end())
        return {expand_alias(statement, state, alias->second, location), 1};
    return {variable_value(statement, state, strVal(names[0]), location), 1};
}

// PostgreSQL can spread only a value of a named type, and only all of it.
Node *fields_under_star(Statement &statement, ParseState *state, Node *value, int location) {
    if (exprType(value) != RECORDOID && statement.excepted_fields == NIL)
        return value;
    RowExpr *fields = make_columns(statement, location);
    if (!add_fields(statement, state, fields, value))
        return value;
    for (const ColumnRef *name : each<ColumnRef>(statement.excepted_fields)) {
        const int at = index_of_column(statement, fields, name, "* EXCEPT");
        fields->colnames = list_delete_nth_cell(fields->colnames, at);
        fields->args = list_delete_nth_cell(fields->args, at);
    }
    return as_node(fields);
}

Node *resolve(Statement &statement, ParseState *state, const ColumnRef *reference) {
    const int location = reference->location;
    const bool has_star = is_star(as_node(reference));
    const auto names =
        each<Node>(reference->fields).first(list_length(reference->fields) - (has_star ? 1 : 0));
    if (has_star && names.size() == 1) {
        if (const FoundTable table = find_table(statement, state, names, location); table.item != nullptr)
            return whole_row(statement, state, table, location);
    }

    const auto [start, taken] = find_start(statement, state, names, location);
    if (start == nullptr && !has_star)
        return value_of_keyword(statement, state, reference);
    // The name is no path, so PostgreSQL's own error describes the mistake best.
    if (start == nullptr || ((taken < names.size() || has_star) && !Path::has_fields(start)))
        return nullptr;
    statement.uses_dialect = true;
    Path path(statement, state, location);
    for (Node *name : names.first(taken))
        path.skip(strVal(name));
    Node *value = path.follow(start, names.subspan(taken));
    return has_star ? fields_under_star(statement, state, value, location) : value;
}

// Whether to step in before PostgreSQL looks for the column.
bool resolves_before_postgresql(Statement &statement, ParseState *state, const ColumnRef *reference) {
    const auto names = each<Node>(reference->fields);
    if (is_star(as_node(reference)))
        return false;
    // PostgreSQL would pass over this level's column, for one of an outer query that has the exact name.
    if (names.size() == 1) {
        if (!statement.switches->names_ignore_case || state->parentParseState == nullptr)
            return false;
        const SpellingChoice choice = find_column(state, strVal(names[0]));
        return !choice.is_empty() && !choice.is_exact();
    }
    // On its way to failing, PostgreSQL would try t.c as c(t), and demand the right to read all of t.
    if (names.size() > 3)
        return false;
    const FoundTable table = find_table(statement, state, names.first(names.size() - 1), reference->location);
    const SpellingChoice choice = column_choice(table, strVal(names.back()));
    if (choice.is_empty() || choice.is_exact())
        return false;
    return statement.switches->names_ignore_case || functions_named(list_of(names.back()), 1) == nullptr;
}

// How many query levels up the nearest column of this name is, or -1.
int level_of_column(const ParseState *state, const char *name) {
    for (int level = 0; state != nullptr; state = state->parentParseState, level++) {
        SpellingChoice choice(name);
        offer_columns(choice, state);
        if (!choice.is_empty())
            return level;
    }
    return -1;
}

// The meaning of a reference that starts with an alias which wins over a column, or else nullptr.
Node *preferred_alias(Statement &statement, ParseState *state, const ColumnRef *reference) {
    using enum Statement::AliasUse::WinningColumn;
    const int location = reference->location;
    const auto alias = statement.aliases.find(location);
    if (alias == statement.aliases.end() || alias->second.yields_to == any_column ||
        is_star(as_node(reference)))
        return nullptr;
    const auto names = each<Node>(reference->fields);
    if (alias->second.yields_to == own_column && level_of_column(state, strVal(names[0])) == 0)
        return nullptr;
    if (names.size() > 1 && (find_table(statement, state, names.first(1), location).item != nullptr ||
                             !Path::has_fields(analyse_on_trial(state, alias->second.meaning))))
        return nullptr;
    Path path(statement, state, location);
    path.skip(strVal(names[0]));
    return path.follow(expand_alias(statement, state, alias->second, location), names.subspan(1));
}

Node *before_postgresql(ParseState *state, ColumnRef *reference) {
    Statement &statement = Statement::of(state);
    if (deferred_content(as_node(reference)) != nullptr) {
        Node *field_or_cast = resolve_ambiguous_call(statement, state, reference);
        return field_or_cast != nullptr ? field_or_cast : resolve_deferred(statement, state, reference);
    }
    if (statement.caller != nullptr && statement.caller->p_pre_columnref_hook != nullptr) {
        if (Node *variable = statement.caller->p_pre_columnref_hook(state, reference))
            return variable;
    }
    if (Node *value = preferred_alias(statement, state, reference))
        return value;
    if (Node *value = range_variable(statement, state, reference))
        return value;
    return resolves_before_postgresql(statement, state, reference) ? resolve(statement, state, reference)
                                                                   : nullptr;
}

Node *after_postgresql(ParseState *state, ColumnRef *reference, Node *found) {
    Statement &statement = Statement::of(state);
    if (statement.caller != nullptr && statement.caller->p_post_columnref_hook != nullptr) {
        if (Node *variable = statement.caller->p_post_columnref_hook(state, reference, found))
            return variable;
    }
    if (found != nullptr)
        return nullptr;
    // PostgreSQL expands a target's star outside any expression.
    const ParseExprKind kind = state->p_expr_kind;
    if (kind == EXPR_KIND_NONE)
        state->p_expr_kind = EXPR_KIND_SELECT_TARGET;
    Node *result = resolve(statement, state, reference);
    state->p_expr_kind = kind;
    return result;
}

} // namespace

void install_column_hooks(ParseState *state) {
    state->p_pre_columnref_hook = before_postgresql;
    state->p_post_columnref_hook = after_postgresql;
}

void offer_columns(SpellingChoice &choice, const ParseState *level) {
    for (const ParseNamespaceItem *item : each<ParseNamespaceItem>(level->p_namespace)) {
        if (item->p_cols_visible && is_in_sight(level, item))
            choice.offer_all(item->p_names->colnames);
    }
}

Node *whole_row(Statement &statement, ParseState *state, const FoundTable &table, int location) {
    auto *reference = makeNode(ColumnRef);
    reference->fields = list_of(makeString(table.item->p_names->aliasname), makeNode(A_Star));
    reference->location = location;
    statement.uses_dialect = true;
    return analyse_expression(state, as_node(reference));
}

bool is_in_sight(const ParseState *state, const ParseNamespaceItem *item) {
    return !item->p_lateral_only || state->p_lateral_active;
}

FoundTable find_table(Statement &statement, ParseState *state, std::span<Node *const> qualifier,
                      int location) {
    const char *schema = qualifier.size() > 1 ? strVal(qualifier[qualifier.size() - 2]) : nullptr;
    const char *name = strVal(qualifier.back());
    FoundTable table;
    table.item = refnameNamespaceItem(state, schema, name, location, &table.levels_up);
    if (table.item != nullptr)
        return table;
    if (schema != nullptr)
        return statement.switches->databases_are_schemas
                   ? find_aliased_table(statement, state, name, location)
                   : table;

    SpellingChoice choice(name);
    for (const ParseState *level = state; level != nullptr && choice.is_empty();
         level = level->parentParseState) {
        for (const ParseNamespaceItem *item : each<ParseNamespaceItem>(level->p_namespace)) {
            if (item->p_rel_visible && is_in_sight(level, item))
                choice.offer(item->p_names->aliasname);
        }
    }
    if (const char *spelling = choice.choose(statement, location))
        table.item = refnameNamespaceItem(state, nullptr, spelling, location, &table.levels_up);
    return table.item != nullptr ? table : find_unnamed_subquery(statement, state, name, location);
}

} // namespace feature_ext::dialect
