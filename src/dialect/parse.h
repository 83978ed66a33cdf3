// From dialect text to PostgreSQL's raw parse trees. Text is parsed at most twice: first with only the edits
// that apply always, so that what PostgreSQL accepts is left alone, and if that fails with all of them.
#pragma once

#include "dialect/source.h"

namespace feature_ext::dialect {

// Text that is parsed again must not repeat the parser's notices.
enum class Notices { send, suppress };

// Edits the source and returns its RawStmts. Call it under ErrorPositions for the source. Outside a valid
// transaction it reads no catalog.
List *parse(StatementText &source, Notices notices);

// PostgreSQL's parser alone.
List *parse_plain(const char *text, bool standard_strings, Notices notices);

} // namespace feature_ext::dialect
