#include "templates/marks.h"

#include "pg/extension.h"
#include "pg/nodes.h"
#include "pg/sql_values.h"

extern "C" {
#include <utils/lsyscache.h>
}

namespace feature_ext::templates {
namespace {

JsonbValue json_string(const char *text) {
    JsonbValue value{.type = text != nullptr ? jbvString : jbvNull, .val{}};
    if (text != nullptr)
        value.val.string = {static_cast<int>(strlen(text)), pstrdup(text)};
    return value;
}

// The constant parameters as a JSON object of strings, because clients pass the same number as 1 or as "1".
Jsonb *constants_of(const UsedParameters &used) {
    JsonbParseState *state = nullptr;
    pushJsonbValue(&state, WJB_BEGIN_OBJECT, nullptr);
    for (const UsedParameter &parameter : used) {
        if (parameter.kind != ParameterKind::constant)
            continue;
        JsonbValue name = json_string(parameter.name);
        JsonbValue value = json_string(parameter.text);
        pushJsonbValue(&state, WJB_KEY, &name);
        pushJsonbValue(&state, WJB_VALUE, &value);
    }
    return JsonbValueToJsonb(pushJsonbValue(&state, WJB_END_OBJECT, nullptr));
}

// SQL for those members of `parameters` that `mark_per` names.
constexpr const char *key_expression =
    "(SELECT coalesce(jsonb_object_agg(member, value), '{}') "
    "FROM jsonb_each(parameters) AS members (member, value) WHERE member = ANY (mark_per))";

// SQL for a name of `mark_per` that `parameters` lacks.
constexpr const char *missing_expression =
    "(SELECT min(member) FROM unnest(mark_per) AS member WHERE (parameters ? member) IS NOT TRUE)";

void forget_dropped_tables(const pg_uuid_t &template_id) {
    run_as_extension_owner("DELETE FROM feature_ext.stored_marks WHERE template_id = $1 "
                           "AND NOT EXISTS (SELECT FROM pg_class WHERE oid = relation)",
                           {template_id});
}

} // namespace

TemplateMarks::TemplateMarks(const pg_uuid_t &template_id, const UsedParameters &used)
    : template_id_(template_id) {
    require_update("reading a table since a template's last run");
    const auto rows = run_as_extension_owner(psprintf(R"(
        SELECT %s, parameters, %s
        FROM (SELECT mark_per, $2 - mark_ignores AS parameters FROM feature_ext.stored_templates WHERE id = $1) AS run)",
                                                      key_expression, missing_expression),
                                             {template_id, constants_of(used)});
    if (rows.empty())
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT), errmsg("the template was dropped while it ran"));
    if (const char *unused = rows[0].string(2))
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_PARAMETER),
                errmsg("the template keeps a mark for each value of $%s, but does not use that parameter",
                       unused),
                errhint("Name its parameters, without the $, with feature_ext.set_template_marks."));
    key_ = DatumGetJsonbP(rows[0].datum(0));
    parameters_ = DatumGetJsonbP(rows[0].datum(1));
}

// A parameter that the mark lacks is no conflict: the template has gained it since, or the mark is older than
// the recording of values.
std::optional<int64> TemplateMarks::find(Oid table) const {
    const auto rows = run_as_extension_owner(R"(
        SELECT snapshot_id, member, (parameters -> member)::text, ($4 -> member)::text
        FROM feature_ext.stored_marks
        LEFT JOIN jsonb_object_keys($4) AS member ON parameters -> member <> $4 -> member
        WHERE template_id = $1 AND relation = $2 AND key = $3
        ORDER BY member LIMIT 1)",
                                             {template_id_, table, key_, parameters_});
    if (rows.empty())
        return std::nullopt;
    const SqlRow &mark = rows[0];
    if (const char *name = mark.string(1))
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("the template last read table \"%s\" with another value of $%s", get_rel_name(table),
                       name),
                errdetail(
                    "It was %s, and is %s now. This run would never get the rows that earlier runs left out.",
                    mark.string(2), mark.string(3)),
                errhint("For a mark per value, call feature_ext.set_template_marks(template, per => '{%s}'). "
                        "If the parameter selects no rows, give ignoring => '{%s}' instead.",
                        name, name));
    return DatumGetInt64(mark.datum(0));
}

void TemplateMarks::move(Oid table, std::optional<int64> from, int64 to) const {
    forget_dropped_tables(template_id_);
    // The lock does not keep out a run that this one has started itself.
    if (run_as_extension_owner(R"(
            INSERT INTO feature_ext.stored_marks AS mark VALUES ($1, $2, $3, $5, $6)
            ON CONFLICT (template_id, relation, key) DO UPDATE SET snapshot_id = $3, parameters = $6
            WHERE mark.snapshot_id = $4 RETURNING true)",
                               {template_id_, table, bigint(to), bigint(from), key_, parameters_})
            .empty())
        ereport(ERROR, errcode(ERRCODE_INVALID_RECURSION),
                errmsg("a run of the template inside this one has read the same new rows"),
                errhint("A template that uses SNAPSHOT SINCE LAST RUN must not run itself."));
}

// Each mark stays with the values that it was set with.
void set_mark_parameters(const pg_uuid_t &template_id, const List *per, const List *ignored) {
    for (const std::string_view name : each<char>(per)) {
        if (std::ranges::count(each<char>(ignored), name) > 0)
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("parameter $%s cannot both have its own marks and be ignored",
                           pnstrdup(name.data(), name.size())));
    }
    forget_dropped_tables(template_id);
    for (const SqlRow &row : run_as_extension_owner(psprintf(R"(
            SELECT relation::text, min(missing)
            FROM (SELECT relation, %s AS new_key, %s AS missing
                  FROM feature_ext.stored_marks, (SELECT $2) AS given (mark_per)
                  WHERE template_id = $1) AS mark
            GROUP BY relation, new_key HAVING count(*) > 1 OR min(missing) IS NOT NULL)",
                                                             key_expression, missing_expression),
                                                    {template_id, text_array(per)})) {
        if (const char *name = row.string(1))
            ereport(
                ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("it is not known for which value of $%s the template has read table %s", name,
                       row.string(0)),
                errhint("First run it once with the value that it has had so far, while the parameter is not "
                        "ignored. Or start over with feature_ext.forget_last_run."));
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("the template's marks for table %s cannot be merged", row.string(0)),
                errhint("Remove all but one, or all, with feature_ext.forget_last_run."));
    }
    run_as_extension_owner(
        psprintf("UPDATE feature_ext.stored_marks SET key = %s FROM (SELECT $2) AS given (mark_per) "
                 "WHERE template_id = $1",
                 key_expression),
        {template_id, text_array(per)});
    run_as_extension_owner(
        "UPDATE feature_ext.stored_templates SET mark_per = $2, mark_ignores = $3 WHERE id = $1",
        {template_id, text_array(per), text_array(ignored)});
}

void forget_marks(const pg_uuid_t &template_id) {
    run_as_extension_owner("DELETE FROM feature_ext.stored_marks WHERE template_id = $1", {template_id});
}

void forget_marks(const pg_uuid_t &template_id, Jsonb *values) {
    check_parameter_values(values, RunBounds::refused);
    if (run_as_extension_owner(R"(
            DELETE FROM feature_ext.stored_marks
            WHERE template_id = $1
              AND parameters @> (SELECT jsonb_object_agg(member, value) FROM jsonb_each_text($2) AS given (member, value))
            RETURNING true)",
                               {template_id, values})
            .empty())
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
                errmsg("the template has no mark with these parameters"),
                errhint("The view feature_ext.template_marks lists its marks."));
}

} // namespace feature_ext::templates
