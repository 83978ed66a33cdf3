// CREATE TABLE t (..., INDEX(KEY = k, TS = ts)) OPTIONS (...).
//
// An index becomes a marker constraint, CHECK (ROW(KEY = k, TS = ts)), and then a CREATE INDEX that follows
// the table's. The options only place and replicate data, and are dropped.
#include "dialect/markers.h"
#include "dialect/tokens.h"

extern "C" {
#include <catalog/index.h>
#include <catalog/namespace.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::dialect {
namespace {

constexpr const char *construct = "INDEX";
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

void mark_index(Tokens &tokens, int at) {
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
    tokens.replace(at, psprintf("CONSTRAINT %s CHECK (ROW", quoted_marker(construct)));
    tokens.insert_after(tokens.partner(open), ")");
}

void drop_options(Tokens &tokens, int at) {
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
           is_marker_name(castNode(Constraint, element)->conname, construct);
}

List *add_indexes(const Node *command) {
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

const Registered<TokenRule> index_spelling({.construct = construct, .trigger = "index", .apply = mark_index});
const Registered<CommandRule> index_meaning({.node = T_CreateStmt, .expand = add_indexes});

// Always, so that the options are gone before another rule takes a value in them for an array.
const Registered<TokenRule> options(
    {.construct = "OPTIONS", .trigger = "options", .when = TokenRule::When::always, .apply = drop_options});

} // namespace
} // namespace feature_ext::dialect
