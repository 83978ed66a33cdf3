// From dialect text to an analysed query of plain PostgreSQL.
#pragma once

#include "dialect/parse.h"
#include "pg/parser.h"

namespace feature_ext::dialect {

// CREATE VIEW, COPY and PREPARE analyse their query only when they run. Until then a wrapper with this in
// front of its label stands in for the query, and carries the whole statement.
inline constexpr std::string_view held_query_prefix = "held ";

struct Expansion;

enum class AnalysedPart { whole_statement, held_query };

// Analyses the one statement of the source, with the parameters and variables of `caller`, if there is one.
// Declarations may precede it (declarations.h), and with a caller it sees those of the session too.
// Call it under ErrorPositions for the source.
Query *analyse(StatementText &source, const ParseState *caller,
               AnalysedPart part = AnalysedPart::whole_statement, const Expansion *expansion = nullptr);

} // namespace feature_ext::dialect
