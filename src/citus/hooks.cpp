// Goes over each query just before Citus plans it. Citus sends SQL text to the shards, which plan it like any
// other, so only what needs more than one shard's rows takes any work here.
#include "citus/hooks.h"

#include "citus/aggregates.h"
#include "citus/markers.h"
#include "citus/time_zone.h"
#include "pg/citus.h"
#include "pg/extension.h"
#include "pg/parser.h"
#include "pg/scoped_value.h"
#include "query/last_match.h"

extern "C" {
#include <utils/lsyscache.h>
}

namespace feature_ext::citus {
namespace {

// Refuses a join whose candidate rows lie on several shards. Citus would number them in the order in which
// they happened to arrive.
void check_last_match(const QueryLevel &right_side) {
    const Oid table = scattering_table(right_side, NIL, Follow::stored_order);
    if (OidIsValid(table))
        ereport(
            ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("LAST JOIN and ASOF JOIN must match distributed table \"%s\" on its distribution "
                   "column \"%s\"",
                   get_rel_name(table), get_attname(table, distribution_column(table), false)),
            errdetail("The row that is stored last wins a tie, and rows on different shards have no order."),
            errhint("Add an equality on that column, or make the table a reference table. Or join a subquery "
                    "that settles all ties with ORDER BY ... OFFSET 0."));
}

// Whether the node is a row with named fields. A plain ROW(...) calls its fields f1, f2 and so on.
bool is_struct(const Node *node) {
    const auto *row = reinterpret_cast<const RowExpr *>(node);
    if (!IsA(node, RowExpr) || row->row_typeid != RECORDOID || row->row_format != COERCE_EXPLICIT_CALL)
        return false;
    int number = 0;
    return std::ranges::any_of(each<String>(row->colnames), [&](const String *name) {
        return strcmp(name->sval, psprintf("f%d", ++number)) != 0;
    });
}

bool makes_json_of_record(Node *node) {
    if (!IsA(node, FuncExpr) && !IsA(node, Aggref) && !IsA(node, WindowFunc))
        return false;
    if (exprType(node) != JSONOID && exprType(node) != JSONBOID)
        return false;
    return any_node(node, [](Node *part) {
        return (IsA(part, RowExpr) || IsA(part, Var) || IsA(part, SubLink)) &&
               (exprType(part) == RECORDOID || exprType(part) == RECORDARRAYOID);
    });
}

// Walks a statement once. It adapts aggregates and markers, and notes what the statement uses.
class QueryAdapter {
public:
    void visit(Node *node, const QueryLevel *level) {
        check_stack_depth();
        if (IsA(node, RangeTblEntry))
            visit_entry(castNode(RangeTblEntry, node), level);
        if (!IsA(node, Query)) {
            has_struct_ = has_struct_ || is_struct(node);
            makes_json_ = makes_json_ || makes_json_of_record(node);
            uses_time_zone_ = uses_time_zone_ || may_use_time_zone(node);
            for_each_child(node, [&](Node *child) { visit(child, level); });
            return;
        }
        const QueryLevel own{castNode(Query, node), level};
        for_each_child(node, [&](Node *child) { visit(child, &own); });
        if (own.query->hasAggs)
            split_aggregates(own);
        if (own.query->hasWindowFuncs)
            adapt_markers(own);
    }

    void check_structs(Query *statement) const {
        if (has_struct_ && makes_json_ && reads_citus_table(as_node(statement)))
            ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                    errmsg("cannot turn a struct into JSON in a query that reads a Citus table"),
                    errdetail("Citus sends a struct to the shards without the names of its fields."),
                    errhint("Use json_build_object, or put the query in a view, where a struct has a type."));
    }

    bool needs_time_zone(Query *statement) const {
        return uses_time_zone_ && reads_citus_table(as_node(statement)) && has_extension();
    }

    // Citus's errors speak of the SQL that a construct has become, so this names the construct.
    void add_error_context() const {
        if (geterrcode() != ERRCODE_FEATURE_NOT_SUPPORTED)
            return;
        if (has_last_match_)
            errcontext(
                "planning a query with LAST JOIN or ASOF JOIN, which is a lateral subquery with LIMIT");
        if (has_lambda_)
            errcontext("planning a query with a lambda, which is a correlated subquery");
    }

private:
    void visit_entry(const RangeTblEntry *entry, const QueryLevel *level) {
        if (entry->rtekind != RTE_SUBQUERY)
            return;
        has_lambda_ = has_lambda_ || strcmp(entry->eref->aliasname, "#input") == 0;
        if (picks_by_stored_order(entry)) {
            has_last_match_ = true;
            check_last_match({entry->subquery, level});
        }
    }

    bool has_last_match_ = false;
    bool has_lambda_ = false;
    bool has_struct_ = false;
    bool makes_json_ = false;
    bool uses_time_zone_ = false;
};

// This is a global, and not the argument of the error context, because nodes/window/plan/demand.cpp takes any
// context with an argument to mean that a function is running.
const QueryAdapter *being_planned = nullptr;

} // namespace

PlannedStmt *plan_for_shards(const PlannerCall &call, NextPlanner next) {
    if (!is_loaded() || !is_installed())
        return next(call);
    QueryAdapter adapter;
    adapter.visit(as_node(call.query), nullptr);
    adapter.check_structs(call.query);
    const bool needs_time_zone = adapter.needs_time_zone(call.query);
    ErrorContextCallback context{error_context_stack, [](void *) { being_planned->add_error_context(); },
                                 nullptr};
    PlannedStmt *plan = nullptr;
    with_value(being_planned, &adapter, [&] {
        error_context_stack = &context;
        plan = next(call);
        error_context_stack = context.previous;
    });
    if (needs_time_zone)
        require_time_zone(plan);
    return plan;
}

} // namespace feature_ext::citus
