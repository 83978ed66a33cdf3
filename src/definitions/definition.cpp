#include "definitions/definition.h"

#include "pg/as_role.h"
#include "pg/attempt.h"
#include "pg/sql_values.h"

extern "C" {
#include <utils/builtins.h>
}

namespace feature_ext::definitions {
namespace {

// In the order of the enum.
constexpr std::array<std::string_view, 9> kind_names{"template",        "connection",      "data view",
                                                     "filter",          "feature view",    "feature service",
                                                     "default version", "derived dataset", "schedule"};

} // namespace

const char *name_of(Kind kind) {
    return kind_names[static_cast<size_t>(kind)].data();
}

std::optional<Kind> kind_named(std::string_view name) {
    const auto *found = std::ranges::find(kind_names, name);
    return found != kind_names.end() ? std::optional(static_cast<Kind>(found - kind_names.begin()))
                                     : std::nullopt;
}

// The dialect is set within the statement, because a SET before it would change how its own literals are
// read.
void Definition::add_call(const char *call, const char *dialect, const char *condition) {
    const bool is_named = strcmp(dialect, "on") != 0;
    const char *from = is_named ? psprintf("\nFROM pg_catalog.set_config('feature_ext.dialect', %s, true)",
                                           quote_literal_cstr(dialect))
                                : "";
    const char *where = condition != nullptr ? psprintf("\nWHERE %s", condition) : "";
    statements = lappend(statements, psprintf("SELECT %s%s%s", call, from, where));
    if (is_named)
        statements = lappend(statements, pstrdup(dialect_off));
}

void Definition::add_grants_and_comments() {
    const char *const commands = R"(
        WITH grants AS (
            SELECT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS grantee, is_grantable,
                   privilege_type || columns AS privilege
            FROM (SELECT '', relacl FROM pg_class WHERE oid = $1
                  UNION ALL
                  SELECT format(' (%I)', attname), attacl FROM pg_attribute
                  WHERE attrelid = $1 AND NOT attisdropped) AS part (columns, acl), aclexplode(acl)
            WHERE grantee <> $2)
        SELECT format('REVOKE ALL ON %s FROM PUBLIC', $1::regclass) COLLATE "C", 1
        WHERE $3 IN ('connection', 'data view')
          AND NOT EXISTS (SELECT FROM grants WHERE (grantee, privilege) = ('PUBLIC', 'SELECT'))
        UNION
        SELECT format('GRANT %s ON %s TO %s%s', privilege, $1::regclass, grantee,
                      CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END), 2
        FROM grants
        UNION
        SELECT format('COMMENT ON %s %s IS %L',
                      CASE WHEN objsubid > 0 THEN 'COLUMN' WHEN relkind = 'v' THEN 'VIEW' ELSE 'TABLE' END,
                      concat($1::regclass, '.' || quote_ident(attname)), description), 3
        FROM pg_description JOIN pg_class ON (classoid, objoid) = (pg_class.tableoid, pg_class.oid)
        LEFT JOIN pg_attribute ON (attrelid, attnum) = (objoid, objsubid)
        WHERE objoid = $1
        ORDER BY 2, 1)";
    for (const SqlRow &row : run_as_extension_owner(commands, {relation, owner, name_of(kind)}))
        grants_and_comments = lappend(grants_and_comments, pstrdup(row.string(0)));
}

void as_owner(const Definition &definition, FunctionRef<void()> work) {
    run_restricted_as(definition.owner, [&] {
        set_until_level_ends("feature_ext.dialect", "off");
        // ProcessGUCArray() does not take an empty array.
        if (definition.settings != NIL)
            ProcessGUCArray(DatumGetArrayTypeP(text_array(definition.settings).value.value), PGC_USERSET,
                            PGC_S_SESSION, GUC_ACTION_SAVE);
        work();
    });
}

const ErrorData *error_of(FunctionRef<void()> work) {
    ErrorData *error = attempt(CurrentMemoryContext, work);
    if (error != nullptr && error->sqlerrcode == ERRCODE_QUERY_CANCELED)
        ReThrowError(error);
    return error;
}

} // namespace feature_ext::definitions
