// hash(a, b, ...): Spark's variant of 32-bit MurmurHash3. Each value's hash seeds the next one's.
#include "pg/regex.h"

extern "C" {
#include <utils/builtins.h>
#include <utils/date.h>
#include <utils/lsyscache.h>
#include <utils/timestamp.h>
}

using namespace feature_ext;

namespace {

uint32 mix(uint32 hash, uint32 word) {
    word = std::rotl(word * 0xcc9e2d51U, 15) * 0x1b873593U;
    return std::rotl(hash ^ word, 13) * 5 + 0xe6546b64U;
}

uint32 finish(uint32 hash, size_t bytes) {
    hash ^= static_cast<uint32>(bytes);
    hash = (hash ^ (hash >> 16)) * 0x85ebca6bU;
    hash = (hash ^ (hash >> 13)) * 0xc2b2ae35U;
    return hash ^ (hash >> 16);
}

uint32 of_int(uint32 seed, uint32 value) {
    return finish(mix(seed, value), 4);
}

uint32 of_long(uint32 seed, uint64 value) {
    return finish(mix(mix(seed, static_cast<uint32>(value)), value >> 32), 8);
}

// Unlike in the standard, each byte of the tail is a signed word of its own.
uint32 of_bytes(uint32 hash, std::string_view bytes) {
    size_t at = 0;
    for (; at + 4 <= bytes.size(); at += 4) {
        uint32 word = 0;
        for (size_t byte = 0; byte < 4; byte++)
            word |= uint32{static_cast<uint8>(bytes[at + byte])} << (8 * byte);
        hash = mix(hash, word);
    }
    for (; at < bytes.size(); at++)
        hash = mix(hash, static_cast<uint32>(static_cast<int8>(bytes[at])));
    return finish(hash, bytes.size());
}

// As in Spark, -0 hashes as 0, and all NaNs hash alike.
template <typename Bits, typename Float>
Bits bits_of(Float value) {
    return std::bit_cast<Bits>(std::isnan(value) ? std::numeric_limits<Float>::quiet_NaN()
                                                 : value + Float{0});
}

uint32 of_value(uint32 seed, Datum value, Oid type) {
    // Unsigned, so that the latest times wrap around.
    constexpr uint32 days_since_1970 = POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE;
    switch (type) {
    case BOOLOID:
        return of_int(seed, DatumGetBool(value) ? 1 : 0);
    case INT2OID:
        return of_int(seed, DatumGetInt16(value));
    case INT4OID:
        return of_int(seed, DatumGetInt32(value));
    case INT8OID:
        return of_long(seed, DatumGetInt64(value));
    case FLOAT4OID:
        return of_int(seed, bits_of<uint32>(DatumGetFloat4(value)));
    case FLOAT8OID:
        return of_long(seed, bits_of<uint64>(DatumGetFloat8(value)));
    case DATEOID:
        return of_int(seed, DatumGetDateADT(value) + days_since_1970);
    case TIMESTAMPOID:
    case TIMESTAMPTZOID:
        return of_long(seed, DatumGetTimestamp(value) + days_since_1970 * uint64{USECS_PER_DAY});
    case UNKNOWNOID:
        return of_bytes(seed, utf8_of(cstring_to_text(DatumGetCString(value))));
    case TEXTOID:
    case VARCHAROID:
        return of_bytes(seed, utf8_of(DatumGetTextPP(value)));
    case BYTEAOID: {
        const bytea *bytes = DatumGetByteaPP(value);
        return of_bytes(seed, {VARDATA_ANY(bytes), VARSIZE_ANY_EXHDR(bytes)});
    }
    default:
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("hash of type %s is not supported", format_type_be(type)),
                errhint("It takes booleans, integers, floats, dates, timestamps, text and bytea."));
        pg_unreachable();
    }
}

} // namespace

SQL_FUNCTION(feature_ext_hash) {
    uint32 hash = 42;
    for (int at = 0; at < PG_NARGS(); at++) {
        if (!PG_ARGISNULL(at))
            hash = of_value(hash, PG_GETARG_DATUM(at), getBaseType(get_fn_expr_argtype(fcinfo->flinfo, at)));
    }
    PG_RETURN_INT32(static_cast<int32>(hash));
}
