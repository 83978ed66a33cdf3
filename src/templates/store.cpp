#include "templates/store.h"

#include "pg/ids.h"

extern "C" {
#include <utils/acl.h>
}

namespace feature_ext::templates {
namespace {

constexpr size_t longest_name = 255;

// Whether the text is a UUID in the form that PostgreSQL prints.
bool is_id(std::string_view text) {
    constexpr std::string_view pattern = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
    return std::ranges::equal(text, pattern, [](char byte, char wanted) {
        return wanted == '-' ? byte == '-' : isxdigit(static_cast<unsigned char>(byte)) != 0;
    });
}

std::optional<Template> select_template(const char *condition, std::initializer_list<SqlValue> parameters) {
    const auto rows = run_as_extension_owner(
        psprintf(
            "SELECT id, owner, name, sql, parameters, dialect FROM feature_ext.stored_templates WHERE %s",
            condition),
        parameters);
    if (rows.empty())
        return std::nullopt;
    const SqlRow &row = rows.front();
    const std::optional<dialect::Dialect> dialect = dialect::dialect_named(row.string(5));
    if (!dialect)
        ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
                errmsg("template \"%s\" has the unknown dialect \"%s\"", row.string(2), row.string(5)));
    return Template{.id = row.uuid(0),
                    .owner = DatumGetObjectId(row.datum(1)),
                    .name = row.string(2),
                    .sql = row.string(3),
                    .defaults = DatumGetJsonbP(row.datum(4)),
                    .dialect = *dialect};
}

[[noreturn]] void fail_to_find(const char *name) {
    ereport(
        ERROR, errcode(ERRCODE_UNDEFINED_OBJECT), errmsg("template \"%s\" does not exist", name),
        errhint("The view feature_ext.templates lists those that you may use. Another role's must be given "
                "by its id."));
    pg_unreachable();
}

void lock_row(const pg_uuid_t &id, const char *strength) {
    if (run_as_extension_owner(
            psprintf("SELECT FROM feature_ext.stored_templates WHERE id = $1 FOR %s", strength), {id})
            .empty())
        fail_to_find(id_text(id));
}

void check_name(const char *name) {
    if (*name == '\0' || strlen(name) > longest_name || is_id(name))
        ereport(ERROR, errcode(ERRCODE_INVALID_NAME), errmsg("invalid name for a template"),
                errdetail("A name has 1 to %zu bytes, and does not look like an id.", longest_name));
}

[[noreturn]] void fail_as_duplicate(const char *name) {
    ereport(
        ERROR, errcode(ERRCODE_DUPLICATE_OBJECT), errmsg("template \"%s\" already exists", name),
        errhint(
            "Choose another name. To replace that template, pass or_replace => true to create_template."));
    pg_unreachable();
}

} // namespace

std::optional<Template> find_template(Oid owner, const char *name) {
    return select_template("owner = $1 AND name = $2", {owner, name});
}

Template get_template(const pg_uuid_t &id) {
    const std::optional<Template> found = select_template("id = $1", {id});
    if (!found || !has_privs_of_role(GetUserId(), found->owner))
        fail_to_find(id_text(id));
    return *found;
}

Template get_template(const char *name_or_id) {
    if (is_id(name_or_id))
        return get_template(id_from_text(name_or_id));
    const std::optional<Template> found = find_template(GetUserId(), name_or_id);
    if (!found)
        fail_to_find(name_or_id);
    return *found;
}

bool template_exists(const char *name_or_id) {
    const std::optional<Template> found = is_id(name_or_id)
                                              ? select_template("id = $1", {id_from_text(name_or_id)})
                                              : find_template(GetUserId(), name_or_id);
    return found && has_privs_of_role(GetUserId(), found->owner);
}

void lock_template(const pg_uuid_t &id) {
    lock_row(id, "NO KEY UPDATE");
}

void keep_from_being_dropped(const pg_uuid_t &id) {
    lock_row(id, "KEY SHARE");
}

pg_uuid_t insert_template(const Template &saved) {
    check_name(saved.name);
    const auto rows = run_as_extension_owner(
        "INSERT INTO feature_ext.stored_templates (owner, name, sql, parameters, dialect, updated_by) "
        "VALUES ($1, $2, $3, $4, $5, pg_get_userbyid($1)) ON CONFLICT DO NOTHING RETURNING id",
        {saved.owner, saved.name, saved.sql, saved.defaults, dialect::switches_of(saved.dialect).name});
    if (rows.empty())
        fail_as_duplicate(saved.name);
    return rows.front().uuid(0);
}

void update_template(const Template &saved) {
    check_name(saved.name);
    if (select_template("owner = $1 AND name = $2 AND id <> $3", {saved.owner, saved.name, saved.id}))
        fail_as_duplicate(saved.name);
    run_as_extension_owner(
        "UPDATE feature_ext.stored_templates SET name = $2, sql = $3, parameters = $4, dialect = $5, "
        "updated_by = pg_get_userbyid($6), updated_at = now() WHERE id = $1",
        {saved.id, saved.name, saved.sql, saved.defaults, dialect::switches_of(saved.dialect).name,
         GetUserId()});
}

// Other roles' schedules do not prevent the drop, because the owner could neither see nor drop them.
void delete_template(const Template &saved) {
    // The deletion comes before the check, because it waits for any transaction that is scheduling the
    // template.
    run_as_extension_owner("DELETE FROM feature_ext.stored_templates WHERE id = $1", {saved.id});
    const auto schedules =
        run_as_extension_owner("SELECT id FROM feature_ext.stored_schedules WHERE kind = 'template' "
                               "AND target = $1 AND owner = $2 LIMIT 1",
                               {id_text(saved.id), saved.owner});
    if (!schedules.empty())
        ereport(ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
                errmsg("cannot drop template \"%s\" because it is scheduled", saved.name),
                errdetail("Schedule %s runs it.", id_text(schedules.front().uuid(0))),
                errhint("Call feature_ext.drop_schedule first."));
}

void reassign_templates(Oid owner, Oid new_owner) {
    const auto clashes =
        run_as_extension_owner("SELECT name FROM feature_ext.stored_templates WHERE owner IN ($1, $2) "
                               "GROUP BY name HAVING count(*) > 1 ORDER BY name LIMIT 1",
                               {owner, new_owner});
    if (!clashes.empty())
        ereport(ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
                errmsg("roles \"%s\" and \"%s\" both have a template \"%s\"", GetUserNameFromId(owner, false),
                       GetUserNameFromId(new_owner, false), clashes.front().string(0)),
                errhint("Rename one of them with feature_ext.alter_template."));
    run_as_extension_owner("UPDATE feature_ext.stored_templates SET owner = $2 WHERE owner = $1",
                           {owner, new_owner});
}

// Each deletion waits for a run of the template, so the marks that the run leaves are seen afterwards.
void delete_templates(Oid owner) {
    for (const SqlRow &row : run_as_extension_owner(
             "DELETE FROM feature_ext.stored_templates WHERE owner = $1 RETURNING id", {owner}))
        run_as_extension_owner("DELETE FROM feature_ext.stored_marks WHERE template_id = $1", {row.uuid(0)});
}

} // namespace feature_ext::templates
