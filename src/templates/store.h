// The table of templates. A name means one of the current user's own templates, so nobody can put text where
// another role will find it. An id means a template of any role whose privileges the user has.
#pragma once

#include "pg/own_sql.h"
#include "templates/script.h"

namespace feature_ext::templates {

struct Template {
    pg_uuid_t id;
    Oid owner;
    const char *name;
    const char *sql;
    Jsonb *defaults;
    dialect::Dialect dialect;

    ScriptText text() const { return {sql, {dialect, true, -1}, owner, name}; }
};

// Finds any role's template, without checking privileges.
std::optional<Template> find_template(Oid owner, const char *name);

// These raise an error unless the template exists and the user may use it.
Template get_template(const pg_uuid_t &id);
Template get_template(const char *name_or_id);

// Whether get_template would find it.
bool template_exists(const char *name_or_id);

// Waits for any other transaction that has locked or changed the template.
void lock_template(const pg_uuid_t &id);
// Keeps others from dropping the template until this transaction ends. It does not wait for a run.
void keep_from_being_dropped(const pg_uuid_t &id);

// Stores a new template, and returns the id that it is given.
pg_uuid_t insert_template(const Template &saved);
void update_template(const Template &saved);
// Raises an error if the template's owner has scheduled it.
void delete_template(const Template &saved);

// These two act on all templates of a role, for REASSIGN OWNED and DROP OWNED. They check no right.
void reassign_templates(Oid owner, Oid new_owner);
void delete_templates(Oid owner);

} // namespace feature_ext::templates
