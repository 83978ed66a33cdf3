// One query of an analysed statement, with the way out to those around it.
#pragma once

#include "pg/nodes.h"

extern "C" {
#include <nodes/parsenodes.h>
}

namespace feature_ext {

struct QueryLevel {
    Query *query;
    const QueryLevel *outer = nullptr;

    // The query that is this many levels further out, or the outermost if there are fewer.
    const QueryLevel &up(Index levels) const {
        const QueryLevel *level = this;
        for (; levels > 0 && level->outer != nullptr; levels--)
            level = level->outer;
        return *level;
    }

    // The WITH query that an entry of this level's range table reads. Its query is null if there is none.
    QueryLevel with_query(const RangeTblEntry *reference) const {
        const QueryLevel &owner = up(reference->ctelevelsup);
        for (const CommonTableExpr *named : each<CommonTableExpr>(owner.query->cteList)) {
            if (strcmp(named->ctename, reference->ctename) == 0)
                return {castNode(Query, named->ctequery), &owner};
        }
        return {nullptr};
    }
};

} // namespace feature_ext
