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
    while (const int rt_index = first_item(query)) {
        const RangeTblEntry *entry = entry_of(query, rt_index);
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

// Whether a comparison inner <, <= or = outer can hold for a row that is later than the outer row.
bool admits_later_rows(const Query *query, const JoinComparison &comparison) {
    if (!grows_with_time(comparison.query, comparison.inner) || !grows_with_time(query, comparison.outer))
        return true;
    const TimeOffset inner = time_offset_of(comparison.query, comparison.inner);
    const TimeOffset outer = time_offset_of(query, comparison.outer);
    // An earlier day is over before this one begins.
    const double margin =
        comparison.strategy == BTLessStrategyNumber && inner.step <= outer.step ? inner.step : 0;
    return outer.latest > inner.earliest_of_any_branch + margin;
}

} // namespace

TimeModel::TimeModel(const Query *query) : table_(first_table(query)) {
    has_time_column_ = OidIsValid(table_) && has_time_column(table_);
    Vector<std::pair<const Query *, WindowExtent>> extents;
    for_each_query(as_node(query), [&](const Query *subquery) {
        for (const WindowFunc *call : each<WindowFunc>(window_calls(subquery))) {
            const WindowExtent extent(subquery, call);
            if (extent.time == nullptr)
                continue;
            orders_by_time_ = orders_by_time_ || is_time_type(exprType(extent.time));
            extents.emplace_back(subquery, extent);
        }
    });
    for (const auto &[subquery, extent] : extents) {
        const Order order{subquery, extent.time};
        const auto is_same = [&](const Order &other) {
            return other.query == order.query && equal(other.time, order.time);
        };
        if (!extent.reads_later_rows() && may_order_by(extent) && std::ranges::none_of(orders_, is_same))
            orders_.push_back(order);
    }
}

bool TimeModel::starts_with_first_table(const Query *subquery) const {
    return first_table(subquery) == table_;
}

// A bigint may count from the epoch.
bool TimeModel::may_be_time(Oid type) const {
    return is_time_type(type) || (!orders_by_time_ && (!has_time_column_ || getBaseType(type) == INT8OID));
}

bool TimeModel::may_order_by(const WindowExtent &extent) const {
    return !contain_volatile_functions(extent.time) && (extent.marked || may_be_time(exprType(extent.time)));
}

bool TimeModel::is_doubtful(const Query *query, const WindowExtent &extent) const {
    if (!is_time_type(exprType(extent.time)) && has_time_column_)
        return true;
    return std::ranges::any_of(orders_, [&](const Order &other) {
        return other.query == query && !equal(other.time, extent.time) &&
               exprType(other.time) == exprType(extent.time);
    });
}

RowTiming TimeModel::timing_of(const Query *query, const JoinedInput &input) const {
    RowTiming timing = RowTiming::any;
    for (const JoinComparison &comparison : input.comparisons) {
        // An equality of numbers compares keys, not times.
        const Oid type = exprType(comparison.inner);
        const bool has_column = any_node(comparison.outer, [](Node *node) { return IsA(node, Var); });
        if (!has_column || !(comparison.is_equality() ? is_time_type(type) : may_be_time(type)))
            continue;
        if (comparison.strategy <= BTEqualStrategyNumber && !admits_later_rows(query, comparison))
            return RowTiming::not_later;
        timing = RowTiming::later;
    }
    return timing;
}

} // namespace feature_ext::serving
