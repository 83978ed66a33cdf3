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

// The names of a request's fields.
using FieldNames = std::span<const char *const>;

// A cached plan. A view has one for each mode, each set of keys that are NULL, and each set of event indexes
// that answer calls from summaries.
struct RequestPlan {
    RequestMode mode;
    Bitmapset *null_keys;
    PlannedStmt *statement;
    Bitmapset *summarizing = nullptr;
};

class ViewSummaries;

// One of a service's feature views, with the session's plans for it.
struct ServicePart {
    ServedView view;
    Vector<int> positions;            // for each output, its position among the service's features
    Vector<const char *> lost_fields; // fields of the contract whose columns have been dropped or renamed
    Vector<RequestPlan> plans;
    std::array<ViewSummaries *, 3> summaries{}; // by mode; null until they are needed
};

// What a request gives to one part.
struct Binding {
    static constexpr int absent = -1;

    Vector<int> sources; // for each field, its position among the request's names
    RequestMode mode;
};

// How a whole request is read.
struct BoundRequest {
    Oid event_table;          // InvalidOid for an instant
    Vector<Binding> bindings; // for each part
};

class Service {
public:
    // Finds a version, or the default if `version` is null. Locks all that it reads, and checks the rights
    // that the executor does not. The result lasts until the end of the transaction.
    static Service &open(const char *name, const char *version);
    // Becomes the owner if the contract says so. Then opens the version as that role, and does the work.
    static void serve(const char *name, const char *version, FunctionRef<void(Service &)> work);

    // Analyses a version without caching it. It need not be stored yet.
    explicit Service(const ServiceVersion &definition);
    // The contract to store, with the fields that the first tables have now.
    Contract fixed_contract() const;

    Oid relation() const { return relation_; }
    const char *name() const { return name_; }
    const char *version() const { return version_; }
    const Contract &contract() const { return contract_; }
    // The contract's time zone, or null if it has none.
    pg_tz *time_zone() const { return time_zone_; }
    // Does the work in the contract's time zone, or else in the session's.
    void in_time_zone(FunctionRef<void()> work) const;
    std::span<ServicePart> parts() { return parts_; }
    std::span<const ServicePart> parts() const { return parts_; }
    // The first part that has the contract's event table.
    const ServicePart &event_part() const;
    TupleDesc features() const { return features_; }
    // Where the service's Citus tables are, or null if it reads none.
    const Distribution *distribution() const { return distribution_; }

    // Whether an event of the table that is stored already would count twice.
    bool sees_stored_events(Oid table) const;

    // Whether a field of this name goes to any part.
    bool has_field(const char *name) const;
    const char *field_names() const;

    // Decides what a request with these fields is to each part. A `kind` overrides the contract's. Raises an
    // error if a field is missing, whose hint names a kind if `is_training` is set.
    BoundRequest bind_request(FieldNames names, std::optional<RequestKind> kind = {},
                              bool is_training = false) const;
    // The first name that makes an event of the table, or null if all are keys or times.
    const char *event_field(Oid table, FieldNames names) const;
    // Raises an error if a request that was read as an instant has a column that is newer than the version,
    // since its sender may have meant an event.
    void refuse_added_fields(FieldNames names) const;
    // For a training set whose kind is stated nowhere: raises an error if a column that may be a label would
    // enter the features of its own row.
    void refuse_possible_labels(FieldNames names, const BoundRequest &bound) const;
    // Raises an error if this version and `other` both accept some request, and only one takes it for an
    // event.
    void refuse_other_binding(const Service &other) const;
    // Raises an error if a time among the fields is NULL.
    void check_times(const ServicePart &part, RequestMode mode, std::span<const NullableDatum> fields) const;

    // The part's cached plan, whose parameters are the request's fields.
    PlannedStmt *plan(ServicePart &part, RequestMode mode, const Bitmapset *null_keys,
                      const Bitmapset *summarizing = nullptr);
    // Computes the part's features in the current memory context, and writes them to their positions in
    // `row`.
    void answer(ServicePart &part, RequestMode mode, ParamListInfo fields, std::span<NullableDatum> row);
    // The same, with a plan that the caller has made.
    void answer(const ServicePart &part, PlannedStmt *plan, ParamListInfo fields,
                std::span<NullableDatum> row) const;

    // The text that errors and logs show in place of a query.
    const char *query_text() const { return query_text_; }

private:
    static Service &open(Oid relation);

    friend class ServiceCache;

    void add_part(const ServiceVersion &definition, Oid view);
    void apply_contract(ServicePart &part) const;
    void share_keys(std::span<const ViewColumn> declared);
    void choose_event_table();
    void check_view_rights() const;

    std::optional<Oid> event_table_of(FieldNames names, std::optional<RequestKind> kind) const;
    std::optional<Oid> event_table_if_complete(FieldNames names) const;
    Binding bind_part(const ServicePart &part, FieldNames names, Oid event_table, bool has_kind) const;
    void refuse_missing(const ServicePart &part, const RequestField &field, FieldNames names, bool has_kind,
                        bool is_training) const;
    void add_required_names(RequestMode mode, Vector<const char *> &names) const;
    Vector<const char *> indispensable_names(FieldNames names) const;

    MemoryContext memory_ = CurrentMemoryContext;
    Oid relation_ = InvalidOid;
    const char *name_;
    const char *version_;
    Contract contract_;
    pg_tz *time_zone_;
    const char *query_text_;
    Vector<ServicePart> parts_;
    TupleDesc features_;
    const Distribution *distribution_ = nullptr;

    // The cache's key, and the objects whose change makes the service stale.
    Oid user_ = GetUserId();
    int64 shard_ = current_shard_id();
    bool row_security_;
    const char *search_path_;
    List *relations_ = NIL;
    List *other_objects_ = NIL; // of PlanInvalItem
    bool is_stale_ = false;
};

ParamListInfo as_parameters(std::span<const RequestField> fields, std::span<const NullableDatum> values);

} // namespace feature_ext::serving
