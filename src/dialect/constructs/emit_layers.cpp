// Gives a query with EMIT the form of nodes/window/timeline/emit_clause.h:
//
//     SELECT key, coalesce(tick, time), CASE WHEN tick IS NULL THEN amount END, total
//     FROM (SELECT key, time, amount, sum(amount) OVER w AS total, feature_ext.tick_time(NULL) AS tick,
//                  feature_ext.emit(...) OVER w AS horizon
//           FROM ...) AS emitted
//     WHERE horizon IS NOT NULL
#include "dialect/actions.h"
#include "dialect/constructs/nested_aggregates.h"
#include "dialect/constructs/window_union.h"
#include "dialect/layers.h"
#include "dialect/lookup.h"
#include "dialect/markers.h"
#include "nodes/window/marked_frame.h"
#include "nodes/window/timeline/emit_clause.h"
#include "pg/query_building.h"

extern "C" {
#include <access/stratnum.h>
#include <optimizer/optimizer.h>
#include <optimizer/tlist.h>
#include <parser/parse_func.h>
#include <rewrite/rewriteManip.h>
#include <utils/lsyscache.h>
#include <utils/typcache.h>
}

namespace feature_ext::dialect {
namespace {

using window::EmitClause;

constexpr const char *construct = emit_construct;

WindowClause *marker_window_of(const Query *query) {
    for (WindowClause *window : each<WindowClause>(query->windowClause)) {
        if (is_marker_name(window->name, construct) && window->orderClause != NIL)
            return window;
    }
    return nullptr;
}

const WindowClause *window_of(const Query *query, const WindowFunc *call) {
    return *std::ranges::find(each<WindowClause>(query->windowClause), call->winref, &WindowClause::winref);
}

bool is_label(const Query *query, const Node *node) {
    const auto *call = reinterpret_cast<const WindowFunc *>(node);
    return IsA(node, WindowFunc) && window::makes_labels(window_of(query, call)) &&
           window::reads_its_frame(call);
}

bool has_label(const Query *query, const void *expression) {
    return any_node(expression, [query](Node *node) { return is_label(query, node); });
}

// A NULL of the value's type. For a domain it is an element of a NULL array, since a restored view could not
// cast NULL to a NOT NULL domain.
Expr *null_like(const Node *value) {
    const Oid type = exprType(value);
    const Oid array_type = getBaseType(type) != type ? get_array_type(type) : InvalidOid;
    if (!OidIsValid(array_type))
        return as_expression(makeNullConst(type, exprTypmod(value), exprCollation(value)));
    auto *element = makeNode(SubscriptingRef);
    element->refcontainertype = array_type;
    element->refelemtype = element->refrestype = type;
    element->reftypmod = -1;
    element->refcollid = exprCollation(value);
    element->refupperindexpr =
        list_of(makeConst(INT4OID, -1, InvalidOid, sizeof(int32), Int32GetDatum(1), false, true));
    element->refexpr = as_expression(makeNullConst(array_type, -1, element->refcollid));
    return as_expression(element);
}

Node *null_unless(Node *condition, Node *value) {
    auto *branch = makeNode(CaseWhen);
    branch->expr = as_expression(condition);
    branch->result = as_expression(value);
    branch->location = -1;
    auto *choice = makeNode(CaseExpr);
    choice->casetype = exprType(value);
    choice->casecollid = exprCollation(value);
    choice->args = list_of(branch);
    choice->defresult = null_like(value);
    choice->location = -1;
    return as_node(choice);
}

Node *first_not_null(Node *a, Node *b) {
    auto *choice = makeNode(CoalesceExpr);
    choice->coalescetype = exprType(a);
    choice->args = list_of(a, b);
    choice->location = -1;
    return as_node(choice);
}

class Layers {
public:
    Layers(Query *query, const EmitClause &clause)
        : clause_(clause), outer_(query), inner_(split_off_inner(query)), written_(inner_->targetList),
          timeline_(clause.window_among(inner_->windowClause)),
          keys_(get_sortgrouplist_exprs(timeline_->partitionClause, written_)),
          time_(get_sortgroupclause_expr(nth<SortGroupClause>(timeline_->orderClause, 0), written_)) {
        const Oid any_type = ANYELEMENTOID;
        const Oid function = LookupFuncName(extension_object("tick_time", construct), 1, &any_type, false);
        tick_time_ = as_node(makeFuncExpr(function, exprType(time_), list_of(null_like(time_)), InvalidOid,
                                          InvalidOid, COERCE_EXPLICIT_CALL));
    }

    void build(WindowClause *marker) {
        retire(marker);
        keep_window_keys();
        for (const TargetEntry *column : each<TargetEntry>(written_)) {
            if (!is_needed_by(outer_, column))
                continue;
            TargetEntry *output = flatCopyTargetEntry(const_cast<TargetEntry *>(column));
            output->expr = as_expression(in_outer(as_node(column->expr), 0));
            output->resno = static_cast<AttrNumber>(list_length(outer_->targetList) + 1);
            outer_->targetList = lappend(outer_->targetList, output);
        }
        outer_->hasTargetSRFs = expression_returns_set(as_node(outer_->targetList));
        inner_->hasTargetSRFs = expression_returns_set(as_node(inner_->targetList));
        filter_input_early();
        read_from_inner(outer_, inner_, "emitted", null_test(horizon(), IS_NOT_NULL));
    }

private:
    // The planner filters ahead of the windows by the keys that all of them have, unused ones included. That
    // would be wrong if the horizon matters, and is the latest event of any entity.
    void retire(WindowClause *marker) const {
        const bool needs_all =
            clause_.until == nullptr && (clause_.has_ticks() || has_label(inner_, written_));
        marker->name = needs_all ? psprintf("%sall_entities", marker_prefix.data()) : nullptr;
        marker->partitionClause = needs_all ? NIL : list_copy_deep(timeline_->partitionClause);
        marker->orderClause = NIL;
    }

    void keep_window_keys() {
        inner_->targetList = NIL;
        for (TargetEntry *column : each<TargetEntry>(written_)) {
            const auto has_key = [key = column->ressortgroupref](const WindowClause *window) {
                return get_sortgroupref_clause_noerr(key, window->partitionClause) != nullptr ||
                       get_sortgroupref_clause_noerr(key, window->orderClause) != nullptr;
            };
            if (std::ranges::any_of(each<WindowClause>(inner_->windowClause), has_key))
                add_column(as_node(column->expr), column->resname)->ressortgroupref = column->ressortgroupref;
        }
    }

    // Adds UNTIL to the scan's condition, so that an index or partition pruning can use it. FeatureWindow
    // tests it anyway, and faster than the scan could if the time must be computed.
    void filter_input_early() const {
        if (clause_.until == nullptr || !IsA(time_, Var) ||
            (!IsA(clause_.until, Const) && !IsA(clause_.until, Param)))
            return;
        const Oid type = clause_.call->wintype;
        const Oid at_most = get_opfamily_member(lookup_type_cache(type, TYPECACHE_BTREE_OPFAMILY)->btree_opf,
                                                type, type, BTLessEqualStrategyNumber);
        Expr *test = make_opclause(at_most, BOOLOID, false, as_expression(copy_node(time_)),
                                   copy_node(clause_.until), InvalidOid, InvalidOid);
        inner_->jointree->quals = make_and_qual(inner_->jointree->quals, as_node(test));
    }

    TargetEntry *add_column(Node *expression, char *name) {
        const auto number = static_cast<AttrNumber>(list_length(inner_->targetList) + 1);
        TargetEntry *column = makeTargetEntry(as_expression(copy_node(expression)), number, name, false);
        inner_->targetList = lappend(inner_->targetList, column);
        return column;
    }

    // For an expression of the outer query that lies within `depth` subqueries.
    Node *column_for(Node *expression, int depth, const char *name = nullptr) {
        TargetEntry *column = tlist_member(as_expression(expression), inner_->targetList);
        if (column == nullptr)
            column = add_column(expression, name != nullptr ? pstrdup(name) : nullptr);
        Var *reference = makeVarFromTargetEntry(1, column);
        reference->varlevelsup = depth;
        return as_node(reference);
    }

    Node *horizon() { return column_for(as_node(clause_.call), 0, "horizon"); }

    // The key, time or other column that a node is, as the SELECT's own level writes it, or nullptr.
    Node *as_input(Node *node, int depth) const {
        for (Node *key : each<Node>(lcons(time_, list_copy(keys_)))) {
            if (nodeTag(key) != nodeTag(node) || !contain_vars_of_level(key, 0))
                continue;
            Node *nested = copy_node(key);
            IncrementVarSublevelsUp(nested, depth, 0);
            if (equal(nested, node))
                return key;
        }
        if (!IsA(node, Var) || castNode(Var, node)->varlevelsup != static_cast<Index>(depth))
            return nullptr;
        Var *column = copy_node(castNode(Var, node));
        column->varlevelsup = 0;
        return as_node(column);
    }

    // The value of an input column in an output row, which may be a tick. `read` gives the column's value in
    // the latest event.
    template <typename Read>
    Node *shown(Node *input, bool has_events, const Read &read) const {
        if (!clause_.has_ticks() || (input != time_ && list_member_ptr(keys_, input)))
            return read(input);
        if (input == time_)
            return has_events ? first_not_null(read(tick_time_), read(input)) : read(tick_time_);
        return has_events ? null_unless(null_test(read(tick_time_), IS_NULL), read(input))
                          : as_node(null_like(input));
    }

    Node *in_outer(Node *expression, int depth) {
        check_stack_depth();
        const auto read = [this, depth](Node *input) {
            return column_for(input, depth, input == tick_time_ ? "tick" : nullptr);
        };
        return replace_nodes(expression, [&](Node *node) -> Node * {
            if (IsA(node, Query))
                return as_node(replace_children(castNode(Query, node),
                                                [&](Node *child) { return in_outer(child, depth + 1); }));
            if (IsA(node, WindowFunc) && depth == 0)
                return result_of(castNode(WindowFunc, node));
            if (depth == 0 && clause_.has_ticks() && window::is_tick_time(node))
                return read(tick_time_);
            Node *input = as_input(node, depth);
            return input != nullptr ? shown(input, clause_.has_events, read) : nullptr;
        });
    }

    Node *result_of(WindowFunc *call) {
        if (equal(call, clause_.call))
            return horizon();
        WindowFunc *evaluated = copy_node(call);
        if (!call->winagg && clause_.has_ticks())
            evaluated->args = castNode(List, seeing_ticks(as_node(call->args), call, 0));
        Node *result = column_for(as_node(evaluated), 0, get_func_name(call->winfnoid));
        if (!is_label(inner_, as_node(call)))
            return result;
        // Whether horizon >= time + offset.
        const WindowClause *window = window_of(inner_, call);
        List *arguments = list_of(horizon(), in_outer(time_, 0), copy_node(window->endOffset),
                                  makeBoolConst(false, false), makeBoolConst(false, false));
        return null_unless(as_node(makeFuncExpr(window->endInRangeFunc, BOOLOID, arguments, InvalidOid,
                                                InvalidOid, COERCE_EXPLICIT_CALL)),
                           result);
    }

    // The arguments of a function that sees a tick as a row.
    Node *seeing_ticks(Node *expression, const WindowFunc *call, int depth) const {
        check_stack_depth();
        return replace_nodes(expression, [&](Node *node) -> Node * {
            if (IsA(node, Query))
                return as_node(replace_children(castNode(Query, node), [&](Node *child) {
                    return seeing_ticks(child, call, depth + 1);
                }));
            Node *input = as_input(node, depth);
            if (input == nullptr || depth == 0)
                return input != nullptr ? shown(input, true, copy_node<Node>) : nullptr;
            if (!list_member_ptr(keys_, input))
                ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                        errmsg("when EMIT makes ticks, a subquery in an argument of %s can read only the key",
                               get_func_name(call->winfnoid)),
                        errhint("Make the subquery a column of FROM."));
            return copy_node(node);
        });
    }

    EmitClause clause_;
    Query *outer_;
    Query *inner_;
    List *written_; // the select list
    const WindowClause *timeline_;
    List *keys_;
    Node *time_;
    Node *tick_time_ = nullptr;
};

} // namespace

void check_emit(Query *query) {
    const std::optional<EmitClause> clause =
        marker_window_of(query) != nullptr ? EmitClause::find(query->targetList) : std::nullopt;
    if (!clause)
        return;
    if (query->hasAggs || query->groupClause != NIL || query->groupingSets != NIL ||
        query->havingQual != nullptr)
        ereport(ERROR, errcode(ERRCODE_GROUPING_ERROR),
                errmsg("EMIT cannot be used with GROUP BY, or with an aggregate that has no OVER"),
                errhint("Group in a subquery, or in an outer query."));
    if (clause->has_ticks() && has_window_union(query))
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("UNION in a window cannot be used when EMIT makes ticks"),
                errhint("Put UNION ALL in a subquery."));
    for (const TargetEntry *column : each<TargetEntry>(query->targetList)) {
        if (has_frame_subquery(column->expr) && has_label(query, column->expr))
            ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                    errmsg("a nested aggregate cannot be a label of EMIT"),
                    errhint("Use collect over the frame, and work on the array in an outer query."));
    }
    clause->check(query->windowClause, query->targetList);
}

void split_at_emit(Query *query) {
    WindowClause *marker = marker_window_of(query);
    if (const std::optional<EmitClause> clause =
            marker != nullptr ? EmitClause::find(query->targetList) : std::nullopt)
        Layers(query, *clause).build(marker);
}

} // namespace feature_ext::dialect
