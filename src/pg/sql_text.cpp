#include "pg/sql_text.h"

#include "pg/nodes.h"
#include "pg/tables.h"

extern "C" {
#include <utils/builtins.h>
#include <utils/lsyscache.h>
}

namespace feature_ext {

const char *identifier_list(const List *names) {
    return sql_list(each<char>(names), quote_identifier);
}

const char *table_list(const List *tables) {
    SqlList list;
    for (int at = 0; at < list_length(tables); at++)
        list.add(qualified_table_name(list_nth_oid(tables, at)));
    return list.text();
}

const char *type_sql(Oid type, int32 modifier) {
    return format_type_extended(type, modifier, FORMAT_TYPE_TYPEMOD_GIVEN | FORMAT_TYPE_FORCE_QUALIFY);
}

const char *cast_sql(const char *value, Oid type) {
    return psprintf("(%s)::%s", value, type_sql(type));
}

const char *typed_literal(const char *text, Oid type) {
    return psprintf("%s::%s", text == nullptr ? "NULL" : quote_literal_cstr(text), type_sql(type));
}

const char *datum_literal(NullableDatum value, Oid type) {
    Oid output = InvalidOid;
    bool is_varlena = false;
    getTypeOutputInfo(type, &output, &is_varlena);
    return typed_literal(value.isnull ? nullptr : OidOutputFunctionCall(output, value.value), type);
}

} // namespace feature_ext
