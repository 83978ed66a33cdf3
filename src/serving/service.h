// A version of a feature service, as a session keeps it between requests.
#pragma once

#include "serving/served_view.h"

namespace feature_ext::serving {

// One of a service's views, with its plans.
struct Part {
    struct Plan {
        bool is_instant;
        Bitmapset *null_keys;
        PlannedStmt *statement;
    };

    ServedView view;
    Vector<int> places; // of its outputs among the service's
    Vector<Plan> plans;
};

// What a request gives to one part.
struct Binding {
    static constexpr int absent = -1;

    Vector<int> sources; // for each field, its place among the request's names
    bool is_instant;
};

class Service {
public:
    // Locks all that the service reads, and checks the rights that the executor does not. The result lasts
    // until the end of the transaction. `version` may be null.
    static Service &open(const char *name, const char *version);

    const char *name() const { return name_; }
    std::span<Part> parts() { return parts_; }
    TupleDesc features() const { return features_; }

    // Whether a field of this name goes to any part.
    bool has_field(const char *name) const;
    const char *field_names() const;

    // Raises an error if a field is missing.
    Binding bind(const Part &part, std::span<const char *const> names) const;
    void check_times(const Part &part, std::span<const NullableDatum> fields) const;

    // Writes the part's features to their places in `row`. They are in the current memory context.
    void answer(Part &part, bool is_instant, std::span<const NullableDatum> fields,
                std::span<NullableDatum> row);

    PlannedStmt *plan(Part &part, bool is_instant, const Bitmapset *null_keys);

    // For errors and logs.
    const char *query_text() const { return query_text_; }

private:
    friend class ServiceCache;

    explicit Service(Oid relation);
    void share_keys(std::span<const char *const> declared);

    MemoryContext memory_ = CurrentMemoryContext;
    Oid relation_;
    const char *name_;
    const char *query_text_;
    Vector<Part> parts_;
    TupleDesc features_;

    // What it was made for, and from.
    Oid user_ = GetUserId();
    bool row_security_;
    const char *search_path_;
    List *relations_ = NIL;
    List *other_objects_ = NIL; // of PlanInvalItem
    bool is_stale_ = false;
};

} // namespace feature_ext::serving
