#include "serving/replaced_views.h"

#include "pg/extension.h"
#include "pg/own_sql.h"
#include "pg/sql_values.h"
#include "pg/tables.h"
#include "pg/views.h"
#include "serving/review.h"
#include "snapshots/catalog.h"

extern "C" {
#include <access/genam.h>
#include <access/htup_details.h>
#include <access/relation.h>
#include <catalog/objectaccess.h>
#include <catalog/pg_rewrite.h>
#include <commands/extension.h>
#include <optimizer/optimizer.h>
#include <rewrite/rewriteHandler.h>
#include <utils/builtins.h>
#include <utils/fmgroids.h>
#include <utils/lsyscache.h>
#include <utils/rel.h>
#include <utils/ruleutils.h>
#include <utils/snapmgr.h>
}

namespace feature_ext::serving {
namespace {

struct ReplacedView {
    Oid view;
    Query *before;
    Query *after;
};

// The old and new query of the view whose rule has just been written, if that replaces an existing one. The
// relation cache still has the old query at this point.
std::optional<ReplacedView> replacement_by(Oid rule) {
    ScanKeyData key;
    ScanKeyInit(&key, Anum_pg_rewrite_oid, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(rule));
    Relation catalog = relation_open(RewriteRelationId, AccessShareLock);
    SysScanDesc scan = systable_beginscan(catalog, RewriteOidIndexId, true, SnapshotSelf, 1, &key);
    std::optional<ReplacedView> found;
    HeapTuple tuple = systable_getnext(scan);
    const auto *row = tuple != nullptr ? reinterpret_cast<Form_pg_rewrite>(GETSTRUCT(tuple)) : nullptr;
    if (row != nullptr && row->ev_type - '0' == CMD_SELECT) {
        Relation view = relation_open(row->ev_class, NoLock);
        if (view->rd_rel->relkind == RELKIND_VIEW && view->rd_rules != nullptr) {
            bool is_null = false;
            const Datum action =
                heap_getattr(tuple, Anum_pg_rewrite_ev_action, RelationGetDescr(catalog), &is_null);
            found = {row->ev_class, copy_node(get_view_query(view)),
                     nth<Query>(static_cast<List *>(stringToNode(TextDatumGetCString(action))), 0)};
        }
        relation_close(view, NoLock);
    }
    systable_endscan(scan);
    relation_close(catalog, AccessShareLock);
    return found;
}

// Whether the new query differs at most by added columns that change neither the rows nor how the view is
// served. It modifies `after`.
bool gives_the_same(Query *before, Query *after) {
    const int count = count_nonjunk_tlist_entries(before->targetList);
    if (after->distinctClause == NIL && after->hasAggs == before->hasAggs && !after->hasTargetSRFs &&
        after->hasWindowFuncs == before->hasWindowFuncs && after->hasSubLinks == before->hasSubLinks) {
        for (TargetEntry *column : each<TargetEntry>(after->targetList))
            column->resjunk = column->resjunk || column->resno > count;
    }
    return strcmp(pg_get_querydef(before, false), pg_get_querydef(after, false)) == 0;
}

void check_rule(Oid rule) {
    // A dump breaks a cycle of dependencies with a view of NULLs, which it replaces later.
    if (creating_extension || IsBinaryUpgrade || !has_extension() || snapshots::is_restoring())
        return;
    const std::optional<ReplacedView> replacement = replacement_by(rule);
    // Comparing the queries locks what the old one reads, so it is left out for a view that no version reads.
    if (!replacement || versions_computed_from(replacement->view).empty() ||
        gives_the_same(replacement->before, copy_node(replacement->after)))
        return;
    if (const char *version = version_that_reads(replacement->view))
        refuse_change(replacement->view, version);
    review_new_query(replacement->view, replacement->before, replacement->after);
}

// The relations, and the views and materialized views that read them at any depth.
List *with_readers(const List *relations) {
    List *found = NIL;
    for (const SqlRow &row : run_as_extension_owner(R"(
        WITH RECURSIVE readers (relation) AS (
            SELECT unnest($1)::oid
            UNION
            SELECT reader.ev_class
            FROM readers
            JOIN pg_depend ON (refclassid, refobjid) = ('pg_class'::regclass, relation)
            JOIN pg_rewrite AS reader ON (classid, objid) = ('pg_rewrite'::regclass, reader.oid)
            JOIN pg_class ON pg_class.oid = reader.ev_class
            WHERE relkind IN ('v', 'm') AND ev_type = '1'
        )
        TABLE readers)",
                                                    {regclass_array(relations)}))
        found = lappend_oid(found, DatumGetObjectId(row.datum(0)));
    return found;
}

// Those of the relations that are versions, in the order of their names.
Vector<Oid> versions_among(const List *relations) {
    Vector<Oid> versions;
    for (const SqlRow &row : run_as_extension_owner(R"(
        SELECT ev_class
        FROM pg_rewrite
        JOIN pg_depend ON (classid, objid) = ('pg_rewrite'::regclass, pg_rewrite.oid)
        JOIN pg_proc ON (refclassid, refobjid) = ('pg_proc'::regclass, pg_proc.oid)
        WHERE ev_class = ANY ($1::oid[]) AND pronamespace = 'feature_ext'::regnamespace
          AND proname IN ('service_version', 'service_contract')
        ORDER BY ev_class::regclass::text)",
                                                    {regclass_array(relations)}))
        versions.push_back(DatumGetObjectId(row.datum(0)));
    return versions;
}

} // namespace

List *(*datasets_that_read)(const List *relations) = nullptr;

Vector<Oid> versions_computed_from(Oid relation) {
    List *readers = NIL;
    // A dataset's query is stored as text, so pg_depend does not say what it reads.
    for (List *added = lappend_oid(NIL, relation); added != NIL;) {
        added = list_difference_oid(with_readers(added), readers);
        readers = list_concat(readers, added);
        added = list_difference_oid(datasets_that_read(added), readers);
    }
    return versions_among(readers);
}

void check_replaced_view(const ObjectAccess &access) {
    if (access.type == OAT_POST_CREATE && access.catalog == RewriteRelationId)
        check_rule(access.object);
}

const char *version_that_reads(Oid view) {
    const Vector<Oid> versions = versions_among(with_readers(lappend_oid(NIL, view)));
    return versions.empty() ? nullptr : qualified_table_name(versions.front());
}

void refuse_change(Oid view, const char *version) {
    ereport(ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
            errmsg("cannot change the query of view \"%s\", because a feature service uses it",
                   get_rel_name(view)),
            errdetail("What version %s serves is fixed.", version),
            errhint("Save the new query under another name, add a version that uses it, and promote that."));
    pg_unreachable();
}

} // namespace feature_ext::serving
