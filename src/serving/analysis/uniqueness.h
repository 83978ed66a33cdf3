// Proving that a query's joins neither drop nor repeat the rows of its first item.
#pragma once

#include "serving/analysis/expressions.h"

namespace feature_ext::serving {

// Why a query cannot be served. The reason is a sentence.
struct Refusal {
    const char *reason = nullptr;
    const char *hint = nullptr;

    explicit operator bool() const { return reason != nullptr; }
};

// Why the query's joins might drop or repeat rows of its first item. The result is false if they cannot.
Refusal refusal_of_joins(const Query *query);

} // namespace feature_ext::serving
