// BigQuery's UNNEST(a) [[AS] x] [WITH OFFSET [[AS] i]] in FROM, and a path such as t.a in its place. Each
// becomes a lateral subquery (names/elements.h), since PostgreSQL's unnest cannot spread a struct that has no
// named type.
#include "dialect/actions.h"
#include "dialect/lookup.h"
#include "dialect/markers.h"
#include "dialect/names/elements.h"
#include "dialect/spread.h"
#include "dialect/tokens.h"
#include "pg/names.h"

namespace feature_ext::dialect {
namespace {

constexpr const char *offset_construct = "WITH OFFSET";

Node *make_call(List *name, List *arguments, int location) {
    return as_node(makeFuncCall(name, arguments, COERCE_EXPLICIT_CALL, location));
}

Node *column_of(const char *table, const char *name) {
    return column_reference(qualified_name(table, name));
}

SelectStmt *select_elements(Node *array, bool has_offset, int location) {
    const auto elements_of = [&](Node *list) {
        return make_target(make_call(qualified_name("pg_catalog", "unnest"), list_of(list), location),
                           "element");
    };
    // as_list gives [] a type.
    if (!has_offset && string_in(array) == nullptr)
        return make_select(list_of(elements_of(array)));
    // OFFSET 0 has the array computed once.
    SelectStmt *input = make_select(list_of(make_target(
        make_call(extension_object("as_list", offset_construct), list_of(array), location), "list")));
    input->limitOffset = integer_constant(0);
    Node *count =
        make_call(qualified_name("pg_catalog", "cardinality"), list_of(column_of("input", "list")), location);
    Node *offsets = make_call(
        qualified_name("pg_catalog", "generate_series"),
        list_of(integer_constant(0), builtin_operator("-", count, integer_constant(1), location)), location);
    List *targets = list_of(elements_of(column_of("input", "list")));
    return make_select(has_offset ? lappend(targets, make_target(offsets, "offset")) : targets,
                       list_of(make_subquery(input, "input")));
}

// `node` is the name for an element that is no struct.
Node *element_and_fields(Statement &statement, ParseState *state, Node *node) {
    Node *element = analyse_expression(state, column_of(marker_name(elements_construct), "element"));
    RowExpr *columns = add_column(make_columns(statement, -1), marker_name("element"), element);
    if (!add_fields(statement, state, columns, element))
        linitial(columns->colnames) = node;
    return as_node(columns);
}

bool has_offset(const Alias *alias) {
    return alias != nullptr && list_length(alias->colnames) == 2 &&
           is_marker_name(strVal(linitial(alias->colnames)), offset_construct);
}

RangeSubselect *as_subquery(Statement &statement, Node *array, const Alias *alias, const char *implicit_name,
                            int location) {
    const char *name =
        alias != nullptr && marked_construct(alias->aliasname) == nullptr ? alias->aliasname : implicit_name;
    const char *elements = marker_name(elements_construct);
    List *targets =
        list_of(make_target(spread(statement, element_and_fields,
                                   as_node(makeString(pstrdup(name != nullptr ? name : "unnest")))),
                            nullptr));
    if (has_offset(alias))
        targets =
            lappend(targets, make_target(column_of(elements, "offset"), strVal(lsecond(alias->colnames))));
    RangeSubselect *item = make_subquery(
        make_select(targets,
                    list_of(make_subquery(select_elements(array, has_offset(alias), location), elements))),
        name != nullptr ? name : psprintf("unnest_%d", location));
    item->lateral = true;
    statement.uses_dialect = statement.has_unnest = true;
    return item;
}

// A dotted name is a path if it starts with the name of a table in sight.
void replace_path(Statement &statement, Node *item, const List *tables) {
    auto *path = reinterpret_cast<RangeVar *>(item);
    if (!IsA(item, RangeVar) || path->schemaname == nullptr || path->location < 0 ||
        statement.source.is_written_by(backticks_construct, path->location))
        return;
    List *names = qualified_name(path->schemaname, path->relname);
    names = path->catalogname != nullptr ? lcons(makeString(path->catalogname), names) : names;
    if (std::ranges::none_of(each<char>(tables),
                             [&](const char *table) { return same_name(table, strVal(linitial(names))); }))
        return;
    Node *array = column_reference(names);
    castNode(ColumnRef, array)->location = path->location;
    overwrite_node(path, as_subquery(statement, array, path->alias, path->relname, path->location));
}

const Alias *alias_of_item(Node *item) {
    return IsA(item, RangeVar)         ? castNode(RangeVar, item)->alias
           : IsA(item, RangeSubselect) ? castNode(RangeSubselect, item)->alias
           : IsA(item, RangeFunction)  ? castNode(RangeFunction, item)->alias
                                       : nullptr;
}

char *name_of_item(Node *item) {
    const Alias *alias = alias_of_item(item);
    return alias != nullptr      ? alias->aliasname
           : IsA(item, RangeVar) ? castNode(RangeVar, item)->relname
                                 : nullptr;
}

} // namespace

// The marker and the offset's name become the item's column aliases.
void mark_with_offset(Tokens &tokens, int at) {
    if (!tokens[at + 1].is("offset") || tokens.clause(at) != Clause::from)
        return;
    const bool has_alias =
        tokens[at - 2].is("as") || (tokens.ends_operand(at - 2) && !tokens[at - 1].is(")"));
    const int name = tokens[at + 2].is("as") ? at + 3 : at + 2;
    const bool has_name = name > at + 2 || tokens.is_table_alias(name);
    tokens.replace(at, name - 1,
                   psprintf("%s (%s, %s", has_alias ? "" : psprintf("AS %s", quoted_marker(offset_construct)),
                            quoted_marker(offset_construct), has_name ? "" : "\"offset\")"));
    if (has_name)
        tokens.insert_after(name, ")");
}

// PostgreSQL's parser refuses a table's name of more than three parts.
void unnest_long_path(Tokens &tokens, int at) {
    int last = at - 1;
    while (tokens.starts_from_item(at - 1) && tokens[last + 1].is(".") &&
           tokens[last + 2].kind == TokenKind::word)
        last += 2;
    if (last < at + 5)
        return;
    tokens.insert_before(at - 1, "unnest(");
    tokens.insert_after(last, ")");
}

// With several arrays, ordinality or column aliases, it is PostgreSQL's own syntax.
void replace_unnest(Statement &statement, Node *node) {
    auto *item = castNode(RangeFunction, node);
    const Node *call = nth<Node>(nth<List>(item->functions, 0), 0);
    const bool is_plain =
        statement.switches->bigquery_syntax && (item->alias == nullptr || item->alias->colnames == NIL);
    if (!(is_plain || has_offset(item->alias)) || item->is_rowsfrom || item->ordinality ||
        item->coldeflist != NIL || !is_plain_call(call, "unnest"))
        return;
    const auto *unnest = reinterpret_cast<const FuncCall *>(call);
    if (list_length(unnest->args) == 1)
        overwrite_node(
            item, as_subquery(statement, nth<Node>(unnest->args, 0), item->alias, nullptr, unnest->location));
}

void replace_array_paths(Statement &statement, Node *node) {
    const auto *select = castNode(SelectStmt, node);
    List *tables = NIL;
    const auto in_subqueries = [&](void *clause) {
        walk(as_node(clause), [&](Node *part, const WithScope &) {
            if (IsA(part, SelectStmt))
                for_each_from_item(castNode(SelectStmt, part)->fromClause,
                                   [&](Node *item) { replace_path(statement, item, tables); });
        });
    };
    for_each_from_item(select->fromClause, [&](Node *item) {
        if (IsA(item, RangeSubselect) && castNode(RangeSubselect, item)->lateral)
            in_subqueries(item);
        replace_path(statement, item, tables);
        tables = lappend(tables, name_of_item(item));
    });
    if (tables != NIL)
        in_subqueries(list_of(select->targetList, select->whereClause, select->groupClause,
                              select->havingClause, select->windowClause, select->sortClause));
}

// Refuses WITH OFFSET after anything but UNNEST, where the marker would become the first column's alias.
void refuse_misplaced_offsets(Statement & /*statement*/, Node *node) {
    for_each_from_item(castNode(SelectStmt, node)->fromClause, [](Node *item) {
        if (has_offset(alias_of_item(item)))
            ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
                    errmsg("WITH OFFSET must follow UNNEST of one array, or a path"));
    });
}

} // namespace feature_ext::dialect
