#include "definitions/dropped.h"

#include "definitions/bindings.h"
#include "definitions/owners.h"
#include "definitions/views.h"
#include "journeys/catalog/saved_filters.h"
#include "pg/extension.h"
#include "pg/scoped_value.h"
#include "pg/sql_values.h"
#include "pg/tables.h"
#include "pg/trigger_calls.h"
#include "query/markers.h"
#include "serving/request_log.h"

extern "C" {
#include <access/genam.h>
#include <access/htup_details.h>
#include <access/relation.h>
#include <catalog/dependency.h>
#include <catalog/objectaccess.h>
#include <catalog/pg_class.h>
#include <catalog/pg_depend.h>
#include <catalog/pg_proc.h>
#include <catalog/pg_rewrite.h>
#include <commands/extension.h>
#include <utils/fmgroids.h>
}

namespace feature_ext::definitions {
namespace {

struct DroppedView {
    Oid view;
    const char *name;
    std::optional<Definition> definition = std::nullopt;
    const char *bindings = nullptr;
    const ErrorData *error = nullptr; // if the definition could not be read
};

bool is_keeping = true;

// Of DroppedView, newest first, in TopTransactionContext. A failed command leaves its entries here, but no
// sql_drop event will name them.
List *pending = NIL;
MemoryContextCallback end_of_transaction{};
bool is_callback_set = false;

// The view that a rule belongs to, if it may hold a definition, or InvalidOid. The test must be cheap, since
// every dropped view comes here.
Oid candidate_of(Oid rule) {
    std::array<ScanKeyData, 2> keys{};
    ScanKeyInit(keys.data(), Anum_pg_depend_classid, BTEqualStrategyNumber, F_OIDEQ,
                ObjectIdGetDatum(RewriteRelationId));
    ScanKeyInit(&keys[1], Anum_pg_depend_objid, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(rule));
    Relation catalog = relation_open(DependRelationId, AccessShareLock);
    SysScanDesc scan =
        systable_beginscan(catalog, DependDependerIndexId, true, nullptr, keys.size(), keys.data());
    Oid view = InvalidOid;
    bool calls_own_function = false;
    while (HeapTuple tuple = systable_getnext(scan)) {
        const auto *row = reinterpret_cast<Form_pg_depend>(GETSTRUCT(tuple));
        if (row->refclassid == RelationRelationId && row->deptype == DEPENDENCY_INTERNAL)
            view = row->refobjid;
        else if (row->refclassid == ProcedureRelationId)
            calls_own_function = calls_own_function || is_own_function(row->refobjid);
    }
    systable_endscan(scan);
    relation_close(catalog, AccessShareLock);
    if (get_rel_relkind(view) != RELKIND_VIEW || get_rel_persistence(view) == RELPERSISTENCE_TEMP)
        return InvalidOid;
    return calls_own_function || std::string_view(get_rel_name(view)).ends_with('@') ? view : InvalidOid;
}

// Saves the definition of a view for the sql_drop event. Errors are caught: anybody can write a view with a
// faulty marker, and it must still be possible to drop it.
void note_view(Oid view) {
    const MemoryScope scope(TopTransactionContext);
    if (!std::exchange(is_callback_set, true)) {
        end_of_transaction.func = [](void * /*argument*/) {
            pending = NIL;
            is_callback_set = false;
        };
        MemoryContextRegisterResetCallback(TopTransactionContext, &end_of_transaction);
    }
    auto *dropped = make<DroppedView>(DroppedView{view, qualified_table_name(view)});
    dropped->error = error_of([&] {
        if (const std::optional<Kind> kind = kind_of_view(view)) {
            dropped->bindings = bindings_of(view, *kind);
            dropped->definition = definition_of_view(view, *kind, TableNaming::as_written);
        }
    });
    if (dropped->definition || dropped->error != nullptr)
        pending = lcons(dropped, pending);
}

// Keeps the definition of a view that a cascade dropped. If the view was dropped by name, this instead
// forgets any definition that an earlier cascade left, so that it does not come back.
void keep_or_forget(const DroppedView &dropped, bool was_named) {
    if (!dropped.definition) {
        if (!was_named)
            ereport(WARNING, errmsg("the definition of %s could not be kept", dropped.name),
                    errdetail_internal("%s", dropped.error->message));
        return;
    }
    const Definition &definition = *dropped.definition;
    if (definition.kind == Kind::data_view)
        journeys::release_filters(dropped.view, was_named ? nullptr : definition.name, definition.owner);
    const std::span<const SqlRow> earlier = run_as_extension_owner(
        "DELETE FROM feature_ext.stored_dropped_definitions WHERE name = $1 AND owner = $2 "
        "RETURNING kind, grants_and_comments, filters, bindings, old_view, dropped_at",
        {definition.name, definition.owner});
    if (was_named) {
        forget_waiting_filters();
        return;
    }
    List *grants = list_copy(definition.grants_and_comments);
    Vector<Json> filters = definition.filters.items();
    // The view was recreated and dropped again with no restore in between. The grants, filters and log of the
    // earlier definition are carried over.
    if (!earlier.empty() && kind_named(earlier[0].string(0)) == definition.kind) {
        const SqlRow &row = earlier[0];
        for (char *grant : each<char>(strings_in(DatumGetArrayTypeP(row.datum(1)), "grants"))) {
            if (std::string_view(grant).starts_with("GRANT") && !concerns_public(grant) &&
                std::ranges::count(each<char>(grants), std::string_view(grant)) == 0)
                grants = lappend(grants, grant);
        }
        for (const Json &filter : Json::of(row.datum(2)).items()) {
            if (std::ranges::count(filters, std::string_view(filter.text("name")),
                                   [](const Json &other) { return other.text("name"); }) == 0)
                filters.push_back(filter);
        }
        if (definition.kind == Kind::service_version && strcmp(row.string(3), dropped.bindings) == 0)
            serving::pass_log_on(DatumGetObjectId(row.datum(4)), DatumGetTimestampTz(row.datum(5)),
                                 dropped.view);
    }
    run_as_extension_owner(
        "INSERT INTO feature_ext.stored_dropped_definitions VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
        {definition.name, definition.owner, name_of(definition.kind), text_array(definition.settings),
         text_array(definition.statements), text_array(grants), dropped.bindings,
         DatumGetJsonbP(Json::array(filters).datum()), dropped.view});
}

void process_dropped_views() {
    if (pending == NIL)
        return;
    for (const SqlRow &row :
         run_as_extension_owner("SELECT objid, original FROM pg_event_trigger_dropped_objects() "
                                "WHERE object_type = 'view'")) {
        const auto all = each<DroppedView>(pending);
        const auto found = std::ranges::find(all, DatumGetObjectId(row.datum(0)), &DroppedView::view);
        if (found == all.end())
            continue;
        DroppedView *dropped = *found;
        pending = list_delete_ptr(pending, dropped);
        keep_or_forget(*dropped, DatumGetBool(row.datum(1)));
    }
}

} // namespace

void note_dropped_view(const ObjectAccess &access) {
    if (access.type != OAT_DROP || access.catalog != RewriteRelationId || !is_keeping || creating_extension ||
        (static_cast<const ObjectAccessDrop *>(access.details)->dropflags & PERFORM_DELETION_INTERNAL) != 0)
        return;
    const Oid view = candidate_of(access.object);
    if (OidIsValid(view) && has_extension() && !awaits_update() && get_rel_namespace(view) != own_schema())
        note_view(view);
}

void without_keeping(FunctionRef<void()> work) {
    with_value(is_keeping, false, work);
}

} // namespace feature_ext::definitions

SQL_FUNCTION(feature_ext_keep_dropped_definitions) {
    feature_ext::event_trigger_call(fcinfo);
    feature_ext::definitions::process_dropped_views();
    PG_RETURN_VOID();
}
