// explode, posexplode and inline: a select list's item that makes rows, and maybe several columns.
// LATERAL VIEW is a join to a subquery of one.
#include "dialect/actions.h"
#include "dialect/form.h"
#include "dialect/functional_notation.h"
#include "dialect/lookup.h"
#include "dialect/markers.h"
#include "dialect/names/fields.h"
#include "dialect/names/paths.h"
#include "dialect/own_parts.h"
#include "dialect/spread.h"
#include "dialect/tokens.h"

extern "C" {
#include <parser/parse_target.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::dialect {
namespace {

constexpr const char *construct = "list of column names";

bool is_generator(const Token &token) {
    return token.is_any({"explode", "posexplode", "inline"});
}

bool is_generator_call(const Node *node) {
    const char *name = unqualified_function(node);
    if (name == nullptr || !is_generator({TokenKind::word, name}) || !is_plain_call(node, name))
        return false;
    const List *arguments = reinterpret_cast<const FuncCall *>(node)->args;
    const bool has_names =
        arguments != NIL && as_marker_call(as_node(llast(arguments)), construct) != nullptr;
    return list_length(arguments) == (has_names ? 2 : 1) && !has_users_function(name, 1);
}

class GeneratorColumns {
public:
    GeneratorColumns(Statement &statement, ParseState *state, const FuncCall *call)
        : statement_(statement), state_(state), call_(call), row_(make_columns(statement, call->location)) {}

    RowExpr *of(Node *collection, int names_given) {
        const std::string_view function = called_name(call_);
        // Only the number of names tells a JSON array from a map.
        const bool is_json = exprType(collection) == JSONBOID;
        if (is_json && names_given != 1 && function == "explode")
            return of_map(collection);
        if (!is_json && !type_is_array_domain(exprType(collection)) && exprType(collection) != UNKNOWNOID)
            refuse("an array or a map", collection);
        Node *list = apply(is_json ? "feature_ext.jsonb_as_list($1)" : "feature_ext.as_list($1)", collection);
        if (function == "posexplode")
            add("pos", apply("generate_series(0, cardinality($1) - 1)", list));
        Node *element = apply("unnest($1)", list);
        if (function != "inline")
            return add("col", element);
        if (!add_fields(statement_, state_, row_, element))
            refuse("an array of structs", collection);
        return row_;
    }

    RowExpr *add(const char *name, Node *column) { return add_column(row_, name, column); }

private:
    RowExpr *of_map(Node *map) {
        const Oid type = type_of_map_values(map, state_);
        const Oid key_type = type_of_map_keys(map, state_);
        map = apply("feature_ext.jsonb_or_null($1)", map);
        add("key", apply(OidIsValid(key_type) ? psprintf("CAST((jsonb_each($1)).key AS %s)",
                                                         format_type_be_qualified(key_type))
                                              : "(jsonb_each($1)).key",
                         map));
        return add("value", apply(OidIsValid(type) ? psprintf("CAST((jsonb_each_text($1)).value AS %s)",
                                                              format_type_be_qualified(type))
                                                   : "feature_ext.jsonb_or_null((jsonb_each($1)).value)",
                                  map));
    }

    Node *apply(const char *form, Node *value) const {
        return analyse_expression(
            state_, fill_form(statement_, form, call_, list_of(analysed(statement_, copy_node(value)))));
    }

    [[noreturn]] void refuse(const char *wanted, const Node *given) const {
        ereport(
            ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
            errmsg("%s takes %s, not type %s", called_name(call_), wanted, format_type_be(exprType(given))),
            statement_.position(call_->location));
        pg_unreachable();
    }

    Statement &statement_;
    ParseState *state_;
    const FuncCall *call_;
    RowExpr *row_;
};

// `node` is a list of the deferred call, then the names given.
Node *resolve_columns(Statement &statement, ParseState *state, Node *node) {
    const auto *reference = nth<ColumnRef>(castNode(List, node), 0);
    const auto *call = castNode(FuncCall, deferred_content(as_node(reference)));
    List *names = list_copy_tail(castNode(List, node), 1);
    GeneratorColumns columns(statement, state, call);
    Node *field_or_cast = resolve_ambiguous_call(statement, state, reference);
    statement.uses_dialect = statement.uses_dialect || field_or_cast == nullptr;
    RowExpr *row = field_or_cast != nullptr
                       ? columns.add(called_name(call), field_or_cast)
                       : columns.of(Path::as_container(analyse_expression(state, nth<Node>(call->args, 0))),
                                    list_length(names));
    if (names != NIL && list_length(names) != list_length(row->args))
        ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
                errmsg("%s makes %d columns here, but names are given for %d", called_name(call),
                       list_length(row->args), list_length(names)),
                errhint("Write AS (a, b) for several."), statement.position(call->location));
    row->colnames = names != NIL ? names : row->colnames;
    return as_node(row);
}

Node *resolve_column(Statement &statement, ParseState *state, Node *node) {
    return nth<Node>(castNode(RowExpr, resolve_columns(statement, state, node))->args, 0);
}

Node *refuse_misplaced(Statement &statement, ParseState * /*state*/, Node *node) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("%s must be a whole item of a select list, or follow LATERAL VIEW",
                   called_name(castNode(FuncCall, node))),
            statement.position(exprLocation(node)));
    pg_unreachable();
}

// The first window function or further generator beside this one, or nullptr.
const FuncCall *conflicting_call(SelectStmt *select, const ResTarget *generator) {
    const FuncCall *conflict = nullptr;
    for (List *clause : {select->targetList, select->windowClause, select->sortClause}) {
        descend_expression(as_node(clause), [&](Node *part) {
            if (conflict == nullptr && (is_generator_call(part) ||
                                        (IsA(part, FuncCall) && castNode(FuncCall, part)->over != nullptr)))
                conflict = castNode(FuncCall, part);
            return conflict == nullptr && part != as_node(generator);
        });
    }
    return conflict;
}

void expand_generator(Statement &statement, ResTarget *target) {
    const auto *call = castNode(FuncCall, deferred_content(target->val));
    List *parts = list_of(target->val);
    if (target->name != nullptr) {
        target->val = deferred(statement, resolve_column, as_node(lappend(parts, makeString(target->name))));
        return;
    }
    for (Node *name : each<Node>(list_length(call->args) > 1 ? nth<FuncCall>(call->args, 1)->args : NIL))
        parts = lappend(parts, makeString(FigureColname(name)));
    target->val = spread(statement, resolve_columns, as_node(parts));
}

// The generator's columns must neither come with a star nor hide those of the user's tables.
Node *hide_table(Statement & /*statement*/, ParseState *state, Node *name) {
    for (ParseNamespaceItem *table : each<ParseNamespaceItem>(state->p_namespace))
        table->p_cols_visible = table->p_cols_visible && strcmp(table->p_names->aliasname, strVal(name)) != 0;
    return nullptr;
}

// Spark computes windows after the rows are made, and PostgreSQL before. So the generator becomes a lateral
// subquery.
void move_to_from(Statement &statement, SelectStmt *select, ResTarget *target) {
    ResTarget *moved = make_target(target->val, target->name);
    const char *alias = psprintf("generated_%d", exprLocation(target->val));
    expand_generator(statement, moved);
    RangeSubselect *rows = make_subquery(make_select(list_of(moved)), alias);
    rows->lateral = true;
    select->fromClause = lappend(select->fromClause, rows);
    String *name = makeString(pstrdup(alias));
    target->val = column_reference(list_of(name, target->name != nullptr ? as_node(makeString(target->name))
                                                                         : as_node(makeNode(A_Star))));
    select->targetList = lcons(deferred_step(statement, hide_table, as_node(name)), select->targetList);
}

} // namespace

// explode(m) AS (k, v). The names become a further argument.
void mark_generator_names(Tokens &tokens, int at) {
    const int call = tokens.partner(at - 1) - 1;
    if (!tokens[at - 1].is(")") || !is_generator(tokens[call]) || !tokens[at + 1].is("("))
        return;
    tokens.replace(at - 1, at, psprintf(", %s", quoted_marker(construct)));
    tokens.insert_after(tokens.partner(at + 1), ")");
}

// LATERAL VIEW [OUTER] explode(a) [t] [AS x, ...]
void join_lateral_view(Tokens &tokens, int at) {
    const bool is_outer = tokens[at + 2].is("outer");
    const int call = at + (is_outer ? 3 : 2);
    if (!tokens[at + 1].is("view") || !tokens[call + 1].is("(") || tokens.partner(call + 1) == Tokens::none)
        return;
    if (!is_generator(tokens[call]))
        tokens.fail(call,
                    psprintf("LATERAL VIEW of %s is not supported",
                             pnstrdup(tokens[call].text.data(), tokens[call].text.size())),
                    "It takes explode, posexplode and inline.", ERRCODE_FEATURE_NOT_SUPPORTED);
    const int close = tokens.partner(call + 1);
    tokens.replace(at, call - 1, is_outer ? "LEFT JOIN LATERAL (SELECT" : "JOIN LATERAL (SELECT");
    const bool has_alias = tokens.is_table_alias(close + 1);
    int last = close + (has_alias ? 1 : 0);
    const bool has_as = tokens[last + 1].is("as");
    const char *alias = has_alias ? "" : psprintf("lateral_view_%d", at);
    if (!has_as && !tokens.is_table_alias(last + 1)) {
        tokens.replace(close, psprintf(")) AS %s", alias));
        return tokens.insert_after(last, "ON true");
    }
    if (has_as)
        tokens.replace(++last, "");
    tokens.insert_before(++last, "(");
    // The call need only know how many names there are.
    StringInfoData names;
    initStringInfo(&names);
    for (; tokens[last + 1].is(","); last += 2)
        appendStringInfo(&names, ", c%d", last);
    tokens.replace(close, psprintf(", %s(c%s))) AS %s", quoted_marker(construct), names.data, alias));
    tokens.insert_after(last, ") ON true");
}

void claim_generator_call(Statement &statement, Node *node) {
    const auto *call = castNode(FuncCall, node);
    if (is_generator_call(node))
        defer(statement, refuse_misplaced, node, called_name(call));
}

void place_generator(Statement &statement, Node *node) {
    auto *select = castNode(SelectStmt, node);
    const auto is_generator_target = [](const ResTarget *one) {
        return is_generator_call(deferred_content(one->val));
    };
    const auto targets = each<ResTarget>(select->targetList);
    const auto found = std::ranges::find_if(targets, is_generator_target);
    if (found == targets.end())
        return;
    ResTarget *target = *found;
    const FuncCall *conflict = conflicting_call(select, target);
    if (conflict == nullptr)
        return expand_generator(statement, target);
    if (conflict->over == nullptr || std::ranges::count_if(targets, is_generator_target) > 1 ||
        select->groupClause != NIL || select->havingClause != nullptr)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("%s cannot stand beside %s%s", called_name(conflict),
                       called_name(castNode(FuncCall, deferred_content(target->val))),
                       select->groupClause != NIL ? " in a query with GROUP BY" : ""),
                errhint("Make the rows in a subquery, or with LATERAL VIEW."),
                statement.position(conflict->location));
    move_to_from(statement, select, target);
}

} // namespace feature_ext::dialect
