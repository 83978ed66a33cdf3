// * EXCEPT (a, b) and t.* EXCEPT (a). PostgreSQL expands the star itself, while those columns are hidden from
// it.
#include "dialect/deferred.h"
#include "dialect/markers.h"
#include "dialect/names/columns.h"
#include "dialect/names/spelling.h"
#include "dialect/tokens.h"

namespace feature_ext::dialect {
namespace {

constexpr const char *construct = "* EXCEPT";

void mark(Tokens &tokens, int at) {
    if (tokens[at - 1].is("*") && tokens[at + 1].is("(") && !tokens.opens_query(at + 1))
        tokens.replace(at, psprintf(", %s", quoted_marker(construct)));
}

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
    } else {
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
                errmsg("\"%s\" before * EXCEPT is not a table of the FROM clause", strVal(qualifier.back())),
                statement.position(star->location));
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

// This covers RETURNING too.
void find_markers(Statement &statement, Node *node) {
    auto *list = castNode(List, node);
    if (!statement.source.edits().empty() && linitial(list) != nullptr && IsA(linitial(list), ResTarget))
        hide_columns(statement, list);
}

const Registered<TokenRule> spelling({.construct = construct, .trigger = "except", .apply = mark});
const Registered<TreeRule> meaning({.node = T_List, .apply = find_markers});

} // namespace
} // namespace feature_ext::dialect
