// Finds a field, such as product[].warranty[].revenue, among the columns and lookups of a connection.
#pragma once

#include "journeys/query/source.h"

namespace feature_ext::journeys {

// Where a field is, from which its binding is made. engine/fields.h describes the members.
struct FieldSource {
    const char *input; // an expression
    const char *type;
    Oid sql_type;
    Vector<Json> within;
    Vector<const char *> lookups; // expressions
};

FieldSource find_field(EventSource &source, const char *path);
// The value of a field that lies in no array.
TypedSql field_value(EventSource &source, const char *path);
// Goes into a composite or JSON value, by one name after another.
TypedSql member_of(TypedSql value, std::span<const char *const> members);
FieldSource field_from(TypedSql value);
// Raises an error unless each lookup's matching key can be found.
void check_lookups(const Connection &connection);

} // namespace feature_ext::journeys
