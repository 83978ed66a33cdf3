// left LAST JOIN right [ORDER BY key] ON condition, and left ASOF [LEFT] JOIN right ON condition.
//
// Each is analysed as an ordinary join whose condition is `marker(true ORDER BY key) OR condition`, so names
// and privileges are those of any join. OR binds loosest, so the condition's end need not be found.
#include "dialect/actions.h"
#include "dialect/deferred.h"
#include "dialect/markers.h"
#include "dialect/tokens.h"
#include "nodes/asof/asof.h"
#include "nodes/asof/lowering.h"
#include "pg/query_building.h"
#include "pg/query_reading.h"
#include "query/last_match.h"
#include "snapshots/snapshots.h"

extern "C" {
#include <catalog/pg_type.h>
#include <nodes/makefuncs.h>
#include <parser/parse_coerce.h>
}

namespace feature_ext::dialect {

namespace {

constexpr const char *last_join = "LAST JOIN";
constexpr const char *asof_join = "ASOF JOIN";

// The construct whose marker has this name, if it is LAST JOIN or ASOF JOIN, or else nullptr.
const char *join_marked_by(const char *name) {
    return is_marker_name(name, last_join)   ? last_join
           : is_marker_name(name, asof_join) ? asof_join
                                             : nullptr;
}

// Puts the marker at the start of the join's condition. `join` is the index of the keyword JOIN.
void mark_condition(Tokens &tokens, int join, const char *construct, const char *syntax) {
    int order = Tokens::none;
    int on = join + 1;
    for (; !tokens[on].is("on"); on = tokens.after(on)) {
        if (tokens.clause(on) != Clause::from || tokens[on].is_any({"join", "using", ")"}) ||
            (tokens[on].is(",") && order == Tokens::none))
            tokens.fail(on, psprintf("%s needs a condition", construct), syntax);
        if (order != Tokens::none && tokens[on].is("nulls") && tokens[on + 1].is_any({"first", "last"}))
            tokens.fail(on, "the order of LAST JOIN cannot place NULLs", "A NULL loses to any value.");
        if (tokens[on].is("order") && tokens[on + 1].is("by") && order == Tokens::none)
            order = on;
    }
    if (order != Tokens::none)
        tokens.replace(order, psprintf("ON %s(true ORDER", quoted_marker(construct)));
    tokens.replace(on, order != Tokens::none ? ") OR" : psprintf("ON %s(true) OR", quoted_marker(construct)));
}

// Whether LAST or ASOF is a keyword here. It stays an alias, as in PostgreSQL, if the statement qualifies a
// column with it.
bool follows_table(const Tokens &tokens, int at) {
    if (tokens.clause(at) != Clause::from || !tokens.ends_operand(at - 1))
        return false;
    const bool has_alias = tokens.is_name(at - 1) && (tokens[at - 2].is("as") || tokens.ends_operand(at - 2));
    return has_alias || !tokens.has_qualifier(tokens[at].is("last") ? "last" : "asof");
}

List *analyse_order(ParseState *state, const List *written) {
    List *order = NIL;
    for (const SortBy *key : each<SortBy>(written)) {
        auto *copy = make<SortBy>(*key);
        copy->node = analyse_expression(state, key->node);
        // A key of unknown type becomes text, as in ORDER BY. Later on, nothing could give a parameter its
        // type.
        if (exprType(copy->node) == UNKNOWNOID)
            copy->node = coerce_to_specific_type(state, copy->node, TEXTOID, "ORDER BY");
        order = lappend(order, copy);
    }
    return order;
}

// Gives ROW(condition, keys...) IS NULL. The names of the row's fields mark it, and give the directions.
Node *analyse_condition(Statement & /*statement*/, ParseState *state, Node *node) {
    auto *written = castNode(BoolExpr, node);
    const auto *marker = nth<FuncCall>(written->args, 0);
    List *alternatives = list_copy_tail(written->args, 1);
    Node *condition = list_length(alternatives) == 1
                          ? nth<Node>(alternatives, 0)
                          : as_node(makeBoolExpr(OR_EXPR, alternatives, written->location));

    const char *construct = join_marked_by(unqualified_function(as_node(marker)));
    condition = coerce_to_boolean(state, analyse_expression(state, condition), construct);
    // The right side is the last table in sight.
    const int right = static_cast<ParseNamespaceItem *>(llast(state->p_namespace))->p_rtindex;
    const List *order = construct == asof_join ? join::asof_order(state, condition, right)
                                               : analyse_order(state, marker->agg_order);

    auto *row = makeNode(RowExpr);
    row->row_typeid = RECORDOID;
    row->location = -1;
    row->args = list_of(condition);
    row->colnames = list_of(linitial(marker->funcname));
    for (const SortBy *key : each<SortBy>(order)) {
        row->args = lappend(row->args, key->node);
        row->colnames =
            lappend(row->colnames, makeString(pstrdup(key->sortby_dir == SORTBY_DESC ? "-" : "+")));
    }
    return null_test(as_node(row), IS_NULL);
}

// A row that the user wrote can have any names, but it has a location.
const RowExpr *as_marker(const Node *condition) {
    if (condition == nullptr || !IsA(condition, NullTest))
        return nullptr;
    const auto *row = reinterpret_cast<const RowExpr *>(reinterpret_cast<const NullTest *>(condition)->arg);
    return IsA(row, RowExpr) && row->location < 0 && row->colnames != NIL &&
                   join_marked_by(strVal(linitial(row->colnames))) != nullptr
               ? row
               : nullptr;
}

void lower_joins(Query *query, Node *item) {
    check_stack_depth();
    if (!IsA(item, JoinExpr))
        return;
    auto *join = castNode(JoinExpr, item);
    lower_joins(query, join->larg);
    lower_joins(query, join->rarg);
    const RowExpr *marker = as_marker(join->quals);
    if (marker == nullptr)
        return;
    List *order = NIL;
    for (int at = 1; at < list_length(marker->args); at++) {
        auto *key = makeNode(SortBy);
        key->node = nth<Node>(marker->args, at);
        key->sortby_dir = *strVal(list_nth(marker->colnames, at)) == '-' ? SORTBY_DESC : SORTBY_ASC;
        order = lappend(order, key);
    }
    join->quals = nth<Node>(marker->args, 0);
    join::keep_last_match(query, join, order, join_marked_by(strVal(linitial(marker->colnames))));
}

} // namespace

void mark_last_join(Tokens &tokens, int at) {
    if (!tokens[at + 1].is("join") || !follows_table(tokens, at))
        return;
    mark_condition(tokens, at + 1, last_join,
                   "Write LAST JOIN table [ORDER BY column [ASC | DESC]] ON condition.");
    tokens.replace(at, "LEFT");
}

void mark_asof_join(Tokens &tokens, int at) {
    int join = at + 1;
    while (tokens[join].is_any({"inner", "left", "right", "full", "outer"}))
        join++;
    if (!tokens[join].is("join") || !follows_table(tokens, at))
        return;
    if (tokens[at + 1].is_any({"right", "full"}))
        tokens.fail(at + 1, "ASOF JOIN cannot keep the unmatched rows of its right side",
                    "Write ASOF JOIN or ASOF LEFT JOIN. To call a table asof, write AS asof.",
                    ERRCODE_FEATURE_NOT_SUPPORTED);
    mark_condition(tokens, join, asof_join, "Write ASOF JOIN b ON a.key = b.key AND a.time >= b.time.");
    tokens.replace(at, "");
}

void defer_last_join_condition(Statement &statement, Node *node) {
    auto *join = castNode(JoinExpr, node);
    const Node *marker =
        is_orclause(join->quals) ? nth<Node>(castNode(BoolExpr, join->quals)->args, 0) : nullptr;
    const char *construct = join_marked_by(unqualified_function(marker));
    if (construct == nullptr)
        return;
    if (IsA(join->rarg, JoinExpr))
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("the right side of %s cannot be a join", construct),
                errhint("Put that join in a subquery."),
                statement.position(reinterpret_cast<const FuncCall *>(marker)->location));
    join->quals = deferred(statement, analyse_condition, join->quals);
}

// Another rule may have just moved the FROM clause into a subquery.
void lower_last_joins(Query *query) {
    check_stack_depth();
    for (const RangeTblEntry *entry : each<RangeTblEntry>(query->rtable)) {
        if (entry->rtekind == RTE_SUBQUERY)
            lower_last_joins(entry->subquery);
    }
    for (Node *item : each<Node>(query->jointree != nullptr ? query->jointree->fromlist : NIL))
        lower_joins(query, item);
}

// LAST JOIN and ASOF JOIN select every column of their right side. A view of one must not depend on a tracked
// table's stamp for that, or it would block untrack() and be dropped with the extension.

namespace {

// The column stays, because the joins above it count their columns.
void blank_unread_stamp(Query *query, int rt_index) {
    for (TargetEntry *column : each<TargetEntry>(entry_of(query, rt_index)->subquery->targetList)) {
        if (column->resjunk || column->resname == nullptr ||
            !snapshots::is_stamp(column->resname, exprType(as_node(column->expr))))
            continue;
        const List *read = columns_read(query, rt_index);
        if (!list_member_int(read, column->resno) && !list_member_int(read, 0))
            column->expr = as_expression(makeNullConst(INT8OID, -1, InvalidOid));
    }
}

} // namespace

// Another rule may have just moved the FROM clause into a subquery.
void blank_unread_stamps(Query *query) {
    check_stack_depth();
    for (int rt_index = 1; rt_index <= list_length(query->rtable); rt_index++) {
        const RangeTblEntry *entry = entry_of(query, rt_index);
        if (entry->rtekind == RTE_SUBQUERY)
            blank_unread_stamps(entry->subquery);
        if (is_last_match(entry))
            blank_unread_stamp(query, rt_index);
    }
}

} // namespace feature_ext::dialect
