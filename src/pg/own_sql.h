// Runs SQL with the rights of the extension's owner, for the extension's own tables, which users cannot
// touch. For the user's rights, see commands.h.
#pragma once

#include "pg/postgres.h"

#include <initializer_list>

extern "C" {
#include <datatype/timestamp.h>
#include <utils/jsonb.h>
#include <utils/uuid.h>
}

namespace feature_ext {

// The value of $1, $2 and so on. A null pointer is NULL.
struct SqlValue {
    SqlValue(Oid type, NullableDatum value) : type(type), value(value) {}
    SqlValue(Oid type, Datum datum) : SqlValue(type, not_null(datum)) {}
    SqlValue(const char *text);
    SqlValue(const pg_uuid_t &id) : SqlValue(UUIDOID, PointerGetDatum(&id)) {}
    SqlValue(const Jsonb *json) : SqlValue(JSONBOID, {PointerGetDatum(json), json == nullptr}) {}
    SqlValue(Oid object) : SqlValue(OIDOID, ObjectIdGetDatum(object)) {}
    SqlValue(int number) : SqlValue(INT4OID, Int32GetDatum(number)) {}

    Oid type;
    NullableDatum value;
};

// One row of a result. Columns count from 0.
struct SqlRow {
    bool is_null(int column) const { return values[column].isnull; }
    Datum datum(int column) const { return values[column].value; }
    const pg_uuid_t &uuid(int column) const { return *DatumGetUUIDP(datum(column)); }
    // A text column as a C string, or a null pointer for NULL.
    const char *string(int column) const;

    const NullableDatum *values;
};

// Runs one statement as the owner of schema feature_ext, with only pg_catalog on the search path, so the
// caller must have checked the user's rights. Whatever the isolation level, it sees all that has committed.
// The rows are in the current memory context, and not toasted.
std::span<const SqlRow> run_as_extension_owner(const char *sql,
                                               std::initializer_list<SqlValue> parameters = {});

// The same, but it sees only what the active snapshot does.
std::span<const SqlRow> read_as_extension_owner(const char *sql,
                                                std::initializer_list<SqlValue> parameters = {});

// As run_as_extension_owner, for a utility statement that names a user's object by its OID, which the user
// cannot swap for another meanwhile.
void run_utility_as_extension_owner(Node *command);

Oid extension_owner();

struct SavedRole {
    Oid user;
    int restrictions;
    int settings_level;
};

SavedRole become_extension_owner();
void restore_role(const SavedRole &saved);

// Does the work with the role and the search path of run_as_extension_owner. After an error, the end of the
// transaction or subtransaction restores them.
template <typename Work>
void as_extension_owner(const Work &work) {
    const SavedRole saved = become_extension_owner();
    work();
    restore_role(saved);
}

// Changes a setting until AtEOXact_GUC closes the level that the caller opened with NewGUCNestLevel.
void set_until_level_ends(const char *setting, const char *value);

} // namespace feature_ext
