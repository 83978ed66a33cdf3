// Loops that truncate, shift, subtract and convert dates and timestamps.
#include "engine/expression/loop.h"
#include "pg/time_zone.h"

extern "C" {
#include <parser/scansup.h>
#include <utils/date.h>
#include <utils/datetime.h>
#include <utils/fmgroids.h>
}

namespace feature_ext::engine {
namespace {

using Time = Attempt<int64>;

// A time is "ordinary" if it lies within about 1,900 years of 2000, and a shift if it is at most that long.
// The loops handle only those, since no sum of them overflows or leaves the range of a timestamp.
constexpr int64 most_days = 700'000;

bool is_ordinary_day(int64 day) {
    return day > -most_days && day < most_days;
}

bool is_ordinary(int64 time) {
    return time > -most_days * USECS_PER_DAY && time < most_days * USECS_PER_DAY;
}

// Divides an ordinary time by `length`, rounding down. The bias allows unsigned division, which is faster.
template <int64 length>
int64 units_in(int64 time) {
    constexpr int64 bias = 2 * most_days * USECS_PER_DAY;
    static_assert(bias % length == 0);
    return static_cast<int64>(static_cast<uint64>(time + bias) / length) - bias / length;
}

// Returns the offset of the session's time zone at an ordinary time. The attempt fails within two days of a
// change of the offset. Elsewhere the answer is the same whether the time is local or UTC, and no local time
// is ambiguous.
Time steady_offset(int64 time) {
    struct Day {
        const pg_tz *zone; // PostgreSQL never frees one
        int64 number;
        Time offset;
    };
    static std::array<Day, 2048> cache;

    const int64 number = units_in<USECS_PER_DAY>(time);
    Day &day = cache[static_cast<uint64>(number) % cache.size()];
    if (day.number != number || day.zone != session_timezone) [[unlikely]] {
        const kernels::ZoneRules rules = rules_of(session_timezone);
        const auto [offset, end] = rules.stretch_from((number - 2) * USECS_PER_DAY, rules.zone);
        day = {session_timezone, number, {offset, !end || *end > (number + 3) * USECS_PER_DAY}};
    }
    return day.offset;
}

Time to_local(int64 time) {
    const Time offset = is_ordinary(time) ? steady_offset(time) : Time{};
    return offset.succeeded ? Time{time + offset.value, true} : Time{};
}

Time to_utc(int64 local) {
    const Time offset = is_ordinary(local) ? steady_offset(local) : Time{};
    return offset.succeeded ? Time{local - offset.value, true} : Time{};
}

// Makes a loop that applies `step` to the local time: a timestamp itself, or a timestamptz in the session's
// zone. `then_add` is added afterwards, as elapsed time.
template <typename Step>
Loop *in_local_time(bool has_zone, int argument, Step step, int64 then_add = 0) {
    if (!has_zone) {
        return loop_of<int64>(
            [=](int64 time) {
                return is_ordinary(time) ? Time{step(time) + then_add, true} : Time{};
            },
            argument);
    }
    return loop_of<int64>(
        [=](int64 time) {
            const Time local = to_local(time);
            const Time result = local.succeeded ? to_utc(step(local.value)) : Time{};
            return Time{result.value + then_add, result.succeeded};
        },
        argument);
}

template <int64 length, int64 origin = 0>
Loop *truncate_to(bool has_zone) {
    return in_local_time(has_zone, 1,
                         [](int64 time) { return units_in<length>(time - origin) * length + origin; });
}

Loop *truncate_to_months(bool has_zone, int months) {
    return in_local_time(has_zone, 1, [months](int64 time) {
        int year = 0;
        int month = 0;
        int day = 0;
        j2date(static_cast<int>(units_in<USECS_PER_DAY>(time)) + POSTGRES_EPOCH_JDATE, &year, &month, &day);
        return (date2j(year, month - (month - 1) % months, 1) - POSTGRES_EPOCH_JDATE) * USECS_PER_DAY;
    });
}

const Const *constant_argument(const List *arguments, int number) {
    const auto *argument = nth<Const>(arguments, number);
    return IsA(argument, Const) && !argument->constisnull ? argument : nullptr;
}

Loop *truncation(bool has_zone, const Const *unit) {
    if (unit == nullptr)
        return nullptr;
    const text *name = DatumGetTextPP(unit->constvalue);
    int field = 0;
    if (DecodeUnits(0, downcase_truncate_identifier(VARDATA_ANY(name), VARSIZE_ANY_EXHDR(name), false),
                    &field) != UNITS)
        return nullptr;
    constexpr int64 first_monday = 2 * USECS_PER_DAY;
    switch (field) {
    case DTK_SECOND:
        return truncate_to<USECS_PER_SEC>(has_zone);
    case DTK_MINUTE:
        return truncate_to<USECS_PER_MINUTE>(has_zone);
    case DTK_HOUR:
        return truncate_to<USECS_PER_HOUR>(has_zone);
    case DTK_DAY:
        return truncate_to<USECS_PER_DAY>(has_zone);
    case DTK_WEEK:
        return truncate_to<7 * USECS_PER_DAY, first_monday>(has_zone);
    case DTK_MONTH:
        return truncate_to_months(has_zone, 1);
    case DTK_QUARTER:
        return truncate_to_months(has_zone, 3);
    case DTK_YEAR:
        return truncate_to_months(has_zone, MONTHS_PER_YEAR);
    default:
        return nullptr;
    }
}

// Adds or subtracts a constant interval. As in PostgreSQL, its days are added to the local time, and its
// microseconds to the result.
Loop *shift(bool has_zone, int sign, const Const *by) {
    if (by == nullptr)
        return nullptr;
    const Interval *interval = DatumGetIntervalP(by->constvalue);
    if (interval->month != 0 || !is_ordinary_day(interval->day) || !is_ordinary(interval->time))
        return nullptr;
    const int64 days = sign * interval->day * USECS_PER_DAY;
    return in_local_time(
        has_zone && days != 0, 0, [days](int64 time) { return time + days; }, sign * interval->time);
}

Attempt<Interval> time_between(int64 end, int64 begin) {
    if (!is_ordinary(end) || !is_ordinary(begin))
        return {};
    return {{(end - begin) % USECS_PER_DAY, static_cast<int32>((end - begin) / USECS_PER_DAY), 0}, true};
}

Attempt<DateADT> date_of(Time local) {
    if (!local.succeeded)
        return {};
    return {static_cast<DateADT>(units_in<USECS_PER_DAY>(local.value)), true};
}

Time midnight_of(DateADT date) {
    return is_ordinary_day(date) ? Time{date * USECS_PER_DAY, true} : Time{};
}

Loop *day_arithmetic(int64 sign) {
    return loop_of<int32, int32>([sign](int32 a, int32 b) {
        return Attempt<int32>{static_cast<int32>(a + sign * b), is_ordinary_day(a) && is_ordinary_day(b)};
    });
}

// Compares a timestamp with a date, as in `time >= DATE '2024-01-01'`.
template <typename Comparison>
Loop *compare_with_date(bool has_zone) {
    const auto test = [has_zone](int64 time, DateADT date) {
        Time midnight = midnight_of(date);
        if (has_zone && midnight.succeeded)
            midnight = to_utc(midnight.value);
        return Attempt<bool>{Comparison()(time, midnight.value), midnight.succeeded};
    };
    return loop_of<int64, DateADT>(test);
}

} // namespace

#define WITH_DATE(name, Comparison)                                                                          \
    case F_TIMESTAMP_##name##_DATE:                                                                          \
        return compare_with_date<Comparison>(false);                                                         \
    case F_TIMESTAMPTZ_##name##_DATE:                                                                        \
        return compare_with_date<Comparison>(true)

Loop *make_time_loop(Oid function, const List *arguments) {
    switch (function) {
        WITH_DATE(LT, std::less<>);
        WITH_DATE(LE, std::less_equal<>);
        WITH_DATE(GT, std::greater<>);
        WITH_DATE(GE, std::greater_equal<>);
    case F_DATE_TRUNC_TEXT_TIMESTAMP:
    case F_DATE_TRUNC_TEXT_TIMESTAMPTZ:
        return truncation(function == F_DATE_TRUNC_TEXT_TIMESTAMPTZ, constant_argument(arguments, 0));
    case F_TIMESTAMP_PL_INTERVAL:
    case F_TIMESTAMPTZ_PL_INTERVAL:
        return shift(function == F_TIMESTAMPTZ_PL_INTERVAL, 1, constant_argument(arguments, 1));
    case F_TIMESTAMP_MI_INTERVAL:
    case F_TIMESTAMPTZ_MI_INTERVAL:
        return shift(function == F_TIMESTAMPTZ_MI_INTERVAL, -1, constant_argument(arguments, 1));
    case F_TIMESTAMP_MI:
    case F_TIMESTAMPTZ_MI:
        return loop_of<int64, int64>([](int64 end, int64 begin) { return time_between(end, begin); });
    case F_DATE_PLI:
        return day_arithmetic(1);
    case F_DATE_MII:
    case F_DATE_MI:
        return day_arithmetic(-1);
    case F_DATE_TIMESTAMP:
        return loop_of<int64>([](int64 time) { return date_of({time, is_ordinary(time)}); });
    case F_DATE_TIMESTAMPTZ:
        return loop_of<int64>([](int64 time) { return date_of(to_local(time)); });
    case F_TIMESTAMP_DATE:
        return loop_of<DateADT>([](DateADT date) { return midnight_of(date); });
    case F_TIMESTAMPTZ_DATE:
        return loop_of<DateADT>(
            [](DateADT date) { return is_ordinary_day(date) ? to_utc(date * USECS_PER_DAY) : Time{}; });
    case F_TIMESTAMP_TIMESTAMPTZ:
        return loop_of<int64>([](int64 time) { return to_local(time); });
    case F_TIMESTAMPTZ_TIMESTAMP:
        return loop_of<int64>([](int64 local) { return to_utc(local); });
    default:
        return nullptr;
    }
}

} // namespace feature_ext::engine
