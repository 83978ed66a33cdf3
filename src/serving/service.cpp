#include "serving/service.h"

#include "pg/expressions.h"
#include "pg/names.h"
#include "pg/statements.h"
#include "serving/catalog.h"

extern "C" {
#include <catalog/namespace.h>
#include <funcapi.h>
#include <lib/stringinfo.h>
#include <storage/lmgr.h>
#include <utils/acl.h>
#include <utils/datum.h>
#include <utils/inval.h>
#include <utils/lsyscache.h>
#include <utils/rls.h>
#include <utils/syscache.h>
}

namespace feature_ext::serving {

// PostgreSQL's plan cache takes only SQL text, so this does the same for plans that were made from a tree.
class ServiceCache {
public:
    static Service &get(Oid relation) {
        watch_catalogs();
        if (Service *service = find(relation)) {
            for (int at = 0; at < list_length(service->relations_); at++)
                LockRelationOid(list_nth_oid(service->relations_, at), AccessShareLock);
            // Waiting for a lock is how a change comes to be known.
            if (!service->is_stale_)
                return *service;
        }
        return add(relation);
    }

private:
    static Service *find(Oid relation) {
        for (Service *service : each<Service>(services)) {
            if (service->relation_ == relation && !service->is_stale_ && service->user_ == GetUserId() &&
                service->row_security_ == row_security &&
                strcmp(service->search_path_, namespace_search_path) == 0)
                return service;
        }
        return nullptr;
    }

    static Service &add(Oid relation) {
        const uint64 changes_before = changes;
        // Until it is complete, an error frees it.
        const MemoryScope scope(new_context(CurrentMemoryContext, "feature service"));
        auto *service = new (palloc(sizeof(Service))) Service(relation);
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

int find_field(std::span<const Field> fields, const char *name) {
    auto found = std::ranges::find_if(fields, [name](const Field &field) {
        return field.name != nullptr && strcmp(field.name, name) == 0;
    });
    if (found == fields.end())
        found =
            std::ranges::find_if(fields, [name](const Field &field) { return same_name(field.name, name); });
    return found != fields.end() ? static_cast<int>(found - fields.begin()) : Binding::absent;
}

ParamListInfo as_parameters(std::span<const Field> fields, std::span<const NullableDatum> values) {
    ParamListInfo parameters = makeParamList(static_cast<int>(fields.size()));
    for (size_t at = 0; at < fields.size(); at++)
        parameters->params[at] = {values[at].value, values[at].isnull, PARAM_FLAG_CONST, fields[at].type};
    return parameters;
}

Bitmapset *null_keys_of(const List *keys, ParamListInfo parameters) {
    Bitmapset *nulls = nullptr;
    for (int at = 0; at < list_length(keys); at++) {
        Expr *key = nth<Expr>(keys, at);
        bool is_null = false;
        if (IsA(key, Param)) {
            is_null = parameters->params[castNode(Param, key)->paramid - 1].isnull;
        } else {
            ExprContext *context = CreateStandaloneExprContext();
            context->ecxt_param_list_info = parameters;
            is_null = evaluate(ExecInitExpr(key, nullptr), context).isnull;
            FreeExprContext(context, true);
        }
        nulls = is_null ? bms_add_member(nulls, at) : nulls;
    }
    return nulls;
}

} // namespace

Service &Service::open(const char *name, const char *version) {
    Service &service = ServiceCache::get(find_service(name, version));
    for (const Part &part : service.parts_) {
        for (int at = 0; at < list_length(part.view.expanded_views()); at++) {
            const Oid view = list_nth_oid(part.view.expanded_views(), at);
            if (const AclResult result = pg_class_aclcheck(view, GetUserId(), ACL_SELECT);
                result != ACLCHECK_OK)
                aclcheck_error(result, OBJECT_VIEW, get_rel_name(view));
        }
    }
    return service;
}

Service::Service(Oid relation)
    : relation_(relation), row_security_(row_security), search_path_(pstrdup(namespace_search_path)) {
    const std::optional<ServiceVersion> stored = read_service(relation);
    if (!stored)
        ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
                errmsg("\"%s\" is not a version of a feature service", get_rel_name(relation)));
    name_ = stored->name;
    query_text_ = psprintf("a request to feature service \"%s\"", name_);
    relations_ = lappend_oid(NIL, relation);
    features_ = CreateTemplateTupleDesc(static_cast<int>(stored->features.size()));

    for (const ViewColumn &first : stored->features) {
        if (std::ranges::any_of(parts_, [&](const Part &part) { return part.view.view() == first.relation; }))
            continue;
        List *columns = NIL;
        Vector<int> places;
        for (int place = 0; place < features_->natts; place++) {
            if (stored->features[place].relation == first.relation) {
                columns = lappend_int(columns, stored->features[place].number);
                places.push_back(place);
            }
        }
        const Part &part = parts_.emplace_back(Part{ServedView(first.relation, columns), places, {}});
        relations_ = list_concat_unique_oid(relations_, part.view.relations());
        for (int at = 0; const int place : places) {
            const Node *value = as_node(nth<TargetEntry>(part.view.outputs(), at++)->expr);
            const auto number = static_cast<AttrNumber>(place + 1);
            TupleDescInitEntry(features_, number, stored->features[place].name, exprType(value),
                               exprTypmod(value), 0);
            TupleDescInitEntryCollation(features_, number, exprCollation(value));
        }
    }
    BlessTupleDesc(features_);

    Vector<const char *> declared;
    for (const ViewColumn &key : stored->keys)
        declared.push_back(key.name);
    share_keys(declared);
}

// One view's key makes no event of a request to another.
void Service::share_keys(std::span<const char *const> declared) {
    Vector<const char *> keys;
    for (Part &part : parts_) {
        for (Field &field : part.view.fields()) {
            field.is_key = field.is_key || std::ranges::any_of(declared, [&](const char *key) {
                               return same_name(key, field.name);
                           });
            if (field.is_key)
                keys.push_back(field.name);
        }
    }
    for (Part &part : parts_) {
        for (Field &field : part.view.fields())
            field.makes_event = field.name != nullptr && std::ranges::none_of(keys, [&](const char *key) {
                                    return same_name(key, field.name);
                                });
    }
}

bool Service::has_field(const char *name) const {
    return std::ranges::any_of(
        parts_, [name](const Part &part) { return find_field(part.view.fields(), name) != Binding::absent; });
}

const char *Service::field_names() const {
    List *names = NIL;
    for (const Part &part : parts_) {
        for (const Field &field : part.view.fields())
            names =
                field.name != nullptr ? list_append_unique(names, makeString(pstrdup(field.name))) : names;
    }
    StringInfo text = makeStringInfo();
    for (const String *name : each<String>(names))
        appendStringInfo(text, "%s%s", text->len > 0 ? ", " : "", name->sval);
    return text->data;
}

Binding Service::bind(const Part &part, std::span<const char *const> names) const {
    const std::span<const Field> fields = part.view.fields();
    Binding binding{Vector<int>(fields.size(), Binding::absent), false};
    const char *event_field = nullptr;
    for (int place = 0; place < std::ssize(names); place++) {
        const int at = find_field(fields, names[place]);
        if (at == Binding::absent)
            continue;
        if (std::exchange(binding.sources[at], place) != Binding::absent)
            ereport(ERROR, errcode(ERRCODE_DUPLICATE_COLUMN),
                    errmsg("a request to feature service \"%s\" has the field \"%s\" twice", name_,
                           fields[at].name));
        event_field = fields[at].makes_event ? fields[at].name : event_field;
    }
    binding.is_instant = part.view.has_instants() && event_field == nullptr &&
                         std::ranges::any_of(fields, &Field::makes_event);

    for (size_t at = 0; at < fields.size(); at++) {
        const Field &field = fields[at];
        const bool is_required = field.is_key || (field.is_read && !binding.is_instant);
        if (!is_required || field.name == nullptr || binding.sources[at] != Binding::absent)
            continue;
        ereport(
            ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("a request to feature service \"%s\" lacks the field \"%s\"", name_, field.name),
            !field.is_key && event_field != nullptr && part.view.has_instants()
                ? errdetail("It has \"%s\", so it is an event, and needs each column that the features read.",
                            event_field)
                : 0);
    }
    return binding;
}

void Service::check_times(const Part &part, std::span<const NullableDatum> fields) const {
    for (size_t at = 0; at < fields.size(); at++) {
        if (part.view.fields()[at].is_time && fields[at].isnull)
            ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
                    errmsg("the time \"%s\" of a request to feature service \"%s\" cannot be null",
                           part.view.fields()[at].name, name_));
    }
}

PlannedStmt *Service::plan(Part &part, bool is_instant, const Bitmapset *null_keys) {
    for (const Part::Plan &known : part.plans) {
        if (known.is_instant == is_instant && bms_equal(known.null_keys, null_keys))
            return known.statement;
    }
    const PlannedStmt *statement = part.view.plan_request(is_instant, null_keys);
    const MemoryScope scope(memory_);
    relations_ = list_concat_unique_oid(relations_, statement->relationOids);
    other_objects_ = list_concat(other_objects_, copy_node(statement->invalItems));
    // It passed over an index that is too new for this transaction.
    is_stale_ = is_stale_ || statement->transientPlan;
    return part.plans.emplace_back(Part::Plan{is_instant, bms_copy(null_keys), copy_node(statement)})
        .statement;
}

void Service::answer(Part &part, bool is_instant, std::span<const NullableDatum> fields,
                     std::span<NullableDatum> row) {
    ParamListInfo parameters = as_parameters(part.view.fields(), fields);
    RowReceiver receiver([&](const TupleTableSlot *found) {
        for (int at = 0; const int place : part.places) {
            const auto *column = TupleDescAttr(features_, place);
            row[place] = found->tts_isnull[at]
                             ? null_datum
                             : not_null(datumCopy(found->tts_values[at], column->attbyval, column->attlen));
            at++;
        }
    });
    PlannedStmt *statement = plan(part, is_instant, null_keys_of(part.view.keys(), parameters));
    if (const uint64 rows = run_executor(statement, query_text_, &receiver, parameters); rows != 1)
        ereport(ERROR, errcode(ERRCODE_CARDINALITY_VIOLATION),
                errmsg("\"%s\" gave " UINT64_FORMAT " rows for one request", get_rel_name(part.view.view()),
                       rows),
                errhint("The request may repeat a unique key by which the view joins its first table."));
}

} // namespace feature_ext::serving
