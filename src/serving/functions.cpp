// The functions that analyse, create, list and drop feature views and services.
#include "dialect/select_text.h"
#include "pg/arguments.h"
#include "pg/names.h"
#include "pg/sql_values.h"
#include "serving/analysis/leaks.h"
#include "serving/catalog.h"
#include "serving/service.h"

extern "C" {
#include <access/htup_details.h>
#include <catalog/namespace.h>
#include <commands/defrem.h>
#include <funcapi.h>
#include <lib/stringinfo.h>
#include <storage/lmgr.h>
#include <utils/array.h>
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

Datum result_row(FunctionCallInfo fcinfo, std::array<Datum, 2> values) {
    TupleDesc columns = nullptr;
    get_call_result_type(fcinfo, nullptr, &columns);
    std::array<bool, 2> nulls{};
    return HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(columns), values.data(), nulls.data()));
}

// Collects the features of a new version of a service.
class Selection {
public:
    // "view" or "view:column".
    void add(char *choice) {
        char *colon = choice;
        for (bool is_quoted = false; *colon != '\0' && (is_quoted || *colon != ':'); colon++)
            is_quoted = is_quoted != (*colon == '"');
        const char *column = *colon == ':' ? colon + 1 : nullptr;
        *colon = '\0';
        const Oid view = find_view(choice);
        if (column == nullptr)
            return add_view(view);
        const AttrNumber number = column_in_any_case(view, column);
        if (number == InvalidAttrNumber)
            ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
                    errmsg("feature view \"%s\" has no feature \"%s\"", choice, column));
        add_columns(view, lappend_int(NIL, number));
    }

    void add_view(Oid view) {
        List *columns = NIL;
        for (int number = 1; number <= list_length(column_names_of(view)); number++)
            columns = lappend_int(columns, number);
        add_columns(view, columns);
    }

    void add_key(const char *name) {
        for (const Oid table : tables_) {
            if (const AttrNumber number = column_in_any_case(table, name); number != InvalidAttrNumber)
                return service_.keys.push_back({table, number, name});
        }
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
                errmsg("key \"%s\" is not a column of any view's first table", name));
    }

    void create(const RangeVar *name, const char *version) {
        if (service_.features.empty())
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("feature service \"%s\" needs a feature", name->relname));
        service_.version = version;
        const Oid view = create_service(name, service_);
        Service &service = Service::open(
            quote_qualified_identifier(get_namespace_name(get_rel_namespace(view)), name->relname), version);
        Vector<Lookup> lookups;
        for (Part &part : service.parts()) {
            service.plan(part, false, nullptr);
            part.view.add_lookups(lookups);
        }
        report_missing_indexes(lookups);
    }

private:
    void add_columns(Oid view, const List *columns) {
        const ServedView served(view, columns);
        tables_.push_back(served.table());
        for (int at = 0; at < list_length(columns); at++) {
            const auto number = static_cast<AttrNumber>(list_nth_int(columns, at));
            const Field *field = served.echoed_by(at);
            add_feature({view, number, get_attname(view, number, false)},
                        field != nullptr ? field->name : nullptr);
        }
    }

    // Several views may repeat one field of the request.
    void add_feature(const ViewColumn &feature, const char *field) {
        for (size_t at = 0; at < service_.features.size(); at++) {
            const ViewColumn &other = service_.features[at];
            if (strcmp(other.name, feature.name) != 0)
                continue;
            if (other.relation == feature.relation || same_name(field, echoed_fields_[at]))
                return;
            ereport(ERROR, errcode(ERRCODE_DUPLICATE_COLUMN),
                    errmsg("both \"%s\" and \"%s\" have a feature \"%s\"", get_rel_name(other.relation),
                           get_rel_name(feature.relation), feature.name),
                    errhint("Rename one, or list the features as view:column."));
        }
        service_.features.push_back(feature);
        echoed_fields_.push_back(field);
    }

    ServiceVersion service_{};
    Vector<const char *> echoed_fields_;
    Vector<Oid> tables_;
};

// A view may be dropped while somebody lists them.
bool lock_if_present(Oid view) {
    LockRelationOid(view, AccessShareLock);
    return get_rel_name(view) != nullptr;
}

NullableDatum caution_of(const Leak &leak) {
    StringInfo text = makeStringInfo();
    for (const String *caution : each<String>(leak.cautions))
        appendStringInfo(text, "%s%s", text->len > 0 ? "; " : "", caution->sval);
    return text->len > 0 ? not_null(CStringGetTextDatum(text->data)) : null_datum;
}

} // namespace
} // namespace feature_ext::serving

using namespace feature_ext;
using namespace feature_ext::serving;

SQL_FUNCTION(feature_ext_analyze_sql) {
    Query *query = dialect::analyse_select(required_text(fcinfo, 0, "sql"));
    InitMaterializedSRF(fcinfo, 0);
    const auto *result = reinterpret_cast<ReturnSetInfo *>(fcinfo->resultinfo);
    const Vector<Leak> leaks = find_leaks(query);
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

SQL_FUNCTION(feature_ext_create_feature_view) {
    RangeVar *name = parse_name(required_text(fcinfo, 0, "name"));
    const char *sql = required_text(fcinfo, 1, "sql");
    const Oid view = create_feature_view(name, dialect::analyse_select(sql),
                                         {sql, dialect::dialect_for_stored_text(), false});
    if (const char *description = optional_text(fcinfo, 2))
        describe_view(view, description);
    PG_RETURN_VOID();
}

SQL_FUNCTION(feature_ext_drop_feature_view) {
    const char *name = required_text(fcinfo, 0, "name");
    const Oid view = find_view(name);
    if (!source_of(stored_view_query(view)))
        ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE), errmsg("\"%s\" is not a feature view", name),
                errhint("Use DROP VIEW."));
    drop_view(view);
    PG_RETURN_VOID();
}

SQL_FUNCTION(feature_ext_create_feature_service) {
    const RangeVar *name = parse_name(required_text(fcinfo, 0, "name"));
    Selection selection;
    for (char *choice :
         each<char>(strings_in(DatumGetArrayTypeP(required(fcinfo, 1, "features")), "features")))
        selection.add(choice);
    for (const char *key : each<char>(PG_ARGISNULL(3) ? NIL : strings_in(PG_GETARG_ARRAYTYPE_P(3), "keys")))
        selection.add_key(key);
    selection.create(name, required_text(fcinfo, 2, "version"));
    PG_RETURN_VOID();
}

SQL_FUNCTION(feature_ext_promote_feature_service) {
    promote_service(required_text(fcinfo, 0, "name"), required_text(fcinfo, 1, "version"));
    PG_RETURN_VOID();
}

SQL_FUNCTION(feature_ext_drop_feature_service) {
    drop_service(required_text(fcinfo, 0, "name"), optional_text(fcinfo, 1));
    PG_RETURN_VOID();
}

SQL_FUNCTION(feature_ext_deploy) {
    RangeVar *name = parse_name(required_text(fcinfo, 0, "name"));
    const char *sql = required_text(fcinfo, 1, "sql");
    const char *dialect_name = required_text(fcinfo, 2, "dialect");
    const std::optional<dialect::Dialect> dialect = dialect::dialect_named(dialect_name);
    if (!dialect)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("there is no dialect \"%s\"", dialect_name));
    if (service_exists(name)) {
        const bool may_exist = DatumGetBool(required(fcinfo, 3, "if_not_exists"));
        ereport(may_exist ? NOTICE : ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
                errmsg("feature service \"%s\" already exists", name->relname));
        PG_RETURN_VOID();
    }
    char *view_name =
        ChooseRelationName(name->relname, nullptr, "features", RangeVarGetCreationNamespace(name), false);
    Selection selection;
    selection.add_view(create_feature_view(makeRangeVar(name->schemaname, view_name, -1),
                                           dialect::analyse_select(sql, *dialect), {sql, *dialect, true}));
    selection.create(name, "v1");
    PG_RETURN_VOID();
}

SQL_FUNCTION(feature_ext_drop_deployment) {
    const char *name = required_text(fcinfo, 0, "name");
    if (DatumGetBool(required(fcinfo, 1, "if_exists")) && !service_exists(parse_name(name)))
        ereport(NOTICE, errmsg("feature service \"%s\" does not exist, skipping", name));
    else
        drop_service(name, nullptr);
    PG_RETURN_VOID();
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
    return result_row(fcinfo, {CStringGetTextDatum(source->sql),
                               CStringGetTextDatum(dialect::switches_of(source->dialect).name)});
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
    return result_row(fcinfo, {array_of(service->features, feature_name),
                               array_of(service->keys, std::mem_fn(&ViewColumn::name))});
}

SQL_FUNCTION(feature_ext_service_version) {
    ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE), errmsg("a feature service cannot be read as a view"),
            errhint("Use feature_ext.request or feature_ext.training_set."));
    PG_RETURN_NULL();
}
