#include "dump/owner_dump.h"

#include "pg/extension.h"
#include "pg/nodes.h"
#include "pg/own_sql.h"
#include "pg/tables.h"

extern "C" {
#include <catalog/pg_authid.h>
#include <nodes/makefuncs.h>
#include <parser/parser.h>
#include <storage/lmgr.h>
#include <tcop/utility.h>
#include <utils/acl.h>
#include <utils/lsyscache.h>
#include <utils/rls.h>
}

namespace feature_ext::dump {
namespace {

// Whether the table is the extension's, and the user is the database's owner and cannot read it. It is false
// before ALTER EXTENSION UPDATE: the owner cannot read the sequences then, and not every version of pg_dump
// reports that.
bool needs_dump_rights(Oid table) {
    const char *schema = get_namespace_name(get_rel_namespace(table));
    return schema != nullptr && strcmp(schema, "feature_ext") == 0 &&
           get_rel_relkind(table) == RELKIND_RELATION && has_extension() &&
           has_privs_of_role(GetUserId(), ROLE_PG_DATABASE_OWNER) &&
           (pg_class_aclcheck(table, GetUserId(), ACL_SELECT) != ACLCHECK_OK ||
            check_enable_rls(table, InvalidOid, true) == RLS_ENABLED) &&
           !awaits_update();
}

// Locks the table if the user needs the rights, and otherwise gives InvalidOid. pg_dump names the schema.
Oid lock_if_rights_are_needed(const RangeVar *name) {
    if (name->schemaname == nullptr || strcmp(name->schemaname, "feature_ext") != 0)
        return InvalidOid;
    const Oid table = get_relname_relid(name->relname, own_schema());
    if (!needs_dump_rights(table))
        return InvalidOid;
    LockRelationOid(table, AccessShareLock);
    return get_relname_relid(name->relname, own_schema()) == table ? table : InvalidOid;
}

[[noreturn]] void refuse(Oid table, const char *reason) {
    ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
            errmsg("permission denied for table %s", get_rel_name(table)), errdetail("%s", reason),
            errhint("Dump as a superuser, or leave out snapshots, templates and jobs with "
                    "--exclude-schema=feature_ext."));
}

// The WHERE clause that pg_dump adds, which may be empty. It is null unless the table is a member of the
// extension.
const char *condition_of(Oid table) {
    const auto rows = run_as_extension_owner(R"(
        SELECT condition FROM pg_extension, unnest(extconfig, extcondition) AS dumped (relation, condition)
        WHERE extname = 'feature_ext' AND relation = $1)",
                                             {table});
    return rows.empty() ? nullptr : rows[0].string(0);
}

// The rows of the extension's other tables belong to those that are listed here.
void check_owns_everything(Oid table) {
    for (const SqlRow &other : read_as_extension_owner(R"(
            SELECT kind, owner::regrole::text
            FROM (SELECT 'a template', owner::oid FROM feature_ext.stored_templates
                  UNION SELECT 'a dropped definition', owner FROM feature_ext.stored_dropped_definitions
                  UNION SELECT 'a filter', owner FROM feature_ext.stored_filters
                  UNION SELECT 'a job', owner FROM feature_ext.stored_jobs
                  UNION SELECT 'a schedule', feature_ext.schedule_owner(owner, relation)
                        FROM feature_ext.stored_schedules
                  UNION SELECT 'a derived dataset', relowner
                        FROM feature_ext.stored_datasets JOIN pg_class ON oid = relation
                  UNION SELECT 'a tracked table', relowner
                        FROM feature_ext.tracked_tables JOIN pg_class ON oid = relation) AS stored (kind, owner)
            WHERE NOT pg_has_role($1, owner, 'USAGE') ORDER BY 1, 2 LIMIT 1)",
                                                       {GetUserId()}))
        refuse(table, psprintf("The database has %s of role %s.", other.string(0), other.string(1)));
}

// A history table that came with a dump of the schema alone belongs to no table, and is empty.
void check_owns_history(Oid history) {
    const auto tracked = read_as_extension_owner(R"(
        SELECT oid, pg_has_role($2, relowner, 'USAGE')
        FROM feature_ext.tracked_tables JOIN pg_class ON oid = relation WHERE history = $1)",
                                                 {history, GetUserId()});
    if (tracked.empty()) {
        if (!read_as_extension_owner(psprintf("SELECT FROM %s LIMIT 1", qualified_table_name(history)))
                 .empty())
            refuse(history, "It has rows that belong to no tracked table.");
    } else if (!DatumGetBool(tracked[0].datum(1))) {
        refuse(history, "It has the old rows of another role's table.");
    } else if (check_enable_rls(DatumGetObjectId(tracked[0].datum(0)), InvalidOid, true) == RLS_ENABLED) {
        refuse(history, "It has the old rows of a table that forces row security on its owner.");
    }
}

// Raises an error if the table holds anything of another role's. It looks with the active snapshot, as the
// statement will.
void check_owns_rows(Oid table) {
    if (condition_of(table) != nullptr)
        check_owns_everything(table);
    else
        check_owns_history(table);
}

bool is_column_name(const ResTarget *target) {
    if (!IsA(target->val, ColumnRef))
        return false;
    const List *fields = castNode(ColumnRef, target->val)->fields;
    return list_length(fields) == 1 && IsA(linitial(fields), String);
}

// The table that the query reads, if it is just what pg_dump sends and so runs no code of the user's.
Oid table_dumped_by(const SelectStmt *query) {
    if (list_length(query->fromClause) != 1 || !IsA(linitial(query->fromClause), RangeVar))
        return InvalidOid;
    const auto *name = nth<RangeVar>(query->fromClause, 0);
    const Oid table = lock_if_rights_are_needed(name);
    const char *condition = OidIsValid(table) ? condition_of(table) : nullptr;
    if (condition == nullptr || name->alias != nullptr ||
        !std::ranges::all_of(each<ResTarget>(query->targetList), is_column_name))
        return InvalidOid;
    const List *parsed = raw_parser(psprintf("SELECT FROM t %s", condition), RAW_PARSE_DEFAULT);
    auto *expected = castNode(SelectStmt, nth<RawStmt>(parsed, 0)->stmt);
    expected->targetList = query->targetList;
    expected->fromClause = query->fromClause;
    return equal(expected, query) ? table : InvalidOid;
}

// Whether the COPY is to run as the schema's owner.
bool permit_copy(const CopyStmt *copy) {
    if (copy->is_from || copy->filename != nullptr ||
        (copy->query != nullptr && !IsA(copy->query, SelectStmt)))
        return false;
    const Oid table = copy->query != nullptr ? table_dumped_by(castNode(SelectStmt, copy->query))
                                             : lock_if_rights_are_needed(copy->relation);
    if (OidIsValid(table))
        check_owns_rows(table);
    return OidIsValid(table);
}

// pg_dump --inserts reads through a cursor. Its query runs as the user, and only the table is opened to it.
PlannedStmt *permit_cursor(PlannedStmt *plan) {
    const auto query_of = [](const PlannedStmt *statement) {
        return castNode(Query, castNode(DeclareCursorStmt, statement->utilityStmt)->query);
    };
    const Query *given = query_of(plan);
    if (list_length(given->rtable) != 1 || given->rowMarks != NIL)
        return plan;
    const Oid table = nth<RangeTblEntry>(given->rtable, 0)->relid;
    if (!needs_dump_rights(table))
        return plan;
    check_owns_rows(table);
    PlannedStmt *permitted = copy_node(plan);
    auto *entry = nth<RangeTblEntry>(query_of(permitted)->rtable, 0);
    require_select(query_of(permitted), entry, extension_owner(), nullptr);
    // As a policy would, this keeps the statistics, which may tell of deleted rows, from the user's
    // operators.
    entry->securityQuals = list_of(makeBoolConst(true, false));
    return permitted;
}

// Takes the locks that the user cannot, and leaves the others to the statement.
PlannedStmt *permit_locks(PlannedStmt *plan) {
    const auto *lock = castNode(LockStmt, plan->utilityStmt);
    if (lock->mode != AccessShareLock || lock->nowait)
        return plan;
    List *others = NIL;
    for (RangeVar *name : each<RangeVar>(lock->relations)) {
        if (!OidIsValid(lock_if_rights_are_needed(name)))
            others = lappend(others, copy_node(name));
    }
    PlannedStmt *rest = copy_node(plan);
    castNode(LockStmt, rest->utilityStmt)->relations = others;
    return rest;
}

} // namespace

void run_with_dump_rights(const UtilityCall &call, NextUtility next) {
    Node *statement = call.statement();
    if (IsA(statement, CopyStmt) && permit_copy(castNode(CopyStmt, statement)))
        as_extension_owner([&] { next(call); });
    else if (IsA(statement, DeclareCursorStmt))
        next(call.with_plan(permit_cursor(call.plan)));
    else if (IsA(statement, LockStmt))
        next(call.with_plan(permit_locks(call.plan)));
    else
        next(call);
}

} // namespace feature_ext::dump
