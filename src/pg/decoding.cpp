#include "pg/decoding.h"

extern "C" {
#include <access/htup_details.h>
#include <access/table.h>
#include <access/xact.h>
#include <catalog/indexing.h>
#include <catalog/pg_class.h>
#include <catalog/pg_publication.h>
#include <storage/lmgr.h>
#include <utils/rel.h>
#include <utils/syscache.h>
}

namespace feature_ext {
namespace {

// One field of a relation's pg_class row, or InvalidOid if the relation has been dropped.
Oid field_of(Oid relation, Oid FormData_pg_class::*field) {
    HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(relation));
    if (!HeapTupleIsValid(tuple))
        return InvalidOid;
    const Oid value = reinterpret_cast<Form_pg_class>(GETSTRUCT(tuple))->*field;
    ReleaseSysCache(tuple);
    return value;
}

void hide(Oid relation) {
    if (!OidIsValid(relation) || is_hidden_from_decoding(relation))
        return;
    // This keeps out writers, and vacuum, which changes the same row of pg_class.
    LockRelationOid(relation, ShareRowExclusiveLock);
    HeapTuple tuple = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(relation));
    if (!HeapTupleIsValid(tuple))
        return;
    reinterpret_cast<Form_pg_class>(GETSTRUCT(tuple))->relrewrite = relation;
    Relation catalog = table_open(RelationRelationId, RowExclusiveLock);
    CatalogTupleUpdate(catalog, &tuple->t_self, tuple);
    table_close(catalog, RowExclusiveLock);
    CommandCounterIncrement();
}

} // namespace

void hide_from_decoding(Oid table) {
    hide(table);
    hide(field_of(table, &FormData_pg_class::reltoastrelid));
}

bool is_hidden_from_decoding(Oid table) {
    return OidIsValid(field_of(table, &FormData_pg_class::relrewrite));
}

void refuse_published_truncation(Relation table) {
    PublicationDesc publications;
    RelationBuildPublicationDesc(table, &publications);
    if (publications.pubactions.pubtruncate && is_hidden_from_decoding(RelationGetRelid(table)))
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("cannot truncate table \"%s\" while a publication covers it",
                       RelationGetRelationName(table)),
                errdetail("Subscribers need not have the tables of feature_ext, and would stop."),
                errhint("Use DELETE, which is not replicated for these tables."));
}

} // namespace feature_ext
