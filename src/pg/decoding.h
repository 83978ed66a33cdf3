// Keeping a table's changes from logical decoding. PostgreSQL has no option for that, but it passes over any
// relation whose pg_class.relrewrite is set, as that of a table being rewritten is. It uses the field for
// nothing else.
#pragma once

#include "pg/postgres.h"

extern "C" {
#include <utils/relcache.h>
}

namespace feature_ext {

// Hides a table's changes. Call it again when the table may have a new TOAST table, whose chunks decoding
// would otherwise take for part of the next row that it sees. The first call waits for the table's writers.
void hide_from_decoding(Oid table);

bool is_hidden_from_decoding(Oid table);

// Decoding passes TRUNCATE on even for a hidden table, and a subscriber that lacks the table stops at it.
void refuse_published_truncation(Relation table);

// The function of schema feature_ext that has the columns of this version's pg_get_publication_tables.
inline constexpr const char *published_tables_function =
    PG_VERSION_NUM >= 160000 ? "published_tables" : "published_tables_15";

} // namespace feature_ext
