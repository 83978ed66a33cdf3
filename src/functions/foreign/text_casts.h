// Text as Spark and BigQuery read it in a cast to a boolean, a number, a date or a timestamp.
#pragma once

#include "pg/scanner.h"

namespace feature_ext {

enum class CastRules {
    spark,
    spark_try,     // try_cast, which does not cut off a fraction
    bigquery,      // also takes a time without seconds, as PostgreSQL does
    bigquery_safe, // SAFE_CAST
};

bool has_text_cast(Oid type);

// Reads the text as a value of the type. Returns nothing if it is not one.
std::optional<Datum> read_text(std::string_view text, Oid type, CastRules rules);

[[noreturn]] void refuse_text(std::string_view text, Oid type);

} // namespace feature_ext
