// Finds which stored rows the windows of a query need for one request, and restricts the query to those rows
// by conditions that an index can serve.
//
// Expressions over a window's input read it as varno 1. The request's values are expressions over the first
// table, which is also varno 1.
#pragma once

#include "serving/analysis/from_chain.h"
#include "serving/analysis/indexes.h"
#include "serving/analysis/window_extent.h"

namespace feature_ext::serving {

// Selects the rows of a window's input that have the request's keys and are not later than it.
struct RowFilter {
    struct Key {
        Node *column;
        Node *value;
        Oid equality;
    };

    // How far back one call reads, as in WindowExtent. A row must be within both `rows` and `span`.
    struct Limit {
        std::optional<int64> rows;
        Node *span;
        Node *match = nullptr; // if there is such a condition, only the rows that meet it are counted
    };

    Vector<Key> keys;
    Node *time = nullptr; // null if rows of any time are needed
    Node *now = nullptr;
    bool has_null_times = false;
    Vector<Limit> limits; // a row must be within one of them
};

// A relation that gives rows to windows: the first table, or a source of WINDOW UNION.
struct WindowInput {
    RangeTblEntry *entry;
    Vector<RowFilter> filters; // a row must meet one of them
};

// The stored rows that one request needs from each input of a chain's windows.
class RequestHistory {
public:
    explicit RequestHistory(const FromChain &chain);

    const WindowInput &table() const { return inputs_.front(); }
    std::span<const WindowInput> sources() const { return std::span(inputs_).subspan(1); }

    // The request's values by which the windows partition and order.
    List *keys() const { return keys_; }
    List *times() const { return times_; }

    void add_lookups(Vector<IndexLookup> &lookups) const;

private:
    struct Call {
        int level;
        WindowExtent extent;
        List *keys;   // expressions of the level
        List *values; // for each key; null if it is no expression of the first table
        Node *now;
        std::optional<LastMatch> match;
    };

    Call read_call(int level, const WindowFunc *function) const;
    void widen_for_stacked_windows();
    template <typename OfInput>
    void add_filter(WindowInput &input, const Call &call, const OfInput &of_input) const;
    void add_filters(const Call &call);
    WindowInput &input_of(const RangeTblEntry *entry);

    const FromChain &chain_;
    bool is_stacked_;
    Vector<Call> calls_;
    Vector<WindowInput> inputs_;
    List *keys_ = NIL;
    List *times_ = NIL;
};

// Rewrites an expression of the first table for the request's row, so that column n becomes parameter n.
Node *for_request(const Node *expression);

// Wraps `rows` in a query that keeps those that pass any of the filters. `null_keys` are the request's values
// that are NULL.
Query *restricted(Query *rows, std::span<const RowFilter> filters, const List *null_keys);

} // namespace feature_ext::serving
