// Names the other systems' clauses that the dialect lacks, where PostgreSQL would only report a syntax error.
#pragma once

#include "dialect/source.h"

namespace feature_ext::dialect {

// Raises an error if such a clause starts at this offset of the typed text, or a few tokens before it. The
// source must have no edits.
void refuse_unsupported_near(const StatementText &source, size_t offset);

} // namespace feature_ext::dialect
