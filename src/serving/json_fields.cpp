#include "serving/json_fields.h"

#include "pg/scoped_value.h"

extern "C" {
#include <access/htup_details.h>
#include <funcapi.h>
#include <utils/builtins.h>
#include <utils/fmgroids.h>
#include <utils/json.h>
#include <utils/lsyscache.h>
#include <utils/numeric.h>
#include <utils/timestamp.h>
}

namespace feature_ext::serving {
namespace {

[[noreturn]] void refuse(const RequestField &field, int code, const char *detail,
                         const char *hint = nullptr) {
    ereport(ERROR, errcode(code),
            errmsg("field \"%s\" of the request is not a valid %s", field.name,
                   format_type_with_typemod(field.type, field.typmod)),
            errdetail_internal("%s", detail), hint != nullptr ? errhint("%s", hint) : 0);
    pg_unreachable();
}

// Reads an array, a composite value or JSON, by the rules of jsonb_populate_record.
Datum read_structure(const RequestField &field, JsonbValue *value) {
    TupleDesc one_column = CreateTemplateTupleDesc(1);
    TupleDescInitEntry(one_column, 1, "value", field.type, field.typmod, 0);
    Datum result = 0;
    bool is_null = true;
    HeapTuple empty = heap_form_tuple(BlessTupleDesc(one_column), &result, &is_null);

    JsonbParseState *state = nullptr;
    JsonbValue name{.type = jbvString, .val = {.string = {5, pstrdup("value")}}};
    pushJsonbValue(&state, WJB_BEGIN_OBJECT, nullptr);
    pushJsonbValue(&state, WJB_KEY, &name);
    pushJsonbValue(&state, WJB_VALUE, value);
    const Jsonb *object = JsonbValueToJsonb(pushJsonbValue(&state, WJB_END_OBJECT, nullptr));
    const Datum filled =
        call_on_record(F_JSONB_POPULATE_RECORD, HeapTupleGetDatum(empty), PointerGetDatum(object));
    return GetAttributeByNum(DatumGetHeapTupleHeader(filled), 1, &is_null);
}

Datum read_text(const RequestField &field, char *text) {
    Oid input = InvalidOid;
    Oid parameter = InvalidOid;
    getTypeInputInfo(field.type, &input, &parameter);
    return OidInputFunctionCall(input, text, parameter, field.typmod);
}

// Prints milliseconds since 1970 as a timestamp in UTC.
char *time_as_text(Numeric milliseconds) {
    const Datum seconds = DirectFunctionCall2(numeric_div, NumericGetDatum(milliseconds),
                                              NumericGetDatum(int64_to_numeric(1000)));
    const Datum time = DirectFunctionCall1(float8_timestamptz, DirectFunctionCall1(numeric_float8, seconds));
    const Datum rounded = DirectFunctionCall2(timestamp_scale, time, Int32GetDatum(3));
    return psprintf("%s+00", JsonEncodeDateTime(nullptr, rounded, TIMESTAMPOID, nullptr));
}

bool is_structure(Oid type) {
    return type == JSONOID || type == JSONBOID || type_is_array(type) || type_is_rowtype(type);
}

void check_kind(const RequestField &field, Oid type, const JsonbValue *value, bool reads_milliseconds) {
    if (value->type == jbvNumeric && is_time_type(type) && !reads_milliseconds)
        refuse(field, ERRCODE_DATATYPE_MISMATCH, "A number does not say its unit.",
               "Give the time as a string, such as to_timestamp makes. Only a view of the openmldb dialect "
               "reads milliseconds.");
    if (value->type == jbvBinary || (value->type == jbvBool && type != BOOLOID))
        refuse(field, ERRCODE_DATATYPE_MISMATCH,
               psprintf("It is a JSON %s.", JsonbTypeName(const_cast<JsonbValue *>(value))));
}

// Reads a timestamp or date. The input function of a type with no zone would drop an offset and so change the
// instant, so the offset is converted or refused here.
Datum read_time(const RequestField &field, char *text, pg_tz *zone) {
    const bool has_zone = getBaseType(field.type) == TIMESTAMPTZOID;
    if (zone == nullptr && (has_zone || !(field.is_read || field.is_lookup_key)))
        return read_text(field, text);
    Datum time = zone == nullptr ? read_text(field, text) : 0;
    with_value(session_timezone, zone != nullptr ? zone : pg_tzset("GMT"), [&] {
        const auto parsed = [text](PGFunction input) {
            return DirectFunctionCall3(input, CStringGetDatum(text), InvalidOid, Int32GetDatum(-1));
        };
        if (has_zone) {
            time = read_text(field, text);
            return;
        }
        const Datum local = DirectFunctionCall1(timestamptz_timestamp, parsed(timestamptz_in));
        if (zone != nullptr)
            time = read_text(field, JsonEncodeDateTime(nullptr, local, TIMESTAMPOID, nullptr));
        else if (DatumGetTimestamp(local) != DatumGetTimestamp(parsed(timestamp_in)))
            ereport(ERROR, errcode(ERRCODE_INVALID_TIME_ZONE_DISPLACEMENT_VALUE),
                    errmsg("It has an offset, but the zone of the column is not known."),
                    errhint("Leave out the offset, or create the service with time_zone."));
    });
    return time;
}

Datum read_scalar(const RequestField &field, const JsonbValue *value, pg_tz *zone) {
    if (value->type == jbvString) {
        char *text = pnstrdup(value->val.string.val, value->val.string.len);
        return is_time_type(field.type) ? read_time(field, text, zone) : read_text(field, text);
    }
    if (value->type == jbvBool)
        return read_text(field, pstrdup(value->val.boolean ? "true" : "false"));
    if (is_time_type(field.type))
        return read_time(field, time_as_text(value->val.numeric), zone);
    // Some clients write each number with a fraction.
    Datum number = NumericGetDatum(value->val.numeric);
    if (const Oid type = getBaseType(field.type); type == INT2OID || type == INT4OID || type == INT8OID)
        number = DirectFunctionCall1(numeric_trim_scale, number);
    return read_text(field, DatumGetCString(DirectFunctionCall1(numeric_out, number)));
}

} // namespace

NullableDatum read_field(const RequestField &field, JsonbValue *value, bool reads_milliseconds, pg_tz *zone) {
    if (value->type == jbvNull)
        return null_datum;
    const Oid type = getBaseType(field.type);
    const bool has_structure = is_structure(type);
    if (!has_structure)
        check_kind(field, type, value, reads_milliseconds);

    MemoryContext memory = CurrentMemoryContext;
    volatile Datum result = 0;
    PG_TRY();
    { result = has_structure ? read_structure(field, value) : read_scalar(field, value, zone); }
    PG_CATCH();
    {
        const int category = ERRCODE_TO_CATEGORY(geterrcode());
        if (category != ERRCODE_DATA_EXCEPTION && category != ERRCODE_INTEGRITY_CONSTRAINT_VIOLATION)
            PG_RE_THROW();
        MemoryContextSwitchTo(memory);
        const ErrorData *error = CopyErrorData();
        FlushErrorState();
        refuse(field, error->sqlerrcode, error->message, error->hint);
    }
    PG_END_TRY();
    return not_null(result);
}

Datum call_on_record(Oid function, Datum record, Datum other) {
    FmgrInfo info;
    fmgr_info(function, &info);
    info.fn_expr = as_node(makeFuncExpr(
        function, RECORDOID,
        list_of(makeNullConst(RECORDOID, -1, InvalidOid), makeNullConst(JSONBOID, -1, InvalidOid)),
        InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL));
    return other == 0 ? FunctionCall1(&info, record) : FunctionCall2(&info, record, other);
}

} // namespace feature_ext::serving
