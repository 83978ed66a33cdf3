// The SQL functions that create, promote and drop feature views and services.
#include "definitions/kept.h"
#include "definitions/options.h"
#include "dialect/select_text.h"
#include "pg/arguments.h"
#include "pg/extension.h"
#include "pg/names.h"
#include "pg/sql_values.h"
#include "pg/tables.h"
#include "serving/review.h"

extern "C" {
#include <catalog/namespace.h>
#include <commands/defrem.h>
#include <utils/array.h>
#include <utils/jsonb.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::serving {
namespace {

using journeys::Json;

// Collects the features and keys of a new version of a service, checks them, and stores the version.
class VersionBuilder {
public:
    // `aliases` may be null.
    explicit VersionBuilder(const Contract &contract = {}, Jsonb *aliases = nullptr) {
        service_.contract = contract;
        if (aliases != nullptr)
            read_aliases(aliases);
    }

    // Adds the features that `choice` names, as "view" or "view:column".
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
        for (const ContractField &field : service_.contract.fields) {
            if (same_name(field.name, name))
                return service_.keys.push_back({field.table, field.number, name});
        }
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
                errmsg("key \"%s\" is not a column of any view's first table", name));
    }

    // Gives the version exactly these fields, whatever columns its first tables have now. Restoring a
    // definition needs this.
    void fix_fields(const Json &table_fields) {
        const Vector<Json> lists = table_fields.items();
        if (lists.size() != tables_.size() || !std::ranges::all_of(lists, &Json::is_array))
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("table_fields must have an array of names for each first table"));
        for (size_t at = 0; at < lists.size(); at++) {
            for (const Json &name : lists[at].items())
                given_.fields.push_back({tables_[at], InvalidAttrNumber, name.as_text("table_fields")});
        }
        given_.is_fixed = true;
    }

    // The first tables of the views, in the order of the features.
    std::span<const Oid> first_tables() const { return tables_; }

    // Whether the version exists already with this definition. Raises an error if it exists with another,
    // since a version never changes.
    bool exists_as(const RangeVar *name, const char *version) const {
        const Oid view = look_up_version(name, version);
        const std::optional<ServiceVersion> stored = OidIsValid(view) ? read_service(view) : std::nullopt;
        if (!stored)
            return false;
        check_table_owner(view);
        if (!has_same_terms(*stored, service_) ||
            (given_.is_fixed && stored->contract.is_fixed &&
             strcmp(table_fields_of(given_).printed(), table_fields_of(stored->contract).printed()) != 0))
            ereport(ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
                    errmsg("cannot change version \"%s\" of feature service \"%s\"", version, name->relname),
                    errdetail("What a version serves is fixed."),
                    errhint("Give the new one another version, and then promote it."));
        return true;
    }

    void create(const RangeVar *name, const char *version) {
        if (service_.features.empty())
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("feature service \"%s\" needs a feature", name->relname));
        service_.name = name->relname;
        service_.version = version;
        check_aliases();
        const Service draft(service_);
        review_contract(draft);
        check_repeated_features(draft);
        service_.contract = draft.fixed_contract();
        if (given_.is_fixed)
            keep_given_fields(draft);
        const Oid view = create_service(name, service_);

        const char *placed = qualified_service_name(view, name->relname);
        Service &service = Service::open(placed, version);
        const Oid preferred = look_up_version(parse_name(placed), nullptr);
        if (!service_.contract.kind && OidIsValid(preferred) && preferred != view)
            service.refuse_other_binding(Service::open(placed, nullptr));
        review_leaks(service, service_);
        Vector<IndexLookup> lookups;
        for (ServicePart &part : service.parts()) {
            if (service.distribution() == nullptr)
                service.plan(part, RequestMode::event, nullptr);
            part.view.add_lookups(lookups);
        }
        report_missing_indexes(lookups);
    }

private:
    struct Alias {
        const char *column;
        const char *field;
    };

    // The field that a feature only repeats. `field` is null for a computed feature.
    struct RepeatedField {
        const char *field = nullptr;
        Oid table = InvalidOid;
        AttrNumber number = InvalidAttrNumber;
    };

    // Two features of one name that repeat the same field, but of different tables.
    struct Repetition {
        ViewColumn first;
        ViewColumn second;
        RepeatedField first_field;
        RepeatedField second_field;
    };

    void read_aliases(Jsonb *aliases) {
        JsonbIterator *iterator = JsonbIteratorInit(&aliases->root);
        JsonbValue value;
        for (JsonbIteratorToken token; (token = JsonbIteratorNext(&iterator, &value, true)) != WJB_DONE;) {
            if (token == WJB_BEGIN_ARRAY ||
                (token == WJB_VALUE && (value.type != jbvString || value.val.string.len == 0 ||
                                        value.val.string.len >= NAMEDATALEN)))
                ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                        errmsg("aliases must be a JSON object that maps columns to the names of fields"),
                        errhint("An example is {\"ordered_at\": \"ts\"}."));
            if (token == WJB_KEY)
                aliases_.push_back({pnstrdup(value.val.string.val, value.val.string.len), nullptr});
            else if (token == WJB_VALUE)
                aliases_.back().field = pnstrdup(value.val.string.val, value.val.string.len);
        }
    }

    void keep_given_fields(const Service &draft) {
        const auto has = [](const Contract &contract, const ContractField &field) {
            return std::ranges::any_of(contract.fields, [&](const ContractField &other) {
                return other.table == field.table && strcmp(other.request_name(), field.request_name()) == 0;
            });
        };
        std::erase_if(service_.contract.fields, [&](const ContractField &field) {
            if (has(given_, field))
                return false;
            const auto is_read_by = [&](const ServicePart &part) {
                return part.view.table() == field.table && part.view.fields()[field.number - 1].is_read;
            };
            if (field.role != ContractField::Role::other || field.is_lookup_key ||
                (field.number != InvalidAttrNumber && std::ranges::any_of(draft.parts(), is_read_by)))
                ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                        errmsg("the features need the field \"%s\", which table_fields lacks",
                               field.request_name()),
                        errhint("Add another version, without table_fields."));
            return true;
        });
        for (const ContractField &field : given_.fields) {
            if (!has(service_.contract, field))
                service_.contract.fields.push_back(field);
        }
    }

    void add_table(Oid table) {
        if (std::ranges::count(tables_, table) > 0)
            return;
        tables_.push_back(table);
        for (const Alias &alias : aliases_) {
            if (const AttrNumber number = column_in_any_case(table, alias.column);
                number != InvalidAttrNumber)
                service_.contract.fields.push_back({table, number, alias.field});
        }
    }

    const char *field_name(Oid table, AttrNumber number) const {
        for (const ContractField &field : service_.contract.fields) {
            if (field.table == table && field.number == number)
                return field.name;
        }
        return get_attname(table, number, false);
    }

    void check_aliases() const {
        for (const Alias &alias : aliases_) {
            if (std::ranges::none_of(tables_,
                                     [&](Oid table) { return column_in_any_case(table, alias.column) > 0; }))
                ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
                        errmsg("\"%s\" in aliases is not a column of any view's first table", alias.column));
        }
        for (const ContractField &field : service_.contract.fields) {
            for (const String *column : each<String>(column_names_of(field.table))) {
                const AttrNumber number = get_attnum(field.table, column->sval);
                if (number != field.number && same_name(field_name(field.table, number), field.name))
                    ereport(ERROR, errcode(ERRCODE_DUPLICATE_COLUMN),
                            errmsg("two columns of \"%s\" would have the field \"%s\"",
                                   get_rel_name(field.table), field.name),
                            errhint("Give \"%s\" another name in aliases.", column->sval));
            }
        }
    }

    void add_columns(Oid view, const List *columns) {
        const ServedView served(view, columns);
        add_table(served.table());
        for (int at = 0; at < list_length(columns); at++) {
            const auto number = static_cast<AttrNumber>(list_nth_int(columns, at));
            RepeatedField repeated;
            if (const RequestField *field = served.field_repeated_by(at);
                field != nullptr && field->name != nullptr) {
                const auto column = static_cast<AttrNumber>(field - served.fields().data() + 1);
                repeated = {field_name(served.table(), column), served.table(), column};
            }
            add_feature({view, number, get_attname(view, number, false)}, repeated);
        }
    }

    [[noreturn]] static void refuse_repeated(const ViewColumn &first, const ViewColumn &second) {
        ereport(ERROR, errcode(ERRCODE_DUPLICATE_COLUMN),
                errmsg("both \"%s\" and \"%s\" have a feature \"%s\"", get_rel_name(first.relation),
                       get_rel_name(second.relation), second.name),
                errhint("Rename one, or list the features as view:column."));
        pg_unreachable();
    }

    // Adds a feature, unless the service has it already. Two views may have features of one name only if both
    // repeat the same field.
    void add_feature(const ViewColumn &feature, const RepeatedField &repeated) {
        for (size_t at = 0; at < service_.features.size(); at++) {
            const ViewColumn &other = service_.features[at];
            if (strcmp(other.name, feature.name) != 0)
                continue;
            if (other.relation != feature.relation && !same_name(repeated.field, repeated_fields_[at].field))
                refuse_repeated(other, feature);
            if (repeated.table != repeated_fields_[at].table)
                repetitions_.push_back({other, feature, repeated_fields_[at], repeated});
            return;
        }
        service_.features.push_back(feature);
        repeated_fields_.push_back(repeated);
    }

    // Refuses two features of one name whose values could differ. Across tables, only keys and the event's
    // own fields are sure to have the request's value.
    void check_repeated_features(const Service &draft) const {
        for (const auto &[first, second, first_field, second_field] : repetitions_) {
            for (const ServicePart &part : draft.parts()) {
                const bool is_first = part.view.table() == first_field.table;
                if (!is_first && part.view.table() != second_field.table)
                    continue;
                const RequestField &field =
                    part.view.fields()[(is_first ? first_field : second_field).number - 1];
                if (field.makes_event && !field.is_lookup_key &&
                    part.view.table() != draft.contract().event_table && (is_first || part.view.has_lookup()))
                    refuse_repeated(first, second);
            }
        }
    }

    ServiceVersion service_{};
    Contract given_; // has only the fields of table_fields
    Vector<Alias> aliases_;
    Vector<RepeatedField> repeated_fields_; // for each feature
    Vector<Repetition> repetitions_;
    Vector<Oid> tables_;
};

// Reads the contract's options from the arguments of create_feature_service.
Contract contract_of(FunctionCallInfo fcinfo) {
    Contract contract;
    if (const char *kind = optional_text(fcinfo, 4)) {
        contract.kind = kind_named(kind);
        if (!contract.kind || contract.kind == RequestKind::stored)
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("a feature service cannot be of kind \"%s\"", kind),
                    errhint("The kinds are event and instant."));
    }
    contract.is_event_table_named = !PG_ARGISNULL(5);
    contract.event_table = PG_ARGISNULL(5) ? InvalidOid : PG_GETARG_OID(5);
    contract.time_zone = optional_text(fcinfo, 6);
    contract.max_age = PG_ARGISNULL(8) ? nullptr : PG_GETARG_INTERVAL_P(8);
    const Interval zero{};
    if (contract.max_age != nullptr &&
        DatumGetBool(DirectFunctionCall2(interval_lt, PG_GETARG_DATUM(8), PointerGetDatum(&zero))))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("max_age cannot be negative"));
    contract.accepted_leaks = PG_ARGISNULL(9) ? NIL : strings_in(PG_GETARG_ARRAYTYPE_P(9), "accept_leaks");
    const std::string_view security = required_text(fcinfo, 10, "security");
    if (security != "invoker" && security != "owner")
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("security must be invoker or owner, not \"%s\"", security.data()));
    contract.owner_search_path = security == "owner" ? pstrdup(namespace_search_path) : nullptr;
    contract.pass_through = PG_ARGISNULL(13) ? NIL : strings_in(PG_GETARG_ARRAYTYPE_P(13), "pass_through");
    return contract;
}

} // namespace
} // namespace feature_ext::serving

using namespace feature_ext;
using namespace feature_ext::serving;

SQL_FUNCTION(feature_ext_create_feature_view) {
    RangeVar *name = parse_name(required_text(fcinfo, 0, "name"));
    const char *sql = required_text(fcinfo, 1, "sql");
    const Query *query = dialect::analyse_select(sql);
    const ViewSource source{sql, dialect::dialect_for_stored_text(), false};
    const Oid old = get_relname_relid(name->relname, RangeVarGetCreationNamespace(name));
    const bool replaces = get_rel_relkind(old) == RELKIND_VIEW && definitions::test_and_unlock([&] {
                              return source_of(stored_view_query(old)).has_value();
                          });
    if (replaces && !definitions::may_replace(fcinfo))
        definitions::refuse_existing("feature view", name->relname, ERRCODE_DUPLICATE_TABLE);
    if (OidIsValid(old) && !replaces)
        ereport(ERROR, errcode(ERRCODE_DUPLICATE_TABLE),
                errmsg("relation \"%s\" already exists", name->relname));
    const Oid view =
        replaces ? replace_feature_view(old, query, source) : create_feature_view(name, query, source);
    if (const char *description = optional_text(fcinfo, 2))
        describe_view(view, description);
    PG_RETURN_VOID();
}

SQL_FUNCTION(feature_ext_drop_feature_view) {
    const char *name = required_text(fcinfo, 0, "name");
    const auto exists = [&] { return definitions::relation_exists(parse_name(name)); };
    if ((definitions::forget_kept(definitions::Kind::feature_view, parse_name(name)) && !exists()) ||
        definitions::skips_drop(fcinfo, "feature view", name, exists))
        PG_RETURN_VOID();
    const Oid view = find_view(name);
    if (!source_of(stored_view_query(view)))
        ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE), errmsg("\"%s\" is not a feature view", name),
                errhint("Use DROP VIEW."));
    drop_view(view);
    PG_RETURN_VOID();
}

SQL_FUNCTION(feature_ext_create_feature_service) {
    const RangeVar *name = parse_name(required_text(fcinfo, 0, "name"));
    require_update("create_feature_service");
    VersionBuilder builder(contract_of(fcinfo), PG_ARGISNULL(7) ? nullptr : PG_GETARG_JSONB_P(7));
    for (char *choice :
         each<char>(strings_in(DatumGetArrayTypeP(required(fcinfo, 1, "features")), "features")))
        builder.add(choice);
    for (const char *key : each<char>(PG_ARGISNULL(3) ? NIL : strings_in(PG_GETARG_ARRAYTYPE_P(3), "keys")))
        builder.add_key(key);
    if (!PG_ARGISNULL(12))
        builder.fix_fields(Json::of(PG_GETARG_DATUM(12)));
    const char *version = required_text(fcinfo, 2, "version");
    if (!definitions::may_replace(fcinfo) || !builder.exists_as(name, version))
        builder.create(name, version);
    PG_RETURN_VOID();
}

SQL_FUNCTION(feature_ext_first_table) {
    VersionBuilder builder;
    for (char *choice : each<char>(strings_in(PG_GETARG_ARRAYTYPE_P(0), "features")))
        builder.add(choice);
    const int number = PG_GETARG_INT32(1);
    if (number < 1 || number > std::ssize(builder.first_tables()))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("the features have no first table number %d", number));
    PG_RETURN_OID(builder.first_tables()[number - 1]);
}

SQL_FUNCTION(feature_ext_promote_feature_service) {
    promote_service(required_text(fcinfo, 0, "name"), required_text(fcinfo, 1, "version"));
    PG_RETURN_VOID();
}

SQL_FUNCTION(feature_ext_drop_feature_service) {
    const char *name = required_text(fcinfo, 0, "name");
    const char *version = optional_text(fcinfo, 1);
    const auto exists = [&] {
        return version != nullptr ? OidIsValid(look_up_version(parse_name(name), version))
                                  : service_exists(parse_name(name));
    };
    if (forget_kept_service(name, version) && !exists())
        PG_RETURN_VOID();
    if (!definitions::skips_drop(fcinfo, "feature service",
                                 version != nullptr ? psprintf("%s@%s", name, version) : name, exists))
        drop_service(name, version);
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
    require_update("DEPLOY");
    char *view_name =
        ChooseRelationName(name->relname, nullptr, "features", RangeVarGetCreationNamespace(name), false);
    VersionBuilder builder;
    builder.add_view(create_feature_view(makeRangeVar(name->schemaname, view_name, -1),
                                         dialect::analyse_select(sql, *dialect), {sql, *dialect, true}));
    builder.create(name, "v1");
    PG_RETURN_VOID();
}

SQL_FUNCTION(feature_ext_drop_deployment) {
    const char *name = required_text(fcinfo, 0, "name");
    if (forget_kept_service(name, nullptr) && !service_exists(parse_name(name)))
        PG_RETURN_VOID();
    if (DatumGetBool(required(fcinfo, 1, "if_exists")) && !service_exists(parse_name(name)))
        ereport(NOTICE, errmsg("feature service \"%s\" does not exist, skipping", name));
    else
        drop_service(name, nullptr);
    PG_RETURN_VOID();
}
