#include "definitions/views.h"

#include "dialect/select_text.h"
#include "journeys/catalog/dataview.h"
#include "journeys/catalog/saved_filters.h"
#include "pg/extension.h"
#include "pg/own_sql.h"
#include "pg/query_reading.h"
#include "pg/scoped_value.h"
#include "pg/sql_text.h"
#include "pg/tables.h"
#include "serving/catalog.h"

extern "C" {
#include <utils/builtins.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::definitions {
namespace {

using journeys::Connection;
using journeys::DataView;

const char *schema_of(Oid relation) {
    return get_namespace_name(get_rel_namespace(relation));
}

// The session's search path was not stored, so this has the schemas of all that the view uses.
const char *search_path_of(Oid view) {
    return run_as_extension_owner(R"(
        SELECT string_agg(schema, ', ' ORDER BY rank, schema COLLATE "C")
        FROM (SELECT schema, min(rank) AS rank
              FROM (SELECT object.schema,
                           CASE WHEN refclassid <> 'pg_class'::regclass THEN 3
                                WHEN object.schema = quote_ident($2) THEN 1 ELSE 2 END
                    FROM pg_rewrite JOIN pg_depend ON (classid, objid) = (pg_rewrite.tableoid, pg_rewrite.oid),
                         pg_identify_object(refclassid, refobjid, 0) AS object
                    WHERE ev_class = $1 AND refobjid <> $1
                    UNION ALL
                    SELECT quote_ident($3), 3) AS used (schema, rank)
              GROUP BY schema) AS schemas)",
                                  {view, schema_of(view), installation_schema("a feature view")})[0]
        .string(0);
}

void add_feature_view(Definition &definition, TableNaming naming) {
    const Oid view = definition.relation;
    serving::ViewSource source = serving::source_of(stored_view_query(view)).value_or(serving::ViewSource{});
    definition.settings = lappend(NIL, psprintf("search_path=%s", search_path_of(view)));
    if (naming == TableNaming::present) {
        // The text as written is used only if it still gives the view's query, under any TimeZone and
        // DateStyle. A rename, a new column under SELECT *, or a literal that leaves its zone or date order
        // open changes its meaning.
        const auto holds_with = [&](const char *zone, const char *date_style) {
            bool holds = false;
            error_of([&] {
                as_owner(definition, [&] {
                    set_until_level_ends("TimeZone", zone);
                    set_until_level_ends("DateStyle", date_style);
                    holds = serving::has_query(view, dialect::analyse_select(source.sql, source.dialect));
                });
            });
            return holds;
        };
        if (!holds_with("UTC", "ISO, MDY") || !holds_with("9", "ISO, DMY"))
            with_value(DateStyle, USE_ISO_DATES, [&] {
                source = {serving::query_text_of(view), dialect::Dialect::on, false};
            });
    }
    definition.add_call(
        call_of("create_feature_view", Json::object({{"name", definition.name}, {"sql", source.sql}})),
        dialect::switches_of(source.dialect).name);
}

// An expression that finds the event table by its position among the first tables of the views, which unlike
// its name survives a rebuild.
const char *event_table_by_position(const serving::Contract &contract, const Json &terms) {
    List *tables = NIL;
    for (const serving::ContractField &field : contract.fields) {
        tables = list_append_unique_oid(tables, field.table);
        if (field.table == contract.event_table)
            break;
    }
    return call_of("first_table", terms.with({{"number", list_length(tables)}}));
}

void add_service_version(Definition &definition, TableNaming naming) {
    const Oid view = definition.relation;
    const serving::ServiceVersion service = serving::read_service(view).value_or(serving::ServiceVersion{});
    const serving::Contract &contract = service.contract;
    Json terms;
    with_value(IntervalStyle, INTSTYLE_POSTGRES, [&] {
        terms = Json::of(run_as_extension_owner("SELECT to_jsonb(columns) || to_jsonb(terms) FROM "
                                                "feature_ext.service_columns($1) AS columns, "
                                                "feature_ext.service_terms($1) AS terms",
                                                {view})[0]
                             .datum(0));
    });
    terms = terms.with({{"name", serving::qualified_service_name(view, service.name)},
                        {"version", service.version},
                        {"table_fields", serving::table_fields_of(contract)},
                        {"event_table", contract.is_event_table_named ? terms["event_table"] : Json()}});
    if (contract.owner_search_path != nullptr)
        definition.settings = lappend(NIL, psprintf("search_path=%s", contract.owner_search_path));
    const bool is_by_position = contract.is_event_table_named && naming == TableNaming::as_written;
    definition.add_call(
        call_of("create_feature_service", terms,
                {"event_table", is_by_position ? event_table_by_position(contract, terms) : nullptr}));
}

void add_default_version(Definition &definition) {
    const Oid version = serving::version_pointed_at(definition.relation);
    char *service = get_rel_name(version);
    char *mark = strrchr(service, '@');
    *mark = '\0';
    definition.add_call(call_of(
        "promote_feature_service",
        Json::object({{"name", serving::qualified_service_name(version, service)}, {"version", mark + 1}})));
}

// A view's name as the functions of journeys take it: qualified, but not quoted.
const char *journeys_name(Oid view) {
    return psprintf("%s.%s", schema_of(view), get_rel_name(view));
}

std::optional<journeys::StoredView> stored_view(const char *kind, Oid view) {
    return journeys::open_view(kind, view, journeys::Access::read);
}

const char *column_name(const journeys::SourceTable &table, const char *field) {
    return field != nullptr ? get_attname(table.relation, table.column_named(field)->number, false) : nullptr;
}

const char *path_of(const journeys::EventDataset &dataset, const journeys::EventDataset::Key &key) {
    const char *column = get_attname(dataset.relation, key.column, false);
    if (key.members.empty())
        return column;
    SqlList path(".");
    path.add(quote_identifier(column));
    for (const char *member : key.members)
        path.add(quote_identifier(member));
    return path.text();
}

// The name that a table will have once a tool has rebuilt it. dbt gives the old table a suffix. Another tool
// is assumed to have renamed it if a different table now has the name of the dataset.
const char *name_after_rebuild(const journeys::SourceTable &table) {
    constexpr std::string_view suffix = "__dbt_backup";
    const char *present = get_rel_name(table.relation);
    const size_t length = strlen(present);
    // dbt cuts a long name short.
    if (std::string_view(present).ends_with(suffix) && length < NAMEDATALEN - 1)
        return pnstrdup(present, length - suffix.size());
    return OidIsValid(get_relname_relid(table.name, get_rel_namespace(table.relation))) ? table.name
                                                                                        : present;
}

// Maps the columns that have been renamed to their fields. Null if there is none.
Json renamed_fields(const journeys::SourceTable &table) {
    Vector<Json::Member> fields;
    for (const journeys::SourceTable::Column &column : table.columns) {
        const char *present = get_attname(table.relation, column.number, false);
        if (strcmp(present, column.name) != 0)
            fields.emplace_back(present, column.name);
    }
    return fields.empty() ? Json() : Json::object(fields);
}

void add_connection(Definition &definition, const journeys::StoredView &stored, TableNaming naming) {
    const Connection connection = Connection::from(stored, NoLock);
    const char *name = journeys_name(stored.view);
    const auto arguments_of = [&](const journeys::SourceTable &table, const Json &settings) {
        const char *dataset =
            naming == TableNaming::as_written ? name_after_rebuild(table) : get_rel_name(table.relation);
        return settings.with({{"connection", name},
                              {"name", strcmp(dataset, table.name) != 0 ? table.name : nullptr},
                              {"fields", renamed_fields(table)},
                              {"dataset", quote_qualified_identifier(schema_of(table.relation), dataset)}});
    };
    definition.add_call(call_of("create_connection", stored.definition.with({{"name", name}})));
    for (size_t at = 0; const Json &settings : stored.definition.items("datasets")) {
        const journeys::EventDataset &dataset = connection.datasets[at++];
        definition.add_call(call_of(
            "add_event_dataset",
            arguments_of(dataset, settings)
                .with({{"person_id", path_of(dataset, dataset.person)},
                       {"ts", path_of(dataset, dataset.time)},
                       {"tiebreak", column_name(dataset, dataset.tiebreak)},
                       {"device_id", dataset.device ? path_of(dataset, *dataset.device) : nullptr}})));
    }
    for (size_t at = 0; const Json &settings : stored.definition.items("lookups")) {
        const journeys::LookupDataset &lookup = connection.lookups[at++];
        definition.add_call(
            call_of("add_lookup_dataset",
                    arguments_of(lookup, settings).with({{"key", column_name(lookup, lookup.key)}})));
    }
}

// A data view is imported as one JSON document. Calls of add_dimension and the like could not give a filter
// its id, or a component that 0.1.0 stored its type.
void add_data_view(Definition &definition, const journeys::StoredView &stored) {
    const Oid connection = DataView::connection_of(stored);
    if (get_rel_name(connection) == nullptr)
        journeys::fail_altered(DataView::kind, stored.view);
    const Json whole = journeys::with_shared_filters(stored.view, stored.definition);
    definition.filters = Json::array(whole.items("filters"));
    const char *pretty = TextDatumGetCString(DirectFunctionCall1(jsonb_pretty, whole.datum()));
    definition.add_call(call_of(
        "import_dataview",
        Json::object({{"dataviewid", journeys_name(stored.view)}, {"connection", journeys_name(connection)}}),
        {"definition", quote_literal_cstr(pretty)}));
}

} // namespace

std::optional<Kind> kind_of_view(Oid view) {
    if (get_rel_relkind(view) != RELKIND_VIEW)
        return std::nullopt;
    if (serving::source_of(stored_view_query(view)))
        return Kind::feature_view;
    if (serving::read_service(view))
        return Kind::service_version;
    if (OidIsValid(serving::version_pointed_at(view)))
        return Kind::default_version;
    if (stored_view(Connection::kind, view))
        return Kind::connection;
    return stored_view(DataView::kind, view) ? std::optional(Kind::data_view) : std::nullopt;
}

Definition definition_of_view(Oid view, Kind kind, TableNaming naming) {
    Definition definition{kind, qualified_table_name(view), serving::owner_of(view), view};
    if (kind == Kind::feature_view)
        add_feature_view(definition, naming);
    else if (kind == Kind::service_version)
        add_service_version(definition, naming);
    else if (kind == Kind::default_version)
        add_default_version(definition);
    else if (const auto connection = stored_view(Connection::kind, view))
        add_connection(definition, *connection, naming);
    else if (const auto dataview = stored_view(DataView::kind, view))
        add_data_view(definition, *dataview);
    definition.add_grants_and_comments();
    return definition;
}

} // namespace feature_ext::definitions
