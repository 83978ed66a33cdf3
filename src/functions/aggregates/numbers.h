// The numbers that aggregates take and give.
#pragma once

#include "functions/aggregates/aggregate.h"

extern "C" {
#include <utils/jsonb.h>
}

namespace feature_ext::aggregates {

struct Number {
    // A `single` is held as a double, and came from a real.
    enum class Kind : uint8 { integer, single, floating, decimal };

    static Number of_integer(int64 value) { return {Kind::integer, {.integer = value}}; }
    static Number of_float(double value, Kind kind = Kind::floating) { return {kind, {.floating = value}}; }
    static Number of_decimal(Datum value) { return {Kind::decimal, {.decimal = value}}; }

    double to_double() const;

    // Converts to a datum of `type`, which must be of this kind unless it is double precision. Raises an
    // error if out of range.
    Datum to_datum(Oid type) const;

    // Compares with `other`, which must be of the same kind.
    int compare(Number other) const;

    // Integers print plainly and floats with six decimals. A numeric has more if it needs them.
    void print(StringInfo out) const;
    JsonbValue to_json() const;

    Kind kind;
    union {
        int64 integer;
        double floating;
        Datum decimal; // a numeric that is not toasted
    };
};

inline constexpr int printed_decimals = 6;

// The type of an argument that must be a number. An untyped literal is read as a numeric.
class NumberType {
public:
    NumberType(const AggregateCall &call, int argument);

    Number::Kind kind() const { return kind_; }

    Number read(Datum value) const {
        switch (type_) {
        case INT2OID:
            return Number::of_integer(DatumGetInt16(value));
        case INT4OID:
            return Number::of_integer(DatumGetInt32(value));
        case INT8OID:
            return Number::of_integer(DatumGetInt64(value));
        case FLOAT4OID:
            return Number::of_float(DatumGetFloat4(value), Number::Kind::single);
        case FLOAT8OID:
            return Number::of_float(DatumGetFloat8(value));
        default:
            return read_decimal(value);
        }
    }

private:
    Number read_decimal(Datum value) const;

    Oid type_;
    Number::Kind kind_ = Number::Kind::decimal;
};

Datum copy_numeric(Datum numeric, MemoryContext context);

// These write and read a numeric in a partial state.
void write_numeric(StringInfo out, Datum numeric);
Datum receive_numeric(StringInfo in);

} // namespace feature_ext::aggregates
