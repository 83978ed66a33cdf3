#include "serving/catalog.h"

#include "definitions/kept.h"
#include "definitions/options.h"
#include "journeys/catalog/stored_view.h"
#include "pg/commands.h"
#include "pg/names.h"
#include "pg/own_sql.h"
#include "pg/sql_text.h"
#include "pg/tables.h"
#include "query/markers.h"
#include "serving/replaced_views.h"

extern "C" {
#include <access/htup_details.h>
#include <access/relation.h>
#include <catalog/namespace.h>
#include <nodes/makefuncs.h>
#include <optimizer/tlist.h>
#include <parser/parsetree.h>
#include <rewrite/rewriteHandler.h>
#include <storage/lmgr.h>
#include <utils/acl.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
#include <utils/rel.h>
#include <utils/ruleutils.h>
#include <utils/syscache.h>
}

namespace feature_ext::serving {
namespace {

constexpr char version_mark = '@';

const char *quoted(const RangeVar *name) {
    return quote_qualified_identifier(name->schemaname, name->relname);
}

Oid create_view(const RangeVar *name, const char *query, bool may_exist = false) {
    run_as_user(psprintf("CREATE %sVIEW %s WITH (security_invoker) AS %s", may_exist ? "OR REPLACE " : "",
                         quoted(name), query));
    return RangeVarGetRelid(name, NoLock, false);
}

// The name of a version's view. An empty `version` gives that of the view that points to the default.
RangeVar *version_name(const RangeVar *service, const char *version) {
    return makeRangeVar(service->schemaname, psprintf("%s%c%s", service->relname, version_mark, version), -1);
}

Oid look_up(const RangeVar *name, LOCKMODE lock) {
    const Oid relation =
        strlen(name->relname) < NAMEDATALEN ? RangeVarGetRelid(name, lock, true) : InvalidOid;
    return get_rel_relkind(relation) == RELKIND_VIEW ? relation : InvalidOid;
}

// Qualifies a service's name with the schema of its default version, where all its versions are.
RangeVar *beside_default(const RangeVar *service) {
    const Oid pointer = look_up(version_name(service, ""), NoLock);
    return makeRangeVar(OidIsValid(pointer) ? get_namespace_name(get_rel_namespace(pointer))
                                            : service->schemaname,
                        service->relname, -1);
}

Oid last_relation_of(Oid pointer) {
    Relation view = relation_open(pointer, NoLock);
    const List *entries = get_view_query(view)->rtable;
    const Oid last = entries != NIL ? static_cast<const RangeTblEntry *>(llast(entries))->relid : InvalidOid;
    relation_close(view, NoLock);
    return last;
}

// Finds and locks the default version. The lock on the pointer is released at once, or a long training run
// would block a promotion, and all requests would queue behind that.
Oid default_version(const RangeVar *service) {
    const Oid pointer = look_up(version_name(service, ""), AccessShareLock);
    if (!OidIsValid(pointer))
        return InvalidOid;
    const Oid version = last_relation_of(pointer);
    if (OidIsValid(version))
        LockRelationOid(version, AccessShareLock);
    UnlockRelationOid(pointer, AccessShareLock);
    return version;
}

void point_default_at(Oid version, const char *service) {
    const RangeVar *name = makeRangeVar(get_namespace_name(get_rel_namespace(version)), pstrdup(service), -1);
    create_view(version_name(name, ""), psprintf("SELECT FROM %s", qualified_table_name(version)), true);
}

// Whether all values are plain columns. Anybody can write a view with the marker, and a malformed one must
// not break the list of services for other users.
bool are_columns(const Query *query, const List *values) {
    return std::ranges::all_of(each<Var>(values), [query](const Var *column) {
        return IsA(column, Var) && column->varattno > 0 &&
               rt_fetch(column->varno, query->rtable)->rtekind == RTE_RELATION;
    });
}

ViewColumn column_of(const Query *query, const Var *column, const char *name) {
    const Oid relation = rt_fetch(column->varno, query->rtable)->relid;
    return {relation, column->varattno,
            name != nullptr ? name : get_attname(relation, column->varattno, false)};
}

// Writes the columns as SQL, and adds their relations to `from`.
const char *column_list(std::span<const ViewColumn> columns, List **from) {
    return sql_list(columns, [from](const ViewColumn &column) {
        *from = list_append_unique_oid(*from, column.relation);
        return psprintf("%s.%s", qualified_table_name(column.relation),
                        quote_identifier(get_attname(column.relation, column.number, false)));
    });
}

List *versions_of(const RangeVar *service) {
    const RangeVar *placed = beside_default(service);
    List *versions = NIL;
    for (const SqlRow &row : run_as_extension_owner(
             "SELECT version FROM feature_ext.feature_services WHERE name = $1", {service->relname})) {
        const Oid view = look_up(version_name(placed, row.string(0)), NoLock);
        versions = OidIsValid(view) ? list_append_unique_oid(versions, view) : versions;
    }
    return versions;
}

void drop_version(Oid view) {
    List *deployed = NIL;
    const ServiceVersion service = read_service(view).value_or(ServiceVersion{});
    for (const ViewColumn &feature : service.features) {
        const std::optional<ViewSource> source = source_of(stored_view_query(feature.relation));
        deployed =
            source && source->is_deployed ? list_append_unique_oid(deployed, feature.relation) : deployed;
    }
    drop_view(view);
    for (int at = 0; at < list_length(deployed); at++) {
        const Oid own = list_nth_oid(deployed, at);
        if (run_as_extension_owner(
                "SELECT FROM pg_depend JOIN pg_rewrite ON (classid, objid) = ('pg_rewrite'::regclass, oid) "
                "WHERE (refclassid, refobjid) = ('pg_class'::regclass, $1) AND ev_class <> $1",
                {own})
                .empty())
            drop_view(own);
    }
}

const char *qualified_text_of(const Query *query) {
    const char *text = nullptr;
    with_catalog_search_path([&] { text = pg_get_querydef(copy_node(query), false); });
    return text;
}

const char *marked_query(const char *query, const ViewSource &source) {
    return psprintf("SELECT * FROM (%s) AS features WHERE feature_ext.feature_view(%s, %s, %s)", query,
                    quote_literal_cstr(source.sql),
                    quote_literal_cstr(dialect::switches_of(source.dialect).name),
                    source.is_deployed ? "true" : "false");
}

// The arguments of create_feature_service as comparable text, without what it derived from the tables and the
// session.
const char *terms_of(const ServiceVersion &service) {
    Contract given = service.contract;
    std::erase_if(given.fields, [](const ContractField &field) {
        return field.number == InvalidAttrNumber || field.name == nullptr ||
               strcmp(field.name, get_attname(field.table, field.number, false)) == 0;
    });
    for (ContractField &field : given.fields)
        field = {field.table, field.number, field.name};
    std::ranges::sort(given.fields, {},
                      [](const ContractField &field) { return std::pair(field.table, field.number); });
    given.event_table = given.is_event_table_named ? given.event_table : InvalidOid;
    given.owner_search_path = given.owner_search_path != nullptr ? "" : nullptr;
    List *relations = NIL;
    return psprintf("%s; %s; %s", column_list(service.features, &relations),
                    column_list(service.keys, &relations), contract_arguments(given, &relations));
}

} // namespace

std::optional<ViewSource> source_of(const Query *view) {
    const auto arguments = each<Const>(marker_arguments(view, "feature_view"));
    if (arguments.size() != 3 || !std::ranges::all_of(arguments, [](const Const *value) {
            return IsA(value, Const) && !value->constisnull;
        }))
        return std::nullopt;
    return ViewSource{
        TextDatumGetCString(arguments[0]->constvalue),
        dialect::dialect_named(TextDatumGetCString(arguments[1]->constvalue)).value_or(dialect::Dialect::on),
        DatumGetBool(arguments[2]->constvalue)};
}

Oid find_view(const char *name) {
    const Oid view = look_up(parse_name(name), AccessShareLock);
    if (!OidIsValid(view)) {
        definitions::refuse_if_kept(definitions::Kind::feature_view, parse_name(name));
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT), errmsg("feature view \"%s\" does not exist", name),
                errhint("The view feature_ext.feature_views lists them."));
    }
    return view;
}

Oid create_feature_view(RangeVar *name, const Query *query, const ViewSource &source) {
    return create_view(name, marked_query(pg_get_querydef(copy_node(query), false), source));
}

Oid replace_feature_view(Oid view, const Query *query, const ViewSource &source) {
    check_table_owner(view);
    if (definitions::test_and_unlock([&] { return has_query(view, query); }))
        return view;
    // Refuse before taking the lock, so that requests do not queue behind a change that will fail.
    if (const char *version = version_that_reads(view))
        refuse_change(view, version);
    lock_table_as_its_owner(view, AccessExclusiveLock);
    const Oid replacement =
        journeys::start_replacing(view, marked_query(qualified_text_of(query), source), false);
    journeys::finish_replacing(view, replacement);
    return replacement;
}

// Printing and reading a query, as making a view does, may give its tables other aliases.
bool has_query(Oid view, const Query *query) {
    const std::string_view stored = query_text_of(view);
    const char *text = qualified_text_of(query);
    return stored == text || stored == qualified_text_of(analyse_as_user(text));
}

const char *query_text_of(Oid view) {
    const Query *marked = stored_view_query(view);
    const auto *inner =
        marked->rtable != NIL ? static_cast<const RangeTblEntry *>(llast(marked->rtable)) : nullptr;
    return qualified_text_of(inner != nullptr && inner->rtekind == RTE_SUBQUERY ? inner->subquery : marked);
}

void describe_view(Oid view, const char *description) {
    run_as_user(
        psprintf("COMMENT ON VIEW %s IS %s", qualified_table_name(view), quote_literal_cstr(description)));
}

void drop_view(Oid view) {
    run_as_user(psprintf("DROP VIEW %s", qualified_table_name(view)));
}

Oid look_up_version(const RangeVar *name, const char *version) {
    if (version == nullptr)
        return default_version(name);
    return *version != '\0' ? look_up(version_name(beside_default(name), version), AccessShareLock)
                            : InvalidOid;
}

Oid version_pointed_at(Oid pointer) {
    const std::string_view name = get_rel_name(pointer);
    if (!name.ends_with(version_mark))
        return InvalidOid;
    LockRelationOid(pointer, AccessShareLock);
    const Oid version = last_relation_of(pointer);
    const char *target = get_rel_name(version);
    return version != pointer && target != nullptr && std::string_view(target).starts_with(name) ? version
                                                                                                 : InvalidOid;
}

Oid find_service(const char *name, const char *version) {
    const RangeVar *service = parse_name(name);
    const Oid view = look_up_version(service, version);
    if (OidIsValid(view))
        return view;

    if (version != nullptr)
        definitions::refuse_if_kept(definitions::Kind::service_version, version_name(service, version));
    if (versions_of(service) == NIL) {
        definitions::refuse_if_kept(definitions::Kind::default_version, version_name(service, ""));
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
                errmsg("feature service \"%s\" does not exist", name),
                errhint("The view feature_ext.feature_services lists them. Give the schema of one that is "
                        "not on the search path."));
    }
    if (version == nullptr)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
                errmsg("feature service \"%s\" has no default version", name),
                definitions::kept_default(version_name(service, "")) != nullptr
                    ? errhint("Call feature_ext.restore_definitions(), or choose one with "
                              "feature_ext.promote_feature_service.")
                    : errhint("Choose one with feature_ext.promote_feature_service."));
    ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
            errmsg("feature service \"%s\" has no version \"%s\"", name, version),
            errhint("The view feature_ext.feature_services lists its versions."));
    pg_unreachable();
}

bool service_exists(const RangeVar *name) {
    return versions_of(name) != NIL;
}

void check_service_grant(Oid view) {
    char *service = get_rel_name(view);
    if (char *mark = strrchr(service, version_mark))
        *mark = '\0';
    const auto is_granted = [](Oid relation) {
        return pg_class_aclcheck(relation, GetUserId(), ACL_SELECT) == ACLCHECK_OK;
    };
    const char *name = psprintf("%s%c", service, version_mark);
    const Oid pointer = get_relname_relid(name, get_rel_namespace(view));
    // Another role's view of that name must not lend the rights of this version's owner.
    if (is_granted(view) ||
        (OidIsValid(pointer) && has_privs_of_role(owner_of(pointer), owner_of(view)) && is_granted(pointer)))
        return;
    ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
            errmsg("permission denied for feature service %s", service),
            errhint("Its owner can run GRANT SELECT ON %s.", quote_identifier(name)));
}

Oid owner_of(Oid view) {
    HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(view));
    if (!HeapTupleIsValid(tuple))
        elog(ERROR, "cache lookup failed for relation %u", view);
    const Oid owner = reinterpret_cast<Form_pg_class>(GETSTRUCT(tuple))->relowner;
    ReleaseSysCache(tuple);
    return owner;
}

const char *qualified_service_name(Oid view, const char *service) {
    return quote_qualified_identifier(get_namespace_name(get_rel_namespace(view)), service);
}

std::optional<ServiceVersion> read_service(Oid view) {
    const Query *query = stored_view_query(view);
    const List *arguments = marker_arguments(query, "service_contract");
    const std::optional<Contract> contract = arguments != NIL ? read_contract(query, arguments) : Contract{};
    if (arguments == NIL)
        arguments = marker_arguments(query, "service_version");
    char *name = get_rel_name(view);
    char *mark = strrchr(name, version_mark);
    if (arguments == NIL || !contract || !IsA(linitial(arguments), RowExpr) || mark == nullptr)
        return std::nullopt;
    const List *features = get_tlist_exprs(query->targetList, false);
    const List *keys = nth<RowExpr>(arguments, 0)->args;
    if (!are_columns(query, features) || !are_columns(query, keys))
        return std::nullopt;
    *mark = '\0';
    ServiceVersion service{name, mark + 1, {}, {}, *contract};
    for (AttrNumber number = 0; const Var *feature : each<Var>(features))
        service.features.push_back(column_of(query, feature, get_attname(view, ++number, false)));
    for (const Var *key : each<Var>(keys))
        service.keys.push_back(column_of(query, key, nullptr));
    return service;
}

bool has_same_terms(const ServiceVersion &stored, const ServiceVersion &draft) {
    return strcmp(terms_of(stored), terms_of(draft)) == 0;
}

Oid create_service(const RangeVar *name, const ServiceVersion &service) {
    const RangeVar *view_name = version_name(beside_default(name), service.version);
    if (*service.version == '\0' || strchr(service.version, version_mark) != nullptr ||
        strlen(view_name->relname) >= NAMEDATALEN)
        ereport(
            ERROR, errcode(ERRCODE_INVALID_NAME),
            errmsg("feature service \"%s\" cannot have the version \"%s\"", name->relname, service.version),
            errdetail("A version is not empty and has no %c. With the name it takes at most %d bytes.",
                      version_mark, NAMEDATALEN - 2));
    const Oid pointer = look_up(version_name(name, ""), NoLock);
    if (OidIsValid(pointer))
        lock_table_as_its_owner(pointer, AccessShareLock);
    if (OidIsValid(look_up(view_name, NoLock)))
        ereport(ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
                errmsg("feature service \"%s\" already has a version \"%s\"", name->relname, service.version),
                errhint("Pass or_replace => true if it is the same. Otherwise give the new one another "
                        "version, and then promote it."));

    List *relations = NIL;
    const char *features = column_list(service.features, &relations);
    const char *keys = column_list(service.keys, &relations);
    const char *contract = contract_arguments(service.contract, &relations);
    const Oid view =
        create_view(view_name, psprintf("SELECT %s FROM %s WHERE feature_ext.service_contract(ROW(%s), %s)",
                                        features, table_list(relations), keys, contract));
    if (OidIsValid(pointer))
        return view;
    const RangeVar *placed = makeRangeVar(get_namespace_name(get_rel_namespace(view)), name->relname, -1);
    const char *earlier = definitions::kept_default(version_name(placed, ""));
    if (earlier == nullptr || strcmp(earlier, view_name->relname) == 0)
        point_default_at(view, name->relname);
    return view;
}

void promote_service(const char *name, const char *version) {
    const Oid view = find_service(name, version);
    lock_table_as_its_owner(view, AccessShareLock);
    if (default_version(parse_name(name)) != view)
        point_default_at(view, parse_name(name)->relname);
}

bool forget_kept_service(const char *name, const char *version) {
    using definitions::Kind;
    return definitions::forget_kept(
        version != nullptr ? Kind::service_version : Kind::default_version,
        version_name(beside_default(parse_name(name)), version != nullptr ? version : ""));
}

void drop_service(const char *name, const char *version) {
    const RangeVar *service = parse_name(name);
    const List *all = versions_of(service);
    const List *dropped =
        version == nullptr && all != NIL ? all : lappend_oid(NIL, find_service(name, version));
    const bool has_default = list_member_oid(dropped, default_version(service));
    if (has_default && list_length(dropped) < list_length(all))
        ereport(ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
                errmsg("cannot drop the default version of feature service \"%s\"", name),
                errhint("Promote another version first, or drop the whole service."));
    if (has_default)
        drop_view(look_up(version_name(service, ""), NoLock));
    for (int at = 0; at < list_length(dropped); at++)
        drop_version(list_nth_oid(dropped, at));
}

} // namespace feature_ext::serving
