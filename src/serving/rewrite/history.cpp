#include "serving/rewrite/history.h"

#include "pg/query_building.h"

extern "C" {
#include <optimizer/optimizer.h>
#include <rewrite/rewriteManip.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::serving {
namespace {

// An expression of a level as one of the first table. Null if it reads a system column, which a request
// lacks.
Node *request_value(const FromChain &chain, const void *expression, int level) {
    Node *value = chain.of_table(expression, level);
    const auto is_system_column = [](Node *node) {
        return IsA(node, Var) && castNode(Var, node)->varattno < 0;
    };
    return any_node(value, is_system_column) ? nullptr : value;
}

bool has_same_rows(const RowFilter &a, const RowFilter &b) {
    return equal(a.time, b.time) && equal(a.now, b.now) &&
           std::ranges::equal(a.keys, b.keys, [](const RowFilter::Key &x, const RowFilter::Key &y) {
               return equal(x.column, y.column) && equal(x.value, y.value) && x.equality == y.equality;
           });
}

void merge(Vector<RowFilter> &filters, const RowFilter &filter) {
    const auto same =
        std::ranges::find_if(filters, [&](const RowFilter &other) { return has_same_rows(filter, other); });
    if (same == filters.end()) {
        filters.push_back(filter);
        return;
    }
    same->has_null_times = same->has_null_times || filter.has_null_times;
    same->limits.push_back(filter.limits.front());
}

bool is_integer(const Node *value) {
    const Oid type = getBaseType(exprType(value));
    return type == INT2OID || type == INT4OID || type == INT8OID;
}

// Strips an implicit cast between integers or between times. Those compare without it, and it would hide the
// column from an index.
Node *without_widening(Node *column) {
    Node *narrow = strip_implicit_coercions(column);
    const bool is_alike = is_integer(column) ? is_integer(narrow) : is_time_type(exprType(narrow));
    return is_alike ? narrow : column;
}

Node *has_key(const RowFilter::Key &key, const List *null_keys) {
    if (list_member(null_keys, key.value))
        return null_test(copy_node(key.column), IS_NULL);
    Node *value = for_request(key.value);
    if (is_integer(value))
        return builtin_operation("=", without_widening(key.column), value);
    return as_node(make_opclause(key.equality, BOOLOID, false, as_expression(copy_node(key.column)),
                                 as_expression(value), InvalidOid, exprCollation(key.column)));
}

// Hides a condition's selectivity from the planner. For a rare match it would read and sort all rows of an
// entity, which suits an average entity but not a large one.
Node *without_estimate(Node *condition) {
    auto *choice = makeNode(CoalesceExpr);
    choice->coalescetype = BOOLOID;
    choice->args = list_of(copy_node(condition), makeBoolConst(false, false));
    choice->location = -1;
    return as_node(choice);
}

// Builds the condition for one RowFilter.
class Restriction {
public:
    Restriction(const Query *rows, const RowFilter &filter, const List *null_keys)
        : rows_(rows), filter_(filter) {
        for (const RowFilter::Key &key : filter.keys)
            keys_ = lappend(keys_, has_key(key, null_keys));
        if (filter.time == nullptr || list_member(null_keys, filter.now))
            return;
        time_ = without_widening(filter.time);
        type_ = is_integer(filter.now) ? INT8OID : getBaseType(exprType(filter.now));
        now_ = coerced(for_request(filter.now), type_);
    }

    Node *condition() const {
        if (time_ == nullptr)
            return as_node(make_ands_explicit(keys_));
        Node *range = builtin_operation("<=", time_, now_);
        if (Node *first = first_time())
            range = make_and_qual(range, builtin_operation(">=", time_, first));
        if (filter_.has_null_times)
            range = as_node(make_orclause(list_of(range, null_test(copy_node(time_), IS_NULL))));
        return as_node(make_ands_explicit(lappend(list_copy(keys_), range)));
    }

private:
    // The earliest time that any call needs, or null if there is no limit.
    Node *first_time() const {
        List *times = NIL;
        int64 most_rows = -1;
        for (const RowFilter::Limit &limit : filter_.limits) {
            if (!limit.rows && limit.span == nullptr)
                return nullptr;
            if (limit.span == nullptr && limit.match == nullptr)
                most_rows = std::max(most_rows, limit.rows.value_or(0));
            else if (!limit.rows)
                times = list_append_unique(times, start_of_span(limit.span));
            else
                times = list_append_unique(times, time_of_row(limit));
        }
        return extreme(IS_LEAST, most_rows >= 0 ? lappend(times, time_of_row({most_rows, nullptr})) : times);
    }

    Node *start_of_span(Node *span) const {
        Node *from = copy_node(now_);
        // The difference must not overflow.
        if (const std::optional<int64> amount = integer_value(span))
            from =
                extreme(IS_GREATEST, list_of(from, bigint_constant(INT64_MIN + std::max<int64>(*amount, 0))));
        return coerced(builtin_operation("-", from, span), type_);
    }

    // An expression for a time that is early enough to include the limit's number of earlier rows, however
    // they tie. It is never before the start of the limit's span.
    Node *time_of_row(const RowFilter::Limit &limit) const {
        Node *earliest = limit.span != nullptr ? start_of_span(limit.span) : earliest_time(type_);
        Query *query = copy_node(rows_);
        IncrementVarSublevelsUp(as_node(query), 1, 1);
        query->targetList = NIL;
        add_output(query, coerced(copy_node(time_), type_), "time");
        add_condition(query, as_node(make_ands_explicit(
                                 lappend(copy_node(keys_), builtin_operation("<", time_, now_)))));
        if (limit.span != nullptr)
            add_condition(query, builtin_operation(">=", time_, earliest));
        if (limit.match != nullptr)
            add_condition(query, without_estimate(limit.match));
        query->sortClause = list_of(sort_key(query, time_, SORTBY_DESC));
        query->limitOffset = bigint_constant(std::max<int64>(limit.rows.value_or(0), 0));
        query->limitCount = bigint_constant(1);

        auto *link = makeNode(SubLink);
        link->subLinkType = EXPR_SUBLINK;
        link->subselect = as_node(query);
        link->location = -1;
        // The subquery gives NULL if there are fewer rows, and GREATEST then takes `earliest`.
        return extreme(IS_GREATEST, list_of(as_node(link), earliest));
    }

    const Query *rows_;
    const RowFilter &filter_;
    List *keys_ = NIL;
    Node *time_ = nullptr;
    Node *now_ = nullptr;
    Oid type_ = InvalidOid;
};

} // namespace

RequestHistory::RequestHistory(const FromChain &chain) : chain_(chain), is_stacked_(chain.stacks_windows()) {
    inputs_.push_back({chain.levels().back().entry(), {}});
    for (int level = 0; level <= chain.last_level(); level++) {
        const ChainLevel &own = chain.levels()[level];
        for (const int rt_index : source_rt_indexes(own))
            inputs_.push_back({entry_of(own.query, rt_index), {}});
        for (const WindowFunc *function : each<WindowFunc>(window_calls(own.query)))
            calls_.push_back(read_call(level, function));
    }
    for (const Call &call : calls_) {
        for (Node *value : each<Node>(call.values))
            keys_ = value != nullptr ? list_append_unique(keys_, value) : keys_;
        times_ = call.now != nullptr ? list_append_unique(times_, call.now) : times_;
    }
    if (is_stacked_)
        widen_for_stacked_windows();
    for (const Call &call : calls_)
        add_filters(call);
}

RequestHistory::Call RequestHistory::read_call(int level, const WindowFunc *function) const {
    const Query *query = chain_.levels()[level].query;
    const WindowExtent extent(query, function);
    Call call{level,
              extent,
              get_sortgrouplist_exprs(extent.window->partitionClause, query->targetList),
              NIL,
              request_value(chain_, extent.time, level),
              last_match_of(extent, function)};
    for (const Node *key : each<Node>(call.keys))
        call.values = lappend(call.values, request_value(chain_, key, level));
    return call;
}

// An upper window needs the lower ones' results for stored rows too, and each of those has its own frames.
void RequestHistory::widen_for_stacked_windows() {
    // A row with no time may be early in one window, and see all rows in another.
    const Call &first = calls_.front();
    const bool shares_time = std::ranges::all_of(calls_, [&](const Call &call) {
        return equal(call.now, first.now) &&
               call.extent.null_time_is_early == first.extent.null_time_is_early;
    });
    List *shared = keys_;
    for (const Call &call : calls_)
        shared = list_intersection(shared, call.values);
    for (Call &call : calls_) {
        call.extent.rows.reset();
        call.extent.span = nullptr;
        call.match.reset();
        call.now = shares_time ? call.now : nullptr;
        for (int at = 0; at < list_length(call.values); at++) {
            const Node *value = nth<Node>(call.values, at);
            if (value != nullptr && !IsA(value, Const) && !list_member(shared, value))
                lfirst(list_nth_cell(call.values, at)) = nullptr;
        }
    }
}

template <typename OfInput>
void RequestHistory::add_filter(WindowInput &input, const Call &call, const OfInput &of_input) const {
    RowFilter filter;
    RowFilter::Limit limit{call.extent.rows, call.extent.span};
    const LastMatch last = call.match.value_or(LastMatch{});
    if (Node *match = last.condition != nullptr ? of_input(last.condition) : nullptr)
        limit = {last.count - 1, call.extent.span, match};
    for (int at = 0; at < list_length(call.keys); at++) {
        Node *value = nth<Node>(call.values, at);
        if (value == nullptr) {
            // The newest rows of a wider group may all be in other partitions.
            limit.rows.reset();
            continue;
        }
        Node *column = of_input(nth<Node>(call.keys, at));
        if (!IsA(value, Const) || !IsA(column, Const))
            filter.keys.push_back(
                {column, value, nth<SortGroupClause>(call.extent.window->partitionClause, at)->eqop});
        // This is how a window keeps out the sources of another.
        else if (exprType(value) == BOOLOID && is_true_constant(value) != is_true_constant(column))
            return;
    }
    if (call.now != nullptr && window::time_unit_of(getBaseType(exprType(call.now)))) {
        filter.time = of_input(call.extent.time);
        filter.now = call.now;
        filter.has_null_times = call.extent.null_time_is_early && limit.span == nullptr;
    }
    filter.limits.push_back(limit);
    merge(input.filters, filter);
}

void RequestHistory::add_filters(const Call &call) {
    if (is_stacked_ || !call.extent.marked || !call.extent.marked->excludes_primary_rows)
        add_filter(inputs_.front(), call,
                   [&](const Node *value) { return chain_.of_table(value, call.level); });
    for (int at = call.level; at <= chain_.last_level() && !chain_.levels()[at].drops_sources; at++) {
        const ChainLevel &level = chain_.levels()[at];
        for (const int rt_index : source_rt_indexes(level))
            add_filter(input_of(entry_of(level.query, rt_index)), call, [&](const Node *value) {
                return in_branch(level, rt_index, chain_.lowered(value, call.level, at));
            });
    }
}

WindowInput &RequestHistory::input_of(const RangeTblEntry *entry) {
    return *std::ranges::find(inputs_, entry, &WindowInput::entry);
}

void RequestHistory::add_lookups(Vector<IndexLookup> &lookups) const {
    for (const WindowInput &input : inputs_) {
        for (const RowFilter &filter : input.filters) {
            IndexLookup &lookup =
                lookups.emplace_back(IndexLookup{empty_select(input.entry), NIL, filter.time});
            for (const RowFilter::Key &key : filter.keys)
                lookup.keys = lappend(lookup.keys, strip_implicit_coercions(key.column));
            lookup.time = strip_implicit_coercions(lookup.time);
        }
    }
}

Node *for_request(const Node *expression) {
    return replace_nodes(expression, [](Node *node) -> Node * {
        if (!IsA(node, Var))
            return nullptr;
        const Var *column = castNode(Var, node);
        auto *parameter = makeNode(Param);
        *parameter = {parameter->xpr,
                      PARAM_EXTERN,
                      column->varattno,
                      column->vartype,
                      column->vartypmod,
                      column->varcollid,
                      -1};
        return as_node(parameter);
    });
}

Query *restricted(Query *rows, std::span<const RowFilter> filters, const List *null_keys) {
    Query *query = select_all_from(rows);
    List *alternatives = list_of(makeBoolConst(false, false));
    for (const RowFilter &filter : filters)
        alternatives = lappend(alternatives, Restriction(query, filter, null_keys).condition());
    add_condition(query, as_node(makeBoolExpr(OR_EXPR, alternatives, -1)));
    return query;
}

} // namespace feature_ext::serving
