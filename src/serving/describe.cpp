// The SQL functions that describe queries, feature views and services, as analyze_sql and the listing views
// do.
#include "dialect/select_text.h"
#include "pg/arguments.h"
#include "pg/sql_text.h"
#include "pg/sql_values.h"
#include "serving/analysis/leaks.h"
#include "serving/catalog.h"

extern "C" {
#include <access/htup_details.h>
#include <funcapi.h>
#include <storage/lmgr.h>
#include <utils/builtins.h>
#include <utils/jsonb.h>
#include <utils/lsyscache.h>
#include <utils/tuplestore.h>
}

namespace feature_ext::serving {
namespace {

template <typename Name>
Datum array_of(std::span<const ViewColumn> columns, const Name &name_of) {
    Vector<Datum> names;
    for (const ViewColumn &column : columns)
        names.push_back(CStringGetTextDatum(name_of(column)));
    return PointerGetDatum(
        construct_array(names.data(), static_cast<int>(names.size()), TEXTOID, -1, false, TYPALIGN_INT));
}

Datum result_row(FunctionCallInfo fcinfo, std::initializer_list<NullableDatum> row) {
    TupleDesc columns = nullptr;
    get_call_result_type(fcinfo, nullptr, &columns);
    Assert(columns->natts == std::ssize(row));
    auto *values = make_array<Datum>(CurrentMemoryContext, row.size());
    auto *nulls = make_array<bool>(CurrentMemoryContext, row.size());
    std::ranges::transform(row, values, &NullableDatum::value);
    std::ranges::transform(row, nulls, &NullableDatum::isnull);
    return HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(columns), values, nulls));
}

NullableDatum text_or_null(const char *text) {
    return text != nullptr ? not_null(CStringGetTextDatum(text)) : null_datum;
}

// The names of the fields that pass the test, each once.
template <typename Test>
NullableDatum field_names(const Contract &contract, const Test &test) {
    List *names = NIL;
    for (const ContractField &field : contract.fields) {
        const char *name = field.request_name();
        if (test(field) && std::ranges::count(each<char>(names), std::string_view(name)) == 0)
            names = lappend(names, pstrdup(name));
    }
    return contract.is_fixed ? text_array(names).value : null_datum;
}

NullableDatum aliases_of(const Contract &contract) {
    JsonbParseState *state = nullptr;
    pushJsonbValue(&state, WJB_BEGIN_OBJECT, nullptr);
    const auto push = [&](JsonbIteratorToken token, const char *text) {
        JsonbValue value{.type = jbvString,
                         .val = {.string = {static_cast<int>(strlen(text)), pstrdup(text)}}};
        pushJsonbValue(&state, token, &value);
    };
    bool has_any = false;
    for (const ContractField &field : contract.fields) {
        if (field.number == InvalidAttrNumber || field.name == nullptr)
            continue;
        push(WJB_KEY, get_attname(field.table, field.number, false));
        push(WJB_VALUE, field.name);
        has_any = true;
    }
    return has_any
               ? not_null(JsonbPGetDatum(JsonbValueToJsonb(pushJsonbValue(&state, WJB_END_OBJECT, nullptr))))
               : null_datum;
}

// Locks a view, and returns false if it has been dropped since the listing began.
bool lock_if_present(Oid view) {
    LockRelationOid(view, AccessShareLock);
    return get_rel_name(view) != nullptr;
}

NullableDatum caution_of(const Leak &leak) {
    return leak.cautions != NIL
               ? text_or_null(sql_list(each<String>(leak.cautions), std::mem_fn(&String::sval), "; "))
               : null_datum;
}

} // namespace
} // namespace feature_ext::serving

using namespace feature_ext;
using namespace feature_ext::serving;

SQL_FUNCTION(feature_ext_analyze_sql) {
    Query *query = dialect::analyse_select(required_text(fcinfo, 0, "sql"));
    InitMaterializedSRF(fcinfo, 0);
    const auto *result = reinterpret_cast<ReturnSetInfo *>(fcinfo->resultinfo);
    const Vector<Leak> leaks = find_leaks(query, Datasets::expanded);
    for (int at = 0; const Leak &leak : leaks) {
        const auto *column = nth<TargetEntry>(query->targetList, at++);
        const Node *value = as_node(column->expr);
        const NullableDatum caution = caution_of(leak);
        std::array values{CStringGetTextDatum(column->resname),
                          CStringGetTextDatum(format_type_with_typemod(exprType(value), exprTypmod(value))),
                          BoolGetDatum(leak.looks_ahead != nullptr), caution.value};
        std::array nulls{false, false, false, caution.isnull};
        tuplestore_putvalues(result->setResult, result->setDesc, values.data(), nulls.data());
    }
    PG_RETURN_NULL();
}

SQL_FUNCTION(feature_ext_find_service) {
    PG_RETURN_OID(find_service(required_text(fcinfo, 0, "name"), nullptr));
}

SQL_FUNCTION(feature_ext_feature_view_source) {
    if (!lock_if_present(PG_GETARG_OID(0)))
        PG_RETURN_NULL();
    const std::optional<ViewSource> source = source_of(stored_view_query(PG_GETARG_OID(0)));
    if (!source)
        PG_RETURN_NULL();
    return result_row(fcinfo,
                      {text_or_null(source->sql), text_or_null(dialect::switches_of(source->dialect).name)});
}

SQL_FUNCTION(feature_ext_service_columns) {
    if (!lock_if_present(PG_GETARG_OID(0)))
        PG_RETURN_NULL();
    const std::optional<ServiceVersion> service = read_service(PG_GETARG_OID(0));
    if (!service)
        PG_RETURN_NULL();
    const auto feature_name = [](const ViewColumn &column) {
        return psprintf("%s:%s",
                        DatumGetCString(DirectFunctionCall1(regclassout, ObjectIdGetDatum(column.relation))),
                        get_attname(column.relation, column.number, false));
    };
    return result_row(fcinfo, {not_null(array_of(service->features, feature_name)),
                               not_null(array_of(service->keys, std::mem_fn(&ViewColumn::name)))});
}

SQL_FUNCTION(feature_ext_service_terms) {
    if (!lock_if_present(PG_GETARG_OID(0)))
        PG_RETURN_NULL();
    const std::optional<ServiceVersion> service = read_service(PG_GETARG_OID(0));
    if (!service)
        PG_RETURN_NULL();
    const Contract &contract = service->contract;
    using Role = ContractField::Role;
    const auto is_key = [](const ContractField &field) {
        return field.role == Role::key || (field.is_lookup_key && field.role != Role::time);
    };
    return result_row(
        fcinfo, {text_or_null(contract.kind ? name_of(*contract.kind) : nullptr),
                 {ObjectIdGetDatum(contract.event_table), !contract.is_fixed},
                 not_null(BoolGetDatum(contract.is_event_table_named)),
                 field_names(contract, is_key),
                 field_names(contract, [](const ContractField &field) { return field.role == Role::time; }),
                 field_names(contract, [](const ContractField & /*field*/) { return true; }),
                 text_or_null(contract.time_zone),
                 aliases_of(contract),
                 {PointerGetDatum(contract.max_age), contract.max_age == nullptr},
                 text_array(contract.accepted_leaks).value,
                 text_or_null(contract.owner_search_path != nullptr ? "owner" : "invoker"),
                 contract.pass_through != NIL ? text_array(contract.pass_through).value : null_datum});
}

SQL_FUNCTION(feature_ext_service_version) {
    ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE), errmsg("a feature service cannot be read as a view"),
            errhint("Use feature_ext.request or feature_ext.training_set."));
    PG_RETURN_NULL();
}
