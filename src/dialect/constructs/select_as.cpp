// BigQuery's SELECT AS STRUCT and SELECT AS VALUE.
#include "dialect/actions.h"
#include "dialect/constructs/structs.h"
#include "dialect/markers.h"
#include "dialect/spread.h"
#include "dialect/tokens.h"
#include "pg/range_table.h"

extern "C" {
#include <parser/parse_coerce.h>
}

namespace feature_ext::dialect {
namespace {

constexpr const char *as_struct_construct = "SELECT AS STRUCT";
constexpr const char *as_value_construct = "SELECT AS VALUE";

Node *struct_of_columns(Statement &statement, ParseState *state, Node * /*node*/) {
    auto *row = makeNode(RowExpr);
    row->location = -1;
    auto *subquery = nth<RangeTblEntry>(state->p_rtable, 0);
    row->args = all_columns(subquery, 1);
    row->colnames = copy_node(subquery->eref->colnames);
    return as_struct(statement, state, row);
}

// Returns the construct whose marker it took from the select list of each branch, or nullptr.
const char *take_marker(SelectStmt *select) {
    check_stack_depth();
    if (select->op != SETOP_NONE) {
        take_marker(select->rarg);
        return take_marker(select->larg);
    }
    for (const char *marker : {as_struct_construct, as_value_construct}) {
        if (select->targetList != NIL &&
            as_marker_call(nth<ResTarget>(select->targetList, 0)->val, marker) != nullptr) {
            select->targetList = list_delete_first(select->targetList);
            return marker;
        }
    }
    return nullptr;
}

Node *fields_or_value(Statement &statement, ParseState *state, Node *node) {
    const auto *target = castNode(ResTarget, node);
    Node *value = analyse_expression(state, target->val);
    RowExpr *columns = make_columns(statement, target->location);
    if (!add_fields(statement, state, columns, value))
        add_column(columns, output_name(target),
                   exprType(value) == UNKNOWNOID
                       ? coerce_to_common_type(state, value, TEXTOID, as_value_construct)
                       : value);
    return as_node(columns);
}

} // namespace

// The marker is the first target.
void mark_select_as(Tokens &tokens, int at) {
    if (tokens[at - 1].is_any({"select", "distinct", "all"}) && tokens.clause(at) == Clause::select &&
        tokens[at + 1].is_any({"struct", "value"}))
        tokens.replace(at, at + 1,
                       psprintf("%s(),", quoted_marker(tokens[at + 1].is("struct") ? as_struct_construct
                                                                                   : as_value_construct)));
}

// As an expression, the query has one column.
void select_as_one_value(Statement &statement, Node *node) {
    auto *link = castNode(SubLink, node);
    if (!IsA(link->subselect, SelectStmt) ||
        take_marker(castNode(SelectStmt, link->subselect)) != as_struct_construct ||
        (link->testexpr != nullptr && IsA(link->testexpr, RowExpr)))
        return;
    statement.has_structs = true;
    link->subselect = as_node(make_select(
        list_of(make_target(deferred(statement, struct_of_columns, null_constant(), "struct"), nullptr)),
        list_of(make_subquery(castNode(SelectStmt, link->subselect), "fields"))));
}

// As a table, the query has a column for each field.
void select_as_fields(Statement &statement, Node *node) {
    auto *targets = castNode(List, node);
    if (list_length(targets) < 2 || linitial(targets) == nullptr || !IsA(linitial(targets), ResTarget))
        return;
    Node *first = nth<ResTarget>(targets, 0)->val;
    if (as_marker_call(first, as_value_construct) != nullptr && list_length(targets) == 2)
        lsecond(targets) = make_target(spread(statement, fields_or_value, nth<Node>(targets, 1)), nullptr);
    else if (as_marker_call(first, as_struct_construct) == nullptr)
        return;
    // A list that stays non-empty shrinks in place.
    [[maybe_unused]] const List *shorter = list_delete_first(targets);
    Assert(shorter == targets);
}

} // namespace feature_ext::dialect
