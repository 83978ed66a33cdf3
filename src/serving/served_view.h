// Some columns of a feature view, made ready to answer requests.
#pragma once

#include "pg/function_ref.h"
#include "serving/analysis/from_chain.h"
#include "serving/analysis/indexes.h"
#include "serving/rewrite/stored_row.h"

extern "C" {
#include <nodes/params.h>
#include <nodes/plannodes.h>
}

namespace feature_ext::serving {

struct CallReplacement;
struct SummarizedCalls;

// A column of the first table, as a field of a request.
struct RequestField {
    const char *name; // null if no request can give it
    Oid type;
    int32 typmod;
    Oid collation;
    bool is_read = false;
    bool is_referenced = false; // it is read by its name, and not only as part of the whole row
    bool is_key = false;        // every request must give it
    bool is_time = false;
    bool is_lookup_key = false;
    bool makes_event = true; // it is no key or time, so a request that gives it is an event
    bool is_added = false;   // the column was added after the version was created

    bool is_lookup_time() const { return is_lookup_key && is_time_type(type); }
    // The column as a Var of varno 1. `index` counts from 0.
    Var *column(size_t index) const {
        return makeVar(1, static_cast<AttrNumber>(index + 1), type, typmod, collation, 0);
    }
};

// What a request is to one view.
enum class RequestMode {
    event,   // a new row of the first table
    instant, // a moment, which is in no frame
    lookup,  // the key of a stored row
};

// Changes how a query that is about to be planned reads its tables.
using ReadChange = FunctionRef<void(Query *)>;
inline constexpr auto reads_unchanged = [](Query * /*query*/) {};

class ServedView {
public:
    // Analyses those columns of the view, and raises an error if they cannot be served. Everything is
    // allocated in the current memory context.
    ServedView(Oid view, const List *columns);

    Oid relation() const { return view_; }
    Oid table() const { return table_; }
    std::span<RequestField> fields() { return fields_; }
    std::span<const RequestField> fields() const { return fields_; }
    Query *query() const { return query_; }
    const List *outputs() const { return query_->targetList; }

    // The field that an output only repeats, or null.
    const RequestField *field_repeated_by(int output) const;

    // The numbers of the columns whose value in an event can change that event's own features. An output that
    // only repeats a field under the field's name does not count.
    List *columns_in_own_features() const;

    // Whether a request can ask about a time, rather than about a row.
    bool has_instants() const { return has_instants_; }
    bool has_self_joins() const { return has_self_joins_; }
    // Whether a request can give the key of a stored row, from which the features are then read.
    bool has_lookup() const { return std::ranges::any_of(fields_, &RequestField::is_lookup_key); }
    RowLookup lookup() const;
    // A query with no columns, whose only range table entry is the first table.
    Query *first_table() const;
    // Whether equal requests may get different answers.
    bool is_volatile() const { return is_volatile_; }
    bool reads_milliseconds() const { return reads_milliseconds_; }

    // The views whose queries are part of this one's. The user must have the right to read them.
    const List *expanded_views() const { return expanded_views_; }
    const List *relations() const { return relations_; }

    // Which of the windows' keys are NULL in a request. Those need IS NULL in place of =, and so another
    // plan.
    Bitmapset *null_keys(ParamListInfo fields) const;

    // The times by which windows order and joins compare, as expressions over the first table as varno 1.
    const List *times() const { return times_; }
    const Var *tie_breaker() const;
    // Whether the query reads the relation, directly or through views.
    bool reads(Oid relation) const;

    void set_max_age(const Interval *max_age) { max_age_ = max_age; }

    // The window calls that event indexes can answer. See find_summarized_calls.
    Vector<SummarizedCalls> summarized_calls(RequestMode mode, int &parameters) const;
    PlannedStmt *plan_request(RequestMode mode, const Bitmapset *null_keys,
                              ReadChange change = reads_unchanged,
                              const Vector<CallReplacement> *replacements = nullptr) const;
    // A plan that answers many requests in one pass, or null if there is none. See rewrite_for_batch.
    PlannedStmt *plan_batch(RequestMode mode, QueryEnvironment *environment,
                            ReadChange change = reads_unchanged) const;

    // As plan_batch, for stored events. See rewrite_for_stored.
    PlannedStmt *plan_stored(QueryEnvironment *environment, ReadChange change) const;

    // Adds the searches that a request makes, for the advice on indexes.
    void add_lookups(Vector<IndexLookup> &lookups) const;

private:
    void refuse_leaks(const List *columns) const;
    void expand_views();
    void simplify();
    void find_fields();
    void find_keys(const FromChain &chain);
    void find_repeated_columns(const FromChain &chain);
    void output_request_time(Query *query, Node *time) const;
    void mark_fields(const void *expression, bool RequestField::*flag);

    Oid view_;
    Oid table_ = InvalidOid;
    Query *query_;
    Vector<RequestField> fields_;
    Vector<int> repeated_columns_; // for each output, the number of the column that it only repeats, or 0
    List *expanded_views_ = NIL;
    List *relations_ = NIL;
    List *keys_ = NIL;
    List *times_ = NIL;
    List *key_values_ = NIL;
    const Interval *max_age_ = nullptr;
    bool has_instants_ = false;
    bool has_self_joins_ = false;
    bool is_volatile_ = false;
    bool reads_milliseconds_ = false;
};

// Rewrites and plans a query so that rows that tie in a window keep the order of their position.
PlannedStmt *plan_serving(Query *query, std::span<const char *const> settings_off = {}, int options = 0);

} // namespace feature_ext::serving
