#include "serving/contract.h"

#include "pg/sql_text.h"
#include "pg/sql_values.h"
#include "pg/tables.h"

extern "C" {
#include <lib/stringinfo.h>
#include <parser/parsetree.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::serving {
namespace {

// The names of RequestKind and ContractField::Role, in the order of those enums.
constexpr std::array<std::string_view, 3> kind_names{"event", "instant", "stored"};
constexpr std::array<std::string_view, 3> role_names{"other", "key", "time"};

const char *table_literal(Oid table) {
    return typed_literal(psprintf("%u", table), REGCLASSOID);
}

const char *array_literal(const List *strings) {
    return datum_literal(text_array(strings).value, TEXTARRAYOID);
}

const char *table_row(const Contract &contract, Oid table) {
    List *other_names = NIL;
    StringInfo columns = makeStringInfo();
    for (const ContractField &field : contract.fields) {
        if (field.table != table)
            continue;
        if (field.number == InvalidAttrNumber)
            other_names = lappend(other_names, pstrdup(field.name));
        else
            appendStringInfo(columns, ", ROW(%s.%s, %s, %s, %s)", qualified_table_name(table),
                             quote_identifier(get_attname(table, field.number, false)),
                             text_literal(field.name),
                             text_literal(role_names[static_cast<size_t>(field.role)].data()),
                             field.is_lookup_key ? "true" : "false");
    }
    return psprintf("ROW(%s, %s%s)", table_literal(table), array_literal(other_names), columns->data);
}

// Reads a list of expressions from left to right, and notes any that is not as expected.
class ArgumentReader {
public:
    ArgumentReader(const List *values, bool &is_valid) : values_(each<Node>(values)), is_valid_(is_valid) {}

    bool has_more() const { return is_valid_ && !values_.empty(); }

    ArgumentReader row() {
        const Node *value = next(T_RowExpr);
        return {value != nullptr ? reinterpret_cast<const RowExpr *>(value)->args : NIL, is_valid_};
    }

    // The value of the next constant, or 0 if it is NULL.
    Datum constant(Oid type) {
        const auto *value = reinterpret_cast<const Const *>(next(T_Const));
        is_valid_ = is_valid_ && value->consttype == type;
        return is_valid_ && !value->constisnull ? value->constvalue : 0;
    }

    const char *string() {
        const Datum value = constant(TEXTOID);
        return value != 0 ? TextDatumGetCString(value) : nullptr;
    }

    List *strings() {
        const Datum value = constant(TEXTARRAYOID);
        is_valid_ = is_valid_ && value != 0 && !array_contains_nulls(DatumGetArrayTypeP(value));
        return is_valid_ ? strings_in(DatumGetArrayTypeP(value), "names") : NIL;
    }

    AttrNumber column(const Query *view, Oid table) {
        const auto *value = reinterpret_cast<const Var *>(next(T_Var));
        is_valid_ = is_valid_ && value->varattno > 0 && rt_fetch(value->varno, view->rtable)->relid == table;
        return is_valid_ ? value->varattno : AttrNumber{InvalidAttrNumber};
    }

private:
    const Node *next(NodeTag tag) {
        is_valid_ = has_more() && nodeTag(values_.front()) == tag;
        return is_valid_ ? std::exchange(values_, values_.subspan(1)).front() : nullptr;
    }

    std::span<Node *const> values_;
    bool &is_valid_;
};

ContractField::Role role_named(const char *name) {
    const auto *found = std::ranges::find(role_names, name != nullptr ? name : "");
    return static_cast<ContractField::Role>(found != role_names.end() ? found - role_names.begin() : 0);
}

void read_table(const Query *view, ArgumentReader row, Vector<ContractField> &fields) {
    const Oid table = DatumGetObjectId(row.constant(REGCLASSOID));
    const List *other_names = row.strings();
    while (row.has_more()) {
        ArgumentReader field = row.row();
        fields.push_back({table, field.column(view, table), field.string(), role_named(field.string()),
                          DatumGetBool(field.constant(BOOLOID))});
    }
    for (const char *name : each<char>(other_names))
        fields.push_back({table, InvalidAttrNumber, name});
}

} // namespace

const char *name_of(RequestKind kind) {
    return kind_names[static_cast<size_t>(kind)].data();
}

std::optional<RequestKind> kind_named(std::string_view name) {
    const auto *found = std::ranges::find(kind_names, name);
    return found != kind_names.end() ? std::optional(static_cast<RequestKind>(found - kind_names.begin()))
                                     : std::nullopt;
}

const char *ContractField::request_name() const {
    return name != nullptr ? name : get_attname(table, number, false);
}

List *tables_of(const Contract &contract) {
    List *tables = NIL;
    for (const ContractField &field : contract.fields)
        tables = list_append_unique_oid(tables, field.table);
    return tables;
}

journeys::Json table_fields_of(const Contract &contract) {
    using journeys::Json;
    const List *tables = tables_of(contract);
    Vector<Json> lists;
    for (int at = 0; at < list_length(tables); at++) {
        Vector<Json> names;
        for (const ContractField &field : contract.fields) {
            if (field.table == list_nth_oid(tables, at))
                names.emplace_back(field.request_name());
        }
        std::ranges::sort(names, {}, [](const Json &name) { return std::string_view(name.plain()); });
        lists.push_back(Json::array(names));
    }
    return contract.is_fixed ? Json::array(lists) : Json();
}

const char *contract_arguments(const Contract &contract, List **from) {
    const List *tables = tables_of(contract);
    SqlList rows;
    for (int at = 0; at < list_length(tables); at++)
        rows.add(table_row(contract, list_nth_oid(tables, at)));
    *from = list_concat_unique_oid(*from, tables);
    const char *max_age =
        datum_literal({PointerGetDatum(contract.max_age), contract.max_age == nullptr}, INTERVALOID);
    return psprintf("ROW(%s), %s, %s, %s, %s, %s, %s, %s, %s", rows.text(),
                    text_literal(contract.kind ? name_of(*contract.kind) : nullptr),
                    table_literal(contract.event_table), contract.is_event_table_named ? "true" : "false",
                    text_literal(contract.time_zone), max_age, array_literal(contract.accepted_leaks),
                    text_literal(contract.owner_search_path), array_literal(contract.pass_through));
}

std::optional<Contract> read_contract(const Query *view, const List *arguments) {
    bool is_valid = true;
    ArgumentReader reader(list_copy_tail(arguments, 1), is_valid);
    Contract contract;
    contract.is_fixed = true;
    for (ArgumentReader tables = reader.row(); tables.has_more();)
        read_table(view, tables.row(), contract.fields);
    if (const char *kind = reader.string())
        contract.kind = kind_named(kind);
    contract.event_table = DatumGetObjectId(reader.constant(REGCLASSOID));
    contract.is_event_table_named = DatumGetBool(reader.constant(BOOLOID));
    contract.time_zone = reader.string();
    contract.max_age = DatumGetIntervalP(reader.constant(INTERVALOID));
    contract.accepted_leaks = reader.strings();
    contract.owner_search_path = reader.string();
    contract.pass_through = reader.strings();
    return is_valid && contract.kind != RequestKind::stored ? std::optional(contract) : std::nullopt;
}

} // namespace feature_ext::serving
