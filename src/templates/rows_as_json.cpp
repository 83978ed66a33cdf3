// feature_ext.rows_as_json, which the tag groupAsJson calls.
#include "pg/memory.h"

extern "C" {
#include <utils/array.h>
#include <utils/builtins.h>
#include <utils/json.h>
}

namespace feature_ext::templates {
namespace {

struct Field {
    const char *key;
    Datum *values = nullptr;
    bool *nulls = nullptr;
    int count = 0;
};

// Arguments alternate between a key and its values.
Vector<Field> read_fields(FunctionCallInfo fcinfo) {
    Vector<Field> fields;
    for (int at = 0; at < PG_NARGS(); at += 2) {
        const Oid key_type = get_fn_expr_argtype(fcinfo->flinfo, at);
        if ((key_type != TEXTOID && key_type != UNKNOWNOID) || PG_ARGISNULL(at) || at + 1 == PG_NARGS() ||
            get_fn_expr_argtype(fcinfo->flinfo, at + 1) != TEXTARRAYOID)
            ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                    errmsg("rows_as_json takes pairs of a key and an array of text"));
        Field &field = fields.emplace_back(
            Field{key_type == TEXTOID ? TextDatumGetCString(PG_GETARG_DATUM(at)) : PG_GETARG_CSTRING(at)});
        if (!PG_ARGISNULL(at + 1))
            deconstruct_array(PG_GETARG_ARRAYTYPE_P(at + 1), TEXTOID, -1, false, TYPALIGN_INT, &field.values,
                              &field.nulls, &field.count);
    }
    return fields;
}

void write_object(StringInfo json, const Vector<Field> &fields, int row) {
    for (char before = '{'; const Field &field : fields) {
        appendStringInfoChar(json, std::exchange(before, ','));
        escape_json(json, field.key);
        appendStringInfoChar(json, ':');
        if (row >= field.count || field.nulls[row])
            appendStringInfoString(json, "null");
        else
            escape_json(json, TextDatumGetCString(field.values[row]));
    }
    appendStringInfoChar(json, '}');
}

} // namespace
} // namespace feature_ext::templates

SQL_FUNCTION(feature_ext_rows_as_json) {
    using namespace feature_ext::templates;
    const auto fields = read_fields(fcinfo);
    const int rows = std::ranges::max(fields, {}, &Field::count).count;
    StringInfo json = makeStringInfo();
    appendStringInfoChar(json, '[');
    for (int row = 0; row < rows; row++) {
        CHECK_FOR_INTERRUPTS();
        if (row > 0)
            appendStringInfoChar(json, ',');
        write_object(json, fields, row);
    }
    appendStringInfoChar(json, ']');
    PG_RETURN_TEXT_P(cstring_to_text_with_len(json->data, json->len));
}
