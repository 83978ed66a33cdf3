// Fits the values of INSERT to their columns, where PostgreSQL's assignment casts would not.
#include "dialect/actions.h"
#include "dialect/calls/casts.h"
#include "dialect/deferred.h"
#include "dialect/lookup.h"
#include "dialect/names/origin.h"
#include "dialect/statement.h"
#include "pg/names.h"
#include "snapshots/snapshots.h"

extern "C" {
#include <parser/parse_coerce.h>
#include <parser/parse_target.h>
#include <parser/parse_type.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
#include <utils/typcache.h>
}

namespace feature_ext::dialect {

namespace {

AttrNumber column_named(Oid table, const List *columns, const char *name) {
    AttrNumber number = get_attnum(table, name);
    for (const String *column : each<String>(columns)) {
        if (number == InvalidAttrNumber && same_name(column->sval, name))
            number = get_attnum(table, column->sval);
    }
    return number;
}

bool has_value_for_each(const InsertStmt *insert, const List *columns) {
    const List *rows =
        insert->selectStmt != nullptr ? castNode(SelectStmt, insert->selectStmt)->valuesLists : NIL;
    return rows != NIL && list_length(nth<List>(rows, 0)) == list_length(columns);
}

// The type that each value goes into, or InvalidOid where that cannot be told. It is the same before and
// after the rules that respell the columns and pass over a tracked table's stamp.
Vector<Oid> inserted_types(const InsertStmt *insert) {
    Vector<Oid> types;
    const Oid table = look_up_table(insert->relation);
    if (!OidIsValid(table))
        return types;
    const List *columns = column_names_of(table);
    for (const ResTarget *target : each<ResTarget>(insert->cols))
        types.push_back(target->indirection == NIL
                            ? get_atttype(table, column_named(table, columns, target->name))
                            : InvalidOid);
    if (insert->cols != NIL)
        return types;
    const AttrNumber skipped =
        has_value_for_each(insert, columns) ? InvalidAttrNumber : snapshots::stamp_column_of(table);
    for (const String *column : each<String>(columns)) {
        if (const AttrNumber number = get_attnum(table, column->sval); number != skipped)
            types.push_back(get_atttype(table, number));
    }
    return types;
}

} // namespace

// What INSERT ... VALUES puts into a timestamp column. OpenMLDB's integers, also as defaults, are
// milliseconds since 1970. Spark's and BigQuery's strings may have a zone, and are otherwise in UTC.

namespace {

Node *after_epoch(Oid type, Node *milliseconds, int location) {
    FuncCall *in_utc =
        makeFuncCall(extension_object("from_epoch", "an integer as a timestamp"),
                     list_of(milliseconds, integer_constant(1000)), COERCE_EXPLICIT_CALL, location);
    if (type == TIMESTAMPOID)
        return as_node(in_utc);
    return as_node(makeFuncCall(qualified_name("pg_catalog", "timezone"),
                                list_of(string_constant("UTC", -1), in_utc), COERCE_EXPLICIT_CALL, location));
}

template <Oid type>
Node *convert_time(Statement &statement, ParseState *state, Node *raw) {
    const Argument given(analyse_expression(state, raw));
    if (!statement.switches->integer_times_are_milliseconds) {
        Node *time = read_literal(statement, given, type);
        return time != nullptr ? time : given.value;
    }
    if (!is_integer_type(given.type))
        return given.value;
    return analyse_expression(state, after_epoch(type, analysed(statement, given.value), exprLocation(raw)));
}

// The scanner calls an integer of more than 32 bits a Float.
bool is_integer_literal(Node *node) {
    const A_Const *constant = IsA(node, A_Const) ? castNode(A_Const, node) : nullptr;
    return constant != nullptr && !constant->isnull &&
           (IsA(&constant->val, Integer) ||
            (IsA(&constant->val, Float) && strpbrk(constant->val.fval.fval, ".eE") == nullptr));
}

} // namespace

void convert_inserted_times(Statement &statement, Node *node) {
    const auto *insert = castNode(InsertStmt, node);
    const Switches &switches = *statement.switches;
    if (!switches.integer_times_are_milliseconds && !switches.spark_values && !switches.bigquery_values)
        return;
    if (insert->selectStmt == nullptr || castNode(SelectStmt, insert->selectStmt)->valuesLists == NIL)
        return;
    Vector<Oid> types = inserted_types(insert);
    for (Oid &type : types)
        type = OidIsValid(type) ? getBaseType(type) : InvalidOid;
    for (List *row : each<List>(castNode(SelectStmt, insert->selectStmt)->valuesLists)) {
        for (int at = 0; at < std::min<int>(list_length(row), std::ssize(types)); at++) {
            Node *value = nth<Node>(row, at);
            if (is_star(value))
                break;
            const bool may_differ = switches.integer_times_are_milliseconds ? !IsA(value, SetToDefault)
                                                                            : string_in(value) != nullptr;
            if (may_differ && (types[at] == TIMESTAMPOID || types[at] == TIMESTAMPTZOID))
                lfirst(list_nth_cell(row, at)) = deferred(
                    statement,
                    types[at] == TIMESTAMPOID ? convert_time<TIMESTAMPOID> : convert_time<TIMESTAMPTZOID>,
                    value);
        }
    }
}

void convert_default_time(Statement & /*statement*/, Node *node) {
    const auto *column = castNode(ColumnDef, node);
    for (Constraint *constraint : each<Constraint>(column->constraints)) {
        if (constraint->contype != CONSTR_DEFAULT || !is_integer_literal(constraint->raw_expr) ||
            column->typeName == nullptr)
            continue;
        const Oid type = LookupTypeNameOid(nullptr, column->typeName, true);
        if (type == TIMESTAMPOID || type == TIMESTAMPTZOID)
            constraint->raw_expr = after_epoch(type, constraint->raw_expr, constraint->location);
    }
}

// A struct(...) that INSERT gives to a composite column. Its fields are matched by name if the column has all
// of those names, and by position if it has none of them elsewhere.

namespace {

using Fields = Vector<const FormData_pg_attribute *>;

Oid innermost_type(Oid type) {
    return getBaseType(type_is_array_domain(type) ? get_base_element_type(type) : type);
}

Fields fields_of_type(Oid type) {
    TupleDesc description = lookup_rowtype_tupdesc_copy(innermost_type(type), -1);
    Fields fields;
    for (int at = 0; at < description->natts; at++) {
        if (!TupleDescAttr(description, at)->attisdropped)
            fields.push_back(TupleDescAttr(description, at));
    }
    return fields;
}

class Conversion {
public:
    explicit Conversion(Statement &statement) : statement_(statement) {}

    Node *convert(Node *value, ParseState *state, Oid type, int32 modifier) {
        check_stack_depth();
        if (IsA(value, Const) && castNode(Const, value)->constisnull)
            return as_node(makeNullConst(getBaseType(type), -1, get_typcollation(type)));
        if (innermost_type(exprType(value)) != RECORDOID || !type_is_rowtype(innermost_type(type)))
            return value;
        if (const RowExpr *row = Origin{value, state}.as_struct(); row != nullptr && type_is_rowtype(type))
            return rebuild(row, state, type);
        if (IsA(value, ArrayExpr) && type_is_array(type)) {
            auto *array = castNode(ArrayExpr, value);
            array->array_typeid = type;
            array->element_typeid = get_element_type(type);
            for (ListCell &element : std::span(array->elements->elements, list_length(array->elements)))
                lfirst(&element) = assign(as_node(lfirst(&element)), state, array->element_typeid, modifier);
            return value;
        }
        // Records that come from elsewhere can be cast only by way of text, field for field.
        require_same_order(origin_of(value, state), type);
        for (const Oid next : {Oid{TEXTOID}, type})
            value = coerce_to_target_type(state, value, exprType(value), next, -1, COERCION_EXPLICIT,
                                          COERCE_EXPLICIT_CAST, -1);
        return value;
    }

private:
    Node *assign(Node *value, ParseState *state, Oid type, int32 modifier) {
        Node *converted = convert(value, state, type, modifier);
        converted = coerce_to_target_type(state, converted, exprType(converted), type, modifier,
                                          COERCION_ASSIGNMENT, COERCE_IMPLICIT_CAST, -1);
        if (converted == nullptr)
            ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                    errmsg("field is of type %s but expression is of type %s", format_type_be(type),
                           format_type_be(exprType(value))),
                    statement_.position(exprLocation(value)));
        return converted;
    }

    // For each of the type's fields, the struct's that fills it, or -1.
    Vector<int> sources_of(const RowExpr *row, const Fields &fields, Oid type) {
        Vector<int> sources(fields.size(), -1);
        const char *unmatched = nullptr;
        bool is_in_order = std::ssize(fields) == list_length(row->args);
        for (int at = 0; at < list_length(row->args); at++) {
            const char *name = strVal(list_nth(row->colnames, at));
            const auto place =
                std::ranges::find_if(
                    fields, [&](const auto *field) { return same_name(NameStr(field->attname), name); }) -
                fields.begin();
            if (place == std::ssize(fields) || sources[place] >= 0)
                unmatched = name;
            else
                sources[place] = at;
            is_in_order = is_in_order && (place == at || place == std::ssize(fields));
        }
        if (unmatched != nullptr && !is_in_order)
            ereport(
                ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
                errmsg("type %s has no field for \"%s\"", format_type_be(innermost_type(type)), unmatched),
                errhint("Name the struct's fields as the type does, or give them all in its order."),
                statement_.position(row->location));
        for (int at = 0; is_in_order && at < std::ssize(sources); at++)
            sources[at] = at;
        return sources;
    }

    Node *rebuild(const RowExpr *row, ParseState *state, Oid type) {
        const Fields fields = fields_of_type(type);
        auto *result = make<RowExpr>(*row);
        result->args = NIL;
        for (size_t at = 0; const int source : sources_of(row, fields, type)) {
            const FormData_pg_attribute *field = fields[at++];
            Node *value = source < 0 ? as_node(makeNullConst(UNKNOWNOID, -1, InvalidOid))
                                     : nth<Node>(row->args, source);
            result->args = lappend(result->args, assign(value, state, field->atttypid, field->atttypmod));
        }
        return coerce_to_target_type(state, as_node(result), RECORDOID, type, -1, COERCION_EXPLICIT,
                                     COERCE_EXPLICIT_CAST, -1);
    }

    void require_same_order(const Origin &origin, Oid type) {
        check_stack_depth();
        const RowExpr *row = origin.as_struct();
        if (row == nullptr || !type_is_rowtype(innermost_type(type)))
            return;
        const Fields fields = fields_of_type(type);
        for (int at = 0; const int source : sources_of(row, fields, type)) {
            if (source != at)
                ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                        errmsg("this struct must have all the fields of type %s, in order",
                               format_type_be(innermost_type(type))),
                        errdetail("Fields are matched by name only in INSERT's own select list."),
                        statement_.position(row->location));
            require_same_order(origin_of(nth<Node>(row->args, at), origin.state), fields[at]->atttypid);
            at++;
        }
    }

    Statement &statement_;
};

// `node` is a list of the value, the types and the value's position, which in a select list only analysis
// tells.
Node *resolve_inserted_value(Statement &statement, ParseState *state, Node *node) {
    const List *parts = castNode(List, node);
    const List *types = nth<List>(parts, 1);
    const int position = list_length(parts) > 2 ? intVal(lthird(parts)) : state->p_next_resno - 1;
    Node *value = analyse_expression(state, nth<Node>(parts, 0));
    const Oid type = position < list_length(types) ? nth<TypeName>(types, position)->typeOid : InvalidOid;
    return OidIsValid(type) && innermost_type(exprType(value)) == RECORDOID
               ? Conversion(statement).convert(value, state, type, -1)
               : value;
}

void wrap_values(Statement &statement, SelectStmt *select, List *types) {
    check_stack_depth();
    if (select->op != SETOP_NONE) {
        wrap_values(statement, select->larg, types);
        return wrap_values(statement, select->rarg, types);
    }
    for (ResTarget *target : each<ResTarget>(select->targetList)) {
        if (!is_star(target->val) && !IsA(target->val, A_Indirection))
            target->val = deferred(statement, resolve_inserted_value, as_node(list_of(target->val, types)),
                                   output_name(target));
    }
    for (List *row : each<List>(select->valuesLists)) {
        for (int at = 0; at < list_length(row) && !is_star(nth<Node>(row, at)); at++) {
            if (Node *value = nth<Node>(row, at); deferred_content(value) != nullptr)
                lfirst(list_nth_cell(row, at)) = deferred(statement, resolve_inserted_value,
                                                          as_node(list_of(value, types, makeInteger(at))));
        }
    }
}

} // namespace

void fit_inserted_structs(Statement &statement, Node *node) {
    const auto *insert = castNode(InsertStmt, node);
    if (!statement.has_structs || insert->selectStmt == nullptr)
        return;
    List *types = NIL;
    for (const Oid type : inserted_types(insert))
        types = lappend(types, makeTypeNameFromOid(type, -1));
    if (types != NIL)
        wrap_values(statement, castNode(SelectStmt, insert->selectStmt), types);
}

} // namespace feature_ext::dialect
