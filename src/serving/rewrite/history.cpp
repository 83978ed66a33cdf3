#include "serving/rewrite/history.h"

extern "C" {
#include <optimizer/optimizer.h>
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

void RequestHistory::add_lookups(Vector<Lookup> &lookups) const {
    for (const WindowInput &input : inputs_) {
        for (const RowFilter &filter : input.filters) {
            Lookup &lookup = lookups.emplace_back(Lookup{empty_select(input.entry), NIL, filter.time});
            for (const RowFilter::Key &key : filter.keys)
                lookup.keys = lappend(lookup.keys, strip_implicit_coercions(key.column));
            lookup.time = strip_implicit_coercions(lookup.time);
        }
    }
}

} // namespace feature_ext::serving
