// Finds the stored events that the rows of a training set name, by primary key or by their fields.
#pragma once

#include "serving/request_store.h"
#include "serving/service.h"

namespace feature_ext::serving {

// How many stored events a request names.
enum class StoredMatch { none, one, several };

// The position of a field's name among the names, or Binding::absent. An exact match wins over one in another
// case.
int position_of(const char *name, FieldNames names);

// Whether the rows of a relation have a position.
bool has_stored_order(Oid table);

class StoredEvents {
public:
    // `names` are those of the input's columns. Raises an error if they cannot name an event.
    StoredEvents(const Service &service, Oid table, FieldNames names);

    // The table's fields, followed by the row's identity. A field that no view needs has no name, and is
    // NULL.
    std::span<const RequestField> fields() const { return fields_; }
    // Whether a column of this name means a field of the table.
    bool has_field(const char *name) const;

    // An empty store for the columns by which the input's rows are matched.
    RequestStore new_store(TupleDesc input) const;

    // Visits the event of each request, in their order.
    void for_each_match(const RequestStore &requests, ReadChange change,
                        FunctionRef<void(StoredMatch, const TupleTableSlot *)> visit) const;
    // As for_each_match, but raises an error unless each request matches exactly one event.
    void for_each_event(const RequestStore &requests, ReadChange change,
                        FunctionRef<void(const TupleTableSlot *)> visit) const;
    // The number of the first request that matches a stored event, if any. Columns that may be labels are not
    // compared.
    std::optional<int64> find_any(const RequestStore &requests, ReadChange change) const;

private:
    bool match_by_primary_key(FieldNames names);
    void match_by_fields(FieldNames names);
    bool may_be_label(size_t column) const;
    const char *hint_for_no_match() const;
    const char *condition(const RequestStore &requests, bool with_labels) const;
    void run(const char *sql, const RequestStore &requests, ReadChange change,
             FunctionRef<void(const TupleTableSlot *)> visit) const;

    const Service &service_;
    Oid table_;
    Vector<RequestField> columns_; // of the table, with what any view says of them
    Vector<RequestField> fields_;
    Vector<int> sources_;          // for each column that is compared, its position in the input
    bool has_primary_key_ = false; // the input has the table's primary key
    bool is_unique_ = false;
};

} // namespace feature_ext::serving
