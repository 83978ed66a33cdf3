#include "functions/foreign/as_text.h"

#include "functions/foreign/civil_time.h"
#include "functions/foreign/elements.h"

#include <charconv>

extern "C" {
#include <access/htup_details.h>
#include <utils/builtins.h>
#include <utils/date.h>
#include <utils/json.h>
#include <utils/jsonb.h>
#include <utils/lsyscache.h>
#include <utils/typcache.h>
}

namespace feature_ext {
namespace {

// As in Java, there is always a fraction, and an exponent below 0.001 and from ten million on.
template <typename Float>
const char *written(Float value) {
    if (!std::isfinite(value))
        return std::isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity";
    const bool is_fixed = value == 0 || (std::abs(value) >= 1e-3 && std::abs(value) < 1e7);
    std::array<char, 32> digits{};
    std::to_chars(digits.data(), &digits.back(), value,
                  is_fixed ? std::chars_format::fixed : std::chars_format::scientific);
    const int length = static_cast<int>(strcspn(digits.data(), "e"));
    return psprintf("%.*s%s%s", length, digits.data(), strchr(digits.data(), '.') == nullptr ? ".0" : "",
                    is_fixed ? "" : psprintf("E%d", pg_strtoint32(&digits[length + 1])));
}

const char *own_text(Datum value, Oid type) {
    Oid function = InvalidOid;
    bool is_varlena = false;
    getTypeOutputInfo(type, &function, &is_varlena);
    return OidOutputFunctionCall(function, value);
}

bool is_finite_time(Datum value, Oid type) {
    return type == DATEOID ? !DATE_NOT_FINITE(DatumGetDateADT(value))
                           : (type == TIMESTAMPOID || type == TIMESTAMPTZOID) &&
                                 !TIMESTAMP_NOT_FINITE(DatumGetTimestamp(value));
}

CivilTime civil_time(Datum value, Oid type) {
    return CivilTime::of(
        DatumGetTimestamp(type == DATEOID ? DirectFunctionCall1(date_timestamp, value) : value));
}

const char *date_text(const CivilTime &time) {
    return psprintf("%04d-%02d-%02d", time.year, time.month, time.day);
}

// The fraction of a second loses its trailing zeros, in groups of the given number of digits.
const char *clock_text(const CivilTime &time, size_t group) {
    std::string_view fraction = psprintf("%06d", time.microsecond);
    while (fraction.ends_with(std::string_view("000", group)))
        fraction.remove_suffix(group);
    return psprintf("%02d:%02d:%02d%s%.*s", time.hour, time.minute, time.second, fraction.empty() ? "" : ".",
                    static_cast<int>(fraction.size()), fraction.data());
}

// As in Java, a decimal below 0.000001 has an exponent.
const char *spark_decimal(Datum value) {
    const char *text = own_text(value, NUMERICOID);
    const char *sign = *text == '-' ? "-" : "";
    if (!std::string_view(text + strlen(sign)).starts_with("0.000000") || strlen(text) == strlen(sign) + 8)
        return text;
    const std::string_view fraction = text + strlen(sign) + 2;
    const size_t first = std::min(fraction.find_first_not_of('0'), fraction.size() - 1);
    return psprintf("%s%c%s%sE-%zu", sign, fraction[first], first + 1 < fraction.size() ? "." : "",
                    fraction.data() + first + 1, first + 1);
}

// Fifteen digits if they give the number back, and otherwise seventeen.
const char *bigquery_float(double value) {
    if (!std::isfinite(value))
        return std::isnan(value) ? "nan" : value > 0 ? "inf" : "-inf";
    const char *shorter = psprintf("%.15g", value == 0 ? 0.0 : value);
    return strtod(shorter, nullptr) == value ? shorter : psprintf("%.17g", value);
}

enum class Style { spark_string, spark_json, bigquery_json };

// Writes a value with all that it holds. Spark's strings are [1, 2] for an array, {1, a} for a struct and
// {k -> 1} for a map.
class Writer {
public:
    explicit Writer(Style style) : style_(style) { initStringInfo(&text_); }

    Datum take_result() {
        const text *result = cstring_to_text_with_len(text_.data, text_.len);
        resetStringInfo(&text_);
        return PointerGetDatum(result);
    }

    void write(NullableDatum value, Oid type) {
        check_stack_depth();
        type = getBaseType(type);
        if (value.isnull)
            append("null");
        else if (type == JSONBOID)
            write_jsonb(DatumGetJsonbP(value.value));
        else if (type == JSONOID)
            write(not_null(DirectFunctionCall1(jsonb_in, CStringGetDatum(TextDatumGetCString(value.value)))),
                  JSONBOID);
        else if (type_is_array(type))
            write_array(DatumGetArrayTypeP(value.value));
        else if (type_is_rowtype(type))
            write_struct(DatumGetHeapTupleHeader(value.value));
        else
            write_scalar(value.value, type);
    }

private:
    bool is_json() const { return style_ != Style::spark_string; }
    void append(const char *part) { appendStringInfoString(&text_, part); }
    void append_string(const char *part) { is_json() ? escape_json(&text_, part) : append(part); }
    void separate(bool &is_first) { append(std::exchange(is_first, false) ? "" : is_json() ? "," : ", "); }

    void write_array(ArrayType *array) {
        bool is_first = true;
        append("[");
        for_each_element(array, [&](NullableDatum element) {
            separate(is_first);
            write(element, ARR_ELEMTYPE(array));
        });
        append("]");
    }

    void write_struct(HeapTupleHeader header) {
        TupleDesc fields =
            lookup_rowtype_tupdesc(HeapTupleHeaderGetTypeId(header), HeapTupleHeaderGetTypMod(header));
        HeapTupleData tuple{.t_len = HeapTupleHeaderGetDatumLength(header),
                            .t_self = {},
                            .t_tableOid = InvalidOid,
                            .t_data = header};
        bool is_first = true;
        append("{");
        for (int at = 0; at < fields->natts; at++) {
            const FormData_pg_attribute *field = TupleDescAttr(fields, at);
            NullableDatum value{};
            value.value = heap_getattr(&tuple, at + 1, fields, &value.isnull);
            if (field->attisdropped || (value.isnull && style_ == Style::spark_json))
                continue;
            separate(is_first);
            if (is_json()) {
                append_string(NameStr(field->attname));
                append(":");
            }
            write(value, field->atttypid);
        }
        append("}");
        ReleaseTupleDesc(fields);
    }

    void write_container(JsonbContainer *container) {
        check_stack_depth();
        const bool is_object = JsonContainerIsObject(container);
        JsonbIterator *iterator = JsonbIteratorInit(container);
        JsonbValue item{};
        bool is_first = true;
        append(is_object ? "{" : "[");
        for (JsonbIteratorToken token{}; (token = JsonbIteratorNext(&iterator, &item, true)) != WJB_DONE;) {
            CHECK_FOR_INTERRUPTS();
            if (token == WJB_VALUE)
                append(is_json() ? ":" : " -> ");
            else if (token == WJB_KEY || token == WJB_ELEM)
                separate(is_first);
            else
                continue;
            write_item(item);
        }
        append(is_object ? "}" : "]");
    }

    void write_item(const JsonbValue &item) {
        if (item.type == jbvBinary)
            write_container(item.val.binary.data);
        else if (item.type == jbvString)
            append_string(pnstrdup(item.val.string.val, item.val.string.len));
        else if (item.type == jbvNumeric)
            append(own_text(PointerGetDatum(item.val.numeric), NUMERICOID));
        else
            append(item.type == jbvNull ? "null" : item.val.boolean ? "true" : "false");
    }

    void write_jsonb(Jsonb *json) {
        if (JsonbValue scalar{}; JsonbExtractScalar(&json->root, &scalar))
            write_item(scalar);
        else
            write_container(&json->root);
    }

    void write_scalar(Datum value, Oid type) {
        const bool is_spark = style_ != Style::bigquery_json;
        if (type == FLOAT4OID || type == FLOAT8OID) {
            const double number = type == FLOAT4OID ? DatumGetFloat4(value) : DatumGetFloat8(value);
            const char *digits = type == FLOAT4OID ? written(DatumGetFloat4(value)) : written(number);
            if (std::isfinite(number))
                append(is_spark ? digits : bigquery_float(number));
            else
                append_string(digits);
        } else if (type == BOOLOID || type == INT2OID || type == INT4OID || type == INT8OID) {
            append(bigquery_text(value, type));
        } else if (type == NUMERICOID) {
            append(is_spark ? spark_decimal(value) : bigquery_text(value, type));
        } else if (type == BYTEAOID) {
            append_string(is_json() ? base64(value) : bigquery_text(value, type));
        } else {
            append_string(is_finite_time(value, type) ? time_text(civil_time(value, type), type)
                                                      : own_text(value, type));
        }
    }

    static const char *base64(Datum bytes) {
        const Datum lines = DirectFunctionCall2(binary_encode, bytes, CStringGetTextDatum("base64"));
        char *digits = TextDatumGetCString(lines);
        *std::remove(digits, digits + strlen(digits), '\n') = '\0';
        return digits;
    }

    const char *time_text(const CivilTime &time, Oid type) const {
        if (type == DATEOID)
            return date_text(time);
        if (style_ == Style::spark_json)
            return psprintf("%sT%02d:%02d:%02d.%03dZ", date_text(time), time.hour, time.minute, time.second,
                            time.microsecond / 1000);
        if (style_ == Style::bigquery_json)
            return psprintf("%sT%s%s", date_text(time), clock_text(time, 3),
                            type == TIMESTAMPTZOID ? "Z" : "");
        return psprintf("%s %s", date_text(time), clock_text(time, 1));
    }

    Style style_;
    StringInfoData text_{};
};

Datum write_argument(FunctionCallInfo fcinfo, Style style) {
    Writer writer(style);
    writer.write(fcinfo->args[0], argument_type(fcinfo, 0));
    return writer.take_result();
}

} // namespace

Oid argument_type(FunctionCallInfo fcinfo, int number) {
    const Oid type = get_fn_expr_argtype(fcinfo->flinfo, number);
    if (!OidIsValid(type))
        elog(ERROR, "could not determine the type of argument %d", number + 1);
    return getBaseType(type);
}

const char *bigquery_text(Datum value, Oid type) {
    if (is_finite_time(value, type)) {
        const CivilTime time = civil_time(value, type);
        return type == DATEOID ? date_text(time)
                               : psprintf("%s %s%s", date_text(time), clock_text(time, 3),
                                          type == TIMESTAMPTZOID ? "+00" : "");
    }
    switch (type) {
    case BOOLOID:
        return DatumGetBool(value) ? "true" : "false";
    case FLOAT8OID:
        return bigquery_float(DatumGetFloat8(value));
    case NUMERICOID:
        return own_text(DirectFunctionCall1(numeric_trim_scale, value), type);
    case TIMEOID:
        return clock_text(CivilTime::of(DatumGetTimeADT(value)), 3);
    case BYTEAOID:
        return TextDatumGetCString(DirectFunctionCall2(pg_convert_from, value,
                                                       DirectFunctionCall1(namein, CStringGetDatum("UTF8"))));
    default:
        return own_text(value, type);
    }
}

} // namespace feature_ext

using namespace feature_ext;

SQL_FUNCTION(feature_ext_spark_text) {
    return write_argument(fcinfo, Style::spark_string);
}

SQL_FUNCTION(feature_ext_spark_texts) {
    ArrayType *array = PG_GETARG_ARRAYTYPE_P(0);
    ArrayBuilder texts(TEXTOID);
    Writer writer(Style::spark_string);
    for_each_element(array, [&](NullableDatum element) {
        writer.write(element, ARR_ELEMTYPE(array));
        texts.add({writer.take_result(), element.isnull});
    });
    return texts.array();
}

SQL_FUNCTION(feature_ext_spark_json) {
    return write_argument(fcinfo, Style::spark_json);
}

SQL_FUNCTION(feature_ext_bigquery_json) {
    return write_argument(fcinfo, Style::bigquery_json);
}

SQL_FUNCTION(feature_ext_bigquery_text) {
    PG_RETURN_TEXT_P(cstring_to_text(bigquery_text(PG_GETARG_DATUM(0), argument_type(fcinfo, 0))));
}

SQL_FUNCTION(feature_ext_float4_as_text) {
    PG_RETURN_TEXT_P(cstring_to_text(written(PG_GETARG_FLOAT4(0))));
}

SQL_FUNCTION(feature_ext_float8_as_text) {
    PG_RETURN_TEXT_P(cstring_to_text(written(PG_GETARG_FLOAT8(0))));
}

SQL_FUNCTION(feature_ext_text_to_order) {
    Jsonb *json = PG_GETARG_JSONB_P(0);
    JsonbValue scalar{};
    if (!JsonbExtractScalar(&json->root, &scalar) || scalar.type == jbvBool)
        PG_RETURN_TEXT_P(cstring_to_text(JsonbToCString(nullptr, &json->root, 0)));
    if (scalar.type == jbvNumeric)
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("a number read from a map or jsonb value would be compared as text"),
                errhint("Cast the value, as in CAST(m['key'] AS double)."));
    if (scalar.type == jbvNull)
        PG_RETURN_NULL();
    PG_RETURN_TEXT_P(cstring_to_text_with_len(scalar.val.string.val, scalar.val.string.len));
}
