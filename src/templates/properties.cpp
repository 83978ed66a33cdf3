#include "templates/properties.h"

#include "pg/arguments.h"
#include "pg/own_sql.h"

extern "C" {
#include <catalog/pg_authid.h>
#include <commands/dbcommands.h>
#include <utils/acl.h>
}

namespace feature_ext::templates {
namespace {

// A value goes unquoted into the queries of other roles, so it must not be able to add to them.
void check_value(const char *name, std::string_view value) {
    const auto is_harmless = [](char character) {
        return is_name_character(character) || character == '-' || character == '.';
    };
    if (!std::ranges::all_of(value, is_harmless) || value.find("--") != std::string_view::npos)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("invalid value for property \"%s\"", name),
                errdetail("It may hold only letters, digits, underscores, periods and single hyphens."));
}

} // namespace

bool is_name_character(char character) {
    return IS_HIGHBIT_SET(character) || character == '_' || isalnum(character) != 0;
}

const char *property(std::string_view name) {
    const auto rows =
        run_as_extension_owner("SELECT value FROM feature_ext.stored_properties WHERE name = $1",
                               {pnstrdup(name.data(), name.size())});
    return rows.empty() ? "" : rows[0].string(0);
}

} // namespace feature_ext::templates

SQL_FUNCTION(feature_ext_set_property) {
    using namespace feature_ext;
    PreventCommandIfReadOnly("set_property()");
    if (!has_privs_of_role(GetUserId(), ROLE_PG_DATABASE_OWNER))
        aclcheck_error(ACLCHECK_NOT_OWNER, OBJECT_DATABASE, get_database_name(MyDatabaseId));
    for (int argument = 0; const std::string_view name : templates::property_names) {
        const char *value = optional_text(fcinfo, argument++);
        if (value == nullptr)
            continue;
        templates::check_value(name.data(), value);
        run_as_extension_owner("INSERT INTO feature_ext.stored_properties VALUES ($1, $2) "
                               "ON CONFLICT (name) DO UPDATE SET value = $2",
                               {name.data(), value});
    }
    PG_RETURN_VOID();
}
