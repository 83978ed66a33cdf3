// The SQL functions of templates, and raise_error.
#include "definitions/options.h"
#include "dialect/setting.h"
#include "pg/arguments.h"
#include "pg/sql_values.h"
#include "templates/interpreter.h"
#include "templates/store.h"

using namespace feature_ext;
using namespace feature_ext::templates;

namespace {

// The template must use each of `new_defaults`. Pass nullptr for defaults that are stored or checked already.
void check_before_saving(const Template &saved, Jsonb *new_defaults) {
    check_parameter_values(saved.defaults, RunBounds::allowed);
    const Script script(saved.text(), Script::Inclusions::if_saved);
    if (script.steps().empty())
        ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR), errmsg("template \"%s\" has no statement", saved.name));
    const Parameters parameters{.defaults = saved.defaults,
                                .may_be_missing = true,
                                .used = make<UsedParameters>(),
                                .must_be_used = unless_restoring(new_defaults)};
    check_script(script, &parameters);
}

pg_uuid_t template_argument(FunctionCallInfo fcinfo) {
    return get_template(required_text(fcinfo, 0, "template")).id;
}

// Locks the template that the first argument names, and reads it after any concurrent run or change has
// ended.
Template locked_template(FunctionCallInfo fcinfo) {
    const pg_uuid_t id = template_argument(fcinfo);
    lock_template(id);
    return get_template(id);
}

// Replaces a template in place. It keeps its id, and so its marks and schedules.
pg_uuid_t replace(const Template &old, Template saved) {
    if (strcmp(old.sql, saved.sql) == 0 && old.dialect == saved.dialect &&
        compareJsonbContainers(&old.defaults->root, &saved.defaults->root) == 0)
        return old.id;
    saved.id = old.id;
    lock_template(saved.id);
    update_template(saved);
    // Only now can a template that includes itself be noticed.
    check_before_saving(saved, nullptr);
    return saved.id;
}

} // namespace

SQL_FUNCTION(feature_ext_create_template) {
    const Template saved{.id = {},
                         .owner = GetUserId(),
                         .name = required_text(fcinfo, 0, "name"),
                         .sql = required_text(fcinfo, 1, "sql"),
                         .defaults = DatumGetJsonbP(required(fcinfo, 2, "parameters")),
                         .dialect = dialect::dialect_for_stored_text()};
    check_before_saving(saved, saved.defaults);
    const std::optional<Template> old =
        definitions::may_replace(fcinfo) ? find_template(saved.owner, saved.name) : std::nullopt;
    PG_RETURN_UUID_P(make<pg_uuid_t>(old ? replace(*old, saved) : insert_template(saved)));
}

SQL_FUNCTION(feature_ext_alter_template) {
    Template saved = locked_template(fcinfo);
    if (!PG_ARGISNULL(1)) {
        saved.sql = required_text(fcinfo, 1, "sql");
        saved.dialect = dialect::dialect_for_stored_text();
    }
    if (!PG_ARGISNULL(2))
        saved.defaults = PG_GETARG_JSONB_P(2);
    if (!PG_ARGISNULL(3))
        saved.name = required_text(fcinfo, 3, "name");
    update_template(saved);
    check_before_saving(saved, PG_ARGISNULL(2) ? nullptr : saved.defaults);
    PG_RETURN_VOID();
}

SQL_FUNCTION(feature_ext_drop_template) {
    const char *name = required_text(fcinfo, 0, "template");
    if (definitions::skips_drop(fcinfo, "template", name, [&] { return template_exists(name); }))
        PG_RETURN_VOID();
    const Template saved = locked_template(fcinfo);
    forget_marks(saved.id);
    delete_template(saved);
    PG_RETURN_VOID();
}

SQL_FUNCTION(feature_ext_forget_last_run) {
    const pg_uuid_t id = locked_template(fcinfo).id;
    if (PG_NARGS() > 1)
        forget_marks(id, DatumGetJsonbP(required(fcinfo, 1, "parameters")));
    else
        forget_marks(id);
    PG_RETURN_VOID();
}

SQL_FUNCTION(feature_ext_set_template_marks) {
    const List *per = strings_in(DatumGetArrayTypeP(required(fcinfo, 1, "per")), "per");
    const List *ignored = strings_in(DatumGetArrayTypeP(required(fcinfo, 2, "ignoring")), "ignoring");
    set_mark_parameters(locked_template(fcinfo).id, per, ignored);
    PG_RETURN_VOID();
}

SQL_FUNCTION(feature_ext_run_template) {
    const RunResult outcome =
        run_template(template_argument(fcinfo), DatumGetJsonbP(required(fcinfo, 1, "parameters")),
                     UnusedParameters::refused);
    if (outcome.selected_count)
        ereport(NOTICE, errmsg("the rows of the template's SELECT were discarded"),
                errhint("Have the template write them to a table."));
    PG_RETURN_VOID();
}

SQL_FUNCTION(feature_ext_raise_error) {
    ereport(ERROR, errcode(ERRCODE_RAISE_EXCEPTION),
            errmsg_internal("%s", PG_ARGISNULL(0) ? "raise_error was called"
                                                  : required_text(fcinfo, 0, "message")));
    pg_unreachable();
}
