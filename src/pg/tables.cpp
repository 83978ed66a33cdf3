#include "pg/tables.h"

#include "pg/memory.h"

extern "C" {
#include <access/sysattr.h>
#include <access/table.h>
#include <catalog/objectaddress.h>
#include <parser/parse_relation.h>
#include <storage/lmgr.h>
#include <utils/acl.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
}

namespace feature_ext {

const char *existing_table_name(Oid table) {
    const char *name = get_rel_name(table);
    if (name == nullptr)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
                errmsg("relation with OID %u does not exist", table));
    return name;
}

void check_table_owner(Oid table) {
    const char *name = existing_table_name(table);
#if PG_VERSION_NUM >= 160000
    const bool is_owner = object_ownercheck(RelationRelationId, table, GetUserId());
#else
    const bool is_owner = pg_class_ownercheck(table, GetUserId());
#endif
    if (!is_owner)
        aclcheck_error(ACLCHECK_NOT_OWNER, get_relkind_objtype(get_rel_relkind(table)), name);
}

const char *qualified_table_name(Oid table) {
    const char *name = existing_table_name(table);
    return quote_qualified_identifier(get_namespace_name(get_rel_namespace(table)), name);
}

void lock_table_as_its_owner(Oid table, LOCKMODE lock) {
    check_table_owner(table);
    LockRelationOid(table, lock);
    check_table_owner(table);
}

bool replaces_generation_expression([[maybe_unused]] const AlterTableCmd *command) {
#if PG_VERSION_NUM >= 170000
    return command->subtype == AT_SetExpression;
#else
    return false;
#endif
}

void take_range_table(Query *query, const ParseState *state) {
    query->rtable = state->p_rtable;
#if PG_VERSION_NUM >= 160000
    query->rteperminfos = state->p_rteperminfos;
#endif
}

void require_select([[maybe_unused]] Query *query, RangeTblEntry *table, Oid role, Bitmapset *columns) {
#if PG_VERSION_NUM >= 160000
    RTEPermissionInfo *required = getRTEPermissionInfo(query->rteperminfos, table);
#else
    RangeTblEntry *required = table;
#endif
    required->requiredPerms = ACL_SELECT;
    required->checkAsUser = role;
    required->selectedCols = columns;
}

bool inserts_column([[maybe_unused]] const Query *query, RangeTblEntry *table, AttrNumber column) {
#if PG_VERSION_NUM >= 160000
    const Bitmapset *columns = getRTEPermissionInfo(query->rteperminfos, table)->insertedCols;
#else
    const Bitmapset *columns = table->insertedCols;
#endif
    return bms_is_member(column - FirstLowInvalidHeapAttributeNumber, columns);
}

RowWriter::RowWriter(Oid table) : state_(CreateExecutorState()) {
    const MemoryScope scope(state_->es_query_cxt);
    Relation relation = table_open(table, RowExclusiveLock);
    target_ = makeNode(ResultRelInfo);
    InitResultRelInfo(target_, relation, 0, nullptr, 0);
    ExecOpenIndices(target_, false);
    row_ = MakeSingleTupleTableSlot(RelationGetDescr(relation), &TTSOpsVirtual);
    clear();
}

void RowWriter::clear() {
    ExecClearTuple(row_);
    std::fill_n(row_->tts_isnull, columns()->natts, true);
}

void RowWriter::insert() {
    {
        const MemoryScope scope(GetPerTupleMemoryContext(state_));
        ExecSimpleRelationInsert(target_, state_, ExecStoreVirtualTuple(row_));
    }
    clear();
    ResetPerTupleExprContext(state_);
}

void RowWriter::close() {
    ExecDropSingleTupleTableSlot(row_);
    ExecCloseIndices(target_);
    table_close(target_->ri_RelationDesc, NoLock);
    FreeExecutorState(state_);
}

} // namespace feature_ext
