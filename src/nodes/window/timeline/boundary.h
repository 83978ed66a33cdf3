// A calendar boundary, as markers spell it: DAILY, or DAILY AT TIME ZONE Europe/Paris.
#pragma once

#include "kernels/calendar.h"
#include "pg/values.h"

struct pg_tz;

namespace feature_ext::window {

// Removes the word, and the space after it, if the text starts with it.
bool take_word(std::string_view &text, std::string_view word);

struct Boundary {
    kernels::Period period;
    const pg_tz *zone; // or null

    bool operator==(const Boundary &) const = default;

    // Looks up a word such as DAILY, ignoring its case.
    static std::optional<kernels::Period> period_named(std::string_view word);
    // Returns nothing if the text is not a boundary. An unknown time zone is an error.
    static std::optional<Boundary> parse(std::string_view text);

    // Whether every instant of the other boundary is also one of this boundary.
    bool includes(const Boundary &other) const;

    // Raises an error unless times of this type can be cut here.
    void check_type(Oid type) const;
    // Makes a calendar that works on values of the type as they are stored.
    kernels::Calendar *calendar_for(Oid type) const;
};

// Reads dates, timestamps and integers as numbers.
class TimeReader {
public:
    explicit TimeReader(const ValueType &type);

    // Reads a time, and raises an error if it is infinite.
    int64 finite(Datum value) const {
        const int64 time = (*this)(value);
        if (time < least_ || time > greatest_) [[unlikely]]
            fail_infinite();
        return time;
    }

    int64 operator()(Datum value) const { return type_.widen(value); }

private:
    [[noreturn]] static void fail_infinite();

    ValueType type_;
    int64 least_ = PG_INT64_MIN;
    int64 greatest_ = PG_INT64_MAX;
};

} // namespace feature_ext::window
