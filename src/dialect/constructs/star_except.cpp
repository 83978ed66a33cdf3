// * EXCEPT (a, b) and * REPLACE (x AS a), also after a table's or a struct's name. PostgreSQL expands the
// star itself, while the columns of EXCEPT are hidden from it.
#include "dialect/actions.h"
#include "dialect/constructs/hidden_stamp.h"
#include "dialect/deferred.h"
#include "dialect/markers.h"
#include "dialect/names/columns.h"
#include "dialect/names/spelling.h"
#include "dialect/spread.h"
#include "dialect/tokens.h"

extern "C" {
#include <parser/parse_coerce.h>
#include <parser/parse_target.h>
}

namespace feature_ext::dialect {
namespace {

constexpr const char *construct = "* EXCEPT";
constexpr const char *replace_construct = "* REPLACE";

struct Column {
    const char *name;
    bool *is_hidden;
};

Vector<Column> columns_of_star(Statement &statement, ParseState *state, const ColumnRef *star) {
    List *tables = NIL;
    if (const auto qualifier = each<Node>(star->fields).first(list_length(star->fields) - 1);
        qualifier.empty()) {
        for (ParseNamespaceItem *item : each<ParseNamespaceItem>(state->p_namespace))
            tables = item->p_cols_visible ? lappend(tables, item) : tables;
    } else if (const FoundTable table = find_table(statement, state, qualifier, star->location);
               table.item != nullptr) {
        tables = list_of(table.item);
    }

    Vector<Column> columns;
    for (const ParseNamespaceItem *table : each<ParseNamespaceItem>(tables)) {
        for_each_column(table, [&](const char *name, ParseNamespaceColumn &column) {
            columns.push_back({name, &column.p_dontexpand});
        });
    }
    return columns;
}

// `node` is a list of the star, then the names.
template <bool hidden>
Node *set_hidden(Statement &statement, ParseState *state, Node *node) {
    const auto references = each<ColumnRef>(castNode(List, node));
    const Vector<Column> columns = columns_of_star(statement, state, references.front());
    if (columns.empty() && list_length(references.front()->fields) > 1) {
        statement.excepted_fields = hidden ? list_copy_tail(castNode(List, node), 1) : NIL;
        return nullptr;
    }
    for (const ColumnRef *reference : references.subspan(1)) {
        const char *name = bare_name(as_node(reference));
        SpellingChoice choice(name);
        for (const Column &column : columns)
            choice.offer(column.name);
        const char *spelling = choice.choose(statement, reference->location);
        if (spelling == nullptr)
            ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
                    errmsg("column \"%s\" in * EXCEPT does not exist", name),
                    statement.position(reference->location));
        for (const Column &column : columns) {
            if (strcmp(column.name, spelling) == 0)
                *column.is_hidden = hidden;
        }
    }
    if (hidden && std::ranges::all_of(columns, [](const Column &column) { return *column.is_hidden; }))
        ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR), errmsg("* EXCEPT leaves no column"),
                statement.position(references.front()->location));
    return nullptr;
}

List *names_of(Statement &statement, const ResTarget *target, const FuncCall *marker) {
    List *names = NIL;
    for (Node *argument : each<Node>(marker->args))
        names = bare_name(argument) != nullptr ? lappend(names, argument) : names;
    if (names == NIL || list_length(names) != list_length(marker->args) || target->name != nullptr)
        ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
                errmsg("* EXCEPT takes a list of column names, and no alias"),
                statement.position(marker->location));
    return names;
}

void hide_columns(Statement &statement, List *targets) {
    for (int at = 1; at < list_length(targets); at++) {
        const auto *target = nth<ResTarget>(targets, at);
        Node *star = nth<ResTarget>(targets, at - 1)->val;
        const FuncCall *marker = as_marker_call(target->val, construct);
        if (marker == nullptr || !is_star(star) || deferred_content(star) != nullptr)
            continue;
        Node *references = as_node(lcons(star, names_of(statement, target, marker)));
        lfirst(list_nth_cell(targets, at)) = deferred_step(statement, set_hidden<false>, references);
        targets = list_insert_nth(targets, at++ - 1, deferred_step(statement, set_hidden<true>, references));
    }
}

// `node` is a list of the star, then each value and its name.
Node *replaced_columns(Statement &statement, ParseState *state, Node *node) {
    const auto parts = each<Node>(castNode(List, node));
    hide_from_stars(state);
    const int next_number = state->p_next_resno;
    RowExpr *columns = make_columns(statement, exprLocation(parts.front()));
    for (const TargetEntry *column : each<TargetEntry>(
             transformTargetList(state, list_of(make_target(parts.front(), nullptr)), state->p_expr_kind)))
        add_column(columns, column->resname, as_node(column->expr));
    state->p_next_resno = next_number;
    for (size_t at = 1; at < parts.size(); at += 2) {
        Node *value = analyse_expression(state, parts[at]);
        lfirst(list_nth_cell(
            columns->args,
            index_of_column(statement, columns, castNode(ColumnRef, parts[at + 1]), replace_construct))) =
            exprType(value) == UNKNOWNOID ? coerce_to_common_type(state, value, TEXTOID, replace_construct)
                                          : value;
    }
    return as_node(columns);
}

void replace_columns(Statement &statement, List *targets) {
    for (int at = 1; at < list_length(targets); at++) {
        const FuncCall *marker = as_marker_call(nth<ResTarget>(targets, at)->val, replace_construct);
        // The step that ends an EXCEPT may lie between.
        auto *star = nth<ResTarget>(
            targets,
            at - (at > 1 && deferred_content(nth<ResTarget>(targets, at - 1)->val) != nullptr ? 2 : 1));
        if (marker == nullptr || !is_star(star->val))
            continue;
        for (int name = 1; name <= std::max(list_length(marker->args), 1); name += 2) {
            if (name >= list_length(marker->args) || bare_name(nth<Node>(marker->args, name)) == nullptr)
                ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
                        errmsg("* REPLACE takes a list of expressions, each with AS and a column's name"),
                        statement.position(marker->location));
        }
        star->val = spread(statement, replaced_columns, as_node(lcons(star->val, marker->args)));
        targets = list_delete_nth_cell(targets, at--);
    }
}

} // namespace

void mark_star_except(Tokens &tokens, int at) {
    if (tokens[at - 1].is("*") && tokens[at + 1].is("(") && !tokens.opens_query(at + 1))
        tokens.replace(at, psprintf(", %s", quoted_marker(construct)));
}

// The marker's arguments are each value and then its name.
void mark_star_replace(Tokens &tokens, int at) {
    const int except = tokens.partner(at - 1) - 1;
    const int star = tokens[at - 1].is(")") && tokens[except].is("except") ? except - 1 : at - 1;
    if (!tokens[star].is("*") || tokens.ends_operand(star - 1) || !tokens[at + 1].is("("))
        return;
    tokens.replace(at, psprintf(", %s", quoted_marker(replace_construct)));
    for (int part = at + 2; part < tokens.partner(at + 1); part = tokens.after(part)) {
        if (tokens[part].is("as"))
            tokens.replace(part, ",");
    }
}

// The rule takes any list of targets, so that it covers RETURNING too.
void lower_star_modifiers(Statement &statement, Node *node) {
    auto *list = castNode(List, node);
    if (!statement.source.edits().empty() && linitial(list) != nullptr && IsA(linitial(list), ResTarget)) {
        hide_columns(statement, list);
        replace_columns(statement, list);
    }
}

} // namespace feature_ext::dialect
