// struct(x AS a, y b, z) and named_struct('a', x): a row whose fields have names.
#include "dialect/constructs/structs.h"
#include "dialect/actions.h"
#include "dialect/deferred.h"
#include "dialect/lookup.h"
#include "dialect/markers.h"
#include "dialect/names/origin.h"
#include "dialect/names/spelling.h"
#include "dialect/tokens.h"

extern "C" {
#include <access/htup_details.h>
#include <catalog/namespace.h>
#include <catalog/pg_namespace.h>
#include <common/hashfn.h>
#include <executor/spi.h>
#include <parser/parse_coerce.h>
#include <parser/parse_target.h>
#include <parser/scansup.h>
#include <storage/lmgr.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
#include <utils/syscache.h>
#include <utils/typcache.h>
}

namespace feature_ext::dialect {

namespace {

constexpr const char *construct = field_name_construct;

// Whether the word is an alias with no AS. The last word of x::double precision, INTERVAL '1' day or t AT
// TIME ZONE z is not.
bool is_bare_alias(const Tokens &tokens, int at) {
    return tokens.is_name(at) && tokens.ends_operand(at - 1) && !tokens[at - 2].is("interval") &&
           !tokens[at - 1].is_any({"zone", "escape", "div", "mod", "xor"}) &&
           !tokens[at].is_any({"precision", "varying", "zone"});
}

// The last name of a column or path, in the case typed.
const char *name_of(const Statement &statement, Node *raw) {
    const Node *content = deferred_content(raw);
    const char *name = FigureColname(raw);
    if (content != nullptr ? !IsA(content, A_Indirection) : !IsA(raw, ColumnRef))
        return nullptr;
    return TypedNames(statement.source, exprLocation(raw)).next(name);
}

[[noreturn]] void refuse(Statement &statement, const FuncCall *call, const char *needs) {
    ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR), errmsg("%s takes %s", called_name(call), needs),
            statement.position(call->location));
    pg_unreachable();
}

void add_field(RowExpr *row, Node *value, const char *name) {
    char *kept = name != nullptr ? pstrdup(name) : psprintf("col%d", list_length(row->args) + 1);
    truncate_identifier(kept, static_cast<int>(strlen(kept)), false);
    row->args = lappend(row->args, value);
    row->colnames = lappend(row->colnames, makeString(kept));
}

RowExpr *raw_fields(Statement &statement, const FuncCall *call) {
    auto *row = makeNode(RowExpr);
    const auto arguments = each<Node>(call->args);
    if (arguments.empty() || std::ranges::any_of(arguments, is_star))
        refuse(statement, call, "one or more fields, and no star");
    const bool has_names_first = std::string_view(called_name(call)) == "named_struct";
    for (size_t at = 0; at < arguments.size(); at++) {
        Node *next = at + 1 < arguments.size() ? arguments[at + 1] : nullptr;
        if (has_names_first) {
            const char *name = string_in(arguments[at++]);
            if (next == nullptr || name == nullptr)
                refuse(statement, call, "a name in single quotes before each value");
            add_field(row, next, name);
        } else if (const FuncCall *alias = as_marker_call(next, construct);
                   alias != nullptr && alias->args != NIL) {
            add_field(row, arguments[at++], name_of(statement, nth<Node>(alias->args, 0)));
        } else {
            add_field(row, arguments[at], name_of(statement, arguments[at]));
        }
    }
    return row;
}

List *analyse_each(ParseState *state, const List *raw) {
    List *values = NIL;
    for (Node *value : each<Node>(raw))
        values = lappend(values, analyse_expression(state, value));
    return values;
}

Node *resolve(Statement &statement, ParseState *state, Node *node) {
    const auto *call = castNode(FuncCall, node);
    RowExpr *row = raw_fields(statement, call);
    row->args = analyse_each(state, row->args);
    row->location = call->location;
    return as_struct(statement, state, row);
}

const FuncCall *deferred_struct(const Node *node) {
    const Node *content = deferred_content(node);
    return is_plain_call(content, "struct") && !tag_of_deferred(reinterpret_cast<const ColumnRef *>(node))
               ? reinterpret_cast<const FuncCall *>(content)
               : nullptr;
}

// `node` is the list of an array's elements. The first names the fields, and each field gets one type.
Node *resolve_array(Statement &statement, ParseState *state, Node *node) {
    Vector<RowExpr *> rows;
    for (Node *element : each<Node>(castNode(List, node))) {
        const FuncCall *call = deferred_struct(element);
        RowExpr *row =
            call != nullptr ? raw_fields(statement, call) : make<RowExpr>(*castNode(RowExpr, element));
        row->args = analyse_each(state, row->args);
        row->location = exprLocation(element);
        rows.push_back(row);
        row->colnames = list_copy(rows.front()->colnames);
        if (list_length(row->args) != list_length(row->colnames))
            ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                    errmsg("the structs of an array must have the same number of fields"),
                    statement.position(row->location));
    }
    for (int at = 0; at < list_length(rows.front()->args); at++) {
        List *values = NIL;
        for (const RowExpr *row : rows)
            values = lappend(values, list_nth(row->args, at));
        const Oid type = select_common_type(state, values, "ARRAY", nullptr);
        for (RowExpr *row : rows)
            lfirst(list_nth_cell(row->args, at)) =
                coerce_to_common_type(state, nth<Node>(row->args, at), type, "ARRAY");
    }
    auto *array = makeNode(A_ArrayExpr);
    array->location = -1;
    for (RowExpr *row : rows)
        array->elements = lappend(array->elements, analysed(statement, as_struct(statement, state, row)));
    return analyse_expression(state, as_node(array));
}

} // namespace

// The marker follows the field as one more argument. After a dot even a reserved word is a name.
void mark_struct_aliases(Tokens &tokens, int at) {
    const int close = tokens.partner(at + 1);
    if (!tokens[at + 1].is("(") || tokens[at - 1].is("."))
        return;
    const char *marker = psprintf(", %s(f.", quoted_marker(construct));
    for (int part = at + 2; part < close; part = tokens.after(part)) {
        if (part + 1 != close && !tokens[part + 1].is(","))
            continue;
        if (tokens[part - 1].is("as"))
            tokens.replace(part - 1, marker);
        else if (is_bare_alias(tokens, part))
            tokens.insert_before(part, marker);
        else
            continue;
        tokens.insert_after(part, ")");
    }
}

// [STRUCT(1 AS a, 'x' AS b), (2.5, NULL)]
void defer_struct_array(Statement &statement, Node *node) {
    List *elements = castNode(A_ArrayExpr, node)->elements;
    if (list_length(elements) > 1 && deferred_struct(nth<Node>(elements, 0)) != nullptr &&
        std::ranges::all_of(each<Node>(elements), [](const Node *element) {
            return IsA(element, RowExpr) || deferred_struct(element) != nullptr;
        }))
        overwrite_node(castNode(A_ArrayExpr, node),
                       castNode(ColumnRef, deferred(statement, resolve_array, as_node(elements), "array")));
}

void defer_struct(Statement &statement, Node *node) {
    for (const char *name : {"struct", "named_struct"}) {
        if (is_plain_call(node, name) &&
            !has_users_function(name, list_length(castNode(FuncCall, node)->args))) {
            statement.uses_dialect = statement.has_structs = true;
            return defer(statement, resolve, node, name);
        }
    }
}

namespace {

const char *definition_of(const RowExpr *row) {
    StringInfoData text;
    initStringInfo(&text);
    for (int at = 0; at < list_length(row->args); at++)
        appendStringInfo(&text, "%s%s %s", at > 0 ? ", " : "",
                         quote_identifier(strVal(list_nth(row->colnames, at))),
                         format_type_extended(exprType(nth<Node>(row->args, at)), -1,
                                              FORMAT_TYPE_TYPEMOD_GIVEN | FORMAT_TYPE_FORCE_QUALIFY));
    return text.data;
}

// A type of the right name may be somebody else's, or have been altered since.
bool fits(const FormData_pg_type *type, const RowExpr *row) {
    if (type->typowner != GetUserId() || type->typtype != TYPTYPE_COMPOSITE)
        return false;
    TupleDesc fields = lookup_rowtype_tupdesc_copy(type->oid, -1);
    bool is_same = fields->natts == list_length(row->args);
    for (int at = 0; is_same && at < fields->natts; at++) {
        FormData_pg_attribute *field = TupleDescAttr(fields, at);
        is_same = field->atttypid == exprType(nth<Node>(row->args, at)) && field->atttypmod == -1 &&
                  namestrcmp(&field->attname, strVal(list_nth(row->colnames, at))) == 0;
    }
    return is_same;
}

const FormData_pg_type *find_type(const char *name, Oid schema) {
    HeapTuple tuple = SearchSysCacheCopy2(TYPENAMENSP, CStringGetDatum(name), ObjectIdGetDatum(schema));
    return tuple == nullptr ? nullptr : reinterpret_cast<Form_pg_type>(GETSTRUCT(tuple));
}

void create_type(const char *name, Oid schema, const char *definition) {
    const char *statement =
        psprintf("CREATE TYPE %s AS (%s)",
                 quote_qualified_identifier(get_namespace_name_or_temp(schema), name), definition);
    SPI_connect();
    if (SPI_execute(statement, false, 0) != SPI_OK_UTILITY)
        elog(ERROR, "could not run %s", statement);
    SPI_finish();
}

} // namespace

Oid named_type_for(const RowExpr *row, const RangeVar *relation) {
    const Oid schema = RangeVarGetCreationNamespace(relation);
    const char *definition = definition_of(row);
    for (uint32 number = hash_bytes(reinterpret_cast<const unsigned char *>(definition),
                                    static_cast<int>(strlen(definition)));
         ; number++) {
        CHECK_FOR_INTERRUPTS();
        const char *name = psprintf("struct_%08x", number);
        if (find_type(name, schema) == nullptr) {
            // Waits for another transaction that is making the same type.
            LockDatabaseObject(NamespaceRelationId, schema, static_cast<uint16>(number) | 1, ExclusiveLock);
            if (find_type(name, schema) == nullptr)
                create_type(name, schema, definition);
        }
        if (const FormData_pg_type *type = find_type(name, schema); type != nullptr && fits(type, row))
            return type->oid;
    }
}

Node *as_struct(Statement &statement, ParseState *state, RowExpr *row) {
    for (int at = 0; at < list_length(row->args); at++) {
        if (Node *value = nth<Node>(row->args, at); exprType(value) == UNKNOWNOID)
            lfirst(list_nth_cell(row->args, at)) = coerce_to_common_type(state, value, TEXTOID, "struct");
    }
    if (statement.stored_in == nullptr) {
        row->row_typeid = RECORDOID;
        row->row_format = struct_form;
    } else {
        row->row_typeid = named_type_for(row, statement.stored_in);
        row->row_format = COERCE_EXPLICIT_CAST;
        row->colnames = NIL;
    }
    return as_node(row);
}

} // namespace feature_ext::dialect
