// Reading, comparing and printing numbers.
#include "functions/aggregates/numbers.h"

#include <charconv>
#include <limits>

extern "C" {
#include <utils/builtins.h>
#include <utils/float.h>
#include <utils/numeric.h>
}

namespace feature_ext::aggregates {
namespace {

Datum parse_numeric(const char *text) {
    return DirectFunctionCall3(numeric_in, CStringGetDatum(text), ObjectIdGetDatum(InvalidOid),
                               Int32GetDatum(-1));
}

template <typename... Arguments>
void append_chars(StringInfo out, Arguments... arguments) {
    constexpr int longest = std::numeric_limits<double>::max_exponent10 + printed_decimals + 3;
    enlargeStringInfo(out, longest);
    char *begin = out->data + out->len;
    char *end = std::to_chars(begin, begin + longest, arguments...).ptr;
    *end = '\0';
    out->len += static_cast<int>(end - begin);
}

void print_decimal(StringInfo out, Datum value) {
    const char *digits = numeric_normalize(DatumGetNumeric(value));
    appendStringInfoString(out, digits);
    if (numeric_is_nan(DatumGetNumeric(value)) || numeric_is_inf(DatumGetNumeric(value)))
        return;
    const char *point = strchr(digits, '.');
    if (point == nullptr)
        appendStringInfoChar(out, '.');
    for (size_t decimals = point == nullptr ? 0 : strlen(point + 1); decimals < printed_decimals; ++decimals)
        appendStringInfoChar(out, '0');
}

// The shortest decimal that reads back as the same number.
Datum shortest_numeric(Number number) {
    if (number.kind == Number::Kind::integer)
        return NumericGetDatum(int64_to_numeric(number.integer));
    if (number.kind == Number::Kind::decimal)
        return DirectFunctionCall1(numeric_trim_scale, number.decimal);
    if (!std::isfinite(number.floating))
        return DirectFunctionCall1(float8_numeric, Float8GetDatum(number.floating));
    std::array<char, 32> digits{};
    if (number.kind == Number::Kind::single)
        std::to_chars(digits.begin(), digits.end() - 1, static_cast<float>(number.floating));
    else
        std::to_chars(digits.begin(), digits.end() - 1, number.floating);
    return parse_numeric(digits.data());
}

} // namespace

double Number::to_double() const {
    if (kind == Kind::decimal)
        return DatumGetFloat8(DirectFunctionCall1(numeric_float8, decimal));
    return kind == Kind::integer ? static_cast<double>(integer) : floating;
}

Datum Number::to_datum(Oid type) const {
    switch (type) {
    case INT2OID:
        return DirectFunctionCall1(int82, Int64GetDatum(integer));
    case INT4OID:
        return DirectFunctionCall1(int84, Int64GetDatum(integer));
    case INT8OID:
        return Int64GetDatum(integer);
    case FLOAT4OID:
        return Float4GetDatum(static_cast<float>(floating));
    case FLOAT8OID:
        return Float8GetDatum(to_double());
    default:
        return copy_numeric(decimal, CurrentMemoryContext);
    }
}

int Number::compare(Number other) const {
    if (kind == Kind::integer)
        return static_cast<int>(integer > other.integer) - static_cast<int>(integer < other.integer);
    if (kind == Kind::decimal)
        return DatumGetInt32(DirectFunctionCall2(numeric_cmp, decimal, other.decimal));
    return float8_cmp_internal(floating, other.floating);
}

void Number::print(StringInfo out) const {
    if (kind == Kind::integer)
        append_chars(out, integer);
    else if (kind == Kind::decimal)
        print_decimal(out, decimal);
    else if (std::isfinite(floating))
        append_chars(out, floating, std::chars_format::fixed, printed_decimals);
    else
        appendStringInfoString(out, float8out_internal(floating));
}

JsonbValue Number::to_json() const {
    Numeric number = DatumGetNumeric(shortest_numeric(*this));
    JsonbValue json;
    // JSON has no such numbers, so they are strings, as in to_jsonb().
    if (numeric_is_nan(number) || numeric_is_inf(number)) {
        json.type = jbvString;
        json.val.string.val = numeric_normalize(number);
        json.val.string.len = static_cast<int>(strlen(json.val.string.val));
    } else {
        json.type = jbvNumeric;
        json.val.numeric = number;
    }
    return json;
}

NumberType::NumberType(const AggregateCall &call, int argument) : type_(call.types.at(argument)) {
    if (type_ == INT2OID || type_ == INT4OID || type_ == INT8OID)
        kind_ = Number::Kind::integer;
    else if (type_ == FLOAT4OID)
        kind_ = Number::Kind::single;
    else if (type_ == FLOAT8OID)
        kind_ = Number::Kind::floating;
    else if (type_ != NUMERICOID && type_ != UNKNOWNOID)
        fail_unsupported_type(call, argument, "value", "Cast it to an integer, a float or numeric.");
}

Number NumberType::read_decimal(Datum value) const {
    return Number::of_decimal(type_ == UNKNOWNOID ? parse_numeric(DatumGetCString(value))
                                                  : NumericGetDatum(DatumGetNumeric(value)));
}

void write_numeric(StringInfo out, Datum numeric) {
    const bytea *bytes = DatumGetByteaPP(DirectFunctionCall1(numeric_send, numeric));
    pq_sendbytes(out, VARDATA_ANY(bytes), static_cast<int>(VARSIZE_ANY_EXHDR(bytes)));
}

Datum receive_numeric(StringInfo in) {
    return DirectFunctionCall3(numeric_recv, PointerGetDatum(in), ObjectIdGetDatum(InvalidOid),
                               Int32GetDatum(-1));
}

Datum copy_numeric(Datum numeric, MemoryContext context) {
    const MemoryScope scope(context);
    return NumericGetDatum(DatumGetNumericCopy(numeric));
}

} // namespace feature_ext::aggregates
