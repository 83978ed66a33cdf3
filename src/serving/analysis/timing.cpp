#include "serving/analysis/timing.h"

#include "serving/analysis/shift.h"

extern "C" {
#include <optimizer/optimizer.h>
#include <utils/lsyscache.h>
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

// For inner <= outer, and the like.
bool admits_later_rows(const Query *query, const Link &link) {
    if (!grows_with_time(link.query, link.inner) || !grows_with_time(query, link.outer))
        return true;
    const Shift inner = shift_of(link.query, link.inner);
    const Shift outer = shift_of(query, link.outer);
    // An earlier day is over before this one begins.
    const double margin = link.strategy == BTLessStrategyNumber && inner.step <= outer.step ? inner.step : 0;
    return outer.latest > inner.earliest_of_any_branch + margin;
}

} // namespace

Clock::Clock(const Query *query) : table_(first_table(query)) {
    has_time_column_ = OidIsValid(table_) && has_time_column(table_);
    Vector<std::pair<const Query *, Reach>> reaches;
    for_each_query(as_node(query), [&](const Query *part) {
        for (const WindowFunc *call : each<WindowFunc>(window_calls(part))) {
            const Reach reach(part, call);
            if (reach.time == nullptr)
                continue;
            orders_by_time_ = orders_by_time_ || is_time_type(exprType(reach.time));
            reaches.emplace_back(part, reach);
        }
    });
    for (const auto &[part, reach] : reaches) {
        const Order order{part, reach.time};
        const auto is_same = [&](const Order &other) {
            return other.query == order.query && equal(other.time, order.time);
        };
        if (!reach.reads_later_rows() && may_order_by(reach) && std::ranges::none_of(orders_, is_same))
            orders_.push_back(order);
    }
}

bool Clock::starts_with_first_table(const Query *part) const {
    return first_table(part) == table_;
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
    return std::ranges::any_of(orders_, [&](const Order &other) {
        return other.query == query && !equal(other.time, reach.time) &&
               exprType(other.time) == exprType(reach.time);
    });
}

Timing Clock::timing_of(const Query *query, const Side &side) const {
    Timing timing = Timing::any;
    for (const Link &link : side.links) {
        // Equal numbers are keys.
        const Oid type = exprType(link.inner);
        const bool has_column = any_node(link.outer, [](Node *part) { return IsA(part, Var); });
        if (!has_column || !(link.is_equality() ? is_time_type(type) : may_be_time(type)))
            continue;
        if (link.strategy <= BTEqualStrategyNumber && !admits_later_rows(query, link))
            return Timing::not_later;
        timing = Timing::later;
    }
    return timing;
}

} // namespace feature_ext::serving
