// Values as Spark's strings.
#include "pg/memory.h"

#include <charconv>
#include <cmath>

extern "C" {
#include <utils/builtins.h>
#include <utils/jsonb.h>
}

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

} // namespace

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
