// Lengths of time that users write.
#pragma once

#include "pg/postgres.h"

#include <initializer_list>
#include <optional>

namespace feature_ext {

// The index of a unit among these singular names. It may be in any letter case, and in the plural.
std::optional<int> find_unit(std::string_view given, std::initializer_list<const char *> names);

// The microseconds in an interval, with days of 24 hours and months of 30 days, clamped to the range of the
// result.
int64 microseconds_in(Datum interval);

// Raises an error if the text of an interval ends in a number with no unit, which PostgreSQL reads as
// seconds.
void require_units(const char *interval);

} // namespace feature_ext
