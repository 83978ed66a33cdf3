#include "journeys/catalog/saved_filters.h"

#include "journeys/catalog/stored_view.h"
#include "pg/extension.h"
#include "pg/own_sql.h"
#include "pg/tables.h"

extern "C" {
#include <storage/lmgr.h>
}

namespace feature_ext::journeys {

Json with_shared_filters(Oid view, const Json &definition) {
    if (awaits_update())
        return definition;
    const std::span<const SqlRow> rows = run_as_extension_owner(R"(
        SELECT filter, coalesce(substring(id FROM '^s([0-9]{1,9})$')::int, 0) FROM feature_ext.stored_filters
        WHERE dataview = $1 AND owner IS NULL ORDER BY 2)",
                                                                {view});
    if (rows.empty())
        return definition;
    Vector<Json> filters = definition.items("filters");
    for (const SqlRow &row : rows) {
        const Json filter = Json::of(row.datum(0));
        const auto old = std::ranges::find(filters, std::string_view(filter.text("id")),
                                           [](const Json &other) { return other.text("id"); });
        (old != filters.end() ? *old : filters.emplace_back()) = filter;
    }
    const int last = std::max(definition.integer_or("last_filter", 0), DatumGetInt32(rows.back().datum(1)));
    return definition.with({{"filters", Json::array(filters)}, {"last_filter", last}});
}

Json with_personal_filters(Oid view, const Json &definition) {
    if (awaits_update())
        return definition;
    Vector<Json> filters = definition.items("filters");
    for (const SqlRow &row : run_as_extension_owner(R"(
            SELECT filter FROM feature_ext.stored_filters WHERE dataview = $1 AND owner = $2
            ORDER BY filter ->> 'name' COLLATE "C")",
                                                    {view, GetUserId()}))
        filters.push_back(Json::of(row.datum(0)));
    return definition.with({{"filters", Json::array(filters)}});
}

bool is_personal(const Json &filter) {
    return filter.flag_or("personal", false);
}

void lock_filters(Oid view, bool personal) {
    LockDatabaseObject(view, personal ? GetUserId() : InvalidOid, 0, ExclusiveLock);
}

void store_filter(Oid view, const Json &filter) {
    run_as_extension_owner(
        "INSERT INTO feature_ext.stored_filters (dataview, owner, id, filter) "
        "VALUES ($1, nullif($2, 0), $3, $4) ON CONFLICT (dataview, id) DO UPDATE SET filter = $4",
        {view, is_personal(filter) ? GetUserId() : InvalidOid, filter.text("id"),
         DatumGetJsonbP(filter.datum())});
}

void delete_filter(Oid view, const Json &filter) {
    run_as_extension_owner("DELETE FROM feature_ext.stored_filters WHERE dataview = $1 AND id = $2",
                           {view, filter.text("id")});
}

void pass_filters_on(Oid view, Oid replacement) {
    if (awaits_update())
        return;
    run_as_extension_owner("DELETE FROM feature_ext.stored_filters WHERE dataview = $1 AND owner IS NULL",
                           {view});
    if (replacement != view)
        run_as_extension_owner("UPDATE feature_ext.stored_filters SET dataview = $2 WHERE dataview = $1",
                               {view, replacement});
}

void release_filters(Oid view, const char *name, Oid owner) {
    run_as_extension_owner(
        "DELETE FROM feature_ext.stored_filters WHERE dataview = $1 AND (owner IS NULL OR $2 IS NULL)",
        {view, name});
    run_as_extension_owner("UPDATE feature_ext.stored_filters SET dataview = NULL, dropped_dataview = $2, "
                           "dropped_owner = $3 WHERE dataview = $1",
                           {view, name, owner});
}

void adopt_filters(Oid view) {
    if (!awaits_update())
        run_as_extension_owner(
            "UPDATE feature_ext.stored_filters SET dataview = $1, dropped_dataview = NULL, "
            "dropped_owner = NULL WHERE dropped_dataview = $2 AND dropped_owner = $3",
            {view, qualified_table_name(view), owner_of_view(view)});
}

} // namespace feature_ext::journeys
