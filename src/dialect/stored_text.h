// For code that keeps users' SQL and runs it later: templates, jobs, feature views. The text is read in the
// given dialect whatever the session's setting and search path, and errors show it as an internal query.
#pragma once

#include "dialect/dialects.h"
#include "pg/parser.h"

namespace feature_ext::dialect {

// One string for each statement of the text, to give to SPI_execute, SPI_prepare or the like. Their results,
// parameters and variables work as with plain SQL. The syntax of all is checked first.
List *statements_for_spi(const char *text, Dialect dialect);

// Analyses one statement without running it. `caller` supplies parameters, and may be nullptr.
Query *analyse_text(const char *text, Dialect dialect, const ParseState *caller = nullptr);

} // namespace feature_ext::dialect
