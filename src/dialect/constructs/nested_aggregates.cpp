// Aggregates with no OVER, inside a call that has one. They take that call's window.
//
// In abs(sum(x)) OVER w, the window simply moves inwards. In count_where(id, v = first_value(v)) OVER w, the
// inner call is a constant of each frame, so each frame is aggregated afresh:
//
//     SELECT (SELECT count_where(c1, c2 = k1) FROM unnest(ids, vs) AS frame (c1, c2), (SELECT first AS k1))
//     FROM (SELECT array_agg(id) OVER w AS ids, array_agg(v) OVER w AS vs, first_value(v) OVER w AS first
//     ...)
//
// Until the query is split in those two layers, the subquery has parameters in place of the inner layer's
// columns, and stands in a row with the window calls that they mean.
#include "dialect/constructs/nested_aggregates.h"

#include "dialect/actions.h"
#include "dialect/constructs/qualify.h"
#include "dialect/lookup.h"
#include "dialect/markers.h"
#include "dialect/own_parts.h"

extern "C" {
#include <catalog/namespace.h>
#include <catalog/pg_proc.h>
#include <parser/parse_collate.h>
#include <parser/parse_target.h>
#include <rewrite/rewriteManip.h>
#include <utils/syscache.h>
}

namespace feature_ext::dialect {
namespace {

constexpr const char *construct = "nested aggregate";

// A call that the dialect gives its own meaning is deferred. It moves with its holder, so as to keep that.
FuncCall *call_in(Node *holder) {
    Node *content = deferred_content(holder);
    return castNode(FuncCall, content != nullptr ? content : holder);
}

// The outermost columns and calls of aggregates or window functions that lack an OVER.
struct Parts {
    explicit Parts(List *expressions) {
        descend_with_holders(as_node(expressions), [this](Node *part, Node *holder) {
            if (IsA(part, ColumnRef))
                columns.push_back(castNode(ColumnRef, part));
            if (!IsA(part, FuncCall) || castNode(FuncCall, part)->over != nullptr ||
                kind_of_call(castNode(FuncCall, part)) == CallKind::scalar)
                return true;
            calls.push_back(holder);
            return false;
        });
    }

    Vector<ColumnRef *> columns;
    Vector<Node *> calls; // their holders
};

Parts parts_of(const FuncCall *call) {
    return Parts(list_of(call->args, call->agg_filter));
}

Node *local_column(const char *table, const char *name) {
    return column_reference(qualified_name(table, name));
}

class FrameSubquery {
public:
    FrameSubquery(Statement &statement, ParseState *state, const WindowDef *window)
        : statement_(statement), state_(state), window_(window), frame_(makeNode(RangeFunction)),
          constants_(makeNode(SelectStmt)) {
        // So that the frame has its rows even if no column is read.
        add_column(boolean_constant(true));
    }

    // add_column and add_constant each return the reference by which the subquery reads the value.
    Node *add_column(Node *column) {
        FuncCall *values = makeFuncCall(qualified_name("pg_catalog", "array_agg"), list_of(column),
                                        COERCE_EXPLICIT_CALL, exprLocation(column));
        FuncCall *rows =
            makeFuncCall(qualified_name("pg_catalog", "unnest"), list_of(parameter_for(as_node(values))),
                         COERCE_EXPLICIT_CALL, exprLocation(column));
        frame_->functions = lappend(frame_->functions, list_of(rows, NIL));
        names_ = lappend(names_, makeString(psprintf("c%d", list_length(inputs_))));
        return local_column("frame", strVal(llast(names_)));
    }

    Node *add_constant(Node *call) {
        Node *value = parameter_for(call);
        ResTarget *target = make_target(value, psprintf("k%d", list_length(inputs_)));
        constants_->targetList = lappend(constants_->targetList, target);
        return local_column("constants", target->name);
    }

    Node *finish(Node *aggregate) {
        frame_->is_rowsfrom = true;
        // Citus would wrap any other function in a subquery, and lose its references to the outer query.
        frame_->lateral = true;
        frame_->alias = makeAlias("frame", names_);
        auto *constants = makeNode(RangeSubselect);
        constants->subquery = as_node(constants_);
        constants->alias = makeAlias("constants", NIL);
        auto *select = makeNode(SelectStmt);
        select->targetList = list_of(make_target(aggregate, nullptr));
        select->fromClause = list_of(frame_, constants);
        auto *link = makeNode(SubLink);
        link->subLinkType = EXPR_SUBLINK;
        link->subselect = as_node(select);
        link->location = call_in(aggregate)->location;
        Node *subquery = analyse_expression(state_, as_node(link));

        auto *row = makeNode(RowExpr);
        row->args = lcons(subquery, inputs_);
        row->row_typeid = RECORDOID;
        row->colnames = list_of(makeString(quoted_marker(construct)));
        row->location = call_in(aggregate)->location;
        auto *result = makeNode(FieldSelect);
        *result = {result->xpr,        as_expression(row),   1,
                   exprType(subquery), exprTypmod(subquery), exprCollation(subquery)};
        return as_node(result);
    }

private:
    Node *parameter_for(Node *holder);

    Statement &statement_;
    ParseState *state_;
    const WindowDef *window_;
    List *inputs_ = NIL;
    List *names_ = NIL;
    RangeFunction *frame_;
    SelectStmt *constants_;
};

Node *analyse_over_frame(Statement &statement, ParseState *state, Node *node) {
    check_stack_depth();
    FuncCall *aggregate = call_in(node);
    const Parts parts = parts_of(aggregate);
    if (parts.calls.empty())
        return analyse_expression(state, node);
    if (kind_of_call(aggregate) == CallKind::window)
        ereport(ERROR, errcode(ERRCODE_WINDOWING_ERROR),
                errmsg("%s cannot take an aggregate of its own window", called_name(aggregate)),
                errhint("Compute the aggregate in a subquery."), statement.position(aggregate->location));

    FrameSubquery subquery(statement, state, std::exchange(aggregate->over, nullptr));
    for (ColumnRef *column : parts.columns)
        replace_expression(statement, as_node(column), subquery.add_column(move_out(as_node(column))));
    for (Node *call : parts.calls)
        replace_expression(statement, call, subquery.add_constant(move_out(call)));
    return subquery.finish(node);
}

Node *FrameSubquery::parameter_for(Node *holder) {
    FuncCall *call = call_in(holder);
    call->over = const_cast<WindowDef *>(window_);
    Node *value = analyse_over_frame(statement_, state_, holder);
    assign_expr_collations(state_, value);
    inputs_ = lappend(inputs_, value);
    // The analyser itself never makes a parameter of this kind.
    auto *parameter = makeNode(Param);
    *parameter = {parameter->xpr,    PARAM_EXEC,           list_length(inputs_), exprType(value),
                  exprTypmod(value), exprCollation(value), call->location};
    return analysed(statement_, as_node(parameter));
}

// PostgreSQL reads sum(count(*)) OVER () as a window over groups. It cannot if a column is left ungrouped.
bool is_plain_sql(const SelectStmt *select, const FuncCall *call, const Parts &parts) {
    if (std::ranges::any_of(parts.calls,
                            [](Node *inner) { return kind_of_call(call_in(inner)) == CallKind::window; }))
        return false;
    if (select->groupClause != NIL || select->havingClause != nullptr)
        return true;
    const WindowDef *window = call->over;
    List *keys = list_of(window->partitionClause, window->orderClause);
    for (const WindowDef *named : each<WindowDef>(select->windowClause)) {
        const char *wanted = window->name != nullptr ? window->name : window->refname;
        if (wanted != nullptr && strcmp(wanted, named->name) == 0)
            keys = list_of(keys, named->partitionClause, named->orderClause);
    }
    // A column of an outer query is no obstacle to PostgreSQL, but a SELECT with no FROM has no other kind.
    return select->fromClause == NIL || (parts.columns.empty() && Parts(keys).columns.empty());
}

// Returns whether the call is left to analyse_over_frame().
bool lower_call(Statement &statement, SelectStmt *select, Node *holder) {
    FuncCall *call = call_in(holder);
    const Parts parts = parts_of(call);
    if (parts.calls.empty())
        return false;
    if (kind_of_call(call) == CallKind::scalar) {
        statement.uses_dialect = true;
        WindowDef *window = std::exchange(call->over, nullptr);
        for (Node *inner : parts.calls)
            call_in(inner)->over = window;
    } else if (select->groupClause == NIL && !is_plain_sql(select, call, parts)) {
        statement.uses_dialect = statement.has_markers = true;
        defer(statement, analyse_over_frame, holder, FigureColname(holder));
        add_qualify_condition(select, boolean_constant(true));
        return true;
    }
    return false;
}

const RowExpr *as_frame_subquery(const Node *node) {
    const Expr *row = IsA(node, FieldSelect) ? reinterpret_cast<const FieldSelect *>(node)->arg : nullptr;
    const bool matches = row != nullptr && IsA(row, RowExpr) &&
                         equal(reinterpret_cast<const RowExpr *>(row)->colnames,
                               list_of(makeString(quoted_marker(construct))));
    return matches ? reinterpret_cast<const RowExpr *>(row) : nullptr;
}

// `depth` counts the queries between the node and the outer layer.
Node *with_inputs(Node *node, const List *inputs, int depth) {
    return replace_nodes(node, [inputs, depth](Node *part) -> Node * {
        if (IsA(part, Query)) {
            Query *query = replace_children(
                castNode(Query, part), [=](Node *child) { return with_inputs(child, inputs, depth + 1); });
            // An input may be a subquery itself.
            query->hasSubLinks = query->hasSubLinks || checkExprHasSubLink(as_node(inputs));
            return as_node(query);
        }
        if (!IsA(part, Param) || castNode(Param, part)->paramkind != PARAM_EXEC)
            return nullptr;
        Node *input = copy_node(nth<Node>(inputs, castNode(Param, part)->paramid - 1));
        IncrementVarSublevelsUp(input, depth, 0);
        return input;
    });
}

} // namespace

void lower_nested_aggregates(Statement &statement, Node *node) {
    auto *select = castNode(SelectStmt, node);
    for (List *clause :
         {list_copy(select->windowClause), select->targetList, select->distinctClause, select->sortClause}) {
        descend_with_holders(as_node(clause), [&](Node *part, Node *holder) {
            const bool has_window = IsA(part, FuncCall) && castNode(FuncCall, part)->over != nullptr;
            return !has_window || !lower_call(statement, select, holder);
        });
    }
}

bool has_frame_subquery(const void *expression) {
    return any_node(expression, [](Node *part) { return as_frame_subquery(part) != nullptr; });
}

Node *lift_frame_subqueries(const void *expression, FunctionRef<Var *(Node *)> column_for) {
    return replace_nodes(expression, [&](Node *part) -> Node * {
        if (const RowExpr *row = as_frame_subquery(part)) {
            List *inputs = NIL;
            for (Node *input : each<Node>(row->args).subspan(1))
                inputs = lappend(inputs, lift_frame_subqueries(input, column_for));
            return with_inputs(nth<Node>(row->args, 0), inputs, 0);
        }
        const bool is_inner = IsA(part, WindowFunc) || IsA(part, SubLink) ||
                              (IsA(part, Var) && castNode(Var, part)->varlevelsup == 0);
        return is_inner ? as_node(column_for(part)) : nullptr;
    });
}

} // namespace feature_ext::dialect
