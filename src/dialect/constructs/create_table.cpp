// The other systems' additions to CREATE TABLE.
#include "dialect/actions.h"
#include "dialect/markers.h"
#include "dialect/statement.h"
#include "dialect/tokens.h"

extern "C" {
#include <catalog/index.h>
#include <catalog/namespace.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::dialect {

// CREATE OR REPLACE TABLE, and the clauses with which BigQuery tunes a table's storage.

namespace {

template <typename Create>
List *&options_of(Create *create) {
    if constexpr (std::is_same_v<Create, CreateStmt>)
        return create->options;
    else
        return create->into->options;
}

RangeVar *table_of(const CreateStmt *create) {
    return create->relation;
}

RangeVar *table_of(const CreateTableAsStmt *create) {
    return create->into->rel;
}

// The marker is the first of the table's options.
template <typename Create>
void mark_replacement(Statement &statement, Node *node) {
    auto *create = reinterpret_cast<Create *>(node);
    if (statement.switches->bigquery_syntax)
        table_of(create)->catalogname = nullptr;
    if (std::ranges::any_of(statement.source.edits(), [](const Edit &edit) {
            return std::string_view(edit.construct) == replace_table_construct;
        }))
        options_of(create) =
            lcons(makeDefElem(marker_name(replace_table_construct), nullptr, -1), options_of(create));
}

template <typename Create>
List *replacing_commands(const Node *command) {
    const List *options = options_of(reinterpret_cast<Create *>(as_node(command)));
    if (options == NIL || !is_marker_name(nth<DefElem>(options, 0)->defname, replace_table_construct))
        return NIL;
    auto *create = reinterpret_cast<Create *>(copy_node(command));
    options_of(create) = list_delete_first(options_of(create));
    RangeVar *table = table_of(create);
    const Oid schema = RangeVarGetCreationNamespace(table);
    const Oid old = get_relname_relid(table->relname, schema);
    if (!OidIsValid(old))
        return list_of(create);

    auto *drop = makeNode(DropStmt);
    drop->removeType = OBJECT_TABLE;
    drop->objects = list_of(qualified_name(get_namespace_name(schema), table->relname));
    if (IsA(create, CreateStmt))
        return list_of(drop, create);

    // The query may read the old table, so the new one has another name until it is filled.
    auto *rename = makeNode(RenameStmt);
    rename->renameType = OBJECT_TABLE;
    rename->newname = std::exchange(table->relname, psprintf("replacement_of_%u", old));
    rename->relation = makeRangeVar(get_namespace_name(schema), table->relname, -1);
    return list_of(create, drop, rename);
}

} // namespace

void remove_or_replace(Tokens &tokens, int at) {
    const int table = tokens[at + 1].is_any({"temp", "temporary", "unlogged"}) ? at + 2 : at + 1;
    if (!tokens[at - 1].is("or") || !tokens[at - 2].is("create") || !tokens[table].is("table"))
        return;
    if (tokens[table + 1].is("if") && tokens[table + 2].is("not"))
        tokens.fail(table + 1, "OR REPLACE and IF NOT EXISTS exclude each other", "Leave out one of them.");
    tokens.replace(at - 1, at, "");
}

// PARTITION BY, CLUSTER BY and OPTIONS change no answer. PostgreSQL's own PARTITION BY stays.
void remove_storage_clauses(Tokens &tokens, int at) {
    if (!tokens.starts_statement(at))
        return;
    int first = Tokens::none;
    bool has_rows = false;
    for (; at < tokens.count() && !tokens[at].is_any({";", "as"}); at = tokens.after(at)) {
        const bool starts_clause = (tokens[at].is("options") && tokens[at + 1].is("(") &&
                                    !tokens.starts_table_name(at) && !tokens[at - 1].is(".")) ||
                                   (tokens[at].is_any({"partition", "cluster"}) && tokens[at + 1].is("by") &&
                                    !tokens[at + 2].is_any({"range", "list", "hash"}));
        first = first == Tokens::none && has_rows && starts_clause ? at : first;
        has_rows = (has_rows || tokens[at].is_any({"table", "view"})) && !tokens[at].is("server");
    }
    if (first != Tokens::none)
        tokens.remove(first, at - 1);
}

void mark_replaced_table(Statement &statement, Node *node) {
    mark_replacement<CreateStmt>(statement, node);
}

void mark_replaced_table_as(Statement &statement, Node *node) {
    mark_replacement<CreateTableAsStmt>(statement, node);
}

List *replace_table(const Node *command) {
    return replacing_commands<CreateStmt>(command);
}

List *replace_table_as(const Node *command) {
    return replacing_commands<CreateTableAsStmt>(command);
}

// CREATE TABLE t (..., INDEX(KEY = k, TS = ts)) OPTIONS (...).
//
// An index becomes a marker constraint, CHECK (ROW(KEY = k, TS = ts)), and then a CREATE INDEX that follows
// the table's. The options only place and replicate data, and are dropped.

namespace {

constexpr const char *index_construct = "INDEX";
constexpr const char *syntax_hint = "Write INDEX(KEY = column, TS = column), or KEY = (column, ...).";

// Whether the bracket follows CREATE ... TABLE and a name.
bool opens_columns(const Tokens &tokens, int open) {
    if (open == Tokens::none || tokens.enclosing(open) != Tokens::none ||
        tokens.partner(open) == Tokens::none)
        return false;
    int name = open - 1;
    while (tokens[name - 1].is("."))
        name -= 2;
    return tokens[name - 1].is_any({"table", "exists"});
}

// Calls `check(name, first, end)` on each `name = value` in the brackets. The value ends before `end`.
template <typename Check>
void for_each_option(const Tokens &tokens, int open, const Check &check) {
    for (int end = open; end < tokens.partner(open);) {
        const int name = end + 1;
        if (!tokens[name + 1].is("=") || tokens[name + 2].is_any({",", ")"}))
            tokens.fail(name, "expected an option and its value", "Write name = value, ...");
        for (end = name + 2; end < tokens.partner(open) && !tokens[end].is(",");)
            end = tokens.after(end);
        check(name, name + 2, end);
    }
}

bool is_zero(const Token &token) {
    const size_t unit = token.text.find_first_not_of('0');
    return unit == std::string_view::npos ||
           (unit > 0 && Token{TokenKind::word, token.text.substr(unit)}.is_any({"s", "m", "h", "d"}));
}

void refuse_expiry(Tokens &tokens, int first, int end) {
    for (int at = first; at < end; at++) {
        if (tokens[at].is_any({"(", ",", ")"}))
            continue;
        if (!is_zero(tokens[at]))
            tokens.fail(at, "a TTL other than 0 is not supported, because no row is ever deleted unasked",
                        "Leave it out. To expire rows, schedule a DELETE.", ERRCODE_FEATURE_NOT_SUPPORTED);
        tokens.replace(at, "0");
    }
}

List *parts_of(Node *value) {
    return IsA(value, RowExpr) ? castNode(RowExpr, value)->args : list_of(value);
}

// The IndexElems of the columns that one option of a marker names.
List *columns_of(const Constraint *marker, std::string_view wanted) {
    List *columns = NIL;
    for (Node *option : each<Node>(parts_of(marker->raw_expr))) {
        const char *name = IsA(option, A_Expr) ? bare_name(castNode(A_Expr, option)->lexpr) : nullptr;
        if (name == nullptr)
            ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR), errmsg("invalid option of INDEX"),
                    errhint("%s", syntax_hint));
        if (name != wanted)
            continue;
        for (const Node *part : each<Node>(parts_of(castNode(A_Expr, option)->rexpr))) {
            if (bare_name(part) == nullptr)
                ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR), errmsg("KEY and TS of INDEX must name columns"),
                        errhint("%s", syntax_hint));
            auto *column = makeNode(IndexElem);
            column->name = pstrdup(bare_name(part));
            columns = lappend(columns, column);
        }
    }
    return columns;
}

IndexStmt *index_for(const Constraint *marker, const RangeVar *table) {
    auto *index = makeNode(IndexStmt);
    index->relation = copy_node(table);
    index->accessMethod = pstrdup(DEFAULT_INDEX_TYPE);
    index->indexParams = list_concat_unique(columns_of(marker, "key"), columns_of(marker, "ts"));
    if (index->indexParams == NIL)
        ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR), errmsg("INDEX needs a KEY or a TS"),
                errhint("%s", syntax_hint));
    return index;
}

bool is_marker(Node *element) {
    return IsA(element, Constraint) && castNode(Constraint, element)->contype == CONSTR_CHECK &&
           is_marker_name(castNode(Constraint, element)->conname, index_construct);
}

} // namespace

void mark_table_index(Tokens &tokens, int at) {
    const int open = at + 1;
    if (!tokens[open].is("(") || !tokens[at - 1].is_any({"(", ","}) ||
        !opens_columns(tokens, tokens.enclosing(at)))
        return;
    Vector<const char *> unused{"key", "ts", "ttl", "ttl_type"};
    for_each_option(tokens, open, [&](int name, int first, int end) {
        if (std::erase_if(unused, [&](const char *option) { return tokens[name].is(option); }) == 0)
            tokens.fail(name, "unknown or repeated option of INDEX",
                        "Its options are KEY, TS, TTL and TTL_TYPE.");
        if (tokens[name].is("ttl"))
            refuse_expiry(tokens, first, end);
        if (tokens[name].is("ttl_type") &&
            !tokens[first].is_any({"absolute", "latest", "absorlat", "absandlat"}))
            tokens.fail(first, "unknown TTL_TYPE", "The types are absolute, latest, absorlat and absandlat.");
    });
    tokens.replace(at, psprintf("CONSTRAINT %s CHECK (ROW", quoted_marker(index_construct)));
    tokens.insert_after(tokens.partner(open), ")");
}

void drop_table_options(Tokens &tokens, int at) {
    const int close = tokens.partner(at + 1);
    if (!tokens[at - 1].is(")") || !opens_columns(tokens, tokens.partner(at - 1)) || close < at)
        return;
    for_each_option(tokens, at + 1, [&](int name, int /*first*/, int /*end*/) {
        if (!tokens[name].is_any(
                {"partitionnum", "replicanum", "distribution", "storage_mode", "compress_type"}))
            tokens.fail(
                name, "unknown option of a table",
                "PARTITIONNUM, REPLICANUM, DISTRIBUTION, STORAGE_MODE and COMPRESS_TYPE are accepted, "
                "and ignored.");
    });
    tokens.replace(at, close, "");
}

List *add_table_indexes(const Node *command) {
    const auto *written = reinterpret_cast<const CreateStmt *>(command);
    if (std::ranges::none_of(each<Node>(written->tableElts), is_marker))
        return NIL;
    CreateStmt *create = copy_node(written);
    // The name alone could mean a table of an earlier schema on the path.
    RangeVar *table = copy_node(create->relation);
    Oid existing = InvalidOid;
    table->schemaname = get_namespace_name(RangeVarGetAndCheckCreationNamespace(table, NoLock, &existing));

    List *indexes = NIL;
    for (Node *element : each<Node>(std::exchange(create->tableElts, NIL))) {
        if (is_marker(element))
            indexes = list_append_unique(indexes, index_for(castNode(Constraint, element), table));
        else
            create->tableElts = lappend(create->tableElts, element);
    }
    return lcons(create, OidIsValid(existing) ? NIL : indexes);
}

// CREATE TABLE ... WITH (schema = '...', rowvalidation = '...', label = '...') AS. These options tie a
// dataset to Adobe's other services, and mean nothing here.

void drop_dataset_options(Statement & /*statement*/, Node *node) {
    IntoClause *into = castNode(CreateTableAsStmt, node)->into;
    List *kept = NIL;
    for (DefElem *option : each<DefElem>(into->options)) {
        const std::string_view name = option->defname;
        if (option->defnamespace != nullptr ||
            (name != "schema" && name != "rowvalidation" && name != "label"))
            kept = lappend(kept, option);
    }
    into->options = kept;
}

} // namespace feature_ext::dialect
