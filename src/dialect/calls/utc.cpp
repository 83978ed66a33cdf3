// BigQuery and Data Distiller work in UTC, where PostgreSQL would consult TimeZone.
#include "dialect/actions.h"
#include "dialect/calls/translations.h"

namespace feature_ext::dialect {

constexpr auto utc_conversion_rows = std::to_array<Translation>({
    {"CAST(timestamptz, date|timestamp|clock)", "feature_ext.utc($1)"},
    {"CAST(date|timestamp, timestamptz)", "feature_ext.utc($1) AT TIME ZONE 'UTC'"},
    {"+(timestamptz, interval)", "(feature_ext.utc($1) + $2) AT TIME ZONE 'UTC'"},
    {"-(timestamptz, interval)", "(feature_ext.utc($1) - $2) AT TIME ZONE 'UTC'"},
    {"+(interval, timestamptz)", "(feature_ext.utc($2) + $1) AT TIME ZONE 'UTC'"},

    // A column stays as it is, so that its index can serve.
    {"= <> < <= > >= -(timestamptz, literal::timestamptz)", as_written},
    {"= <> < <= > >= -(literal::timestamptz, timestamptz)", as_written},
    {"= <> < <= > >= -(zoned_column, date|timestamp::timestamptz)", as_written},
    {"= <> < <= > >= -(date|timestamp::timestamptz, zoned_column)", as_written},
    {"= <> < <= > >= -(timestamptz::timestamp, date|timestamp)", as_written},
    {"= <> < <= > >= -(date|timestamp, timestamptz::timestamp)", as_written},
    {"IN(timestamptz, date|timestamp::timestamptz)", as_written},
    {"-(date::timestamp, date::timestamp)", as_written},

    // AT TIME ZONE, where PostgreSQL takes UTC+9 and +09:00 to be west of Greenwich.
    {"timezone(text, timestamptz|literal::timestamptz)", "feature_ext.utc_to_local(feature_ext.utc($2), $1)"},
    {"timezone(text, timestamp)", "feature_ext.local_to_utc($2, $1) AT TIME ZONE 'UTC'"},
});
constexpr std::span<const Translation> utc_conversions = utc_conversion_rows;

} // namespace feature_ext::dialect
