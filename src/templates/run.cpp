#include "templates/run.h"

#include "dialect/setting.h"
#include "templates/interpreter.h"
#include "templates/store.h"

namespace feature_ext::templates {
namespace {

Script script_of(const char *sql) {
    return {{sql, {dialect::dialect_for_stored_text(), true, -1}, GetUserId()}, Script::Inclusions::required};
}

// Checks the form of the given values. `defaults` is nullptr for text that is not a template.
Parameters checked(Jsonb *given, Jsonb *defaults, Jsonb *must_be_used) {
    if (given != nullptr)
        check_parameter_values(given, defaults != nullptr ? RunBounds::allowed : RunBounds::refused);
    return {
        .given = given, .defaults = defaults, .used = make<UsedParameters>(), .must_be_used = must_be_used};
}

} // namespace

RunResult run_text(const char *sql, Jsonb *parameters) {
    const Parameters values = checked(parameters, nullptr, nullptr);
    return run_script(script_of(sql), &values, nullptr, nullptr);
}

RunResult run_template(const pg_uuid_t &id, Jsonb *parameters, UnusedParameters unused) {
    const Template stored = get_template(id);
    const Parameters values =
        checked(parameters, stored.defaults, unused == UnusedParameters::refused ? parameters : nullptr);
    return run_script({stored.text(), Script::Inclusions::required}, &values, &stored.id, nullptr);
}

void check_text(const char *sql, Jsonb *parameters) {
    const Parameters values = checked(parameters, nullptr, unless_restoring(parameters));
    check_script(script_of(sql), &values);
}

void check_template(const pg_uuid_t &id, Jsonb *parameters) {
    const Template stored = get_template(id);
    const Parameters values = checked(parameters, stored.defaults, unless_restoring(parameters));
    check_script({stored.text(), Script::Inclusions::required}, &values);
    check_bounds(*values.used);
}

pg_uuid_t hold_template(const char *name_or_id) {
    const pg_uuid_t id = get_template(name_or_id).id;
    keep_from_being_dropped(id);
    return id;
}

} // namespace feature_ext::templates
