// Some columns of a feature view, made ready to answer requests.
#pragma once

#include "serving/analysis/indexes.h"
#include "serving/analysis/spine.h"

extern "C" {
#include <nodes/plannodes.h>
}

namespace feature_ext::serving {

// A column of the first table.
struct Field {
    const char *name; // null if no request can give it
    Oid type;
    int32 typmod;
    Oid collation;
    bool is_read = false;
    bool is_key = false; // every request must give it
    bool is_time = false;
    bool makes_event = true; // a request that gives it is no mere instant
};

class ServedView {
public:
    // Raises an error if the columns cannot be served. All is allocated in the current memory context.
    ServedView(Oid view, const List *columns);

    Oid view() const { return view_; }
    Oid table() const { return table_; }
    std::span<Field> fields() { return fields_; }
    std::span<const Field> fields() const { return fields_; }
    const List *outputs() const { return query_->targetList; }

    // The field that an output only repeats, or null.
    const Field *echoed_by(int output) const;

    // Whether a request can ask about a time, rather than about a row.
    bool has_instants() const { return has_instants_; }
    bool reads_milliseconds() const { return reads_milliseconds_; }

    // The views whose queries are part of this one's. The user must have the right to read them.
    const List *expanded_views() const { return expanded_views_; }
    const List *relations() const { return relations_; }

    // Expressions of the request's parameters. Which of them are NULL decides the plan.
    const List *keys() const { return key_values_; }

    PlannedStmt *plan_request(bool is_instant, const Bitmapset *null_keys) const;
    // Null if there is no such plan. See rewrite_for_batch.
    PlannedStmt *plan_batch(bool is_instant, QueryEnvironment *environment) const;

    void add_lookups(Vector<Lookup> &lookups) const;

private:
    void refuse_leaks(const List *columns) const;
    void expand_views();
    void simplify();
    void find_fields();
    void find_keys(const Spine &spine);
    void find_echoes(const Spine &spine);
    void mark_fields(const void *expression, bool Field::*flag);

    Oid view_;
    Oid table_ = InvalidOid;
    Query *query_;
    Vector<Field> fields_;
    Vector<int> echoes_; // for each output, the number of a column or 0
    List *expanded_views_ = NIL;
    List *relations_ = NIL;
    List *keys_ = NIL;
    List *key_values_ = NIL;
    bool has_instants_ = false;
    bool reads_milliseconds_ = false;
};

} // namespace feature_ext::serving
