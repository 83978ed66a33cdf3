#include "dialect/names/fields.h"

#include "dialect/deferred.h"
#include "dialect/lookup.h"
#include "dialect/names/origin.h"

extern "C" {
#include <funcapi.h>
#include <parser/parse_coerce.h>
#include <parser/parse_target.h>
#include <utils/builtins.h>
#include <utils/jsonb.h>
#include <utils/lsyscache.h>
#include <utils/typcache.h>
}

namespace feature_ext::dialect {
namespace {

Oid struct_type_of(const Node *value) {
    const Oid element = get_base_element_type(exprType(value));
    return getBaseType(OidIsValid(element) ? element : exprType(value));
}

bool is_null_or_empty_map(const Node *map) {
    const auto *constant = reinterpret_cast<const Const *>(map);
    return IsA(map, Const) &&
           (constant->constisnull ||
            (constant->consttype == JSONBOID && JB_ROOT_COUNT(DatumGetJsonbP(constant->constvalue)) == 0));
}

// PostgreSQL would read such a constant as the type of the values beside it. To Spark it is a string.
bool is_untyped_string(const Node *value) {
    const auto *constant = reinterpret_cast<const Const *>(value);
    return IsA(value, Const) && constant->consttype == UNKNOWNOID && !constant->constisnull;
}

// `part` is 0 for the keys and 1 for the values, which is their order among the arguments.
Oid type_of_map_part(Node *map, ParseState *state, int part) {
    List *values = NIL;
    for (const Origin &branch : origins_of(map, state)) {
        Node *origin = branch.expression;
        if (calls_extension(origin, "map_from_arrays")) {
            const Oid element =
                get_base_element_type(exprType(nth<Node>(castNode(FuncExpr, origin)->args, part)));
            values = lappend(values, makeNullConst(element, -1, InvalidOid));
        } else if (calls_extension(origin, "map")) {
            const List *arguments = castNode(FuncExpr, origin)->args;
            for (int at = part; at < list_length(arguments); at += 2)
                values = lappend(values, list_nth(arguments, at));
        } else if (!is_null_or_empty_map(origin)) {
            return InvalidOid;
        }
    }
    if (values == NIL || std::ranges::any_of(each<Node>(values), is_untyped_string))
        return InvalidOid;
    const Oid type = select_common_type(state, values, nullptr, nullptr);
    const char category = OidIsValid(type) ? TypeCategory(type) : TYPCATEGORY_INVALID;
    return category == TYPCATEGORY_NUMERIC || category == TYPCATEGORY_BOOLEAN ? type : InvalidOid;
}

} // namespace

bool is_array_of_structs(const Node *value) {
    return type_is_array_domain(exprType(value)) && type_is_rowtype(struct_type_of(value));
}

bool has_foreign_fields(Node *value, ParseState *state) {
    if (exprType(value) == RECORDOID) {
        const Origin origin = origin_of(value, state);
        // PostgreSQL cannot follow a whole row through arrays and calls.
        return origin.as_struct() != nullptr || (Statement::of(state).switches->names_ignore_case &&
                                                 origin.expression != value && IsA(origin.expression, Var));
    }
    return is_array_of_structs(value);
}

TupleDesc fields_of(Node *value, ParseState *state) {
    const Oid type = struct_type_of(value);
    if (type != RECORDOID)
        return type_is_rowtype(type) ? lookup_rowtype_tupdesc_copy(type, -1) : nullptr;
    const Origin origin = origin_of(value, state);
    if (IsA(origin.expression, Var) && castNode(Var, origin.expression)->varattno == InvalidAttrNumber)
        return expandRecordVariable(origin.state, castNode(Var, origin.expression), 0);
    return get_expr_result_tupdesc(origin.expression, true);
}

Node *select_field(Statement &statement, ParseState *state, Node *value, int number, int location) {
    const FormData_pg_attribute *field = TupleDescAttr(fields_of(value, state), number - 1);
    const bool is_array = type_is_array_domain(exprType(value));
    const bool has_type_name = struct_type_of(value) != RECORDOID;
    statement.uses_dialect = true;
    if (!is_array && has_type_name) {
        auto *selection = makeNode(FieldSelect);
        *selection = {selection->xpr,  as_expression(value), static_cast<AttrNumber>(number),
                      field->atttypid, field->atttypmod,     field->attcollation};
        return as_node(selection);
    }
    if (is_array && type_is_array(field->atttypid))
        ereport(
            ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED), errmsg("arrays of arrays are not supported"),
            errdetail("Field \"%s\" of the array's elements is an array itself.", NameStr(field->attname)),
            errhint("Take one element first, or use explode."), statement.position(location));
    // A dropped field shifts the numbers in a dump, and the names of a struct(...) are not dumped at all.
    Node *which = has_type_name ? string_constant(NameStr(field->attname), -1) : integer_constant(number);
    Node *type = as_node(makeNullConst(field->atttypid, field->atttypmod, field->attcollation));
    return analyse_expression(
        state,
        as_node(makeFuncCall(extension_object(is_array ? "array_field" : "struct_field", "a struct's field"),
                             list_of(analysed(statement, value), which, analysed(statement, type)),
                             COERCE_EXPLICIT_CALL, location)));
}

Oid type_of_map_keys(Node *map, ParseState *state) {
    return type_of_map_part(map, state, 0);
}

Oid type_of_map_values(Node *map, ParseState *state) {
    return type_of_map_part(map, state, 1);
}

} // namespace feature_ext::dialect
