#include "serving/service.h"

#include "pg/as_role.h"
#include "pg/indexes.h"
#include "pg/names.h"
#include "pg/own_sql.h"
#include "pg/statements.h"
#include "pg/time_zone.h"
#include "serving/summaries/view_summaries.h"

extern "C" {
#include <catalog/namespace.h>
#include <funcapi.h>
#include <storage/lmgr.h>
#include <utils/acl.h>
#include <utils/datum.h>
#include <utils/guc.h>
#include <utils/inval.h>
#include <utils/lsyscache.h>
#include <utils/rls.h>
#include <utils/syscache.h>
}

namespace feature_ext::serving {

// The session's cache of services and their plans. PostgreSQL's own plan cache needs SQL text, and these
// plans are made from query trees.
class ServiceCache {
public:
    static Service &get(Oid relation) {
        watch_catalogs();
        if (Service *service = find(relation)) {
            for (int at = 0; at < list_length(service->relations_); at++)
                LockRelationOid(list_nth_oid(service->relations_, at), AccessShareLock);
            // Taking a lock processes invalidation messages, which may have made the service stale.
            if (!service->is_stale_)
                return *service;
        }
        return add(relation);
    }

    // The search path of a version that runs as its owner, or null. Any user's cached copy will do, since the
    // definition is the same for all.
    static const char *owner_search_path(Oid relation) {
        for (const Service *service : each<Service>(services)) {
            if (service->relation_ == relation && !service->is_stale_)
                return service->contract_.owner_search_path;
        }
        return definition_of(relation).contract.owner_search_path;
    }

private:
    static ServiceVersion definition_of(Oid relation) {
        const std::optional<ServiceVersion> stored = read_service(relation);
        if (!stored || stored->features.empty())
            ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
                    errmsg("\"%s\" is not a version of a feature service", get_rel_name(relation)));
        return *stored;
    }

    static Service *find(Oid relation) {
        for (Service *service : each<Service>(services)) {
            if (service->relation_ == relation && !service->is_stale_ && service->user_ == GetUserId() &&
                service->shard_ == current_shard_id() && service->row_security_ == row_security &&
                strcmp(service->search_path_, namespace_search_path) == 0)
                return service;
        }
        return nullptr;
    }

    static Service &add(Oid relation) {
        const uint64 changes_before = changes;
        // The context moves into the cache only at the end, so that an error frees it.
        const MemoryScope scope(new_context(CurrentMemoryContext, "feature service"));
        auto *service = make<Service>(definition_of(relation));
        service->relation_ = relation;
        service->relations_ = lcons_oid(relation, service->relations_);
        service->is_stale_ = changes != changes_before;

        MemoryContextSwitchTo(CacheMemoryContext);
        for (int at = list_length(services) - 1; at >= 0; at--) {
            // A request further up the stack may still be using it.
            if (const auto *old = nth<Service>(services, at); old->is_stale_) {
                MemoryContextSetParent(old->memory_, TopTransactionContext);
                services = list_delete_nth_cell(services, at);
            }
        }
        services = lappend(services, service);
        MemoryContextSetParent(service->memory_, CacheMemoryContext);
        return *service;
    }

    static void on_relation_change(Datum /*argument*/, Oid relation) {
        for (Service *service : each<Service>(services))
            service->is_stale_ =
                service->is_stale_ || !OidIsValid(relation) || list_member_oid(service->relations_, relation);
    }

    static void on_other_change(Datum argument, int /*cache*/, uint32 /*hash*/) {
        changes++;
        on_relation_change(argument, InvalidOid);
    }

    // Types come and go with every temporary table, so only the domains that a plan relies on count.
    static void on_type_change(Datum /*argument*/, int cache, uint32 hash) {
        for (Service *service : each<Service>(services)) {
            for (const PlanInvalItem *item : each<PlanInvalItem>(service->other_objects_))
                service->is_stale_ =
                    service->is_stale_ || (item->cacheId == cache && (hash == 0 || item->hashValue == hash));
        }
    }

    static void watch_catalogs() {
        static bool is_watching = false;
        if (std::exchange(is_watching, true))
            return;
        CacheRegisterRelcacheCallback(on_relation_change, 0);
        CacheRegisterSyscacheCallback(TYPEOID, on_type_change, 0);
        // Roles decide which policies apply, and so does the owner of the database.
        for (const int cache : {PROCOID, OPEROID, AMOPOPID, NAMESPACEOID, FOREIGNSERVEROID,
                                FOREIGNDATAWRAPPEROID, AUTHOID, AUTHMEMROLEMEM, DATABASEOID})
            CacheRegisterSyscacheCallback(cache, on_other_change, 0);
    }

    static inline List *services = NIL;
    static inline uint64 changes = 0;
};

namespace {

// Chooses the fields that identify a stored row: the primary key, or the declared keys. If one of them is a
// time, the lookup takes the latest row up to that time.
void choose_lookup_keys(ServedView &view, const List *declared) {
    const auto count_times = [&](const List *numbers) {
        int count = 0;
        for (int at = 0; at < list_length(numbers); at++)
            count += is_time_type(view.fields()[list_nth_int(numbers, at) - 1].type) ? 1 : 0;
        return count;
    };
    const List *primary = primary_key_of(view.table());
    const List *keys = declared;
    if (count_times(primary) > 0 || (primary != NIL && count_times(declared) == 0))
        keys = primary;
    else if (count_times(declared) == list_length(declared))
        keys = list_union_int(primary, declared);
    const bool names_one_row =
        count_times(keys) == 1 || (count_times(keys) == 0 && get_rel_relkind(view.table()) != RELKIND_VIEW &&
                                   has_unique_index(view.table(), keys));
    for (int at = 0; names_one_row && at < list_length(keys); at++)
        view.fields()[list_nth_int(keys, at) - 1].is_lookup_key = true;
}

// The contract's entry for a column, from the uses that all views of the table make of it.
ContractField contract_field(std::span<const ServicePart> parts, Oid table, AttrNumber number,
                             const char *name) {
    const bool has_alias = strcmp(name, get_attname(table, number, false)) != 0;
    ContractField own{table, number, has_alias ? name : nullptr};
    bool is_used = has_alias;
    for (const ServicePart &part : parts) {
        if (part.view.table() != table)
            continue;
        const RequestField &field = part.view.fields()[number - 1];
        if (field.is_time || field.is_lookup_time())
            own.role = ContractField::Role::time;
        else if (field.is_key)
            own.role = std::max(own.role, ContractField::Role::key);
        own.is_lookup_key = own.is_lookup_key || field.is_lookup_key;
        is_used = is_used || field.is_referenced || field.is_key || field.is_lookup_key;
    }
    return is_used ? own : ContractField{table, InvalidAttrNumber, name};
}

} // namespace

ParamListInfo as_parameters(std::span<const RequestField> fields, std::span<const NullableDatum> values) {
    ParamListInfo parameters = makeParamList(static_cast<int>(fields.size()));
    for (size_t at = 0; at < fields.size(); at++)
        parameters->params[at] = {values[at].value, values[at].isnull, PARAM_FLAG_CONST, fields[at].type};
    return parameters;
}

Service &Service::open(Oid relation) {
    Service &service = ServiceCache::get(relation);
    service.check_view_rights();
    return service;
}

Service &Service::open(const char *name, const char *version) {
    return open(find_service(name, version));
}

void Service::serve(const char *name, const char *version, FunctionRef<void(Service &)> work) {
    const Oid relation = find_service(name, version);
    const char *search_path = ServiceCache::owner_search_path(relation);
    if (search_path == nullptr)
        return work(open(relation));
    check_service_grant(relation);
    run_restricted_as(owner_of(relation), [&] {
        // The caller's objects must not stand in for those that the owner's functions name.
        set_until_level_ends("search_path",
                             psprintf("%s%spg_temp", search_path, *search_path != '\0' ? ", " : ""));
        set_until_level_ends("row_security", "on");
        work(open(relation));
    });
}

// This sets the GUC and not just session_timezone, so that parallel workers get the zone too.
void Service::in_time_zone(FunctionRef<void()> work) const {
    if (time_zone_ == nullptr || time_zone_ == session_timezone)
        return work();
    const int level = NewGUCNestLevel();
    set_until_level_ends("TimeZone", pg_get_timezone_name(time_zone_));
    work();
    AtEOXact_GUC(true, level);
}

void Service::check_view_rights() const {
    for (const ServicePart &part : parts_) {
        for (int at = 0; at < list_length(part.view.expanded_views()); at++) {
            const Oid view = list_nth_oid(part.view.expanded_views(), at);
            if (const AclResult result = pg_class_aclcheck(view, GetUserId(), ACL_SELECT);
                result != ACLCHECK_OK)
                aclcheck_error(result, OBJECT_VIEW, get_rel_name(view));
        }
    }
}

Service::Service(const ServiceVersion &definition)
    : name_(definition.name), version_(definition.version), contract_(definition.contract),
      time_zone_(contract_.time_zone != nullptr ? time_zone_named(contract_.time_zone) : nullptr),
      query_text_(psprintf("a request to feature service \"%s\"", name_)),
      features_(CreateTemplateTupleDesc(static_cast<int>(definition.features.size()))),
      row_security_(row_security), search_path_(pstrdup(namespace_search_path)) {
    for (const ViewColumn &feature : definition.features) {
        if (std::ranges::none_of(
                parts_, [&](const ServicePart &part) { return part.view.relation() == feature.relation; }))
            add_part(definition, feature.relation);
    }
    BlessTupleDesc(features_);
    share_keys(definition.keys);
    choose_event_table();
    distribution_ = find_distribution(parts_, name_);
    // Distributing a table that is behind a view changes how the service is answered.
    relations_ = list_concat_unique_oid(relations_, tables_of(parts_));
}

void Service::add_part(const ServiceVersion &definition, Oid view) {
    List *columns = NIL;
    Vector<int> positions;
    for (int position = 0; position < features_->natts; position++) {
        if (definition.features[position].relation == view) {
            columns = lappend_int(columns, definition.features[position].number);
            positions.push_back(position);
        }
    }
    ServicePart &part = parts_.emplace_back(ServicePart{ServedView(view, columns), positions, {}, {}});
    apply_contract(part);
    relations_ = list_concat_unique_oid(relations_, part.view.relations());
    for (int at = 0; const int position : positions) {
        const Node *value = as_node(nth<TargetEntry>(part.view.outputs(), at++)->expr);
        const auto number = static_cast<AttrNumber>(position + 1);
        TupleDescInitEntry(features_, number, definition.features[position].name, exprType(value),
                           exprTypmod(value), 0);
        TupleDescInitEntryCollation(features_, number, exprCollation(value));
    }
}

void Service::apply_contract(ServicePart &part) const {
    part.view.set_max_age(contract_.max_age);
    const std::span<RequestField> fields = part.view.fields();
    for (RequestField &field : fields)
        field.is_added = contract_.is_fixed;
    // The contract lists referenced columns first, so they win over a field that is kept only by name.
    for (const ContractField &fixed : contract_.fields) {
        if (fixed.table != part.view.table())
            continue;
        const AttrNumber number = fixed.number > 0 ? fixed.number : get_attnum(fixed.table, fixed.name);
        if (number <= 0 || (fixed.number <= 0 && !fields[number - 1].is_added)) {
            part.lost_fields.push_back(fixed.name);
            continue;
        }
        RequestField &field = fields[number - 1];
        field.name = fixed.request_name();
        field.is_added = false;
        field.is_lookup_key = fixed.is_lookup_key && !part.view.has_instants();
    }
}

// Marks the declared keys, and decides which fields make an event. A field that is a key of any view makes
// none.
void Service::share_keys(std::span<const ViewColumn> declared) {
    const auto is_declared = [&](const RequestField &field) {
        return std::ranges::any_of(declared, [&](const ViewColumn &key) {
            return std::ranges::any_of(parts_, [&](const ServicePart &part) {
                return part.view.table() == key.relation &&
                       same_name(part.view.fields()[key.number - 1].name, field.name);
            });
        });
    };
    Vector<const char *> keys;
    for (ServicePart &part : parts_) {
        List *numbers = NIL;
        for (int number = 1; RequestField & field : part.view.fields()) {
            if (!field.is_added && is_declared(field)) {
                field.is_key = true;
                numbers = lappend_int(numbers, number);
            }
            if (field.is_key)
                keys.push_back(field.name);
            number++;
        }
        if (!contract_.is_fixed && !part.view.has_instants())
            choose_lookup_keys(part.view, numbers);
    }
    for (ServicePart &part : parts_) {
        for (RequestField &field : part.view.fields())
            field.makes_event =
                field.name != nullptr && !field.is_added &&
                std::ranges::none_of(keys, [&](const char *key) { return same_name(key, field.name); });
    }
}

void Service::choose_event_table() {
    const auto table_of = [](const ServicePart &part) { return part.view.table(); };
    if (!OidIsValid(contract_.event_table)) {
        // Without a kind, a view that has no time takes its fields from any request.
        const auto timed =
            std::ranges::find_if(parts_, [](const ServicePart &part) { return part.view.has_instants(); });
        contract_.event_table = table_of(contract_.kind || timed == parts_.end() ? parts_.front() : *timed);
    }
    if (std::ranges::count(parts_, contract_.event_table, table_of) == 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("event_table is not the first table of any view of feature service \"%s\"", name_));
}

Contract Service::fixed_contract() const {
    Contract fixed = contract_;
    fixed.is_fixed = true;
    fixed.fields.clear();
    for (const ServicePart &part : parts_) {
        const Oid table = part.view.table();
        for (AttrNumber number = 1; number <= std::ssize(part.view.fields()); number++) {
            const char *name = part.view.fields()[number - 1].name;
            const auto is_same = [&](const ContractField &other) {
                return other.table == table && name != nullptr && strcmp(other.request_name(), name) == 0;
            };
            if (name == nullptr || std::ranges::any_of(fixed.fields, is_same))
                continue;
            fixed.fields.push_back(contract_field(parts_, table, number, name));
        }
    }
    return fixed;
}

PlannedStmt *Service::plan(ServicePart &part, RequestMode mode, const Bitmapset *null_keys,
                           const Bitmapset *summarizing) {
    for (const RequestPlan &known : part.plans) {
        if (known.mode == mode && bms_equal(known.null_keys, null_keys) &&
            bms_equal(known.summarizing, summarizing))
            return known.statement;
    }
    const PlannedStmt *statement = part.view.plan_request(
        mode, null_keys, reads_unchanged,
        summarizing != nullptr ? part.summaries[static_cast<size_t>(mode)]->replacements(summarizing)
                               : nullptr);
    const MemoryScope scope(memory_);
    relations_ = list_concat_unique_oid(relations_, statement->relationOids);
    other_objects_ = list_concat(other_objects_, copy_node(statement->invalItems));
    // A transient plan has passed over an index that is too new for this transaction.
    is_stale_ = is_stale_ || statement->transientPlan;
    return part.plans
        .emplace_back(RequestPlan{mode, bms_copy(null_keys), copy_node(statement), bms_copy(summarizing)})
        .statement;
}

void Service::answer(ServicePart &part, RequestMode mode, ParamListInfo fields,
                     std::span<NullableDatum> row) {
    ViewSummaries *&summaries = part.summaries[static_cast<size_t>(mode)];
    if (summaries == nullptr) {
        const MemoryScope scope(memory_);
        summaries = make<ViewSummaries>(part.view, mode);
    }
    const Bitmapset *summarizing = summaries->compute(fields);
    answer(part, plan(part, mode, part.view.null_keys(fields), summarizing), fields, row);
}

void Service::answer(const ServicePart &part, PlannedStmt *plan, ParamListInfo fields,
                     std::span<NullableDatum> row) const {
    RowReceiver receiver([&](const TupleTableSlot *found) {
        for (int at = 0; const int position : part.positions) {
            const auto *column = TupleDescAttr(features_, position);
            row[position] =
                found->tts_isnull[at]
                    ? null_datum
                    : not_null(datumCopy(found->tts_values[at], column->attbyval, column->attlen));
            at++;
        }
    });
    if (const uint64 rows = run_executor(plan, query_text_, &receiver, fields); rows != 1)
        ereport(ERROR, errcode(ERRCODE_CARDINALITY_VIOLATION),
                errmsg("\"%s\" gave " UINT64_FORMAT " rows for one request",
                       get_rel_name(part.view.relation()), rows),
                errhint("The request may repeat a unique key by which the view joins its first table."));
}

} // namespace feature_ext::serving
