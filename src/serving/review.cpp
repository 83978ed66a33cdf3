#include "serving/review.h"

#include "pg/names.h"
#include "serving/analysis/expansion.h"
#include "serving/analysis/leaks.h"
#include "serving/analysis/timing.h"
#include "serving/replaced_views.h"

extern "C" {
#include <utils/lsyscache.h>
}

namespace feature_ext::serving {
namespace {

bool has_feature(const Service &service, const char *name) {
    for (int at = 0; at < service.features()->natts; at++) {
        if (same_name(name, NameStr(TupleDescAttr(service.features(), at)->attname)))
            return true;
    }
    return false;
}

bool takes_only_events(const Service &service, const ServicePart &part) {
    return part.view.table() == service.contract().event_table &&
           service.contract().kind == RequestKind::event;
}

// How far the times of the first table's rows are rounded or moved back. This is 0 if the part takes only
// events, whose times are changed in the same way.
double backdating_of(const Service &service, const ServicePart &part) {
    if (takes_only_events(service, part))
        return 0;
    const Query *rows = fully_expanded(part.view.first_table(), Datasets::expanded);
    double most = 0;
    for (size_t at = 0; const RequestField &field : part.view.fields()) {
        if (field.is_time || field.is_lookup_time())
            most = std::max(most, -time_offset_of(rows, as_node(field.column(at))).earliest_of_any_branch);
        at++;
    }
    return most;
}

// The leak that all features have which the part reads from a stored row.
Leak leak_of_lookup(const Service &service, const ServicePart &part, double backdating) {
    if (!part.view.has_lookup() || takes_only_events(service, part))
        return {};
    const char *table = get_rel_name(part.view.table());
    if (part.view.lookup().time != nullptr) {
        if (backdating > 0)
            return {psprintf("reads the latest row of \"%s\", whose time is rounded or moved back", table)};
        return {};
    }
    if (part.view.table() == service.contract().event_table && !service.contract().kind)
        return {};
    return untimed_read(psprintf("looks up \"%s\" with no time condition", table));
}

struct FeatureLeak {
    const ViewColumn *feature;
    Leak leak;
};

// The leaks of each feature, except for keys and for the features in accept_leaks.
Vector<FeatureLeak> leaks_of(const Service &service, const ServiceVersion &definition) {
    Vector<FeatureLeak> found;
    for (const ServicePart &part : service.parts()) {
        const double backdating = backdating_of(service, part);
        const Vector<Leak> leaks = find_leaks(view_query(part.view.relation()), Datasets::expanded);
        const Vector<Leak> in_requests =
            find_leaks(view_query(part.view.relation()), Datasets::kept, backdating);
        const Leak of_lookup = leak_of_lookup(service, part, backdating);
        for (int output = 0; const int position : part.positions) {
            const ViewColumn &feature = definition.features[position];
            const RequestField *repeated = part.view.field_repeated_by(output++);
            if ((repeated != nullptr && (repeated->is_key || repeated->is_lookup_key)) ||
                std::ranges::any_of(each<char>(service.contract().accepted_leaks),
                                    [&](const char *name) { return same_name(name, feature.name); }))
                continue;
            Leak leak = leaks[feature.number - 1];
            leak.add(of_lookup);
            leak.add({in_requests[feature.number - 1].looks_ahead});
            // A dataset is computed in a zone of its own.
            leak.reads_time_zone = in_requests[feature.number - 1].reads_time_zone;
            // A self-join matches row for row, so it needs no time condition.
            if (part.view.has_self_joins())
                leak.untimed_reads = list_difference(
                    leak.untimed_reads, list_of(makeString(pstrdup(untimed_join_of(part.view.table())))));
            found.push_back({&feature, leak});
        }
    }
    return found;
}

struct LookAhead {
    Oid version;
    const char *feature;
    const char *reason;
};

Vector<LookAhead> look_aheads_of(std::span<const Oid> versions) {
    Vector<LookAhead> found;
    for (const Oid version : versions) {
        const std::optional<ServiceVersion> definition = read_service(version);
        if (!definition || definition->features.empty())
            continue;
        for (const auto &[feature, leak] : leaks_of(Service(*definition), *definition)) {
            if (leak.looks_ahead != nullptr)
                found.push_back({version, feature->name, leak.looks_ahead});
        }
    }
    return found;
}

// A version of 0.1.0 may look ahead already, which is no reason to refuse a change.
void refuse_new_look_aheads(std::span<const Oid> versions, std::span<const LookAhead> known) {
    for (const LookAhead &found : look_aheads_of(versions)) {
        if (std::ranges::none_of(known, [&](const LookAhead &old) {
                return old.version == found.version && strcmp(old.feature, found.feature) == 0;
            }))
            ereport(
                ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
                errmsg("the new query would make feature \"%s\" of version \"%s\" look ahead", found.feature,
                       get_rel_name(found.version)),
                errdetail("It %s. A training set would know what a request could not.", found.reason),
                errhint("Save the new query under another name, or replace that version by one that names "
                        "the feature in accept_leaks."));
    }
}

} // namespace

void review_leaks(const Service &service, const ServiceVersion &definition) {
    const Vector<FeatureLeak> leaks = leaks_of(service, definition);
    for (const auto &[feature, leak] : leaks) {
        if (leak.looks_ahead != nullptr)
            ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                    errmsg("feature \"%s\" of \"%s\" cannot be served, because it looks ahead", feature->name,
                           get_rel_name(feature->relation)),
                    errdetail("It %s. A training set would know what a request could not.", leak.looks_ahead),
                    errhint("Leave it out, or name it in accept_leaks."));
    }
    for (const auto &[feature, leak] : leaks) {
        for (const String *caution : each<String>(leak.untimed_reads))
            ereport(
                WARNING, errmsg("feature \"%s\" %s", feature->name, caution->sval),
                errhint(
                    "A training set gets today's values for it. To accept that, name it in accept_leaks."));
        if (leak.reads_time_zone && service.time_zone() == nullptr)
            ereport(WARNING,
                    errmsg("feature \"%s\" depends on the time zone of the caller's session", feature->name),
                    errhint("To give all callers the same value, create the service with time_zone."));
    }
}

void review_change(Oid dataset, FunctionRef<void()> change) {
    const Vector<Oid> versions = versions_computed_from(dataset);
    const Vector<LookAhead> known = look_aheads_of(versions);
    change();
    refuse_new_look_aheads(versions, known);
}

void review_new_query(Oid view, const Query *before, const Query *after) {
    const Vector<Oid> versions = versions_computed_from(view);
    Vector<LookAhead> known;
    with_view_query(view, before, [&] { known = look_aheads_of(versions); });
    with_view_query(view, after, [&] { refuse_new_look_aheads(versions, known); });
}

void review_contract(const Service &service) {
    const Contract &contract = service.contract();
    for (const char *name : each<char>(contract.accepted_leaks)) {
        if (!has_feature(service, name))
            ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
                    errmsg("\"%s\" in accept_leaks is not a feature of the service", name));
    }
    for (const char *name : each<char>(contract.pass_through)) {
        if (has_feature(service, name))
            ereport(ERROR, errcode(ERRCODE_DUPLICATE_COLUMN),
                    errmsg("\"%s\" in pass_through is a feature of the service", name),
                    errhint("Give the key or the feature another name."));
        if (service.has_field(name))
            ereport(ERROR, errcode(ERRCODE_DUPLICATE_COLUMN),
                    errmsg("\"%s\" in pass_through is a field of the service", name),
                    errhint("To have a field in the answer, select its column in a feature view."));
    }
    const auto has_timed_lookup = [](const ServicePart &part) {
        return std::ranges::any_of(part.view.fields(), &RequestField::is_lookup_time);
    };
    if (contract.max_age != nullptr && std::ranges::none_of(service.parts(), has_timed_lookup))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("max_age needs a view that is looked up by time"),
                errhint("Such a view has no windows, and a time in its table's primary key or in keys."));

    for (const ServicePart &part : service.parts()) {
        if (!contract.kind || takes_only_events(service, part) || part.view.has_instants() ||
            part.view.has_lookup())
            continue;
        for (const RequestField &field : part.view.fields()) {
            if (field.is_read && field.makes_event)
                ereport(ERROR, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
                        errmsg("\"%s\" reads \"%s\", but a request names no row of \"%s\"",
                               get_rel_name(part.view.relation()), field.name,
                               get_rel_name(part.view.table())),
                        errhint("Give the table a primary key, or name its key and time in keys."));
        }
    }
}

} // namespace feature_ext::serving
