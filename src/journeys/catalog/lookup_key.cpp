#include "journeys/catalog/lookup_key.h"

#include "pg/indexes.h"
#include "pg/query_reading.h"

extern "C" {
#include <nodes/makefuncs.h>
#include <nodes/pathnodes.h>
#include <nodes/supportnodes.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::journeys {

void check_lookup_key(Oid table, AttrNumber column) {
    if (!has_unique_index(table, lappend_int(NIL, column)))
        ereport(
            ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("key \"%s\" of lookup \"%s\" has no unique index", get_attname(table, column, false),
                   get_rel_name(table)),
            errhint("Without one, a lookup could multiply events. Add a primary key or a unique constraint "
                    "that is not deferrable."));
}

} // namespace feature_ext::journeys

SQL_FUNCTION(feature_ext_is_lookup_key) {
    PG_RETURN_BOOL(true);
}

SQL_FUNCTION(feature_ext_lookup_key_support) {
    using namespace feature_ext;
    const auto *request = reinterpret_cast<SupportRequestSimplify *>(PG_GETARG_POINTER(0));
    // The planner also simplifies expressions outside any query.
    if (!IsA(request, SupportRequestSimplify) || request->root == nullptr || request->root->parse == nullptr)
        PG_RETURN_POINTER(nullptr);

    const Query *query = request->root->parse;
    const auto *key = nth<Var>(request->fcall->args, 0);
    if (IsA(key, Var) && key->varlevelsup == 0 && key->varattno > 0 &&
        key->varno <= list_length(query->rtable)) {
        if (const RangeTblEntry *table = entry_of(query, key->varno); table->rtekind == RTE_RELATION)
            journeys::check_lookup_key(table->relid, key->varattno);
    }
    PG_RETURN_POINTER(makeBoolConst(true, false));
}
