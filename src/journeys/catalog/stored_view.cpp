#include "journeys/catalog/stored_view.h"

#include "citus/placement.h"
#include "journeys/sql.h"
#include "pg/as_role.h"
#include "pg/citus.h"
#include "pg/own_sql.h"
#include "pg/parser.h"
#include "pg/tables.h"

extern "C" {
#include <access/relation.h>
#include <catalog/namespace.h>
#include <catalog/pg_class.h>
#include <catalog/pg_proc.h>
#include <nodes/makefuncs.h>
#include <parser/parse_func.h>
#include <rewrite/rewriteHandler.h>
#include <storage/lmgr.h>
#include <tcop/utility.h>
#include <utils/acl.h>
#include <utils/builtins.h>
#include <utils/guc.h>
#include <utils/lsyscache.h>
#include <utils/rel.h>
#include <utils/syscache.h>
}

namespace feature_ext::journeys {
namespace {

Oid marker_function() {
    constexpr std::array<Oid, 2> types{JSONBOID, ANYOID};
    return LookupFuncName(list_of(makeString(pstrdup("feature_ext")), makeString(pstrdup("defined_as"))),
                          types.size(), types.data(), false);
}

void find_markers(Node *node, Oid function, Vector<StoredView> &found) {
    check_stack_depth();
    if (!IsA(node, FuncExpr) || castNode(FuncExpr, node)->funcid != function)
        return for_each_child(node, [&](Node *child) { find_markers(child, function, found); });
    const List *arguments = copy_node(castNode(FuncExpr, node))->args;
    if (const Const *json = nth<Const>(arguments, 0); IsA(json, Const) && !json->constisnull)
        found.push_back({InvalidOid, Json::of(json->constvalue), nth<Node>(arguments, 1)});
}

// The function's name for SQL, or empty if the function has been dropped.
const char *function_name(Oid function) {
    const char *name = get_func_name(function);
    return name != nullptr
               ? quote_qualified_identifier(get_namespace_name(get_func_namespace(function)), name)
               : "";
}

// Puts the functions' current names into a component's expression. `marker` is what expression_clause wrote.
Json with_present_names(const Json &definition, const StoredView &marker) {
    const List *row =
        IsA(marker.rests_on, RowExpr) ? reinterpret_cast<const RowExpr *>(marker.rests_on)->args : NIL;
    const Vector<Json> pieces = marker.definition["pieces"].items();
    const Vector<Json> names = marker.definition["names"].items();
    const char *id = marker.definition["component"].plain();
    const Json component = definition["components"][id];
    if (!component.is_object() || pieces.size() != names.size() + 1 || list_length(row) != std::ssize(pieces))
        return definition;
    const char *text = pieces.front().plain();
    bool is_renamed = false;
    for (int call = 0; call < std::ssize(names); ++call) {
        const Const *function = nth<Const>(row, call + 1);
        const char *name = IsA(function, Const) ? function_name(DatumGetObjectId(function->constvalue)) : "";
        is_renamed |= *name != '\0' && strcmp(name, names[call].plain()) != 0;
        text = psprintf("%s%s%s", text, *name != '\0' ? name : names[call].plain(), pieces[call + 1].plain());
    }
    if (!is_renamed)
        return definition;
    return definition.with(
        {{"components", definition["components"].with({{id, component.with({{"expression", text}})}})}});
}

RangeVar *name_from(const char *kind, const char *name) {
    const char *dot = strchr(name, '.');
    RangeVar *parts = makeRangeVar(dot != nullptr ? pnstrdup(name, dot - name) : nullptr,
                                   pstrdup(dot != nullptr ? dot + 1 : name), -1);
    if (*parts->relname == '\0' || strlen(parts->relname) >= NAMEDATALEN)
        ereport(
            ERROR, errcode(ERRCODE_INVALID_NAME),
            errmsg("the name of a %s must have 1 to %d bytes, unlike \"%s\"", kind, NAMEDATALEN - 1, name));
    return parts;
}

LOCKMODE lock_for(Access access) {
    return access == Access::read ? AccessShareLock : AccessExclusiveLock;
}

[[noreturn]] void fail_missing(const char *kind, const char *name) {
    ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT), errmsg("%s \"%s\" does not exist", kind, name),
            errhint("Letter case matters. Write \"schema.name\" for one that is not on the search path."));
}

bool keeps_columns(Oid view, const char *query) {
    const List *targets = analyse_as_user(query)->targetList;
    Relation old = relation_open(view, NoLock);
    bool keeps = old->rd_att->natts <= list_length(targets);
    for (int column = 0; keeps && column < old->rd_att->natts; ++column) {
        const auto *attribute = TupleDescAttr(old->rd_att, column);
        const TargetEntry *target = nth<TargetEntry>(targets, column);
        const Node *value = as_node(target->expr);
        keeps = strcmp(NameStr(attribute->attname), target->resname) == 0 &&
                attribute->atttypid == exprType(value) && attribute->atttypmod == exprTypmod(value) &&
                attribute->attcollation == exprCollation(value);
    }
    relation_close(old, NoLock);
    return keeps;
}

Oid define_view(const char *command, Oid schema, const char *name, const char *query, bool lends_rights) {
    const int level = NewGUCNestLevel();
    // Citus would copy a view that reads nothing yet to its workers, and then refuse it any local table.
    if (citus::is_loaded() && !citus::reads_citus_table(nth<Node>(QueryRewrite(analyse_as_user(query)), 0)))
        set_until_level_ends("citus.enable_ddl_propagation", "off");
    run_as_user_on_catalog_path(psprintf("%s VIEW %s %s AS %s", command,
                                         quote_qualified_identifier(get_namespace_name(schema), name),
                                         lends_rights ? "" : "WITH (security_invoker)", query));
    AtEOXact_GUC(false, level);
    return get_relname_relid(name, schema);
}

void copy_owner_and_grants(Oid from, Oid to) {
    const char *const commands = R"(
        WITH columns AS (
            SELECT attname, old.attnum, old.attacl FROM pg_attribute AS old JOIN pg_attribute AS new USING (attname)
            WHERE (old.attrelid, new.attrelid) = ($1, $2)),
        grants AS (
            SELECT oid, concat(privilege_type, ' (' || quote_ident(attname) || ')') AS privilege_type, is_grantable,
                   CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS grantee
            FROM (SELECT oid, NULL::name, coalesce(relacl, acldefault('r', relowner)) FROM pg_class WHERE oid IN ($1, $2)
                  UNION ALL
                  SELECT $1, attname, attacl FROM columns) AS lists (oid, attname, acl), aclexplode(acl))
        SELECT format('REVOKE ALL ON %s FROM %s', $2::regclass, grantee), 1 FROM grants WHERE oid = $2
        UNION
        SELECT format('ALTER VIEW %s OWNER TO %s', $2::regclass, relowner::regrole), 2 FROM pg_class WHERE oid = $1
        UNION
        SELECT format('GRANT %s ON %s TO %s %s', privilege_type, $2::regclass, grantee,
                      CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END), 3 FROM grants WHERE oid = $1
        UNION
        SELECT format('COMMENT ON VIEW %s IS %L', $2::regclass, obj_description($1, 'pg_class')), 4
        UNION
        SELECT format('COMMENT ON COLUMN %s.%I IS %L', $2::regclass, attname, comment), 4
        FROM columns, col_description($1, attnum) AS comment WHERE comment IS NOT NULL
        ORDER BY 2)";
    for (const SqlRow &command : run_as_extension_owner(commands, {from, to}))
        run_as_user_on_catalog_path(command.string(0));
}

} // namespace

Oid look_up_view(const char *kind, const char *name) {
    const Oid view = RangeVarGetRelid(name_from(kind, name), NoLock, true);
    if (!OidIsValid(view) || get_rel_relkind(view) != RELKIND_VIEW)
        fail_missing(kind, name);
    return view;
}

bool name_exists(const char *kind, const char *name) {
    return OidIsValid(RangeVarGetRelid(name_from(kind, name), NoLock, true));
}

const char *name_if_taken(const char *kind, const char *name) {
    const RangeVar *parts = name_from(kind, name);
    const Oid relation = get_relname_relid(parts->relname, RangeVarGetCreationNamespace(parts));
    return OidIsValid(relation) ? name_of_view(relation) : nullptr;
}

void check_may_change(Oid view) {
    // A standby would otherwise complain of the lock.
    PreventCommandIfReadOnly("ALTER VIEW");
    check_table_owner(view);
}

StoredView find_view(const char *kind, const char *name, Access access) {
    // While this waits for the lock, another view may take over the name.
    Oid view = InvalidOid;
    for (Oid latest = look_up_view(kind, name); latest != view; latest = look_up_view(kind, name)) {
        view = latest;
        if (access == Access::change)
            check_may_change(view);
        else if (pg_class_aclcheck(view, GetUserId(), ACL_SELECT) != ACLCHECK_OK)
            aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_VIEW, name);
        LockRelationOid(view, lock_for(access));
    }
    const std::optional<StoredView> found = open_view(kind, view, access);
    if (!found)
        fail_missing(kind, name);
    return *found;
}

std::optional<StoredView> open_view(const char *kind, Oid view, Access access) {
    Relation relation = try_relation_open(view, lock_for(access));
    if (relation == nullptr)
        return std::nullopt;
    Vector<StoredView> markers;
    if (relation->rd_rel->relkind == RELKIND_VIEW)
        find_markers(as_node(get_view_query(relation)), marker_function(), markers);
    relation_close(relation, NoLock);
    if (markers.empty() || strcmp(markers.front().definition["kind"].plain(), kind) != 0)
        return std::nullopt;
    Json definition = markers.front().definition;
    for (const StoredView &marker : std::span(markers).subspan(1))
        definition = with_present_names(definition, marker);
    return StoredView{view, definition, markers.front().rests_on};
}

const char *name_of_view(Oid view) {
    const char *name = get_rel_name(view);
    return RelationIsVisible(view) && strchr(name, '.') == nullptr
               ? name
               : psprintf("%s.%s", get_namespace_name(get_rel_namespace(view)), name);
}

Oid owner_of_view(Oid view) {
    Relation relation = relation_open(view, NoLock);
    const Oid owner = relation->rd_rel->relowner;
    relation_close(relation, NoLock);
    return owner;
}

void as_owner_of_view(Oid view, FunctionRef<void()> work) {
    if (OidIsValid(view) && owner_of_view(view) != GetUserId())
        run_restricted_as(owner_of_view(view), work);
    else
        work();
}

bool is_security_invoker(Oid view) {
    Relation relation = relation_open(view, NoLock);
    const bool is_invoker = RelationHasSecurityInvoker(relation);
    relation_close(relation, NoLock);
    return is_invoker;
}

void fail_altered(const char *kind, Oid view) {
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("the definition of %s \"%s\" was changed by hand", kind, name_of_view(view)),
            errhint("Drop its view, and make it again."));
}

Vector<Oid> views_using(Oid relation) {
    Vector<Oid> views;
    for (const SqlRow &row :
         run_as_extension_owner(R"(
            SELECT DISTINCT view.oid
            FROM pg_depend JOIN pg_rewrite AS rule ON rule.oid = objid JOIN pg_class AS view ON view.oid = ev_class
            WHERE classid = 'pg_rewrite'::regclass AND (refclassid, refobjid) = ($1, $2)
              AND relkind = 'v' AND NOT pg_is_other_temp_schema(relnamespace)
            ORDER BY 1)",
                                {OidIsValid(relation) ? Oid{RelationRelationId} : Oid{ProcedureRelationId},
                                 OidIsValid(relation) ? relation : marker_function()}))
        views.push_back(DatumGetObjectId(row.datum(0)));
    std::erase(views, relation);
    return views;
}

const char *definition_clause(const Json &definition, const char *rests_on) {
    return psprintf("feature_ext.defined_as(%s, %s)", json_literal(definition), rests_on);
}

const char *expression_clause(const char *component, const ExpressionUses &uses) {
    SqlList row;
    Vector<Json> names;
    row.add(uses.sql);
    for (const Oid function : uses.functions) {
        row.add(psprintf("'%u'::regprocedure", function));
        names.emplace_back(function_name(function));
    }
    const Json marker = Json::object(
        {{"component", component}, {"pieces", Json::array(uses.pieces)}, {"names", Json::array(names)}});
    // "true OR" makes the planner drop the call without planning it.
    return psprintf("(true OR %s)", definition_clause(marker, psprintf("ROW(%s)", row.text())));
}

Oid create_view(const char *kind, const char *name, const char *query) {
    const RangeVar *parts = name_from(kind, name);
    const Oid schema = RangeVarGetCreationNamespace(parts);
    if (OidIsValid(get_relname_relid(parts->relname, schema)))
        ereport(ERROR, errcode(ERRCODE_DUPLICATE_OBJECT), errmsg("the name \"%s\" is taken", name),
                errhint("A %s is a view, so no other table or view of its schema can have its name.", kind));
    const Oid view = define_view("CREATE", schema, parts->relname, query, false);
    run_as_user_on_catalog_path(psprintf("GRANT SELECT ON %s TO PUBLIC", qualified_table_name(view)));
    return view;
}

void drop_view(Oid view) {
    run_as_user_on_catalog_path(psprintf("DROP VIEW %s", qualified_table_name(view)));
}

Oid start_replacing(Oid view, const char *query, bool lends_rights) {
    if (keeps_columns(view, query))
        return define_view("CREATE OR REPLACE", get_rel_namespace(view), get_rel_name(view), query,
                           lends_rights);
    const Oid replacement = define_view("CREATE", get_rel_namespace(view),
                                        psprintf("replacement_of_%u", view), query, lends_rights);
    copy_owner_and_grants(view, replacement);
    return replacement;
}

void finish_replacing(Oid view, Oid replacement) {
    if (view == replacement)
        return;
    // PostgreSQL's own error would advise a DROP ... CASCADE, which no call of ours takes.
    for (const Oid dependent : views_using(view))
        ereport(ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
                errmsg("cannot remove or change columns of \"%s\", because view \"%s\" depends on it",
                       name_of_view(view), name_of_view(dependent)),
                errhint("Drop that view first, and create it again afterwards."));
    const char *name = quote_identifier(get_rel_name(view));
    drop_view(view);
    run_as_user_on_catalog_path(
        psprintf("ALTER VIEW %s RENAME TO %s", qualified_table_name(replacement), name));
}

} // namespace feature_ext::journeys
