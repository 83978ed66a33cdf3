// table [alias] SNAPSHOT { SINCE a | SINCE LAST RUN | AS OF b | BETWEEN a AND b } [alias].
//
// It is parsed as marker((SELECT FROM table [alias]), a, b) [alias], so that the table's name is found as any
// other is, and then becomes a call of snapshot_between. For LAST RUN the marker has no bounds.
#include "dialect/constructs/snapshot.h"

#include "dialect/actions.h"
#include "dialect/constructs/openmldb_frame.h"
#include "dialect/lookup.h"
#include "dialect/markers.h"
#include "dialect/statement.h"
#include "dialect/tokens.h"
#include "snapshots/catalog.h"

extern "C" {
#include <catalog/namespace.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::dialect {
namespace {

constexpr const char *construct = "SNAPSHOT";
constexpr const char *function = "snapshot_between";
constexpr const char *syntax = "Write SNAPSHOT SINCE a, SNAPSHOT AS OF b or SNAPSHOT BETWEEN a AND b, with "
                               "snapshot ids, timestamps, HEAD or TAIL.";

enum Argument { table_argument, after_argument, last_argument };

bool starts_table(const Tokens &tokens, int at) {
    const int open = tokens.enclosing(at);
    return tokens.starts_from_item(at) ||
           (tokens[at - 1].is_any({"union", ","}) && tokens[open + 1].is("union") &&
            opens_window_definition(tokens, open));
}

// The first token of the table that SNAPSHOT follows. It is none if the word follows no table, and so may be
// a column.
int start_of_table(const Tokens &tokens, int at) {
    // More than catalog.schema.table AS alias (columns) needs.
    constexpr int longest_table = 12;
    if (starts_table(tokens, at) || !tokens.ends_operand(at - 1))
        return Tokens::none;
    for (int step = 0; step < longest_table && at > 0; step++) {
        at = tokens.partner(at - 1) == Tokens::none ? at - 1 : std::min(at - 1, tokens.partner(at - 1));
        if (starts_table(tokens, at))
            return at;
        if (tokens.is_reserved(at) && !tokens[at].is("as"))
            break;
    }
    return Tokens::none;
}

// Gives the token after the bound, which is one operand, so that an alias may follow it.
int mark_bound(Tokens &tokens, int at) {
    if (tokens[at].is_any({"head", "tail"}) && !tokens[at + 1].is_any({".", "("})) {
        tokens.replace(at, tokens[at].is("head") ? "'HEAD'" : "'TAIL'");
        return at + 1;
    }
    if (!tokens.starts_operand(at))
        tokens.fail(at, "SNAPSHOT lacks a bound", syntax);
    if (tokens[at].is_any({"timestamp", "timestamptz", "date"}) && tokens[at + 1].kind == TokenKind::string)
        return at + 2;
    at = tokens.after(tokens[at].is_any({"+", "-"}) ? at + 1 : at);
    while (tokens[at].is_any({".", "::", "("}))
        at = tokens.after(tokens[at].is("(") ? at : at + 1);
    return at;
}

FuncCall *call_of(const RangeFunction *item) {
    auto *call = nth<Node>(nth<List>(item->functions, 0), 0);
    return !item->is_rowsfrom && IsA(call, FuncCall) ? castNode(FuncCall, call) : nullptr;
}

const RangeVar *written_table(Statement &statement, const FuncCall *marker) {
    const int count = list_length(marker->args);
    const auto *link = count == 1 || count == 3 ? nth<SubLink>(marker->args, table_argument) : nullptr;
    const List *from =
        link != nullptr && IsA(link, SubLink) ? castNode(SelectStmt, link->subselect)->fromClause : NIL;
    const auto *table = from != NIL ? nth<RangeVar>(from, 0) : nullptr;
    if (table == nullptr || !IsA(table, RangeVar) || statement.scope->find(table).query != nullptr)
        ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE), errmsg("SNAPSHOT must follow the name of a table"),
                errhint("Put the clause inside the subquery or WITH query, after its table."),
                statement.position(marker->location));
    return table;
}

Oid open_tracked(Statement &statement, const RangeVar *table) {
    ParseCallbackState position;
    setup_parser_errposition_callback(&position, &statement.root.state, table->location);
    const Oid relation = RangeVarGetRelid(table, AccessShareLock, false);
    snapshots::require_tracked(relation);
    cancel_parser_errposition_callback(&position);
    return relation;
}

Node *cast_to(List *type, Node *value) {
    return as_node(make_cast(value, makeTypeNameFromNameList(type)));
}

// With its schema, since a type of the table's name may come earlier on the search path.
Node *null_row_of(Oid table) {
    return cast_to(qualified_name(get_namespace_name(get_rel_namespace(table)), get_rel_name(table)),
                   null_constant());
}

} // namespace

void mark_snapshot(Tokens &tokens, int at) {
    const bool is_as_of = tokens[at + 1].is("as") && tokens[at + 2].is("of");
    const bool is_since = tokens[at + 1].is("since");
    const int table =
        is_as_of || is_since || tokens[at + 1].is("between") ? start_of_table(tokens, at) : Tokens::none;
    if (table == Tokens::none)
        return;
    const int bound = at + (is_as_of ? 3 : 2);
    tokens.insert_before(table, psprintf("%s((SELECT FROM", quoted_marker(construct)));
    if (is_since && tokens[bound].is("last") && tokens[bound + 1].is("run"))
        return tokens.replace(at, bound + 1, "))");
    tokens.replace(at, bound - 1, is_as_of ? "), 'HEAD'," : "),");
    int end = mark_bound(tokens, bound);
    if (!is_as_of && !is_since) {
        if (!tokens[end].is("and"))
            tokens.fail(end, "SNAPSHOT BETWEEN needs two bounds", syntax);
        tokens.replace(end, ",");
        end = mark_bound(tokens, end + 1);
    }
    tokens.insert_after(end - 1, is_since ? ", 'TAIL')" : ")");
}

void lower_snapshot(Statement &statement, Node *node) {
    auto *item = castNode(RangeFunction, node);
    FuncCall *call = as_marker_call(as_node(call_of(item)), construct);
    if (call == nullptr)
        return;
    const RangeVar *table = written_table(statement, call);
    if (table->alias != nullptr && item->alias != nullptr)
        ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR), errmsg("table \"%s\" has two aliases", table->relname),
                errhint("Give one, before or after SNAPSHOT."), statement.position(table->location));
    if (item->alias == nullptr)
        item->alias = table->alias != nullptr ? table->alias : makeAlias(table->relname, NIL);

    const Oid relation = open_tracked(statement, table);
    if (list_length(call->args) == 1) {
        const auto [after, last] = bounds_since_last_run(relation, table->location);
        call->args = list_concat(call->args, list_of(string_constant(after, table->location),
                                                     string_constant(last, table->location)));
    }
    call->funcname = qualified_name(installation_schema(construct), function);
    const auto bound = [&](Argument argument) {
        return cast_to(qualified_name("pg_catalog", "text"), nth<Node>(call->args, argument));
    };
    call->args = list_of(null_row_of(relation), bound(after_argument), bound(last_argument));
}

SnapshotBounds (*bounds_since_last_run)(Oid table, int location) = nullptr;

RangeVar *table_under_snapshot(const Node *item) {
    const FuncCall *call =
        IsA(item, RangeFunction) ? call_of(reinterpret_cast<const RangeFunction *>(item)) : nullptr;
    if (call == nullptr || call->args == NIL || strcmp(called_name(call), function) != 0 ||
        !IsA(linitial(call->args), TypeCast))
        return nullptr;
    List *name = nth<TypeCast>(call->args, table_argument)->typeName->names;
    return list_length(name) == 2 && reinterpret_cast<const RangeFunction *>(item)->alias != nullptr
               ? makeRangeVarFromNameList(name)
               : nullptr;
}

} // namespace feature_ext::dialect
