#include "definitions/kept.h"

#include "definitions/owners.h"
#include "pg/extension.h"
#include "pg/own_sql.h"

extern "C" {
#include <catalog/namespace.h>
#include <tcop/utility.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::definitions {
namespace {

// Gives the name, owner, kind and bindings of each.
std::span<const SqlRow> kept_in(const char *schema, Kind kind, const char *name) {
    return run_as_extension_owner(R"(
        SELECT name, owner, kind, bindings
        FROM feature_ext.stored_dropped_definitions, parse_ident(name) AS parts
        WHERE pg_has_role($1, owner, 'USAGE') AND parts[1] = $2
          AND ((kind, parts[2]) = ($3, $4) OR
               ($3, kind, substring(parts[2] FROM '^.*@')) = ('default version', 'feature service', $4)))",
                                  {GetUserId(), schema, name_of(kind), name});
}

std::span<const SqlRow> find_kept(Kind kind, const RangeVar *name) {
    if (awaits_update())
        return {};
    if (name->schemaname != nullptr)
        return kept_in(name->schemaname, kind, name->relname);
    const List *path = fetch_search_path(true);
    for (int at = 0; at < list_length(path); at++) {
        const Oid schema = list_nth_oid(path, at);
        const std::span<const SqlRow> found = kept_in(get_namespace_name(schema), kind, name->relname);
        if (!found.empty() || OidIsValid(get_relname_relid(name->relname, schema)))
            return found;
    }
    return {};
}

} // namespace

bool forget_kept(Kind kind, const RangeVar *name) {
    const std::span<const SqlRow> found = find_kept(kind, name);
    if (found.empty())
        return false;
    PreventCommandIfReadOnly("DROP VIEW");
    for (const SqlRow &row : found)
        run_as_extension_owner(
            "DELETE FROM feature_ext.stored_dropped_definitions WHERE name = $1 AND owner = $2",
            {row.string(0), DatumGetObjectId(row.datum(1))});
    forget_waiting_filters();
    return true;
}

void refuse_if_kept(Kind kind, const RangeVar *name) {
    if (find_kept(kind, name).empty())
        return;
    const bool is_service = kind == Kind::default_version;
    ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
            errmsg("%s \"%s\" does not exist", name_of(is_service ? Kind::service_version : kind),
                   pnstrdup(name->relname, strlen(name->relname) - (is_service ? 1 : 0))),
            errdetail("A DROP ... CASCADE has taken it."),
            errhint("Call feature_ext.restore_definitions() to make it again."));
}

const char *kept_default(const RangeVar *service) {
    for (const SqlRow &row : find_kept(Kind::default_version, service)) {
        if (kind_named(row.string(2)) == Kind::default_version)
            return row.string(3);
    }
    return nullptr;
}

} // namespace feature_ext::definitions
