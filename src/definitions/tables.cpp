#include "definitions/tables.h"

#include "datasets/query.h"
#include "pg/query_reading.h"
#include "pg/sql_values.h"
#include "pg/time_zone.h"
#include "templates/tags.h"

extern "C" {
#include <utils/builtins.h>
}

namespace feature_ext::definitions {
namespace {

// A stored zone has PostgreSQL's name, such as <+08>-08, in which the sign of an offset is POSIX's.
const char *zone_argument(const char *stored) {
    const std::string_view name = stored;
    if (name.starts_with('<') && name.find('>') != std::string_view::npos)
        return pnstrdup(stored + 1, name.find('>') - 1);
    const int west = offset_named(name).value_or(0);
    if (west == 0)
        return stored;
    return psprintf("%c%02d:%02d", west > 0 ? '-' : '+', abs(west) / SECS_PER_HOUR,
                    abs(west) % SECS_PER_HOUR / SECS_PER_MINUTE);
}

Json with_zone_argument(const Json &row) {
    return row.with({{"time_zone", zone_argument(row.text("time_zone"))}});
}

// A template may have ceased to use one of the stored values, which a new definition would be refused for.
void allow_unused_parameters(Definition &definition, const Json &saved) {
    if (!saved["parameters"].members().empty())
        definition.settings = lappend(definition.settings, pstrdup("check_function_bodies=off"));
}

void add_templates(Vector<Definition> &definitions) {
    for (const SqlRow &row : run_as_extension_owner(R"(
            SELECT owner, to_jsonb(saved) FROM feature_ext.stored_templates AS saved
            WHERE owner IN (SELECT oid FROM pg_roles) AND pg_has_role($1, owner, 'USAGE')
            ORDER BY owner::text COLLATE "C", name)",
                                                    {GetUserId()})) {
        const Json saved = Json::of(row.datum(1));
        Definition definition{Kind::saved_template, saved.text("name"), DatumGetObjectId(row.datum(0))};
        allow_unused_parameters(definition, saved);
        definition.add_call(call_of("create_template", saved), saved.text("dialect"));
        if (!saved.items("mark_per").empty() || !saved.items("mark_ignores").empty())
            definition.add_call(
                call_of("set_template_marks", Json::object({{"template", saved["name"]},
                                                            {"per", saved["mark_per"]},
                                                            {"ignoring", saved["mark_ignores"]}})));
        definitions.push_back(definition);
    }
}

// The dataset's query is only text, and may no longer be valid.
List *relations_read_by(Oid table) {
    List *relations = NIL;
    error_of([&] {
        if (const std::optional<datasets::Dataset> dataset = datasets::find_dataset(table))
            datasets::as_owner(*dataset, [&] {
                const datasets::SavedQuery &saved = dataset->definition;
                relations = relations_read(datasets::prepare_query(
                    templates::expand_tags(saved.query, saved.dialect), saved.dialect));
            });
    });
    return relations;
}

void add_datasets(Vector<Definition> &definitions) {
    for (const SqlRow &row : run_as_extension_owner(R"(
            SELECT relation, dataset.owner, settings, upstream, to_jsonb(schedule.*) || to_jsonb(dataset)
            FROM feature_ext.readable_datasets AS dataset
            JOIN feature_ext.stored_datasets USING (relation)
            JOIN feature_ext.stored_schedules AS schedule USING (relation)
            WHERE pg_has_role($1, dataset.owner, 'USAGE')
              AND relation IN (SELECT oid FROM pg_class WHERE relpersistence <> 't')
            ORDER BY name COLLATE "C")",
                                                    {GetUserId()})) {
        const Json saved = with_zone_argument(Json::of(row.datum(4)));
        const Oid table = DatumGetObjectId(row.datum(0));
        Definition definition{Kind::dataset, saved.text("name"), DatumGetObjectId(row.datum(1)), table,
                              strings_in(DatumGetArrayTypeP(row.datum(2)), "settings")};
        definition.reads = list_concat(relations_read_by(table), oids_in(row.datum(3)));
        definition.add_call(call_of("create_derived_dataset", saved), saved.text("dialect"));
        if (!saved.flag_or("enabled", true))
            definition.add_call(
                psprintf("feature_ext.disable_schedule(schedule_id) FROM "
                         "feature_ext.derived_datasets WHERE relation = %s::pg_catalog.regclass",
                         quote_literal_cstr(definition.name)));
        definition.add_grants_and_comments();
        definitions.push_back(definition);
    }
}

// or_replace knows a schedule by its template and parameters. Of several that share those, each is made only
// if it is missing.
void add_schedules(Vector<Definition> &definitions) {
    for (const SqlRow &row : run_as_extension_owner(R"(
            SELECT schedule.owner, to_jsonb(schedule.*) || jsonb_build_object('template', name),
                   CASE WHEN saved.owner <> schedule.owner THEN
                       format('(SELECT id::text FROM feature_ext.templates WHERE owner = %L::regrole AND name = %L)',
                              saved.owner, name) END,
                   CASE WHEN count(*) OVER (PARTITION BY schedule.owner, target, schedule.parameters) > 1 THEN
                       format('NOT EXISTS (SELECT FROM feature_ext.schedules AS s JOIN feature_ext.templates AS t '
                              'ON t.id = template_id WHERE (s.owner, t.name, s.parameters, schedule, time_zone) = '
                              '(%L::regrole, %L, %L, %L, %L))',
                              schedule.owner, name, schedule.parameters, schedule, time_zone) END
            FROM feature_ext.stored_schedules AS schedule
            JOIN feature_ext.stored_templates AS saved ON (kind, target) = ('template', saved.id::text)
            WHERE schedule.owner IN (SELECT oid FROM pg_roles) AND pg_has_role($1, schedule.owner, 'USAGE')
              AND pg_has_role($1, saved.owner, 'USAGE')
            ORDER BY schedule.owner::text COLLATE "C", name, schedule.parameters, schedule COLLATE "C",
                     time_zone COLLATE "C")",
                                                    {GetUserId()})) {
        const Json saved = with_zone_argument(Json::of(row.datum(1)));
        Definition definition{Kind::schedule, saved.text("template"), DatumGetObjectId(row.datum(0))};
        definition.settings = lappend(NIL, psprintf("search_path=%s", saved.text("search_path")));
        allow_unused_parameters(definition, saved);
        const char *call = call_of("schedule_template", saved.with({{"or_replace", row.is_null(3)}}),
                                   {"template", row.string(2)});
        if (!saved.flag_or("enabled", true))
            call = psprintf("feature_ext.disable_schedule(%s)", call);
        // A template is read in its own dialect.
        definition.add_call(call, "on", row.string(3));
        definitions.push_back(definition);
    }
}

// One whose owner may no longer read the data view could not be saved again.
void add_personal_filters(Vector<Definition> &definitions) {
    for (const SqlRow &row : run_as_extension_owner(R"(
            SELECT owner, filter || jsonb_build_object('dataviewid', name)
            FROM feature_ext.stored_filters
            JOIN pg_class ON pg_class.oid = dataview JOIN pg_namespace ON pg_namespace.oid = relnamespace,
                 concat(nspname, '.', relname) AS name
            WHERE owner IN (SELECT oid FROM pg_roles) AND pg_has_role($1, owner, 'USAGE')
              AND relpersistence <> 't' AND has_table_privilege(owner, dataview, 'SELECT')
            ORDER BY owner::text COLLATE "C", name COLLATE "C", filter ->> 'name' COLLATE "C")",
                                                    {GetUserId()})) {
        const Json saved = Json::of(row.datum(1));
        Definition definition{Kind::personal_filter, saved.text("name"), DatumGetObjectId(row.datum(0))};
        definition.add_call(call_of("import_personal_filter", saved));
        definitions.push_back(definition);
    }
}

} // namespace

void add_definitions_in_tables(Vector<Definition> &definitions) {
    add_templates(definitions);
    add_datasets(definitions);
    add_schedules(definitions);
    add_personal_filters(definitions);
}

} // namespace feature_ext::definitions
