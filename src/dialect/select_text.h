// The text of a query that a user hands to a function.
#pragma once

#include "dialect/setting.h"
#include "dialect/stored_text.h"

namespace feature_ext::dialect {

// Analyses the text. Raises an error unless it is one query that only reads.
inline Query *analyse_select(const char *text, Dialect dialect = dialect_for_stored_text()) {
    Query *query = analyse_text(text, dialect);
    if (query->commandType != CMD_SELECT || query->hasModifyingCTE)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("expected a SELECT that changes nothing"));
    return query;
}

} // namespace feature_ext::dialect
