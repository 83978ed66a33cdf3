// How each type is read, compared, printed and sent as a Key.
#include "functions/aggregates/keys.h"

#include "kernels/hash.h"

#include "functions/aggregates/numbers.h"
#include "kernels/ordered_bits.h"

extern "C" {
#include <mb/pg_wchar.h>
#include <utils/builtins.h>
#include <utils/date.h>
#include <utils/datetime.h>
#include <utils/datum.h>
#include <utils/fmgroids.h>
#include <utils/json.h>
#include <utils/lsyscache.h>
#include <utils/numeric.h>
#include <utils/typcache.h>
}

namespace feature_ext::aggregates {
namespace {

// The word of a string key holds its first seven bytes, most significant first, and then its length, or 8 for
// any longer string.
constexpr size_t bytes_in_word = 7;
constexpr uint64 sign_bit = uint64{1} << 63;
using WordBytes = std::array<char, bytes_in_word>;

std::string_view view_of(Datum text) {
    const char *pointer = DatumGetPointer(text);
    return {VARDATA_ANY(pointer), VARSIZE_ANY_EXHDR(pointer)};
}

// `text` holds just these bytes, or is 0 if there is no such datum yet.
Key string_key(std::string_view bytes, Datum text = 0) {
    uint64 word = std::min(bytes.size(), bytes_in_word + 1);
    for (size_t at = 0; at < std::min(bytes.size(), bytes_in_word); ++at)
        word |= uint64{static_cast<uint8>(bytes[at])} << (8 * (bytes_in_word - at));
    if (bytes.size() <= bytes_in_word)
        text = 0;
    else if (text == 0)
        text = PointerGetDatum(cstring_to_text_with_len(bytes.data(), static_cast<int>(bytes.size())));
    return {static_cast<int64>(word ^ sign_bit), text};
}

std::string_view string_of(Key key, WordBytes &buffer) {
    if (key.rest != 0)
        return view_of(key.rest);
    const uint64 word = key.word ^ sign_bit;
    for (size_t at = 0; at < bytes_in_word; ++at)
        buffer[at] = static_cast<char>(word >> (8 * (bytes_in_word - at)));
    return {buffer.data(), word & 0xff};
}

Datum detoast(Datum value) {
    return PointerGetDatum(PG_DETOAST_DATUM_PACKED(value));
}

void append(StringInfo out, std::string_view bytes) {
    appendBinaryStringInfo(out, bytes.data(), static_cast<int>(bytes.size()));
}

void print_date(StringInfo out, DateADT date) {
    std::array<char, MAXDATELEN + 1> buffer;
    appendStringInfoString(out, JsonEncodeDateTime(buffer.data(), DateADTGetDatum(date), DATEOID, nullptr));
}

// Prints a timestamp in whole seconds, whatever DateStyle says.
void print_timestamp(StringInfo out, Timestamp time, bool in_session_zone) {
    std::array<char, MAXDATELEN + 1> buffer;
    pg_tm parts;
    fsec_t fraction = 0;
    int zone = 0;
    if (TIMESTAMP_NOT_FINITE(time))
        EncodeSpecialTimestamp(time, buffer.data());
    else if (timestamp2tm(time, in_session_zone ? &zone : nullptr, &parts, &fraction, nullptr, nullptr) == 0)
        EncodeDateTime(&parts, 0, false, 0, nullptr, USE_ISO_DATES, buffer.data());
    else
        ereport(ERROR, errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE), errmsg("timestamp out of range"));
    appendStringInfoString(out, buffer.data());
}

} // namespace

KeyType::KeyType(const AggregateCall &call, int argument, Use use)
    : type_(call.types.at(argument)), collation_(call.collation) {
    switch (type_) {
    case FLOAT4OID:
    case FLOAT8OID:
        if (use == Use::category)
            fail_unsupported_type(call, argument, "key", "Cast it to an integer, numeric or text.");
        [[fallthrough]];
    case BOOLOID:
    case INT2OID:
    case INT4OID:
    case INT8OID:
    case DATEOID:
    case TIMESTAMPOID:
    case TIMESTAMPTZOID:
        form_ = Form::word;
        return;
    case TEXTOID:
    case VARCHAROID:
    case BPCHAROID:
    case NAMEOID:
    case UNKNOWNOID:
        if (use == Use::counted && OidIsValid(collation_) && !get_collation_isdeterministic(collation_))
            break;
        form_ = Form::string;
        return;
    default:
        break;
    }
    look_up_functions(call, argument, use);
}

void KeyType::look_up_functions(const AggregateCall &call, int argument, Use use) {
    const TypeCacheEntry *type =
        lookup_type_cache(type_, TYPECACHE_EQ_OPR | TYPECACHE_HASH_PROC | TYPECACHE_CMP_PROC);
    // Whether an anonymous record can be hashed shows only when its fields do.
    const Oid hash = type_ == RECORDOID ? F_HASH_RECORD : type->hash_proc;
    const bool printable = type_ == NUMERICOID || type_ == UUIDOID || type->typtype == TYPTYPE_ENUM;
    if (!OidIsValid(hash) || !OidIsValid(type->eq_opr) || (use != Use::counted && !printable))
        fail_unsupported_type(call, argument, use == Use::category ? "key" : "value", "Cast it to text.");
    length_ = type->typlen;
    by_value_ = type->typbyval;
    fmgr_info(hash, &hash_);
    fmgr_info(get_opcode(type->eq_opr), &equal_);
    if (printable) {
        Oid output = InvalidOid;
        bool is_varlena = false;
        getTypeOutputInfo(type_, &output, &is_varlena);
        fmgr_info(output, &output_);
        fmgr_info(type->cmp_proc, &compare_);
    }
}

Key KeyType::read(Datum value) const {
    if (form_ == Form::datum)
        return {0, length_ == -1 ? detoast(value) : value};
    switch (type_) {
    case TEXTOID:
    case VARCHAROID: {
        const Datum text = VARATT_IS_COMPRESSED(value) || VARATT_IS_EXTERNAL(value) ? detoast(value) : value;
        return string_key(view_of(text), text);
    }
    case BPCHAROID: {
        const std::string_view padded = view_of(detoast(value));
        return string_key(padded.substr(0, padded.find_last_not_of(' ') + 1));
    }
    case NAMEOID:
    case UNKNOWNOID:
        return string_key(DatumGetCString(value));
    case BOOLOID:
        return {DatumGetBool(value) ? 1 : 0, 0};
    case INT2OID:
        return {DatumGetInt16(value), 0};
    case INT4OID:
    case DATEOID:
        return {DatumGetInt32(value), 0};
    case FLOAT4OID:
        return {kernels::to_ordered_bits(DatumGetFloat4(value)), 0};
    case FLOAT8OID:
        return {kernels::to_ordered_bits(DatumGetFloat8(value)), 0};
    default:
        return {DatumGetInt64(value), 0};
    }
}

Key KeyType::copy_rest(Key key, MemoryContext context) const {
    const MemoryScope scope(context);
    return {key.word, datumCopy(key.rest, by_value_, length_)};
}

uint64 KeyType::hash_rest(Key key) const {
    if (form_ == Form::datum)
        return DatumGetUInt32(FunctionCall1Coll(&hash_, collation_, key.rest));
    const std::string_view bytes = view_of(key.rest);
    return kernels::hash_bytes(bytes.data(), bytes.size());
}

bool KeyType::equal_rest(Key a, Key b) const {
    if (form_ == Form::datum)
        return DatumGetBool(FunctionCall2Coll(&equal_, collation_, a.rest, b.rest));
    return view_of(a.rest) == view_of(b.rest);
}

int KeyType::compare_rest(Key a, Key b) const {
    if (form_ == Form::datum)
        return DatumGetInt32(FunctionCall2Coll(&compare_, collation_, a.rest, b.rest));
    return view_of(a.rest).compare(view_of(b.rest));
}

void KeyType::print(StringInfo out, Key key) const {
    if (form_ == Form::string) {
        WordBytes buffer;
        return append(out, string_of(key, buffer));
    }
    switch (type_) {
    case BOOLOID:
        return append(out, key.word != 0 ? "true" : "false");
    case INT2OID:
    case INT4OID:
    case INT8OID:
        return Number::of_integer(key.word).print(out);
    case FLOAT4OID:
    case FLOAT8OID:
        return Number::of_float(kernels::from_ordered_bits(key.word)).print(out);
    case NUMERICOID:
        return append(out, numeric_normalize(DatumGetNumeric(key.rest)));
    case DATEOID:
        return print_date(out, static_cast<DateADT>(key.word));
    case TIMESTAMPOID:
    case TIMESTAMPTZOID:
        return print_timestamp(out, key.word, type_ == TIMESTAMPTZOID);
    default:
        return append(out, OutputFunctionCall(&output_, key.rest));
    }
}

void KeyType::print_json_name(StringInfo out, Key key) const {
    if (type_ == TIMESTAMPOID || type_ == TIMESTAMPTZOID)
        append(out, JsonEncodeDateTime(nullptr, TimestampGetDatum(key.word), type_, nullptr));
    else
        print(out, key);
}

void KeyType::write(StringInfo out, Key key) const {
    if (form_ == Form::word || by_value_)
        return pq_sendint64(out, by_value_ ? key.rest : key.word);
    if (type_ == NUMERICOID)
        return write_numeric(out, key.rest);
    WordBytes buffer;
    std::string_view bytes;
    if (form_ == Form::string)
        bytes = string_of(key, buffer);
    else if (length_ == -1)
        bytes = view_of(key.rest);
    else
        bytes = {DatumGetPointer(key.rest), datumGetSize(key.rest, false, length_)};
    pq_sendint64(out, bytes.size());
    append(out, bytes);
}

Key KeyType::receive(StringInfo in) const {
    if (form_ == Form::word)
        return {pq_getmsgint64(in), 0};
    if (by_value_)
        return {0, Int64GetDatum(pq_getmsgint64(in))};
    if (type_ == NUMERICOID)
        return {0, receive_numeric(in)};
    const auto size = static_cast<int>(read_length(in));
    const char *bytes = pq_getmsgbytes(in, size);
    if (form_ == Form::string) {
        pg_verifymbstr(bytes, size, false);
        return string_key({bytes, static_cast<size_t>(size)});
    }
    if (length_ == -1)
        return {0, PointerGetDatum(cstring_to_text_with_len(bytes, size))};
    if (size != length_)
        fail_corrupt_state();
    return {0, datumCopy(PointerGetDatum(bytes), false, length_)};
}

} // namespace feature_ext::aggregates
