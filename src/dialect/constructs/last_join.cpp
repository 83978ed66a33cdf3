// left LAST JOIN right [ORDER BY key] ON condition.
//
// It is analysed as a LEFT JOIN whose condition is `marker(true ORDER BY key) OR condition`, so names and
// privileges are those of any join. OR binds loosest, so the condition's end need not be found.
#include "dialect/deferred.h"
#include "dialect/markers.h"
#include "dialect/tokens.h"
#include "join/lowering.h"

extern "C" {
#include <parser/parse_coerce.h>
}

namespace feature_ext::dialect {
namespace {

constexpr const char *construct = "LAST JOIN";

void mark(Tokens &tokens, int at) {
    if (!tokens[at + 1].is("join") || tokens.clause(at) != Clause::from || !tokens.ends_operand(at - 1))
        return;
    int order = Tokens::none;
    int on = at + 2;
    for (; !tokens[on].is("on"); on = tokens.after(on)) {
        if (tokens.clause(on) != Clause::from || tokens[on].is_any({"join", "using", ")"}) ||
            (tokens[on].is(",") && order == Tokens::none))
            tokens.fail(on, "LAST JOIN needs a condition",
                        "Write LAST JOIN table [ORDER BY column [ASC | DESC]] ON condition.");
        if (order != Tokens::none && tokens[on].is("nulls") && tokens[on + 1].is_any({"first", "last"}))
            tokens.fail(on, "the order of LAST JOIN cannot place NULLs", "A NULL loses to any value.");
        if (tokens[on].is("order") && tokens[on + 1].is("by") && order == Tokens::none)
            order = on;
    }
    tokens.replace(at, "LEFT");
    if (order != Tokens::none)
        tokens.replace(order, psprintf("ON %s(true ORDER", quoted_marker(construct)));
    tokens.replace(on, order != Tokens::none ? ") OR" : psprintf("ON %s(true) OR", quoted_marker(construct)));
}

// Gives ROW(condition, keys...) IS NULL. The names of the row's fields mark it, and give the directions.
Node *analyse_condition(Statement & /*statement*/, ParseState *state, Node *node) {
    auto *written = castNode(BoolExpr, node);
    const auto *marker = nth<FuncCall>(written->args, 0);
    List *alternatives = list_copy_tail(written->args, 1);
    Node *condition = list_length(alternatives) == 1
                          ? nth<Node>(alternatives, 0)
                          : as_node(makeBoolExpr(OR_EXPR, alternatives, written->location));

    auto *row = makeNode(RowExpr);
    row->row_typeid = RECORDOID;
    row->location = -1;
    row->args = list_of(coerce_to_boolean(state, analyse_expression(state, condition), construct));
    row->colnames = list_of(linitial(marker->funcname));
    for (const SortBy *key : each<SortBy>(marker->agg_order)) {
        row->args = lappend(row->args, analyse_expression(state, key->node));
        row->colnames =
            lappend(row->colnames, makeString(pstrdup(key->sortby_dir == SORTBY_DESC ? "-" : "+")));
    }
    auto *test = makeNode(NullTest);
    test->arg = as_expression(row);
    test->location = -1;
    return as_node(test);
}

void defer_condition(Statement &statement, Node *node) {
    auto *join = castNode(JoinExpr, node);
    const FuncCall *marker =
        is_orclause(join->quals)
            ? as_marker_call(nth<Node>(castNode(BoolExpr, join->quals)->args, 0), construct)
            : nullptr;
    if (marker == nullptr)
        return;
    if (IsA(join->rarg, JoinExpr))
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("the right side of LAST JOIN cannot be a join"),
                errhint("Put that join in a subquery."), statement.position(marker->location));
    join->quals = deferred(statement, analyse_condition, join->quals);
}

const RowExpr *as_marker(const Node *condition) {
    if (condition == nullptr || !IsA(condition, NullTest))
        return nullptr;
    const auto *row = reinterpret_cast<const RowExpr *>(reinterpret_cast<const NullTest *>(condition)->arg);
    return IsA(row, RowExpr) && row->colnames != NIL &&
                   is_marker_name(strVal(linitial(row->colnames)), construct)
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
    join::keep_last_match(query, join, order, construct);
}

// Another rule may have just moved the FROM clause into a subquery.
void lower(Query *query) {
    check_stack_depth();
    for (const RangeTblEntry *entry : each<RangeTblEntry>(query->rtable)) {
        if (entry->rtekind == RTE_SUBQUERY)
            lower(entry->subquery);
    }
    for (Node *item : each<Node>(query->jointree != nullptr ? query->jointree->fromlist : NIL))
        lower_joins(query, item);
}

// PostgreSQL would take `last` for an alias.
const Registered<TokenRule>
    spelling({.construct = construct, .trigger = "last", .when = TokenRule::When::always, .apply = mark});
const Registered<TreeRule> condition({.node = T_JoinExpr, .apply = defer_condition});
const Registered<QueryRule> meaning({.apply = lower});

} // namespace
} // namespace feature_ext::dialect
