#include "snapshots/loaders.h"

#include "pg/nodes.h"
#include "snapshots/fittings.h"
#include "snapshots/snapshots.h"

extern "C" {
#include <access/table.h>
#include <catalog/namespace.h>
#include <rewrite/rewriteHandler.h>
#include <utils/rel.h>
}

namespace feature_ext::snapshots {
namespace {

// A value that had to be cast to a stamp is the user's data, most likely meant for a column added after it.
bool is_cast_to_stamp(const Query *query, Node *value) {
    if (IsA(value, Var)) {
        const auto *variable = castNode(Var, value);
        const auto *source = nth<RangeTblEntry>(query->rtable, variable->varno - 1);
        return std::ranges::any_of(each<List>(source->values_lists), [&](const List *row) {
            return is_cast_to_stamp(query, nth<Node>(row, variable->varattno - 1));
        });
    }
    if (!IsA(value, CoerceToDomain))
        return false;
    const auto *constant = reinterpret_cast<Const *>(castNode(CoerceToDomain, value)->arg);
    return !IsA(constant, Const) || !constant->constisnull;
}

void restamp(const Query *query, const List *values, Oid table, AttrNumber stamp) {
    for (TargetEntry *value : each<TargetEntry>(values)) {
        if (value->resno != stamp || value->resjunk)
            continue;
        if (is_cast_to_stamp(query, as_node(value->expr)))
            refuse_given_stamp(table);
        Relation relation = table_open(table, NoLock);
        if (Node *own_stamp = build_column_default(relation, stamp))
            value->expr = as_expression(own_stamp);
        table_close(relation, NoLock);
    }
}

} // namespace

List *columns_to_copy(const CopyStmt *copy) {
    // COPY is about to take the same lock.
    const Oid table =
        RangeVarGetRelid(copy->relation, copy->is_from ? RowExclusiveLock : AccessShareLock, true);
    const AttrNumber stamp = OidIsValid(table) ? find_stamp(table) : InvalidAttrNumber;
    if (stamp == InvalidAttrNumber)
        return NIL;
    Relation relation = table_open(table, NoLock);
    List *names = NIL;
    for (int index = 0; index < RelationGetNumberOfAttributes(relation); index++) {
        const FormData_pg_attribute &column = *TupleDescAttr(RelationGetDescr(relation), index);
        if (!column.attisdropped && column.attgenerated == '\0' && column.attnum != stamp)
            names = lappend(names, makeString(pstrdup(NameStr(column.attname))));
    }
    table_close(relation, NoLock);
    return names;
}

void restamp_inserts(Query *query) {
    for (const CommonTableExpr *named : each<CommonTableExpr>(query->cteList))
        restamp_inserts(castNode(Query, named->ctequery));
    if (query->commandType != CMD_INSERT && query->commandType != CMD_MERGE)
        return;
    const Oid table = nth<RangeTblEntry>(query->rtable, query->resultRelation - 1)->relid;
    const AttrNumber stamp = find_stamp(table);
    if (stamp == InvalidAttrNumber)
        return;
    if (query->commandType == CMD_INSERT)
        restamp(query, query->targetList, table, stamp);
    for (const MergeAction *action : each<MergeAction>(query->mergeActionList)) {
        if (action->commandType == CMD_INSERT)
            restamp(query, action->targetList, table, stamp);
    }
}

} // namespace feature_ext::snapshots
