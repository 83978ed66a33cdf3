// A version of a feature service, as a session keeps it between requests.
#pragma once

#include "serving/catalog.h"
#include "serving/served_view.h"
#include "serving/shards/current_shard.h"
#include "serving/shards/distribution.h"

extern "C" {
#include <pgtime.h>
}

namespace feature_ext::serving {

// Those of a request's fields.
using Names = std::span<const char *const>;

// A view has a plan for each mode, each set of keys that are NULL, and each set of indexes that summarize.
struct RequestPlan {
    Mode mode;
    Bitmapset *null_keys;
    PlannedStmt *statement;
    Bitmapset *summarizing = nullptr;
};

class ViewSummaries;

// One of a service's views.
struct Part {
    ServedView view;
    Vector<int> places;               // of its outputs among the service's
    Vector<const char *> lost_fields; // of the contract, whose columns have been dropped or renamed
    Vector<RequestPlan> plans;
    std::array<ViewSummaries *, 3> summaries{}; // by mode; null until they are needed
};

// What a request gives to one part.
struct Binding {
    static constexpr int absent = -1;

    Vector<int> sources; // for each field, its place among the request's names
    Mode mode;
};

struct Reading {
    Oid event_table;          // InvalidOid for an instant
    Vector<Binding> bindings; // for each part
};

class Service {
public:
    // Locks all that the service reads, and checks the rights that the executor does not. The result lasts
    // until the end of the transaction. `version` may be null.
    static Service &open(const char *name, const char *version);
    // Likewise, and does the work with the rights that the service's requests have.
    static void serve(const char *name, const char *version, FunctionRef<void(Service &)> work);

    // For a version that is not stored yet.
    explicit Service(const ServiceVersion &definition);
    Contract fixed_contract() const;

    Oid relation() const { return relation_; }
    const char *name() const { return name_; }
    const char *version() const { return version_; }
    const Contract &contract() const { return contract_; }
    // Null if the contract has none.
    pg_tz *time_zone() const { return time_zone_; }
    // Does the work in that zone, or else in the session's.
    void in_time_zone(FunctionRef<void()> work) const;
    std::span<Part> parts() { return parts_; }
    std::span<const Part> parts() const { return parts_; }
    // The first part that has the contract's event table.
    const Part &event_part() const;
    TupleDesc features() const { return features_; }
    // Null unless it reads a Citus table.
    const Distribution *distribution() const { return distribution_; }

    // Whether an event of the table that is stored already would count twice.
    bool sees_stored_events(Oid table) const;

    // Whether a field of this name goes to any part.
    bool has_field(const char *name) const;
    const char *field_names() const;

    // Raises an error if a field is missing. A `kind` overrides the contract's. `hint` is for a missing
    // key of the event table.
    Reading read(Names names, std::optional<RequestKind> kind = {}, const char *hint = nullptr) const;
    // The first of the names that is more than a key or time of the table, or null.
    const char *event_field(Oid table, Names names) const;
    // For a request that was read as an instant: raises an error if a newer column might mean an event.
    void refuse_added_fields(Names names) const;
    // For a training set whose kind is stated nowhere: raises an error if a column that may be a label would
    // enter the features of its own row.
    void refuse_possible_labels(Names names, const Reading &reading) const;
    // Raises an error if both accept some request, and only one of them takes it for an event.
    void refuse_other_reading(const Service &other) const;
    void check_times(const Part &part, Mode mode, std::span<const NullableDatum> fields) const;

    // The fields are the parameters of the part's plans.
    PlannedStmt *plan(Part &part, Mode mode, const Bitmapset *null_keys,
                      const Bitmapset *summarizing = nullptr);
    // Writes the part's features to their places in `row`. They are in the current memory context.
    void answer(Part &part, Mode mode, ParamListInfo fields, std::span<NullableDatum> row);
    // Likewise, with a plan of the caller's.
    void answer(const Part &part, PlannedStmt *plan, ParamListInfo fields,
                std::span<NullableDatum> row) const;

    // For errors and logs.
    const char *query_text() const { return query_text_; }

private:
    friend class ServiceCache;

    void add_part(const ServiceVersion &definition, Oid view);
    void apply_contract(Part &part) const;
    void share_keys(std::span<const ViewColumn> declared);
    void choose_event_table();
    void check_view_rights() const;

    std::optional<Oid> event_table_of(Names names, std::optional<RequestKind> kind) const;
    std::optional<Oid> event_table_if_complete(Names names) const;
    Binding bind_part(const Part &part, Names names, Oid event_table, bool has_kind) const;
    void refuse_missing(const Part &part, const Field &field, Names names, bool has_kind,
                        const char *hint) const;
    void add_required_names(Mode mode, Vector<const char *> &names) const;
    Vector<const char *> indispensable_names(Names names) const;

    MemoryContext memory_ = CurrentMemoryContext;
    Oid relation_ = InvalidOid;
    const char *name_;
    const char *version_;
    Contract contract_;
    pg_tz *time_zone_;
    const char *query_text_;
    Vector<Part> parts_;
    TupleDesc features_;
    const Distribution *distribution_ = nullptr;

    // What it was made for, and from.
    Oid user_ = GetUserId();
    int64 shard_ = current_shard_id();
    bool row_security_;
    const char *search_path_;
    List *relations_ = NIL;
    List *other_objects_ = NIL; // of PlanInvalItem
    bool is_stale_ = false;
};

ParamListInfo as_parameters(std::span<const Field> fields, std::span<const NullableDatum> values);

} // namespace feature_ext::serving
