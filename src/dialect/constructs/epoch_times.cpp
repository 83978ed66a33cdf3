// An integer in INSERT ... VALUES, or as a default, is milliseconds since 1970 if its column is a timestamp.
#include "dialect/deferred.h"
#include "dialect/names/extension_schema.h"
#include "dialect/rules.h"
#include "pg/names.h"

extern "C" {
#include <parser/parse_type.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::dialect {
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
Node *convert_if_integer(Statement &statement, ParseState *state, Node *raw) {
    Node *value = analyse_expression(state, raw);
    const Oid given = exprType(value);
    if (given != INT2OID && given != INT4OID && given != INT8OID)
        return value;
    return analyse_expression(state, after_epoch(type, analysed(statement, value), exprLocation(raw)));
}

// The types of the columns that the statement fills, as far as they can be told.
Vector<Oid> target_types(const InsertStmt *insert) {
    const Oid table = look_up_table(insert->relation);
    const List *columns = OidIsValid(table) ? column_names_of(table) : NIL;
    const auto type_of = [&](const char *name) {
        AttrNumber number = get_attnum(table, name);
        for (const String *column : each<String>(columns)) {
            if (number == InvalidAttrNumber && same_name(column->sval, name))
                number = get_attnum(table, column->sval);
        }
        const Oid type = get_atttype(table, number);
        return OidIsValid(type) ? getBaseType(type) : InvalidOid;
    };
    Vector<Oid> types;
    for (const ResTarget *target : each<ResTarget>(insert->cols))
        types.push_back(type_of(target->name));
    for (const String *column : each<String>(insert->cols == NIL ? columns : NIL))
        types.push_back(type_of(column->sval));
    return types;
}

void convert_values(Statement &statement, Node *node) {
    const auto *insert = castNode(InsertStmt, node);
    if (insert->selectStmt == nullptr || castNode(SelectStmt, insert->selectStmt)->valuesLists == NIL)
        return;
    const Vector<Oid> types = target_types(insert);
    for (List *row : each<List>(castNode(SelectStmt, insert->selectStmt)->valuesLists)) {
        for (int at = 0; at < std::min<int>(list_length(row), std::ssize(types)); at++) {
            Node *value = nth<Node>(row, at);
            if (is_star(value))
                break;
            if (!IsA(value, SetToDefault) && (types[at] == TIMESTAMPOID || types[at] == TIMESTAMPTZOID))
                lfirst(list_nth_cell(row, at)) =
                    deferred(statement,
                             types[at] == TIMESTAMPOID ? convert_if_integer<TIMESTAMPOID>
                                                       : convert_if_integer<TIMESTAMPTZOID>,
                             value);
        }
    }
}

// The scanner calls an integer of more than 32 bits a Float.
bool is_integer_literal(Node *node) {
    const A_Const *constant = IsA(node, A_Const) ? castNode(A_Const, node) : nullptr;
    return constant != nullptr && !constant->isnull &&
           (IsA(&constant->val, Integer) ||
            (IsA(&constant->val, Float) && strpbrk(constant->val.fval.fval, ".eE") == nullptr));
}

void convert_default(Statement & /*statement*/, Node *node) {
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

const Registered<TreeRule> values_rule({.node = T_InsertStmt,
                                        .only_with = &Switches::integer_times_are_milliseconds,
                                        .apply = convert_values});
const Registered<TreeRule> default_rule({.node = T_ColumnDef,
                                         .only_with = &Switches::integer_times_are_milliseconds,
                                         .apply = convert_default});

} // namespace
} // namespace feature_ext::dialect
