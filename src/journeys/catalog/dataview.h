// A data view. Its view rests on that of its connection. Its definition has the arguments of create_dataview
// and alter_dataview, and:
//
//   components   by id: the arguments of add_dimension or add_metric, their "kind", and their "position".
//                A dimension without "keeps_type" is from version 0.1.0, and its column is text.
//   filters      an array of what filter_build returned. find() adds the shared ones of saved_filters.h.
//   last_filter  the number in the id of the newest, which is never used again
#pragma once

#include "journeys/catalog/connection.h"

namespace feature_ext::journeys {

struct DataView {
    static constexpr const char *kind = "data view";

    static DataView find(const char *id, Access access);
    static Oid connection_of(const StoredView &stored);

    // Whether the data view reads the tables with its owner's rights.
    bool lends_rights() const;
    // Raises an error if another role owns the connection, and so could choose which tables are read.
    void check_may_lend_rights() const;

    // The dimensions and metrics, in the order in which they were added.
    Vector<Json::Member> components() const;
    void add_component(const char *component_kind, const char *id, const Json &settings);
    // The caller must check that nothing uses the component.
    void drop_component(const char *id);

    // These find a saved filter by id or name. If there is none, find_filter gives null and filter raises an
    // error.
    Json find_filter(const char *name) const;
    Json filter(const char *name) const;
    // The definitions of the filters that apply to every report.
    Vector<Json> global_filters() const;
    // Adds a filter, and returns it with its id. If it replaces a filter of the same name, it takes over that
    // id.
    Json add_filter(const Json &filter, bool may_replace);
    // Replaces the filter that has the same id.
    void replace_filter(const Json &filter);
    void drop_filter(const char *name);

    // Replaces the definition, but keeps the components and filters that the imported one lacks.
    void import(const Json &imported);

    // Adds a filter of an earlier data view, with its id if that is free.
    void inherit_filter(const Json &filter);

    void check_filter_name(const char *name, const char *own_id) const;

    Oid view;
    Json definition;
    Connection connection;
};

} // namespace feature_ext::journeys
