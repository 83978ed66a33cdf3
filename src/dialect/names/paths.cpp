#include "dialect/names/paths.h"

#include "dialect/actions.h"
#include "dialect/deferred.h"
#include "dialect/form.h"
#include "dialect/lookup.h"
#include "dialect/names/fields.h"
#include "dialect/names/origin.h"
#include "dialect/spread.h"

extern "C" {
#include <access/htup_details.h>
#include <catalog/pg_aggregate.h>
#include <parser/parse_coerce.h>
#include <parser/parse_oper.h>
#include <parser/parse_target.h>
#include <parser/scansup.h>
#include <utils/builtins.h>
#include <utils/fmgroids.h>
#include <utils/lsyscache.h>
#include <utils/syscache.h>
}

namespace feature_ext::dialect {

namespace {

bool is_json(const Node *value) {
    const Oid type = getBaseType(exprType(value));
    return type == JSONBOID || type == JSONOID;
}

// The ->> that an earlier step made, which has no location, unlike one that was typed.
OpExpr *as_json_step(Node *value) {
    if (!IsA(value, OpExpr))
        return nullptr;
    auto *step = castNode(OpExpr, value);
    const Oid function = step->opfuncid;
    const bool extracts_text =
        function == F_JSONB_OBJECT_FIELD_TEXT || function == F_JSON_OBJECT_FIELD_TEXT ||
        function == F_JSONB_ARRAY_ELEMENT_TEXT || function == F_JSON_ARRAY_ELEMENT_TEXT;
    return extracts_text && step->location < 0 ? step : nullptr;
}

// Only a path's last step gives text, so this turns the one before into ->.
Node *json_step(Statement &statement, ParseState *state, Node *value, Node *key) {
    Node *container = analysed(statement, Path::as_container(value));
    statement.uses_dialect = true;
    return Path::with_map_type(state, analyse_expression(state, builtin_operator("->>", container, key, -1)));
}

// JSON stands for Spark's structs as well as its maps. Only a map that the statement makes is known for one.
Node *json_field(Statement &statement, ParseState *state, Node *value, const char *key, bool any_case) {
    const Node *origin = statement.switches->spark_syntax ? origin_of(value, state).expression : nullptr;
    if (origin != nullptr && !calls_extension(origin, "map") && !calls_extension(origin, "map_from_arrays")) {
        constexpr const char *construct = "a field of a JSON value";
        require_update(construct);
        Node *json = as_node(
            make_cast(analysed(statement, Path::as_container(value)), makeTypeNameFromOid(JSONBOID, -1)));
        value = analyse_expression(
            state, as_node(makeFuncCall(extension_object("jsonb_with_key", construct),
                                        list_of(json, string_constant(key, -1), boolean_constant(any_case)),
                                        COERCE_EXPLICIT_CALL, -1)));
    }
    return json_step(statement, state, value, string_constant(key, -1));
}

// PostgreSQL reads (x).f as f(x), if there is such a function or cast.
bool is_call_on(Node *value, const char *name) {
    const auto [kind, function] = resolve_call(list_of(makeString(pstrdup(name))), list_of(value));
    if (kind != FUNCDETAIL_AGGREGATE)
        return kind == FUNCDETAIL_NORMAL || kind == FUNCDETAIL_COERCION;
    // Not rank or mode, which need WITHIN GROUP.
    HeapTuple aggregate = SearchSysCacheCopy1(AGGFNOID, ObjectIdGetDatum(function));
    return aggregate != nullptr &&
           reinterpret_cast<Form_pg_aggregate>(GETSTRUCT(aggregate))->aggkind == AGGKIND_NORMAL;
}

bool is_slice(const List *indices) {
    return std::ranges::any_of(each<A_Indices>(indices), &A_Indices::is_slice);
}

// Whether a subscript after an array's names a field of the element, rather than a further dimension.
bool takes_field(const Node *array, const Node *subscript) {
    return is_array_of_structs(array) &&
           string_subscript(reinterpret_cast<const A_Indices *>(subscript)) != nullptr;
}

} // namespace

Path::Path(Statement &statement, ParseState *state, int location)
    : statement_(statement), state_(state), location_(location), typed_names_(statement.source, location) {}

bool Path::has_fields(Node *value) {
    return is_json(value) || type_is_rowtype(exprType(value)) || is_array_of_structs(value);
}

Node *Path::with_map_type(ParseState *state, Node *value) {
    const OpExpr *step = as_json_step(value);
    const Oid type = step != nullptr ? type_of_map_values(nth<Node>(step->args, 0), state) : InvalidOid;
    return OidIsValid(type) ? coerce_to_target_type(state, value, TEXTOID, type, -1, COERCION_EXPLICIT,
                                                    COERCE_EXPLICIT_CAST, -1)
                            : value;
}

Node *Path::as_container(Node *value) {
    const OpExpr *step = as_json_step(value);
    return step == nullptr
               ? value
               : as_node(make_op(make_parsestate(nullptr), qualified_name("pg_catalog", "->"),
                                 nth<Node>(step->args, 0), nth<Node>(step->args, 1), nullptr, -1));
}

Node *Path::follow(Node *value, std::span<Node *const> steps) {
    while (!steps.empty()) {
        CHECK_FOR_INTERRUPTS();
        Node *step = steps.front();
        size_t taken = 1;
        if (IsA(step, String)) {
            value = field(value, strVal(step), nullptr);
        } else if (auto *index = castNode(A_Indices, step);
                   as_json_step(value) != nullptr && !index->is_slice) {
            const char *key = string_subscript(index);
            value = key != nullptr ? json_field(statement_, state_, value, key, false)
                                   : json_step(statement_, state_, value, index->uidx);
        } else if (Node *element = special_subscript(value, index)) {
            value = element;
        } else if (const char *name = string_subscript(index);
                   name != nullptr && type_is_rowtype(exprType(value))) {
            statement_.uses_dialect = true;
            value = field(value, name, name);
        } else {
            List *indices = list_of(step);
            for (; taken < steps.size() && IsA(steps[taken], A_Indices) && !takes_field(value, steps[taken]);
                 taken++)
                indices = lappend(indices, steps[taken]);
            value = subscripts(value, indices);
        }
        steps = steps.subspan(taken);
    }
    return value;
}

Node *Path::field(Node *value, const char *name, const char *key) {
    if (key == nullptr)
        key = typed_names_.next(name);
    if (!statement_.uses_dialect && !statement_.switches->names_ignore_case && is_call_on(value, name))
        return as_postgresql_does(value, list_of(makeString(pstrdup(name))));
    if (as_json_step(value) != nullptr || is_json(value))
        return json_field(statement_, state_, value, key, true);

    SpellingChoice choice(name);
    TupleDesc fields = fields_of(value, state_);
    const int count = fields != nullptr ? fields->natts : 0;
    for (int at = 0; at < count; at++)
        choice.offer(NameStr(TupleDescAttr(fields, at)->attname));
    const char *spelling = choice.choose(statement_, location_);
    for (int at = 0; spelling != nullptr && at < count; at++) {
        if (namestrcmp(&TupleDescAttr(fields, at)->attname, spelling) == 0 &&
            has_foreign_fields(value, state_))
            return select_field(statement_, state_, value, at + 1, location_);
    }
    return as_postgresql_does(value, list_of(makeString(pstrdup(spelling != nullptr ? spelling : name))));
}

// BigQuery's a[OFFSET(i)] and its kin, and a map's m[key].
Node *Path::special_subscript(Node *value, const A_Indices *index) {
    if (const char *form = position_form(index)) {
        const auto *call = castNode(FuncCall, index->uidx);
        return analyse_expression(
            state_,
            fill_form(statement_, form, call, list_of(analysed(statement_, value), linitial(call->args))));
    }
    if (!statement_.switches->subscripts_from_zero || index->is_slice || exprType(value) != JSONBOID)
        return nullptr;
    // An integer may be a key or a position, and PostgreSQL's subscript is either.
    Node *key = analyse_expression(state_, index->uidx);
    if (TypeCategory(exprType(key)) == TYPCATEGORY_NUMERIC &&
        !OidIsValid(type_of_map_values(value, state_))) {
        auto *analysed_index = make<A_Indices>(*index);
        analysed_index->uidx = analysed(statement_, key);
        return as_postgresql_does(value, list_of(analysed_index));
    }
    key = coerce_to_target_type(state_, key, exprType(key), TEXTOID, -1, COERCION_EXPLICIT,
                                COERCE_EXPLICIT_CAST, -1);
    return json_step(statement_, state_, value, analysed(statement_, key));
}

Node *Path::subscripts(Node *value, List *indices) {
    // In BigQuery a[i] is a[OFFSET(i)], which fails past the end.
    if (statement_.switches->bigquery_syntax && type_is_array(exprType(value)) && list_length(indices) == 1 &&
        !is_slice(indices)) {
        A_Indices position = *nth<A_Indices>(indices, 0);
        position.uidx = as_node(makeFuncCall(list_of(makeString(pstrdup("offset"))), list_of(position.uidx),
                                             COERCE_EXPLICIT_CALL, location_));
        if (Node *element = special_subscript(value, &position))
            return element;
    }
    if (statement_.switches->subscripts_from_zero && type_is_array_domain(exprType(value))) {
        // The tree may be analysed again.
        indices = copy_node(indices);
        count_from_one(indices);
    }
    return as_postgresql_does(value, indices);
}

Node *Path::as_postgresql_does(Node *value, List *steps) {
    auto *indirection = makeNode(A_Indirection);
    indirection->arg = analysed(statement_, value);
    indirection->indirection = steps;
    return analyse_expression(state_, as_node(indirection));
}

const char *string_subscript(const A_Indices *index) {
    return index->is_slice ? nullptr : string_in(index->uidx);
}

const char *position_form(const A_Indices *index) {
    constexpr auto forms = std::to_array<std::pair<const char *, const char *>>(
        {{"offset", "feature_ext.array_element($1, $2, 0, false)"},
         {"ordinal", "feature_ext.array_element($1, $2, 1, false)"},
         {"safe_offset", "feature_ext.array_element($1, $2, 0, true)"},
         {"safe_ordinal", "feature_ext.array_element($1, $2, 1, true)"}});
    for (const auto &[name, form] : forms) {
        if (!index->is_slice && is_plain_call(index->uidx, name) &&
            list_length(castNode(FuncCall, index->uidx)->args) == 1 && !has_users_function(name, 1))
            return form;
    }
    return nullptr;
}

void count_from_one(List *indices) {
    if (is_slice(indices))
        return;
    for (A_Indices *index : each<A_Indices>(indices)) {
        auto *constant = IsA(index->uidx, A_Const) ? castNode(A_Const, index->uidx) : nullptr;
        if (constant != nullptr && !constant->isnull && IsA(&constant->val, Integer))
            constant->val.ival.ival += constant->val.ival.ival < PG_INT32_MAX ? 1 : 0;
        else
            index->uidx = builtin_operator("+", index->uidx, integer_constant(1), -1);
    }
}

// Fields and subscripts after a column or a window function: a.b[0].c, a['b'], (f(x) OVER w).value.

namespace {

Node *resolve_path(Statement &statement, ParseState *state, Node *node) {
    const auto *indirection = castNode(A_Indirection, node);
    Path path(statement, state, exprLocation(indirection->arg));
    if (IsA(indirection->arg, ColumnRef) && deferred_content(indirection->arg) == nullptr) {
        for (Node *name : each<Node>(castNode(ColumnRef, indirection->arg)->fields)) {
            if (IsA(name, String))
                path.skip(strVal(name));
        }
    }
    // Whether PostgreSQL's reading comes first must depend on this path alone.
    const Edit *edit = statement.source.edit_at(exprLocation(indirection->arg) - 1);
    const bool is_edited = edit != nullptr && (IsA(indirection->arg, FuncCall) ||
                                               std::string_view(edit->construct) == lambda_construct);
    const bool used_dialect = std::exchange(statement.uses_dialect, is_edited);
    Node *value =
        path.follow(analyse_expression(state, indirection->arg), each<Node>(indirection->indirection));
    statement.uses_dialect = statement.uses_dialect || used_dialect;
    return value;
}

// PostgreSQL can spread only a value whose type has a name, or that it can trace.
Node *resolve_before_star(Statement &statement, ParseState *state, Node *node) {
    Node *value = resolve_path(statement, state, node);
    if (exprType(value) != RECORDOID || !has_foreign_fields(value, state))
        return value;
    RowExpr *fields = make_columns(statement, exprLocation(node));
    return add_fields(statement, state, fields, value) ? as_node(fields) : value;
}

const char *column_name(const Statement &statement, A_Indirection *indirection) {
    Node *last = as_node(llast(indirection->indirection));
    if (statement.switches->names_ignore_case && IsA(last, A_Indices)) {
        if (const char *field = string_subscript(castNode(A_Indices, last));
            field != nullptr && *field != '\0')
            return downcase_truncate_identifier(field, static_cast<int>(strlen(field)), false);
    }
    const char *name = FigureColname(as_node(indirection));
    return strcmp(name, "?column?") == 0 ? nullptr : name;
}

} // namespace

void defer_path(Statement &statement, Node *node) {
    auto *indirection = castNode(A_Indirection, node);
    const Node *value = indirection->arg;
    const bool is_window_call =
        IsA(value, FuncCall) && reinterpret_cast<const FuncCall *>(value)->over != nullptr;
    const bool has_position = std::ranges::any_of(each<Node>(indirection->indirection), [](Node *step) {
        return IsA(step, A_Indices) && position_form(castNode(A_Indices, step)) != nullptr;
    });
    if (!IsA(value, ColumnRef) && !is_window_call && !has_position && !statement.uses_dialect &&
        !statement.switches->subscripts_from_zero)
        return;
    if (!IsA(llast(indirection->indirection), A_Star))
        return defer(statement, resolve_path, node, column_name(statement, indirection));
    if (list_length(indirection->indirection) == 1 && !statement.has_structs)
        return;
    auto *before_star = make<A_Indirection>(*indirection);
    indirection->indirection = list_of(llast(before_star->indirection));
    before_star->indirection = list_delete_last(before_star->indirection);
    indirection->arg = deferred(statement, resolve_before_star, as_node(before_star));
}

} // namespace feature_ext::dialect
