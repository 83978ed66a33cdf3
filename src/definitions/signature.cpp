#include "definitions/signature.h"

#include "pg/extension.h"
#include "pg/nodes.h"
#include "pg/sql_text.h"

extern "C" {
#include <access/htup_details.h>
#include <catalog/pg_proc.h>
#include <funcapi.h>
#include <utils/array.h>
#include <utils/builtins.h>
#include <utils/catcache.h>
#include <utils/fmgroids.h>
#include <utils/lsyscache.h>
#include <utils/syscache.h>
}

namespace feature_ext::definitions {
namespace {

const char *array_text(const Json &array) {
    ArrayBuildState *items = initArrayResult(TEXTOID, CurrentMemoryContext, false);
    for (const Json &item : array.items())
        accumArrayResult(items, CStringGetTextDatum(item.plain()), item.is_null(), TEXTOID,
                         CurrentMemoryContext);
    return OidOutputFunctionCall(F_ARRAY_OUT, makeArrayResult(items, CurrentMemoryContext));
}

// As the type's input function reads it.
const char *text_of(const Json &value, Oid type) {
    if (type == JSONBOID)
        return value.printed();
    return value.is_array() ? array_text(value) : value.plain();
}

bool is_default(const Parameter &parameter, const char *text) {
    const auto *constant = reinterpret_cast<const Const *>(parameter.default_value);
    if (constant == nullptr || !IsA(constant, Const))
        return false;
    if (constant->constisnull)
        return type_is_array(parameter.type) && strcmp(text, "{}") == 0;
    if (parameter.type == BOOLOID)
        return strcmp(text, DatumGetBool(constant->constvalue) ? "true" : "false") == 0;
    Oid output = InvalidOid;
    bool is_varlena = false;
    getTypeOutputInfo(constant->consttype, &output, &is_varlena);
    return strcmp(text, OidOutputFunctionCall(output, constant->constvalue)) == 0;
}

// Null if the argument can be left out.
const char *literal_of(const Parameter &parameter, const Json &value) {
    if (value.is_null())
        return strcmp(parameter.name, "or_replace") == 0 ? "true" : nullptr;
    const char *text = text_of(value, parameter.type);
    if (is_default(parameter, text))
        return nullptr;
    const bool is_bare = (parameter.type == BOOLOID && value.value().type == jbvBool) ||
                         (parameter.type == INT4OID && value.is_number());
    return is_bare ? text : quote_literal_cstr(text);
}

Oid own_function(const char *function) {
    const Oid schema = own_schema();
    Oid found = InvalidOid;
    CatCList *candidates = SearchSysCacheList1(PROCNAMEARGSNSP, CStringGetDatum(function));
    for (int at = 0; at < candidates->n_members; at++) {
        const auto *row = reinterpret_cast<Form_pg_proc>(GETSTRUCT(&candidates->members[at]->tuple));
        found = row->pronamespace == schema ? row->oid : found;
    }
    ReleaseSysCacheList(candidates);
    if (!OidIsValid(found))
        elog(ERROR, "function feature_ext.%s does not exist", function);
    return found;
}

} // namespace

Vector<Parameter> parameters_of(Oid function) {
    HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
    if (!HeapTupleIsValid(tuple))
        elog(ERROR, "cache lookup failed for function %u", function);
    Oid *types = nullptr;
    char **names = nullptr;
    char *modes = nullptr;
    const int count = get_func_arg_info(tuple, &types, &names, &modes);
    bool has_none = false;
    const Datum stored = SysCacheGetAttr(PROCOID, tuple, Anum_pg_proc_proargdefaults, &has_none);
    const List *defaults = has_none ? NIL : static_cast<List *>(stringToNode(TextDatumGetCString(stored)));
    ReleaseSysCache(tuple);

    Vector<Parameter> parameters;
    for (int at = 0; at < count; at++) {
        if (modes == nullptr || modes[at] == PROARGMODE_IN)
            parameters.push_back({names != nullptr ? names[at] : "", types[at], nullptr});
    }
    for (size_t at = parameters.size() - list_length(defaults); const Node *value : each<Node>(defaults))
        parameters[at++].default_value = value;
    return parameters;
}

const char *call_of(const char *function, const Json &values, SqlArgument expression) {
    SqlList arguments;
    for (const Parameter &parameter : parameters_of(own_function(function))) {
        const char *sql = expression.sql != nullptr && strcmp(parameter.name, expression.parameter) == 0
                              ? expression.sql
                              : literal_of(parameter, values[parameter.name]);
        if (sql == nullptr)
            continue;
        const bool is_named = parameter.default_value != nullptr;
        arguments.add(is_named ? psprintf("%s => %s", quote_identifier(parameter.name), sql) : sql);
    }
    return psprintf("feature_ext.%s(%s)", function, arguments.text());
}

} // namespace feature_ext::definitions
