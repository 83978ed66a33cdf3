#include "serving/analysis/timing.h"

extern "C" {
#include <catalog/pg_namespace.h>
#include <optimizer/optimizer.h>
#include <utils/fmgrprotos.h>
#include <utils/lsyscache.h>
#include <utils/timestamp.h>
#include <utils/typcache.h>
}

namespace feature_ext::serving {
namespace {

Oid first_table(const Query *query) {
    while (const int item = first_item(query)) {
        const RangeTblEntry *entry = entry_of(query, item);
        if (entry->rtekind != RTE_SUBQUERY)
            return relation_of(entry);
        query = entry->subquery;
    }
    return InvalidOid;
}

bool has_time_column(Oid table) {
    TupleDesc columns = lookup_rowtype_tupdesc_copy(get_rel_type_id(table), -1);
    for (int at = 0; at < columns->natts; at++) {
        const auto *column = TupleDescAttr(columns, at);
        if (!column->attisdropped && is_time_type(column->atttypid))
            return true;
    }
    return false;
}

// An amount that is no constant is taken to be positive.
int sign_of(Node *amount) {
    if (const std::optional<int64> number = integer_value(amount))
        return (*number > 0 ? 1 : 0) - (*number < 0 ? 1 : 0);
    const auto *constant = reinterpret_cast<const Const *>(folded(amount));
    if (!IsA(constant, Const) || constant->consttype != INTERVALOID || constant->constisnull)
        return 1;
    const Interval zero{};
    return DatumGetInt32(DirectFunctionCall2(interval_cmp, constant->constvalue, PointerGetDatum(&zero)));
}

// Whether an expression is later (1) or earlier (-1) than the column in it, or neither.
int displacement(Node *expression) {
    check_stack_depth();
    expression = strip_implicit_coercions(expression);
    if (rounds_time(expression))
        return -1;
    List *operands = NIL;
    std::string_view name;
    if (IsA(expression, OpExpr)) {
        operands = castNode(OpExpr, expression)->args;
        name = get_opname(castNode(OpExpr, expression)->opno);
    } else if (IsA(expression, FuncExpr)) {
        operands = castNode(FuncExpr, expression)->args;
        name = get_func_name(castNode(FuncExpr, expression)->funcid);
    }
    const int direction =
        (name == "+" || name.ends_with("_add") ? 1 : 0) - (name == "-" || name.ends_with("_sub") ? 1 : 0);
    if (direction == 0 || list_length(operands) != 2)
        return 0;
    const int time = name == "+" && IsA(folded(linitial(operands)), Const) ? 1 : 0;
    const int step = direction * sign_of(nth<Node>(operands, 1 - time));
    return step != 0 ? step : displacement(nth<Node>(operands, time));
}

// For inner <= outer, and the like.
bool admits_later_rows(const Link &link) {
    // An earlier day is over before this one begins.
    if (link.name == "<" && rounds_time(link.inner) && rounds_time(link.outer))
        return false;
    const int outer = rounds_time(link.outer) ? 0 : displacement(link.outer);
    return outer > 0 || (displacement(link.inner) < 0 && outer == 0);
}

} // namespace

bool rounds_time(const Node *node) {
    if (!IsA(node, FuncExpr))
        return false;
    const auto *call = reinterpret_cast<const FuncExpr *>(node);
    const std::string_view name = get_func_name(call->funcid);
    return get_func_namespace(call->funcid) == PG_CATALOG_NAMESPACE &&
           (name == "date_trunc" || name == "date_bin" || name == "date");
}

Clock::Clock(const Query *query) : table_(first_table(query)) {
    has_time_column_ = OidIsValid(table_) && has_time_column(table_);
    for_each_query(as_node(query), [this](const Query *part) {
        for (const WindowFunc *call : each<WindowFunc>(window_calls(part))) {
            const Node *time = Reach(part, call).time;
            orders_by_time_ = orders_by_time_ || (time != nullptr && is_time_type(exprType(time)));
        }
    });
}

// A bigint may count from the epoch.
bool Clock::may_be_time(Oid type) const {
    return is_time_type(type) || (!orders_by_time_ && (!has_time_column_ || getBaseType(type) == INT8OID));
}

bool Clock::may_order_by(const Reach &reach) const {
    return !contain_volatile_functions(reach.time) && (reach.marked || may_be_time(exprType(reach.time)));
}

bool Clock::is_doubtful(const Query *query, const Reach &reach) const {
    if (!is_time_type(exprType(reach.time)) && has_time_column_)
        return true;
    return std::ranges::any_of(each<WindowFunc>(window_calls(query)), [&](const WindowFunc *call) {
        const Reach other(query, call);
        return other.time != nullptr && !equal(other.time, reach.time) && !other.reads_later_rows() &&
               exprType(other.time) == exprType(reach.time) && may_order_by(other);
    });
}

Timing Clock::timing_of(const Side &side) const {
    Timing timing = Timing::any;
    for (const Link &link : side.links) {
        // Equal numbers are keys.
        const Oid type = exprType(link.inner);
        const bool has_column = any_node(link.outer, [](Node *part) { return IsA(part, Var); });
        if (!has_column || !(link.is_equality() ? is_time_type(type) : may_be_time(type)))
            continue;
        if (!link.name.starts_with(">") && !admits_later_rows(link))
            return Timing::not_later;
        timing = Timing::later;
    }
    return timing;
}

} // namespace feature_ext::serving
