#include "query/partition_order.h"

extern "C" {
#include <access/table.h>
#include <catalog/pg_class.h>
#include <catalog/pg_inherits.h>
#include <nodes/makefuncs.h>
#include <partitioning/partdesc.h>
#include <utils/array.h>
#include <utils/fmgroids.h>
#include <utils/lsyscache.h>
}

namespace feature_ext {
namespace {

void add_leaves(Oid table, Vector<Oid> &leaves) {
    check_stack_depth();
    if (get_rel_relkind(table) != RELKIND_PARTITIONED_TABLE) {
        leaves.push_back(table);
        return;
    }
    Relation parent = try_table_open(table, AccessShareLock);
    if (parent == nullptr)
        return;
    // A partition that is being detached may still be visible to this query.
    const PartitionDescData *partitions = RelationGetPartitionDesc(parent, /* omit_detached */ false);
    const Vector<Oid> children(partitions->oids, partitions->oids + partitions->nparts);
    table_close(parent, NoLock);
    for (const Oid child : children)
        add_leaves(child, leaves);
}

Expr *oid_array(Vector<Datum> &values) {
    ArrayType *array = construct_array(values.data(), static_cast<int>(values.size()), OIDOID, sizeof(Oid),
                                       true, TYPALIGN_INT);
    return as_expression(makeConst(OIDARRAYOID, -1, InvalidOid, -1, PointerGetDatum(array), false, false));
}

} // namespace

Vector<Oid> partitions_in_order(Oid table) {
    Vector<Oid> tables;
    if (get_rel_relkind(table) == RELKIND_PARTITIONED_TABLE) {
        add_leaves(table, tables);
        return tables;
    }
    const List *family = find_all_inheritors(table, AccessShareLock, nullptr);
    for (int at = 0; at < list_length(family); at++)
        tables.push_back(list_nth_oid(family, at));
    return tables;
}

// This is ordinals[width_bucket(id, starts)], a binary search by PostgreSQL's own functions.
Node *ordinal_among(std::span<const Oid> ids, Node *id) {
    Vector<std::pair<Oid, Oid>> sorted;
    for (Oid ordinal = 1; const Oid one : ids)
        sorted.emplace_back(one, ordinal++);
    std::ranges::sort(sorted);

    // Each id has a bucket, and so has the gap that follows it. Of equal starts, the last one counts.
    Vector<Datum> starts{ObjectIdGetDatum(0)};
    Vector<Datum> ordinals{ObjectIdGetDatum(0)};
    for (size_t at = 0; at < sorted.size(); at++) {
        const auto [start, ordinal] = sorted[at];
        starts.push_back(ObjectIdGetDatum(start));
        ordinals.push_back(ObjectIdGetDatum(ordinal));
        if (at + 1 < sorted.size() ? sorted[at + 1].first != start : start != OID_MAX) {
            starts.push_back(ObjectIdGetDatum(start + 1));
            ordinals.push_back(ObjectIdGetDatum(0));
        }
    }

    auto *ordinal = makeNode(SubscriptingRef);
    ordinal->refcontainertype = OIDARRAYOID;
    ordinal->refelemtype = ordinal->refrestype = OIDOID;
    ordinal->reftypmod = -1;
    ordinal->refexpr = oid_array(ordinals);
    ordinal->refupperindexpr =
        list_of(makeFuncExpr(F_WIDTH_BUCKET_ANYCOMPATIBLE_ANYCOMPATIBLEARRAY, INT4OID,
                             list_of(id, oid_array(starts)), InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL));
    return as_node(ordinal);
}

} // namespace feature_ext
