#include "journeys/local_time.h"

#include "journeys/errors.h"
#include "pg/durations.h"
#include "pg/scoped_value.h"
#include "pg/time_zone.h"

extern "C" {
#include <access/xact.h>
#include <funcapi.h>
#include <utils/builtins.h>
#include <utils/datetime.h>
#include <utils/json.h>
#include <utils/timestamp.h>
}

namespace feature_ext::journeys {
namespace {

// In the order of period_dimensions.
constexpr std::array periods_by_length{Period::minute, Period::hour,    Period::day, Period::week,
                                       Period::month,  Period::quarter, Period::year};
constexpr std::initializer_list<const char *> period_names{"minute", "hour",    "day", "week",
                                                           "month",  "quarter", "year"};

Datum parse_with(PGFunction input, const char *text) {
    return DirectFunctionCall3(input, CStringGetDatum(text), ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1));
}

TimestampTz instant_in(pg_tz *zone, const char *text) {
    TimestampTz instant = 0;
    with_value(session_timezone, zone,
               [&] { instant = DatumGetTimestampTz(parse_with(timestamptz_in, text)); });
    return instant;
}

// Whether the text of a time has one meaning under every DateStyle: its year comes first, or its month is a
// word and its year has four digits.
bool has_fixed_order(std::string_view text) {
    constexpr const char *digits = "0123456789";
    const auto starts_with_year = [](std::string_view rest) {
        return rest.size() >= 4 && rest.substr(0, 4).find_first_not_of(digits) == std::string_view::npos;
    };
    const size_t first = text.find_first_of(digits);
    if (first == std::string_view::npos || starts_with_year(text.substr(first)))
        return true;
    bool has_year = false;
    bool has_month = false;
    for (size_t at = 0; at < text.size(); ++at) {
        const auto starts_here = [&](const char *month) { return pg_strncasecmp(&text[at], month, 3) == 0; };
        has_year |= starts_with_year(text.substr(at));
        has_month |= std::any_of(months, months + MONTHS_PER_YEAR, starts_here);
    }
    return has_year && has_month;
}

kernels::CalendarRules calendar_rules_of(const Json &settings) {
    kernels::CalendarRules rules;
    rules.first_month = settings.integer("first_month") - 1;
    rules.first_weekday =
        choose("first_weekday", settings.text("first_weekday"),
               {"sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"});
    if (rules.first_month < 0 || rules.first_month >= MONTHS_PER_YEAR)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("first_month must be from 1 to 12, not %d", rules.first_month + 1));
    constexpr std::array<std::array<int, 3>, 3> patterns{{{0, 4, 9}, {0, 4, 8}, {0, 5, 9}}};
    const int kind = choose("calendar", settings.text("calendar"), {"gregorian", "4-5-4", "4-4-5", "5-4-4"});
    if (kind > 0)
        rules.weeks_before_month = patterns[kind - 1];
    return rules;
}

} // namespace

std::optional<Period> period_of(std::string_view dimension) {
    const auto *found = std::ranges::find(period_dimensions, dimension);
    if (found == period_dimensions.end())
        return std::nullopt;
    return periods_by_length[found - period_dimensions.begin()];
}

int64 greatest_length(Period period) {
    if (kernels::months_in(period) == 0)
        return kernels::fixed_length_of(period, USECS_PER_DAY);
    // The last month of a retail year may gain a week.
    const int64 weeks = period == Period::month ? 6 : period == Period::quarter ? 14 : 53;
    return weeks * 7 * USECS_PER_DAY;
}

int64 duration_of(const char *setting, const char *interval) {
    const int64 length = microseconds_in(parse_with(interval_in, interval));
    if (length < 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("%s cannot be negative, as \"%s\" is", setting, interval));
    return length;
}

const char *time_text(Timestamp local) {
    char *text = JsonEncodeDateTime(nullptr, TimestampGetDatum(local), TIMESTAMPOID, nullptr);
    std::replace(text, text + strlen(text), 'T', ' ');
    return text;
}

Timestamp time_from_text(const char *text) {
    return DatumGetTimestamp(parse_with(timestamp_in, text));
}

TimestampTz instant_from_text(const char *text) {
    if (!has_fixed_order(text))
        ereport(ERROR, errcode(ERRCODE_INVALID_DATETIME_FORMAT),
                errmsg("the meaning of date \"%s\" depends on DateStyle", text),
                errhint("Write the year first, as in 2024-05-08."));
    TimestampTz instant = 0;
    with_value(DateOrder, DATEORDER_MDY, [&] { instant = instant_in(pg_tzset("UTC"), text); });
    return instant;
}

Period period_named(const char *setting, const char *name) {
    return periods_by_length[choose_unit(setting, name, period_names)];
}

LocalClock::LocalClock(const Json &settings)
    : zone_(time_zone_named(settings.text("time_zone"))), rules_(calendar_rules_of(settings)) {}

LocalClock::Offsets LocalClock::offsets_on(int64 day) const {
    const kernels::ZoneRules rules = rules_of(zone_);
    const auto [offset, change] = rules.stretch_from(day * USECS_PER_DAY, rules.zone);
    if (!change || *change >= (day + 1) * USECS_PER_DAY)
        return {day, DT_NOEND, offset, offset};
    return {day, *change, offset, rules.stretch_from(*change, rules.zone).offset};
}

int64 LocalClock::greatest_offset() const {
    long seconds = 0;
    if (pg_get_timezone_offset(zone_, &seconds))
        return std::abs(seconds) * USECS_PER_SEC;
    // No real zone has been a day from UTC, but a POSIX one can be.
    return std::max(USECS_PER_DAY, std::abs(offsets_on(0).before) + 2 * USECS_PER_HOUR);
}

const char *LocalClock::truncation_to(Period period) const {
    const int64 months = kernels::months_in(period);
    const bool is_iso = months == 0 ? period != Period::week || rules_.first_weekday == 1
                                    : !rules_.weeks_before_month && rules_.first_month % months == 0;
    if (!is_iso || greatest_offset() != 0)
        return nullptr;
    return period_names.begin()[std::ranges::find(periods_by_length, period) - periods_by_length.begin()];
}

Timestamp LocalClock::local_from_text(const char *text, bool heeds_zone) {
    const TimestampTz instant = instant_from_text(text);
    bool names_zone = false;
    Timestamp as_written = 0;
    with_value(DateOrder, DATEORDER_MDY, [&] {
        names_zone = !TIMESTAMP_NOT_FINITE(instant) && instant == instant_in(zone_, text);
        with_value(session_timezone, zone_, [&] { as_written = time_from_text(text); });
    });
    return names_zone && heeds_zone ? local(instant) : as_written;
}

Timestamp LocalClock::local_before_now(const char *interval) {
    return DatumGetTimestamp(DirectFunctionCall2(
        timestamp_mi_interval, TimestampGetDatum(local(GetCurrentTransactionStartTimestamp())),
        parse_with(interval_in, interval)));
}

void LocalClock::add_months(std::span<TimestampTz> times, int64 months) const {
    // More months would leave the range of timestamps, and no history is that long.
    constexpr int64 most_months = 100'000 * MONTHS_PER_YEAR;
    const Interval length{0, 0, static_cast<int32>(std::min(months, most_months))};
    with_value(session_timezone, zone_, [&] {
        for (TimestampTz &time : times) {
            CHECK_FOR_INTERRUPTS();
            time = DatumGetTimestampTz(DirectFunctionCall2(timestamptz_pl_interval, TimestampTzGetDatum(time),
                                                           PointerGetDatum(&length)));
        }
    });
}

} // namespace feature_ext::journeys

// Lists the dates with which a freeform table fills its gaps.
SQL_FUNCTION(feature_ext_period_starts) {
    using namespace feature_ext;
    using namespace feature_ext::journeys;
    constexpr int most_periods = 1'000'000;
    const LocalClock &clock = *make<LocalClock>(Json::of(PG_GETARG_DATUM(0)));
    const std::optional<Period> period = period_of(TextDatumGetCString(PG_GETARG_DATUM(1)));
    if (!period || TIMESTAMP_NOT_FINITE(PG_GETARG_TIMESTAMP(2)) ||
        TIMESTAMP_NOT_FINITE(PG_GETARG_TIMESTAMP(3)))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("period_starts needs a date dimension and finite times"));
    const kernels::Periods periods = clock.periods(*period);
    const int64 first = periods.number_of(PG_GETARG_TIMESTAMP(2));
    const int64 last = periods.number_of(PG_GETARG_TIMESTAMP(3));
    if (last - first >= most_periods)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("fill_gaps cannot list more than %d dates", most_periods),
                errhint("Give a shorter date_range."));

    InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC);
    const auto *result = reinterpret_cast<const ReturnSetInfo *>(fcinfo->resultinfo);
    for (int64 number = first; number <= last; ++number) {
        CHECK_FOR_INTERRUPTS();
        Datum start = CStringGetTextDatum(time_text(periods.start_of(number)));
        bool is_null = false;
        tuplestore_putvalues(result->setResult, result->setDesc, &start, &is_null);
    }
    return 0;
}
