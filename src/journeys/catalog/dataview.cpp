#include "journeys/catalog/dataview.h"

#include "definitions/options.h"
#include "journeys/catalog/saved_filters.h"
#include "journeys/engine/components.h"
#include "journeys/errors.h"
#include "pg/ids.h"

extern "C" {
#include <common/string.h>
#include <utils/acl.h>
#include <utils/fmgroids.h>
}

namespace feature_ext::journeys {

DataView DataView::find(const char *id, Access access) {
    refuse_if_kept(kind, id);
    const StoredView stored = find_view(kind, id, access);
    const std::optional<StoredView> source = open_view(Connection::kind, connection_of(stored), Access::read);
    if (!source)
        fail_altered(kind, stored.view);
    return {stored.view, with_shared_filters(stored.view, stored.definition), Connection::from(*source)};
}

Oid DataView::connection_of(const StoredView &stored) {
    const auto *source = reinterpret_cast<const Const *>(stored.rests_on);
    return IsA(source, Const) && source->consttype == REGCLASSOID ? DatumGetObjectId(source->constvalue)
                                                                  : InvalidOid;
}

bool DataView::lends_rights() const {
    return choose("security", definition.text_or("security", "invoker"), {"invoker", "owner"}) == 1;
}

void DataView::check_may_lend_rights() const {
    if (!has_privs_of_role(owner_of_view(connection.view), owner_of_view(view)))
        ereport(
            ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
            errmsg(
                "data view \"%s\" cannot have security \"owner\", because its connection is another role's",
                name_of_view(view)),
            errhint("That role could add any table that the data view's owner may read. Give both the same "
                    "owner."));
}

Vector<Json::Member> DataView::components() const {
    Vector<std::pair<int, Json::Member>> placed;
    for (const Json::Member &component : definition["components"].members())
        placed.emplace_back(component.second.integer("position"), component);
    std::ranges::sort(placed, {}, [](const auto &entry) { return entry.first; });
    Vector<Json::Member> ordered;
    for (const auto &[position, component] : placed)
        ordered.push_back(component);
    return ordered;
}

void DataView::add_component(const char *component_kind, const char *id, const Json &settings) {
    if (*id == '\0' || strlen(id) >= NAMEDATALEN)
        ereport(ERROR, errcode(ERRCODE_INVALID_NAME),
                errmsg("the id of a component must have 1 to %d bytes, unlike \"%s\"", NAMEDATALEN - 1, id),
                errhint("Choose a short id, and pass the path as \"field\"."));
    if (is_builtin_dimension(id) || counted_by(id) ||
        is_one_of(id, {"session_id", "event_number", "timestamp"}))
        ereport(ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
                errmsg("the id \"%s\" is built into every data view", id),
                errhint("Choose another id, and pass this one as \"field\"."));
    const Json old = definition["components"][id];
    if (!old.is_null() && !settings.flag_or("or_replace", false))
        ereport(ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
                errmsg("data view \"%s\" already has a component \"%s\"", name_of_view(view), id),
                errhint("Pass or_replace => true to replace it."));
    const Vector<Json::Member> others = components();
    const int position =
        old.integer_or("position", others.empty() ? 1 : others.back().second.integer("position") + 1);
    const Json component =
        settings.with({{"kind", component_kind}, {"position", position}, {"or_replace", {}}});
    definition = definition.with({{"components", definition["components"].with({{id, component}})}});
}

void DataView::drop_component(const char *id) {
    if (is_builtin_dimension(id) || counted_by(id))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("component \"%s\" is built in, and cannot be dropped", id));
    if (definition["components"][id].is_null())
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
                errmsg("data view \"%s\" has no component \"%s\"", name_of_view(view), id),
                errhint("%s", definitions::if_exists_hint));
    definition = definition.with({{"components", definition["components"].with({{id, Json()}})}});
}

Json DataView::find_filter(const char *name) const {
    Json found;
    for (const Json &saved : definition.items("filters")) {
        if (strcmp(saved.text("id"), name) != 0 && strcmp(saved.text("name"), name) != 0)
            continue;
        if (!found.is_null())
            ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_ALIAS),
                    errmsg("data view \"%s\" has two filters \"%s\"", name_of_view(view), name),
                    errhint("Pass the id \"%s\" or \"%s\", or rename the second with alter_filter.",
                            found.text("id"), saved.text("id")));
        found = saved;
    }
    return found;
}

Json DataView::filter(const char *name) const {
    const Json found = find_filter(name);
    if (found.is_null())
        ereport(
            ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
            errmsg("data view \"%s\" has no filter \"%s\"", name_of_view(view), name),
            errhint(
                "get_filters() lists the saved ones. filter_build saves one with create_filter => true."));
    return found;
}

Vector<Json> DataView::global_filters() const {
    Vector<Json> filters;
    for (const char *id : definition.texts("segmentid"))
        filters.push_back(filter(id)["definition"]);
    return filters;
}

void DataView::check_filter_name(const char *name, const char *own_id) const {
    if (*name == '\0')
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("a filter needs a name to be saved"));
    if (const Json other = find_filter(name); !other.is_null() && strcmp(other.text("id"), own_id) != 0)
        ereport(ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
                errmsg("data view \"%s\" already has a filter \"%s\"", name_of_view(view), name),
                *own_id == '\0' ? errhint("Pass or_replace => true to replace it.") : 0);
}

void DataView::replace_filter(const Json &filter) {
    const std::string_view id = filter.text("id");
    check_filter_name(filter.text("name"), id.data());
    Vector<Json> filters = definition.items("filters");
    std::ranges::replace_if(
        filters, [id](const Json &saved) { return saved.text("id") == id; }, filter);
    definition = definition.with({{"filters", Json::array(filters)}});
}

Json DataView::add_filter(const Json &filter, bool may_replace) {
    const char *name = filter.text_or("name", "");
    if (const Json old = find_filter(name);
        may_replace && !old.is_null() && strcmp(old.text("name"), name) == 0) {
        const Json saved = filter.with({{"id", old["id"]}, {"personal", old["personal"]}});
        replace_filter(saved.with({{"dataId", Json()}}));
        return saved;
    }
    check_filter_name(name, "");
    int number = definition.integer_or("last_filter", 0) + 1;
    while (!find_filter(psprintf("s%d", number)).is_null())
        ++number;
    const char *id = is_personal(filter) ? id_text(*DatumGetUUIDP(OidFunctionCall0(F_GEN_RANDOM_UUID)))
                                         : psprintf("s%d", number);
    const Json saved = filter.with({{"id", id}});
    Vector<Json> filters = definition.items("filters");
    filters.push_back(saved.with({{"dataId", Json()}}));
    definition = definition.with({{"filters", Json::array(filters)}, {"last_filter", number}});
    return saved;
}

void DataView::inherit_filter(const Json &filter) {
    const char *id = filter.text("id");
    if (!find_filter(id).is_null()) {
        add_filter(filter, false);
        return;
    }
    Vector<Json> filters = definition.items("filters");
    filters.push_back(filter);
    const int number = *id == 's' ? strtoint(id + 1, nullptr, 10) : 0;
    definition =
        definition.with({{"filters", Json::array(filters)},
                         {"last_filter", std::max(definition.integer_or("last_filter", 0), number)}});
}

void DataView::import(const Json &imported) {
    const DataView old = *this;
    definition = imported.with({{"kind", kind}});
    int position = components().empty() ? 0 : components().back().second.integer("position");
    for (const auto &[id, settings] : old.components()) {
        if (!imported["components"][id].is_null())
            continue;
        position = std::max(position + 1, settings.integer("position"));
        definition = definition.with(
            {{"components", definition["components"].with({{id, settings.with({{"position", position}})}})}});
    }
    Vector<Json> filters = imported.items("filters");
    for (const Json &saved : old.definition.items("filters")) {
        if (!find_filter(saved.text("name")).is_null())
            continue;
        if (const Json other = find_filter(saved.text("id")); !other.is_null())
            ereport(ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
                    errmsg("filters \"%s\" and \"%s\" would both have the id \"%s\"", saved.text("name"),
                           other.text("name"), saved.text("id")),
                    errhint("Drop the saved one, or give it the other's name with alter_filter."));
        filters.push_back(saved);
    }
    if (!filters.empty())
        definition = definition.with({{"filters", Json::array(filters)}});
    if (old.definition.integer_or("last_filter", 0) > imported.integer_or("last_filter", 0))
        definition = definition.with({{"last_filter", old.definition["last_filter"]}});
}

void DataView::drop_filter(const char *name) {
    if (find_filter(name).is_null())
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
                errmsg("data view \"%s\" has no filter \"%s\"", name_of_view(view), name),
                errhint("%s", definitions::if_exists_hint));
    const std::string_view id = filter(name).text("id");
    if (std::ranges::count(definition.texts("segmentid"), id) > 0)
        fail_in_use("filter", name, "the data view's segmentId");
    Vector<Json> filters = definition.items("filters");
    std::erase_if(filters, [id](const Json &saved) { return saved.text("id") == id; });
    definition = definition.with({{"filters", Json::array(filters)}});
}

} // namespace feature_ext::journeys
