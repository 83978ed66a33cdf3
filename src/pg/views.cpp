#include "pg/views.h"

extern "C" {
#include <access/relation.h>
#include <rewrite/rewriteDefine.h>
#include <rewrite/rewriteHandler.h>
#include <utils/rel.h>
}

namespace feature_ext {

bool is_read_view(const RangeTblEntry *entry) {
    return is_read_relation(entry) && entry->relkind == RELKIND_VIEW;
}

Query *stored_view_query(Oid view) {
    Relation relation = relation_open(view, AccessShareLock);
    if (relation->rd_rel->relkind != RELKIND_VIEW)
        ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
                errmsg("\"%s\" is not a view", RelationGetRelationName(relation)));
    Query *query = copy_node(get_view_query(relation));
    relation_close(relation, NoLock);
    return query;
}

Query *view_query(Oid view) {
    Query *query = stored_view_query(view);
    AcquireRewriteLocks(query, true, false);
    setRuleCheckAsUser(as_node(query), InvalidOid);
    return query;
}

List *column_aliases(const RangeTblEntry *entry) {
#if PG_VERSION_NUM >= 180000
    if (entry->rtekind == RTE_GROUP)
        return entry->groupexprs;
#endif
    return entry->joinaliasvars;
}

} // namespace feature_ext
