// A definition is an object that a user makes by calling the extension, such as a feature view or a template.
// This represents one as the SQL statements that make it again.
#pragma once

#include "definitions/signature.h"
#include "pg/function_ref.h"
#include "pg/nodes.h"

#include <optional>

namespace feature_ext::definitions {

// In the order in which they are made, where no dependency says otherwise.
enum class Kind {
    saved_template,
    connection,
    data_view,
    personal_filter,
    feature_view,
    service_version,
    default_version,
    dataset,
    schedule
};

const char *name_of(Kind kind);
std::optional<Kind> kind_named(std::string_view name);

inline constexpr const char *dialect_off = "SET feature_ext.dialect = off";

// The lists of text are of char *.
struct Definition {
    // Adds "SELECT call", which is parsed with the dialect off. The call reads its text in `dialect`.
    void add_call(const char *call, const char *dialect = "on", const char *condition = nullptr);
    // Adds the statements for the grants and comments of its relation.
    void add_grants_and_comments();

    Kind kind;
    const char *name; // qualified and quoted, if it is a relation
    Oid owner;
    Oid relation = InvalidOid;
    List *settings = NIL; // name=value
    List *statements = NIL;
    List *grants_and_comments = NIL;
    Json filters = Json::list({}); // the shared ones of a data view
    List *reads = NIL;             // the OIDs of relations that must be made first
};

// Whether one of the statements in grants_and_comments grants to or revokes from PUBLIC.
inline bool concerns_public(std::string_view statement) {
    return statement.ends_with(" PUBLIC");
}

// Does the work with the definition's settings and its owner's rights, and keeps it from changing the
// session. An error leaves it to the end of the (sub)transaction to restore both.
void as_owner(const Definition &definition, FunctionRef<void()> work);

// Does the work in a subtransaction, and returns its error if it fails. A cancel is raised.
const ErrorData *error_of(FunctionRef<void()> work);

} // namespace feature_ext::definitions
