// Some columns of a feature view, made ready to answer requests.
#pragma once

#include "pg/function_ref.h"
#include "serving/analysis/indexes.h"
#include "serving/analysis/spine.h"
#include "serving/rewrite/stored_row.h"

extern "C" {
#include <nodes/params.h>
#include <nodes/plannodes.h>
}

namespace feature_ext::serving {

struct Replacement;
struct SummarizedCalls;

// A column of the first table.
struct Field {
    const char *name; // null if no request can give it
    Oid type;
    int32 typmod;
    Oid collation;
    bool is_read = false;
    bool is_referenced = false; // it is read by its name, and not only as part of the whole row
    bool is_key = false;        // every request must give it
    bool is_time = false;
    bool is_lookup_key = false;
    bool makes_event = true; // a request that gives it is no mere instant
    bool is_added = false;   // it is newer than the contract

    bool is_lookup_time() const { return is_lookup_key && is_time_type(type); }
    // As a column of item 1.
    Var *column(size_t index) const {
        return makeVar(1, static_cast<AttrNumber>(index + 1), type, typmod, collation, 0);
    }
};

// What a request is to one view.
enum class Mode {
    event,   // a new row of the first table
    instant, // a moment, which is in no frame
    lookup,  // the name of a stored row
};

// Changes how a query that is about to be planned reads its tables.
using ReadChange = FunctionRef<void(Query *)>;
inline constexpr auto reads_unchanged = [](Query * /*query*/) {};

class ServedView {
public:
    // Raises an error if the columns cannot be served. All is allocated in the current memory context.
    ServedView(Oid view, const List *columns);

    Oid view() const { return view_; }
    Oid table() const { return table_; }
    std::span<Field> fields() { return fields_; }
    std::span<const Field> fields() const { return fields_; }
    Query *query() const { return query_; }
    const List *outputs() const { return query_->targetList; }

    // The field that an output only repeats, or null.
    const Field *echoed_by(int output) const;

    // The numbers of the columns whose value in an event can change that event's own features. An output that
    // only repeats a field under the field's name does not count.
    List *columns_in_own_features() const;

    // Whether a request can ask about a time, rather than about a row.
    bool has_instants() const { return has_instants_; }
    bool has_twins() const { return has_twins_; }
    // Whether a request can name a stored row instead.
    bool has_lookup() const { return std::ranges::any_of(fields_, &Field::is_lookup_key); }
    RowLookup lookup() const;
    // A query with no columns, whose item 1 is the first table.
    Query *first_table() const;
    // Whether equal requests may get different answers.
    bool is_volatile() const { return is_volatile_; }
    bool reads_milliseconds() const { return reads_milliseconds_; }

    // The views whose queries are part of this one's. The user must have the right to read them.
    const List *expanded_views() const { return expanded_views_; }
    const List *relations() const { return relations_; }

    // Which of the windows' keys are NULL decides the plan.
    Bitmapset *null_keys(ParamListInfo fields) const;

    // Expressions of the first table, which is item 1.
    const List *times() const { return times_; }
    const Var *tie_breaker() const;
    // At any depth.
    bool reads(Oid relation) const;

    void set_max_age(const Interval *max_age) { max_age_ = max_age; }

    // See find_summarized_calls.
    Vector<SummarizedCalls> summarized_calls(Mode mode, int &parameters) const;
    PlannedStmt *plan_request(Mode mode, const Bitmapset *null_keys, ReadChange change = reads_unchanged,
                              const Vector<Replacement> *replacements = nullptr) const;
    // Null if there is no such plan. See rewrite_for_batch.
    PlannedStmt *plan_batch(Mode mode, QueryEnvironment *environment,
                            ReadChange change = reads_unchanged) const;

    // Likewise. See rewrite_for_stored.
    PlannedStmt *plan_stored(QueryEnvironment *environment, ReadChange change) const;

    void add_lookups(Vector<Lookup> &lookups) const;

private:
    void refuse_leaks(const List *columns) const;
    void expand_views();
    void simplify();
    void find_fields();
    void find_keys(const Spine &spine);
    void find_echoes(const Spine &spine);
    void echo_request_time(Query *query, Node *time) const;
    void mark_fields(const void *expression, bool Field::*flag);

    Oid view_;
    Oid table_ = InvalidOid;
    Query *query_;
    Vector<Field> fields_;
    Vector<int> echoes_; // for each output, the number of a column or 0
    List *expanded_views_ = NIL;
    List *relations_ = NIL;
    List *keys_ = NIL;
    List *times_ = NIL;
    List *key_values_ = NIL;
    const Interval *max_age_ = nullptr;
    bool has_instants_ = false;
    bool has_twins_ = false;
    bool is_volatile_ = false;
    bool reads_milliseconds_ = false;
};

// Plans a query whose ties count in the order of their position.
PlannedStmt *plan_serving(Query *query, std::span<const char *const> settings_off = {}, int options = 0);

} // namespace feature_ext::serving
