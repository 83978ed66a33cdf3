// The other systems' joins, except those of last_join.cpp.
#include "dialect/actions.h"
#include "dialect/deferred.h"
#include "dialect/markers.h"
#include "dialect/names/raw_columns.h"
#include "dialect/names/spelling.h"
#include "dialect/statement.h"
#include "dialect/tokens.h"

extern "C" {
#include <rewrite/rewriteManip.h>
}

namespace feature_ext::dialect {

// A comma before a JOIN, and a JOIN with no condition.

namespace {

constexpr const char *no_condition = "JOIN with no condition";

bool starts_join(const Tokens &tokens, int at) {
    return !tokens[at - 1].is_any({".", "as"}) &&
           (tokens[at].is_any({"join", "inner", "left", "right", "full", "cross", "natural"}) ||
            (tokens[at].is_any({"semi", "anti", "last", "asof"}) && tokens[at + 1].is("join")) ||
            (tokens[at].is("lateral") && tokens[at + 1].is("view")));
}

bool ends_from(const Tokens &tokens, int at, int join) {
    return at >= tokens.count() || tokens.starts_clause(at) ||
           tokens.enclosing(at) != tokens.enclosing(join) || tokens[at].is(",");
}

bool needs_condition(const Tokens &tokens, int join) {
    while (tokens[join - 1].is_any({"inner", "left", "right", "full", "outer"}))
        join--;
    return !tokens[join - 1].is_any({"cross", "natural"});
}

// In PostgreSQL's a JOIN b JOIN c ON x ON y, the first join's condition comes after the second's.
bool has_later_condition(const Tokens &tokens, int join) {
    int open = 1;
    for (int at = join + 1; open > 0 && !ends_from(tokens, at, join); at = tokens.after(at)) {
        CHECK_FOR_INTERRUPTS();
        open += static_cast<int>(tokens[at].is("join") && needs_condition(tokens, at)) -
                static_cast<int>(tokens[at].is_any({"on", "using"}));
    }
    return open == 0;
}

} // namespace

// Spark and BigQuery join from left to right, commas included. To PostgreSQL, a comma binds less tightly.
void join_before_comma(Tokens &tokens, int at) {
    if (tokens.clause(at) != Clause::from || tokens[at - 1].is(".") ||
        !(tokens.switches().spark_syntax || tokens.switches().bigquery_syntax))
        return;
    for (int before = at - 1; before > tokens.enclosing(at) && !tokens.starts_clause(before) &&
                              !tokens[before].is_any({"join", "on", "using"});
         before--) {
        if (tokens[before].is(","))
            tokens.replace(before, "CROSS JOIN");
        else if (tokens.partner(before) != Tokens::none)
            before = std::min(before, tokens.partner(before));
    }
}

void mark_missing_join_condition(Tokens &tokens, int at) {
    const bool may_lack = tokens.switches().spark_syntax || tokens[at + 1].is("unnest") ||
                          (tokens.switches().bigquery_syntax && tokens[at + 2].is("."));
    if (!may_lack || tokens.clause(at) != Clause::from || tokens[at - 1].is(".") ||
        !needs_condition(tokens, at) || has_later_condition(tokens, at))
        return;
    int end = tokens.after(at + 1);
    while (!ends_from(tokens, end, at) && !starts_join(tokens, end))
        end = tokens.after(end);
    // The line break ends a comment.
    tokens.insert_before(end, psprintf("\nON %s()", quoted_marker(no_condition)));
}

// Only by now is it known whether a dotted name is an array.
void supply_join_condition(Statement &statement, Node *node) {
    auto *join = castNode(JoinExpr, node);
    if (as_marker_call(join->quals, no_condition) != nullptr &&
        (statement.switches->spark_syntax || !IsA(join->rarg, RangeVar)))
        join->quals = boolean_constant(true);
}

// left [LEFT] SEMI JOIN right and left [LEFT] ANTI JOIN right: the left rows that have a match, or have none.
//
// Each becomes `left JOIN (SELECT) ON [NOT] EXISTS (SELECT FROM right WHERE condition)`, which the planner
// turns into its own semi or anti join.

namespace {

constexpr const char *semi_join = "SEMI JOIN";
constexpr const char *anti_join = "ANTI JOIN";

Node *subquery(SelectStmt *select, const char *name, int location) {
    return as_node(make_subquery(select, psprintf("%s_%d", name, location)));
}

// Resolves a name among the left side's columns. Inside EXISTS, the right side's column would hide it.
Node *left_column(Statement & /*statement*/, ParseState *state, Node *reference) {
    Node *column = analyse_expression(state->parentParseState, reference);
    IncrementVarSublevelsUp(column, 1, 0);
    return column;
}

Node *equal_keys(Statement &statement, const List *names, int location) {
    List *comparisons = NIL;
    for (String *name : each<String>(names))
        comparisons =
            lappend(comparisons,
                    builtin_operator("=", deferred(statement, left_column, column_reference(list_of(name))),
                                     column_reference(list_of(name)), location));
    return list_length(comparisons) == 1 ? nth<Node>(comparisons, 0)
                                         : as_node(makeBoolExpr(AND_EXPR, comparisons, location));
}

// USING also checks that both sides have the keys, and puts those first. A join to no rows does that.
Node *with_keys_first(const JoinExpr *join, const Node *right, int location) {
    auto *keys = makeNode(SelectStmt);
    for (String *name : each<String>(join->usingClause))
        keys->targetList = lappend(keys->targetList, make_target(column_reference(list_of(name)), nullptr));
    keys->fromClause = list_of(copy_node(right));
    keys->whereClause = boolean_constant(false);
    auto *outer = makeNode(JoinExpr);
    outer->jointype = JOIN_LEFT;
    outer->larg = join->larg;
    outer->rarg = subquery(keys, "keys", location);
    outer->usingClause = copy_node(join->usingClause);
    return as_node(outer);
}

} // namespace

// The marker is a table that the right side is joined to first.
void mark_semi_or_anti_join(Tokens &tokens, int at) {
    const int first = tokens[at - 1].is("left") ? at - 1 : at;
    if (tokens[at + 1].is("join") && tokens.clause(at) == Clause::from && tokens.ends_operand(first - 1) &&
        (first < at || tokens.switches().spark_syntax))
        tokens.replace(
            first, at + 1,
            psprintf("JOIN %s CROSS JOIN", quoted_marker(tokens[at].is("semi") ? semi_join : anti_join)));
}

void lower_semi_or_anti_join(Statement &statement, Node *node) {
    auto *join = castNode(JoinExpr, node);
    const auto *marked = reinterpret_cast<const JoinExpr *>(join->rarg);
    if (!IsA(marked, JoinExpr) || !IsA(marked->larg, RangeVar))
        return;
    const auto *marker = castNode(RangeVar, marked->larg);
    const bool is_anti = is_marker_name(marker->relname, anti_join);
    if (!is_anti && !is_marker_name(marker->relname, semi_join))
        return;

    auto *matches = makeNode(SelectStmt);
    matches->fromClause = list_of(marked->rarg);
    matches->whereClause = join->quals;
    if (join->usingClause != NIL) {
        matches->whereClause = equal_keys(statement, join->usingClause, marker->location);
        join->larg = with_keys_first(join, marked->rarg, marker->location);
        join->usingClause = NIL;
    }
    auto *exists = makeNode(SubLink);
    exists->subLinkType = EXISTS_SUBLINK;
    exists->subselect = as_node(matches);
    exists->location = marker->location;
    join->quals =
        is_anti ? as_node(makeBoolExpr(NOT_EXPR, list_of(exists), marker->location)) : as_node(exists);
    join->rarg = subquery(makeNode(SelectStmt), "matched", marker->location);
}

// JOIN ... USING and NATURAL JOIN in any case. PostgreSQL offers no hook there, so the two sides' columns are
// worked out from the raw tree, as far as it shows them. Where the sides differ in case, one gets a column
// alias.

namespace {

// An alias for a subquery that has none. It holds the subquery's location, which makes it unique.
char *alias_for_subquery(Node *item) {
    int location = -1;
    walk(item,
         [&](Node *part, const WithScope &) { location = location < 0 ? exprLocation(part) : location; });
    return psprintf("unnamed_subquery_at_%d", location);
}

// Renames one column of a FROM item by giving it column aliases. Returns false if its columns are not all
// known.
bool rename_column(Node *item, const RawColumns &columns, std::string_view from, const char *to) {
    Alias **alias = alias_of(item);
    if (alias == nullptr || !columns.is_complete || !columns.is_in_order)
        return false;
    if (*alias == nullptr)
        *alias = makeAlias(IsA(item, RangeVar) ? castNode(RangeVar, item)->relname : alias_for_subquery(item),
                           NIL);
    for (String *name : each<String>(columns.names)) {
        if (name->sval == from)
            name->sval = pstrdup(to);
    }
    (*alias)->colnames = columns.names;
    return true;
}

} // namespace

void respell_using(Statement &statement, Node *node) {
    const auto *join = castNode(JoinExpr, node);
    if (join->usingClause == NIL)
        return;
    const RawColumns left = columns_of_item(join->larg, *statement.scope);
    const RawColumns right = columns_of_item(join->rarg, *statement.scope);
    for (String *name : each<String>(join->usingClause)) {
        const auto spelling_in = [&](const RawColumns &columns) -> const char * {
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

void respell_natural(Statement &statement, Node *node) {
    const auto *join = castNode(JoinExpr, node);
    if (!join->isNatural)
        return;
    const RawColumns left = columns_of_item(join->larg, *statement.scope);
    const RawColumns right = columns_of_item(join->rarg, *statement.scope);
    for (const String *name : each<String>(right.names)) {
        const char *on_right = name->sval;
        SpellingChoice choice(on_right);
        choice.offer_all(left.names);
        char *on_left = choice.is_empty() ? nullptr : pstrdup(choice.choose(statement, -1));
        if (on_left == nullptr || list_member(right.names, makeString(on_left)) ||
            rename_column(join->rarg, right, on_right, on_left) ||
            rename_column(join->larg, left, on_left, on_right))
            continue;
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("this NATURAL JOIN cannot match the columns \"%s\" and \"%s\"", on_left, on_right),
                errhint("Write the condition with ON."));
    }
}

} // namespace feature_ext::dialect
