// A struct(...) that INSERT gives to a composite column. Its fields are matched by name if the column has all
// of those names, and by position if it has none of them elsewhere.
#include "dialect/constructs/inserted_types.h"
#include "dialect/deferred.h"
#include "dialect/names/origin.h"
#include "dialect/rules.h"
#include "pg/names.h"

extern "C" {
#include <parser/parse_coerce.h>
#include <parser/parse_target.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
#include <utils/typcache.h>
}

namespace feature_ext::dialect {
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
Node *resolve(Statement &statement, ParseState *state, Node *node) {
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
            target->val =
                deferred(statement, resolve, as_node(list_of(target->val, types)), output_name(target));
    }
    for (List *row : each<List>(select->valuesLists)) {
        for (int at = 0; at < list_length(row) && !is_star(nth<Node>(row, at)); at++) {
            if (Node *value = nth<Node>(row, at); deferred_content(value) != nullptr)
                lfirst(list_nth_cell(row, at)) =
                    deferred(statement, resolve, as_node(list_of(value, types, makeInteger(at))));
        }
    }
}

void fit_structs(Statement &statement, Node *node) {
    const auto *insert = castNode(InsertStmt, node);
    if (!statement.has_structs || insert->selectStmt == nullptr)
        return;
    List *types = NIL;
    for (const Oid type : inserted_types(insert))
        types = lappend(types, makeTypeNameFromOid(type, -1));
    if (types != NIL)
        wrap_values(statement, castNode(SelectStmt, insert->selectStmt), types);
}

const Registered<TreeRule> rule({.node = T_InsertStmt, .apply = fit_structs});

} // namespace
} // namespace feature_ext::dialect
