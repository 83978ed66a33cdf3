#include "serving/analysis/timing.h"

#include "pg/names.h"
#include "query/lineage.h"
#include "serving/analysis/window_extent.h"

extern "C" {
#include <access/transam.h>
#include <catalog/namespace.h>
#include <catalog/pg_namespace.h>
#include <optimizer/optimizer.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
#include <utils/timestamp.h>
#include <utils/typcache.h>
}

namespace feature_ext::serving {
namespace {

constexpr double day = SECS_PER_DAY;
constexpr double month = DAYS_PER_MONTH * day;
constexpr double year = MONTHS_PER_YEAR * month;

const Const *constant_of(const Node *expression, Oid type) {
    const auto *constant = reinterpret_cast<const Const *>(folded(expression));
    return IsA(constant, Const) && constant->consttype == type && !constant->constisnull ? constant : nullptr;
}

double size_of_unit(const Node *unit) {
    static constexpr auto units = std::to_array<std::pair<const char *, double>>({{"micro", 1e-6},
                                                                                  {"millis", 1e-3},
                                                                                  {"sec", 1},
                                                                                  {"min", SECS_PER_MINUTE},
                                                                                  {"hour", SECS_PER_HOUR},
                                                                                  {"day", day},
                                                                                  {"week", 7 * day},
                                                                                  {"mon", month},
                                                                                  {"quarter", 3 * month}});
    const Const *constant = constant_of(unit, TEXTOID);
    const char *name = constant != nullptr ? TextDatumGetCString(constant->constvalue) : "";
    const auto *found = std::ranges::find_if(units, [name](const auto &known) {
        return pg_strncasecmp(name, known.first, strlen(known.first)) == 0;
    });
    return found != units.end() ? found->second : year;
}

// A call of a function or arithmetic operator. Arithmetic has no operator class, so its meaning is known only
// if PostgreSQL itself defines it. An operator of the user's has no name here, whatever it is called.
struct Call {
    explicit Call(const Node *node) {
        if (IsA(node, OpExpr)) {
            const auto *operation = reinterpret_cast<const OpExpr *>(node);
            if (operation->opno < FirstGenbkiObjectId)
                name = get_opname(operation->opno);
            arguments = operation->args;
        } else if (IsA(node, FuncExpr)) {
            const auto *function = reinterpret_cast<const FuncExpr *>(node);
            const Oid schema = get_func_namespace(function->funcid);
            if (schema == PG_CATALOG_NAMESPACE || schema == get_namespace_oid("feature_ext", true))
                name = get_func_name(function->funcid);
            arguments = function->args;
        }
    }

    Node *operator[](int at) const { return nth<Node>(arguments, at); }

    std::string_view name; // empty for a function or operator of the user's
    List *arguments = NIL;
};

struct Rounding {
    Node *time;
    double step;
};

std::optional<Rounding> as_rounding(const Call &call) {
    if (call.arguments == NIL)
        return std::nullopt;
    if (call.name == "date_trunc")
        return Rounding{call[1], size_of_unit(call[0])};
    if (call.name == "date_bin")
        return Rounding{call[1], size_of(call[0], call[1])};
    if (call.name == "truncate_time" || call.name == "truncate_in_zone")
        return Rounding{call[0], size_of_unit(call[1])};
    if ((call.name == "date" || call.name == "utc_date") && exprType(call[0]) != DATEOID &&
        exprType(call[0]) != TEXTOID)
        return Rounding{call[0], day};
    return std::nullopt;
}

// One step back from a column of the query itself. An outer reference has no source.
Vector<ColumnSource> sources_in(const Query *query, const Var *column) {
    return sources_of(QueryLevel{const_cast<Query *>(query)}, column);
}

TimeOffset time_offset_of_column(const Query *query, const Var *column) {
    std::optional<TimeOffset> first;
    for (const ColumnSource &source : sources_in(query, column)) {
        const TimeOffset own = time_offset_of(source.level.query, source.expression);
        if (!first)
            first = own;
        first->earliest_of_any_branch = std::min(first->earliest_of_any_branch, own.earliest_of_any_branch);
    }
    return first.value_or(TimeOffset{});
}

enum class Trend { grows, falls, wraps };

Trend reversed(Trend trend) {
    return trend == Trend::wraps ? trend : trend == Trend::grows ? Trend::falls : Trend::grows;
}

bool has_column(Node *expression) {
    return any_node(expression, [](Node *node) { return IsA(node, Var); });
}

bool is_negative(Node *factor) {
    if (exprType(factor) == INTERVALOID)
        return size_of(factor, factor) < 0;
    const Node *number = coerced(factor, FLOAT8OID);
    const Const *constant = number != nullptr ? constant_of(number, FLOAT8OID) : nullptr;
    return constant != nullptr && DatumGetFloat8(constant->constvalue) < 0;
}

bool wraps(const Call &call) {
    if (call.name != "extract" && call.name != "date_part")
        return call.name == "%" || call.name == "mod" || call.name == "&" || call.name.starts_with("hash");
    const Const *field = constant_of(call[0], TEXTOID);
    return field != nullptr &&
           std::ranges::none_of(std::array{"epoch", "julian", "year", "isoyear"}, [&](const char *name) {
               return same_name(name, TextDatumGetCString(field->constvalue));
           });
}

Trend trend_of(const Query *query, Node *time);

Trend trend_of_column(const Query *query, const Var *column) {
    const Vector<ColumnSource> sources = sources_in(query, column);
    return sources.empty() ? Trend::grows : trend_of(sources.front().level.query, sources.front().expression);
}

// The first operand that reads a column is taken to be the time. An unknown function is assumed to keep its
// order.
Trend trend_of(const Query *query, Node *time) {
    check_stack_depth();
    if (IsA(time, Var))
        return trend_of_column(query, castNode(Var, time));
    List *operands = NIL;
    for_each_child(time, [&](Node *child) {
        operands = IsA(child, List) ? list_concat(operands, castNode(List, child)) : lappend(operands, child);
    });
    const auto all = each<Node>(operands);
    auto operand = std::ranges::find_if(all, has_column);
    if (operand == all.end() || IsA(time, CaseExpr) || IsA(time, Aggref) || IsA(time, WindowFunc))
        return Trend::grows;

    const Call call(time);
    if (call.name == "+" && is_time_type(exprType(all.back())) && has_column(all.back()))
        operand = all.end() - 1;
    if (wraps(call))
        return Trend::wraps;
    const bool is_last = operand == all.end() - 1;
    bool reverses = is_last && (call.name == "-" || call.name == "age" || call.name == "/" ||
                                (call.name == "~" && all.size() == 1));
    if (call.name == "*" || call.name == "/")
        reverses = reverses != is_negative(is_last ? all.front() : all.back());
    return reverses ? reversed(trend_of(query, *operand)) : trend_of(query, *operand);
}

Oid first_table(const Query *query) {
    while (const int rt_index = first_rt_index(query)) {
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

double size_of(const Node *amount, const Node *time) {
    if (const std::optional<int64> number = integer_value(amount))
        return static_cast<double>(*number) * (exprType(time) == DATEOID ? day : 1);
    const Const *constant = constant_of(amount, INTERVALOID);
    if (constant == nullptr)
        return 1;
    const Interval *interval = DatumGetIntervalP(constant->constvalue);
    return interval->month * month + interval->day * day +
           static_cast<double>(interval->time) / USECS_PER_SEC;
}

TimeOffset time_offset_of(const Query *query, Node *time) {
    check_stack_depth();
    time = strip_implicit_coercions(time);
    if (IsA(time, Var))
        return time_offset_of_column(query, castNode(Var, time));
    const Call call(time);
    if (const std::optional<Rounding> rounding = as_rounding(call)) {
        const TimeOffset offset = time_offset_of(query, rounding->time);
        // Rounding twice to one step changes nothing more.
        const double loss = std::max(rounding->step - offset.step, 0.0);
        return {offset.earliest - loss, offset.latest, offset.earliest_of_any_branch - loss,
                offset.step + loss};
    }
    if (list_length(call.arguments) == 1 && (call.name == "utc" || call.name.starts_with("timestamp")))
        return time_offset_of(query, call[0]);
    if (list_length(call.arguments) != 2)
        return {};
    if (call.name == "timezone")
        return time_offset_of(query, call[1]);

    const bool adds = call.name == "+" || call.name.ends_with("_add");
    if (!adds && call.name != "-" && !call.name.ends_with("_sub") && !call.name.ends_with("_subtract"))
        return {};
    const int at = call.name == "+" && IsA(folded(call[0]), Const) ? 1 : 0;
    const double amount = (adds ? 1 : -1) * size_of(call[1 - at], call[at]);
    const TimeOffset offset = time_offset_of(query, call[at]);
    return {offset.earliest + amount, offset.latest + amount, offset.earliest_of_any_branch + amount,
            offset.step};
}

bool grows_with_time(const Query *query, Node *time) {
    return trend_of(query, time) == Trend::grows;
}

bool rounds_time(const Node *node) {
    return IsA(node, FuncExpr) && as_rounding(Call(node)).has_value();
}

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
