// Feature views and services are kept as views, so PostgreSQL owns, renames, dumps and protects them:
//
//     name             SELECT * FROM (query) WHERE feature_ext.feature_view('text', 'dialect', is_deployed)
//     "name@version"   SELECT features FROM views, tables WHERE feature_ext.service_contract(ROW(keys), ...)
//     "name@"          SELECT FROM "name@version"                                      -- the default version
//
// contract.h has the rest of that marker. A version that 0.1.0 made has
// feature_ext.service_version(ROW(keys)).
#pragma once

#include "dialect/dialects.h"
#include "pg/memory.h"
#include "pg/views.h"
#include "serving/contract.h"

namespace feature_ext::serving {

struct ViewSource {
    const char *sql;
    dialect::Dialect dialect;
    bool is_deployed; // DEPLOY created the view, so it is dropped with its service
};

// Reads the marker of a feature view. The result is empty for any other view.
std::optional<ViewSource> source_of(const Query *view);

Oid find_view(const char *name);
Oid create_feature_view(RangeVar *name, const Query *query, const ViewSource &source);
// Gives a feature view a new query, and keeps its owner, grants and comment. If the query is the same,
// nothing changes and no reader waits.
Oid replace_feature_view(Oid view, const Query *query, const ViewSource &source);
// Whether this is the feature view's query, however it was written.
bool has_query(Oid view, const Query *query);
// The feature view's query as PostgreSQL prints it, with the present names and their schemas.
const char *query_text_of(Oid view);
void describe_view(Oid view, const char *description);
void drop_view(Oid view);
Oid owner_of(Oid view);

struct ViewColumn {
    Oid relation;
    AttrNumber number;
    const char *name; // for a feature, its name in the service
};

struct ServiceVersion {
    const char *name;
    const char *version;
    Vector<ViewColumn> features;
    Vector<ViewColumn> keys; // of first tables
    Contract contract;
};

// Finds and locks the view of a version, or of the default version if `version` is null. Raises an error if
// there is none.
Oid find_service(const char *name, const char *version);
bool service_exists(const RangeVar *name);
// As find_service, but it gives InvalidOid for none.
Oid look_up_version(const RangeVar *name, const char *version);
// The version that a view named "service@" points to, or InvalidOid for any other view. Only the pointer is
// locked.
Oid version_pointed_at(Oid pointer);

// Raises an error unless the current user has been granted the version's view, or that of the default.
void check_service_grant(Oid view);

// Reads the definition of a version from its view. The result is empty for any other view.
std::optional<ServiceVersion> read_service(Oid view);

// The name of the service, with the schema of its version.
const char *qualified_service_name(Oid view, const char *service);

// Whether a stored version was created with the same arguments as `draft`, whose contract is not fixed yet.
bool has_same_terms(const ServiceVersion &stored, const ServiceVersion &draft);

// Stores a version. The first one becomes the default, unless DROP ... CASCADE took a default that can still
// be restored.
Oid create_service(const RangeVar *name, const ServiceVersion &service);
void promote_service(const char *name, const char *version);
// Discards the definitions that were kept after a DROP ... CASCADE, and returns whether there were any. This
// and drop_service apply to all versions if `version` is null.
bool forget_kept_service(const char *name, const char *version);
void drop_service(const char *name, const char *version);

} // namespace feature_ext::serving
