// restore_definitions and forget_definitions, which act on the definitions that dropped.cpp has kept.
#include "definitions/bindings.h"
#include "definitions/dropped.h"
#include "definitions/owners.h"
#include "definitions/views.h"
#include "journeys/api/saving.h"
#include "journeys/catalog/dataview.h"
#include "journeys/query/views.h"
#include "pg/arguments.h"
#include "pg/commands.h"
#include "pg/names.h"
#include "pg/sql_values.h"
#include "pg/tables.h"
#include "serving/catalog.h"
#include "serving/request_log.h"

extern "C" {
#include <catalog/namespace.h>
#include <funcapi.h>
#include <tcop/utility.h>
#include <utils/acl.h>
#include <utils/lsyscache.h>
}

#include <tuple>

namespace feature_ext::definitions {
namespace {

struct KeptDefinition {
    Definition definition;
    const char *bindings;
    Oid old_view;
    TimestampTz dropped_at;
    const char *status = nullptr; // null until it is restored or superseded
    const ErrorData *error = nullptr;
};

// A role's attributes are not inherited, so to run as it takes the right to SET ROLE.
bool may_act_as(Oid role) {
#if PG_VERSION_NUM >= 160000
    return member_can_set_role(GetUserId(), role);
#else
    return is_member_of_role(GetUserId(), role);
#endif
}

List *strings_of(const SqlRow &row, int column) {
    return strings_in(DatumGetArrayTypeP(row.datum(column)), "a kept definition");
}

// The kept definitions that the current user may restore. They are locked, so that of two sessions only one
// restores each.
Vector<KeptDefinition> own_kept_definitions() {
    Vector<KeptDefinition> all;
    for (const SqlRow &row : run_as_extension_owner(R"(
            SELECT name, owner, kind, settings, statements, grants_and_comments, bindings, filters, old_view,
                   dropped_at
            FROM feature_ext.stored_dropped_definitions
            WHERE owner IN (SELECT oid FROM pg_roles) AND pg_has_role($1, owner, 'USAGE')
            ORDER BY name, owner FOR UPDATE)",
                                                    {GetUserId()})) {
        const std::optional<Kind> kind = kind_named(row.string(2));
        const Oid owner = DatumGetObjectId(row.datum(1));
        if (kind && may_act_as(owner))
            all.push_back({{*kind, row.string(0), owner, InvalidOid, strings_of(row, 3), strings_of(row, 4),
                            strings_of(row, 5), Json::of(row.datum(7))},
                           row.string(6),
                           DatumGetObjectId(row.datum(8)),
                           DatumGetTimestampTz(row.datum(9))});
    }
    std::ranges::sort(all, {}, [](const KeptDefinition &kept) {
        return std::tuple(kept.definition.kind, std::string_view(kept.definition.name),
                          kept.definition.owner);
    });
    return all;
}

Oid relation_named(const char *name) {
    return RangeVarGetRelid(parse_name(name), AccessShareLock, true);
}

// Runs a GRANT or COMMENT, and only warns if its role or column is gone.
void grant_or_comment(const char *statement) {
    if (const ErrorData *error = error_of([&] { run_as_user(statement); })) {
        if (error->sqlerrcode != ERRCODE_UNDEFINED_OBJECT && error->sqlerrcode != ERRCODE_UNDEFINED_COLUMN)
            ReThrowError(const_cast<ErrorData *>(error));
        ereport(WARNING, errmsg("skipping %s", statement), errdetail_internal("%s", error->message));
    }
}

// Default privileges, and the grant that a new data view has, must not widen what the owner had allowed.
void restore_grants_and_comments(const Definition &definition, Oid view) {
    for (const SqlRow &row : run_as_extension_owner(R"(
            SELECT DISTINCT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END
            FROM pg_class, aclexplode(relacl) WHERE oid = $1 AND grantee <> relowner)",
                                                    {view}))
        run_as_user(psprintf("REVOKE ALL ON %s FROM %s", definition.name, row.string(0)));
    for (const char *statement : each<char>(definition.grants_and_comments))
        grant_or_comment(statement);
}

// The name of the view that points at the default version of this version's service.
const char *name_of_default(const char *version) {
    const RangeVar *name = parse_name(version);
    const char *mark = strrchr(name->relname, '@');
    return quote_qualified_identifier(name->schemaname, pnstrdup(name->relname, mark - name->relname + 1));
}

void create(const KeptDefinition &kept) {
    const Definition &definition = kept.definition;
    // A service's first version becomes its default, but only the one that was the default may.
    const char *pointer =
        definition.kind == Kind::service_version ? name_of_default(definition.name) : nullptr;
    const bool lacks_default = pointer != nullptr && !OidIsValid(relation_named(pointer));
    for (const char *statement : each<char>(definition.statements)) {
        // The statement before it has changed the dialect only until this level of settings ends.
        if (strcmp(statement, dialect_off) == 0)
            set_until_level_ends("feature_ext.dialect", "off");
        else
            run_as_user(statement);
    }
    if (lacks_default && OidIsValid(relation_named(pointer)))
        serving::drop_view(relation_named(pointer));

    const Oid view = RangeVarGetRelid(parse_name(definition.name), NoLock, false);
    if (strcmp(bindings_of(view, definition.kind), kept.bindings) != 0)
        ereport(
            ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            definition.kind == Kind::service_version
                ? errmsg("its views now have other queries or primary keys than it served")
                : errmsg("its text now means other tables, columns or times than it did"),
            definition.kind == Kind::service_version
                ? errhint("Bring the old ones back, or add another version, promote it and drop this one.")
                : errhint("Restore it with the TimeZone and DateStyle that it was made with, or create "
                          "it again."));
    restore_grants_and_comments(definition, view);
}

// As with or_replace, a definition that was made again gets the grants of the kept one, and a comment that it
// lacks.
void inherit_grants_and_comments(const Definition &kept, Oid view) {
    const auto is_comment = [](std::string_view statement) { return statement.starts_with("COMMENT"); };
    Definition present{kept.kind, kept.name, kept.owner, view};
    present.add_grants_and_comments();
    const bool has_comment = std::ranges::any_of(each<char>(present.grants_and_comments), is_comment);
    // A grant to PUBLIC was harmless while readers needed rights of their own, but not if the new view lends
    // its owner's.
    const bool lends_rights = kept.kind == Kind::data_view && !journeys::is_security_invoker(view);
    for (const char *statement : each<char>(kept.grants_and_comments)) {
        if (is_comment(statement) ? !has_comment : !(lends_rights && concerns_public(statement)))
            grant_or_comment(statement);
    }
}

void inherit_filters(const Definition &kept, Oid view) {
    journeys::change_dataview(journeys::name_of_view(view), true, [&](journeys::DataView &dataview) {
        for (const Json &filter : kept.filters.items()) {
            if (!dataview.find_filter(filter.text("name")).is_null())
                continue;
            if (const ErrorData *error = error_of([&] { journeys::check_filter(dataview, filter); }))
                ereport(
                    ERROR, errcode(error->sqlerrcode),
                    errmsg("its filter \"%s\" does not fit the new data view: %s", filter.text("name"),
                           error->message),
                    errhint("Add what the filter needs, or discard it with feature_ext.forget_definitions."));
            dataview.inherit_filter(filter);
        }
    });
}

// Returns the status.
const char *restore(const KeptDefinition &kept) {
    const Definition &definition = kept.definition;
    const Oid present = relation_named(definition.name);
    if (!OidIsValid(present))
        create(kept);
    else if (kind_of_view(present) != definition.kind || serving::owner_of(present) != definition.owner)
        ereport(ERROR, errcode(ERRCODE_DUPLICATE_OBJECT), errmsg("its name is taken"));
    else
        inherit_grants_and_comments(definition, present);
    const Oid view = relation_named(definition.name);
    if (definition.kind == Kind::data_view)
        inherit_filters(definition, view);
    if (definition.kind == Kind::service_version &&
        strcmp(bindings_of(view, definition.kind), kept.bindings) == 0)
        serving::pass_log_on(kept.old_view, kept.dropped_at, view);
    run_as_extension_owner(
        "DELETE FROM feature_ext.stored_dropped_definitions WHERE name = $1 AND owner = $2",
        {definition.name, definition.owner});
    return OidIsValid(present) ? "superseded" : "restored";
}

// A definition may depend on another through plain views, so this repeats for as long as any is restored.
void restore_each(Vector<KeptDefinition> &all, FunctionRef<bool(Kind)> is_wanted) {
    for (bool has_progress = true; std::exchange(has_progress, false);) {
        for (KeptDefinition &kept : all) {
            if (kept.status != nullptr || !is_wanted(kept.definition.kind))
                continue;
            const char *status = nullptr;
            kept.error = error_of([&] { as_owner(kept.definition, [&] { status = restore(kept); }); });
            kept.status = kept.error == nullptr ? status : nullptr;
            has_progress = has_progress || kept.error == nullptr;
        }
    }
}

void report(FunctionCallInfo fcinfo, const KeptDefinition &kept) {
    const char *kind = name_of(kept.definition.kind);
    const ErrorData *error = kept.error;
    // A hint to call restore_definitions is dropped: what is missing is kept too, and has a warning of its
    // own.
    const bool has_hint =
        error != nullptr && error->hint != nullptr && strstr(error->hint, "restore_definitions") == nullptr;
    // A failure is also a warning, since nobody sees the result when a hook of a tool such as dbt makes the
    // call.
    if (error != nullptr)
        ereport(WARNING, errcode(error->sqlerrcode),
                errmsg("could not restore %s %s: %s", kind, kept.definition.name, error->message),
                has_hint ? errhint("%s", error->hint) : 0);
    std::array values{CStringGetTextDatum(kind), CStringGetTextDatum(kept.definition.name),
                      CStringGetTextDatum(error != nullptr ? "failed" : kept.status),
                      CStringGetTextDatum(error != nullptr ? error->message : "")};
    std::array nulls{false, false, false, error == nullptr};
    const auto *result = reinterpret_cast<ReturnSetInfo *>(fcinfo->resultinfo);
    tuplestore_putvalues(result->setResult, result->setDesc, values.data(), nulls.data());
}

} // namespace
} // namespace feature_ext::definitions

using namespace feature_ext;
using namespace feature_ext::definitions;

SQL_FUNCTION(feature_ext_restore_definitions) {
    PreventCommandIfReadOnly("restore_definitions()");
    InitMaterializedSRF(fcinfo, 0);
    Vector<KeptDefinition> all = own_kept_definitions();
    without_keeping([&] {
        // Defaults come last, because a new version is checked against its service's default.
        restore_each(all, [](Kind kind) { return kind != Kind::default_version; });
        restore_each(all, [](Kind kind) { return kind == Kind::default_version; });
    });
    for (const KeptDefinition &kept : all)
        report(fcinfo, kept);
    return 0;
}

SQL_FUNCTION(feature_ext_forget_definitions) {
    PreventCommandIfReadOnly("forget_definitions()");
    const int64 count = std::ssize(
        run_as_extension_owner("DELETE FROM feature_ext.stored_dropped_definitions "
                               "WHERE pg_has_role($1, owner, 'USAGE') AND name = coalesce($2, name) "
                               "RETURNING true",
                               {GetUserId(), optional_text(fcinfo, 0)}));
    forget_waiting_filters();
    PG_RETURN_INT64(count);
}
