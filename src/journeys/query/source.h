// The FROM clause that reads a connection's events, with only the columns that have been asked for.
//
// It reads the tables, and not the connection's view. That converts each person and time, and tests them,
// which takes longer than all the rest of a report.
#pragma once

#include "journeys/catalog/connection.h"
#include "journeys/sql.h"

namespace feature_ext::journeys {

struct TypedSql {
    const char *sql;
    Oid type;
};

class EventSource {
public:
    // The person and the time. In a report, the person may be of any type that tells people apart as its
    // text would.
    static constexpr const char *person = "e.person";
    static constexpr const char *time = "e.time";

    EventSource(const Connection &connection, bool is_for_view);

    const Connection &connection() const { return connection_; }
    // The names of the datasets' other columns, in order of first appearance.
    std::span<const char *const> column_names() const { return names_; }
    // Adds a column to the FROM clause, and returns its SQL. The name is one of column_names(), or
    // "person_id", "timestamp" or "dataset_id". The type is never a domain.
    TypedSql column(const char *name);
    // Joins a lookup, unless it has been, and returns its alias.
    const char *join(size_t lookup, TypedSql matching_key);

    // The FROM and WINDOW clauses. Call these after all calls of column() and join(). The window is called w.
    const char *from() const;
    const char *window() const;

    // A query of the connection's own columns. `condition` is added to its first part.
    const char *union_query(const char *condition);

private:
    Oid merged_type(const char *name) const;
    const char *value_in(const EventDataset &dataset, const char *name) const;
    const char *select_from(const EventDataset &dataset) const;
    const char *stitched(const char *events) const;
    const char *order() const;

    const Connection &connection_;
    Vector<const char *> names_;
    Vector<const char *> tiebreaks_;
    bool is_stitched_ = false; // events get their person from their device
    bool person_is_text_;
    bool time_is_stored_; // as a timestamp with no zone

    Vector<const char *> used_;
    Vector<size_t> joined_;
    SqlList joins_{" "};
};

} // namespace feature_ext::journeys
