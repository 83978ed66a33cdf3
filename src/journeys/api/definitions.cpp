// The SQL functions that make, change and drop connections and data views.
#include "definitions/options.h"
#include "journeys/api/arguments.h"
#include "journeys/api/saving.h"
#include "journeys/catalog/saved_filters.h"
#include "journeys/errors.h"
#include "journeys/query/field_path.h"
#include "journeys/query/views.h"
#include "pg/arguments.h"

extern "C" {
#include <catalog/namespace.h>
#include <tcop/utility.h>
}

using namespace feature_ext;
using namespace feature_ext::journeys;
using definitions::may_be_missing;
using definitions::may_replace;
using definitions::skips_drop;

namespace {

const char *dataview_id(FunctionCallInfo fcinfo) {
    return required_text(fcinfo, 0, "dataviewId");
}

void check_filters(const DataView &dataview) {
    for (const Json &filter : dataview.definition.items("filters")) {
        const journeys::ErrorContext context("filter", filter.text("name"));
        check_filter(dataview, filter);
    }
}

Datum drop_stored_view(FunctionCallInfo fcinfo, const char *kind, const char *name) {
    if (forget_kept(kind, name) && !name_exists(kind, name))
        PG_RETURN_VOID();
    if (!skips_drop(fcinfo, kind, name, [&] { return name_exists(kind, name); }))
        drop_view(find_view(kind, name, Access::change).view);
    PG_RETURN_VOID();
}

// As skips_drop, for a component or a filter. It also counts as missing if its data view is missing.
bool skips_drop_from_dataview(FunctionCallInfo fcinfo, const char *kind, const char *name,
                              FunctionRef<Json(const DataView &)> find) {
    const char *id = dataview_id(fcinfo);
    refuse_if_kept(DataView::kind, id);
    return may_be_missing(fcinfo) && skips_drop(fcinfo, kind, name, [&] {
               return name_exists(DataView::kind, id) && !find(DataView::find(id, Access::read)).is_null();
           });
}

// The name of the view that the call replaces, or null.
const char *replaced_view(FunctionCallInfo fcinfo, const char *kind, const char *name) {
    const char *taken = name_if_taken(kind, name);
    if (taken == nullptr || may_replace(fcinfo))
        return taken;
    if (open_view(kind, RangeVarGetRelid(split_name(taken), NoLock, false), Access::read))
        definitions::refuse_existing(kind, name);
    return nullptr;
}

const char *replaced_dataview(FunctionCallInfo fcinfo) {
    return replaced_view(fcinfo, DataView::kind, dataview_id(fcinfo));
}

Connection connection_argument(FunctionCallInfo fcinfo) {
    return Connection::find(required_text(fcinfo, 1, "connection"), Access::read);
}

void create_dataview(FunctionCallInfo fcinfo, const Json &definition) {
    adopt_filters(create_view(DataView::kind, dataview_id(fcinfo),
                              dataview_query({InvalidOid, definition, connection_argument(fcinfo)})));
}

Datum add_component(FunctionCallInfo fcinfo, const char *kind) {
    change_dataview(dataview_id(fcinfo), may_replace(fcinfo), [&](DataView &dataview) {
        Json settings = named_arguments(fcinfo, 2);
        check_component_options(settings);
        if (strcmp(kind, "dimension") == 0)
            settings = settings.with({{"keeps_type", true}});
        dataview.add_component(kind, required_text(fcinfo, 1, "id"), settings);
        if (may_replace(fcinfo))
            check_filters(dataview);
    });
    PG_RETURN_VOID();
}

// The ids of the filters in "segmentid". Ids are stored because a name may be used again after a drop.
Json filter_ids(const DataView &dataview, const Json &arguments) {
    Vector<Json> ids;
    for (const char *name : arguments.texts("segmentid"))
        ids.push_back(dataview.filter(name)["id"]);
    return Json::array(ids);
}

} // namespace

SQL_FUNCTION(feature_ext_defined_as) {
    PG_RETURN_BOOL(true);
}

SQL_FUNCTION(feature_ext_create_connection) {
    const char *name = required_text(fcinfo, 0, "name");
    // A connection has no settings to replace, and keeps its datasets.
    if (const char *taken = replaced_view(fcinfo, Connection::kind, name))
        change_connection(taken, true, [](Connection & /*connection*/) {});
    else
        create_view(Connection::kind, name, connection_query({}));
    PG_RETURN_VOID();
}

SQL_FUNCTION(feature_ext_add_event_dataset) {
    change_connection(required_text(fcinfo, 0, "connection"), may_replace(fcinfo),
                      [&](Connection &connection) {
                          connection.add_event_dataset(DatumGetObjectId(required(fcinfo, 1, "dataset")),
                                                       named_arguments(fcinfo, 2));
                      });
    PG_RETURN_VOID();
}

SQL_FUNCTION(feature_ext_add_lookup_dataset) {
    change_connection(required_text(fcinfo, 0, "connection"), may_replace(fcinfo),
                      [&](Connection &connection) {
                          connection.add_lookup_dataset(DatumGetObjectId(required(fcinfo, 1, "dataset")),
                                                        named_arguments(fcinfo, 2));
                          check_lookups(connection);
                      });
    PG_RETURN_VOID();
}

SQL_FUNCTION(feature_ext_remove_dataset) {
    const char *name = required_text(fcinfo, 0, "connection");
    const Datum dataset = required(fcinfo, 1, "dataset");
    refuse_if_kept(Connection::kind, name);
    if (may_be_missing(fcinfo) &&
        skips_drop(fcinfo, "dataset", DatumGetCString(DirectFunctionCall1(regclassout, dataset)), [&] {
            return name_exists(Connection::kind, name) &&
                   Connection::find(name, Access::read).has_dataset(DatumGetObjectId(dataset));
        }))
        PG_RETURN_VOID();
    change_connection(name, false, [&](Connection &connection) {
        connection.remove_dataset(DatumGetObjectId(dataset));
        check_lookups(connection);
    });
    PG_RETURN_VOID();
}

SQL_FUNCTION(feature_ext_refresh_connection) {
    change_connection(required_text(fcinfo, 0, "name"), false,
                      [](Connection &connection) { connection.refresh(); });
    PG_RETURN_VOID();
}

SQL_FUNCTION(feature_ext_drop_connection) {
    return drop_stored_view(fcinfo, Connection::kind, required_text(fcinfo, 0, "name"));
}

SQL_FUNCTION(feature_ext_create_dataview) {
    const Json settings = named_arguments(fcinfo, 2).with({{"kind", DataView::kind}, {"or_replace", {}}});
    if (const char *id = replaced_dataview(fcinfo)) {
        change_dataview(id, true, [&](DataView &dataview) {
            dataview.connection = connection_argument(fcinfo);
            dataview.definition = dataview.definition.with({{"name", {}}});
            for (const Json::Member &setting : settings.members())
                dataview.definition = dataview.definition.with({setting});
        });
    } else {
        create_dataview(fcinfo, settings);
    }
    PG_RETURN_VOID();
}

SQL_FUNCTION(feature_ext_import_dataview) {
    const Json imported = Json::of(required(fcinfo, 2, "definition"));
    if (!imported.is_object())
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("the definition of a data view must be a JSON object"));
    const char *id = replaced_dataview(fcinfo);
    if (id == nullptr) {
        // Create it without "security". The change below checks the definition, and whether the view may lend
        // its owner's rights.
        create_dataview(fcinfo, imported.with({{"kind", DataView::kind}, {"security", {}}}));
        id = name_if_taken(DataView::kind, dataview_id(fcinfo));
    }
    change_dataview(id, true, [&](DataView &dataview) {
        dataview.connection = connection_argument(fcinfo);
        dataview.import(imported);
        check_filters(dataview);
    });
    PG_RETURN_VOID();
}

SQL_FUNCTION(feature_ext_alter_dataview) {
    const Json arguments = named_arguments(fcinfo, 1);
    change_dataview(dataview_id(fcinfo), !arguments.members().empty(), [&](DataView &dataview) {
        for (const auto &[setting, value] : arguments.members())
            dataview.definition = dataview.definition.with(
                {{setting, strcmp(setting, "segmentid") == 0 ? filter_ids(dataview, arguments) : value}});
    });
    PG_RETURN_VOID();
}

SQL_FUNCTION(feature_ext_drop_dataview) {
    return drop_stored_view(fcinfo, DataView::kind, dataview_id(fcinfo));
}

SQL_FUNCTION(feature_ext_add_dimension) {
    return add_component(fcinfo, "dimension");
}

SQL_FUNCTION(feature_ext_add_metric) {
    return add_component(fcinfo, "metric");
}

SQL_FUNCTION(feature_ext_add_calculated_metric) {
    required(fcinfo, 2, "formula");
    return add_component(fcinfo, "metric");
}

SQL_FUNCTION(feature_ext_drop_component) {
    const char *id = required_text(fcinfo, 1, "id");
    if (skips_drop_from_dataview(fcinfo, "component", id, [&](const DataView &dataview) {
            return dataview.definition["components"][id];
        }))
        PG_RETURN_VOID();
    change_dataview(dataview_id(fcinfo), false, [&](DataView &dataview) {
        const DataView before = dataview;
        dataview.drop_component(id);
        if (const char *user = user_of_component(before, id))
            fail_in_use("component", id, user);
    });
    PG_RETURN_VOID();
}

// The filter stays personal even for the data view's owner, and may have the name of a shared filter.
SQL_FUNCTION(feature_ext_import_personal_filter) {
    PreventCommandIfReadOnly("a change to a filter");
    required(fcinfo, 2, "definition");
    const Json filter = named_arguments(fcinfo, 1).with({{"personal", true}});
    DataView dataview = DataView::find(dataview_id(fcinfo), Access::read);
    check_filter(dataview, filter);
    lock_filters(dataview.view, true);
    dataview.definition = with_personal_filters(dataview.view, dataview.definition.with({{"filters", {}}}));
    store_filter(dataview.view, dataview.add_filter(filter, true));
    PG_RETURN_VOID();
}

SQL_FUNCTION(feature_ext_drop_filter) {
    const char *name = required_text(fcinfo, 1, "segmentId");
    if (!skips_drop_from_dataview(fcinfo, "filter", name, [&](DataView dataview) {
            dataview.definition = with_personal_filters(dataview.view, dataview.definition);
            return dataview.find_filter(name);
        }))
        change_filter(dataview_id(fcinfo), [&](DataView &dataview) { dataview.drop_filter(name); });
    PG_RETURN_VOID();
}
