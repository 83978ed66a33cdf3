#include "dialect/spread.h"

#include "dialect/actions.h"
#include "dialect/names/fields.h"
#include "dialect/names/spelling.h"

extern "C" {
#include <utils/lsyscache.h>
}

namespace feature_ext::dialect {
namespace {

constexpr CoercionForm columns_form = COERCE_SQL_SYNTAX;

// PostgreSQL has made each column a FieldSelect of a copy of the whole row. The row's field names would not
// survive a dump, so this replaces each with the field's own expression.
void unwrap_columns(Query *query) {
    for (const List *columns : {query->targetList, query->returningList}) {
        for (TargetEntry *column : each<TargetEntry>(columns)) {
            const auto *field = reinterpret_cast<const FieldSelect *>(column->expr);
            if (IsA(field, FieldSelect) && IsA(field->arg, RowExpr) &&
                castNode(RowExpr, field->arg)->row_format == columns_form)
                column->expr = nth<Expr>(castNode(RowExpr, field->arg)->args, field->fieldnum - 1);
        }
    }
}

} // namespace

// Another rule may have moved the select list into a subquery.
void unwrap_spread_columns(Query *query) {
    unwrap_columns(query);
    for (const RangeTblEntry *table : each<RangeTblEntry>(query->rtable)) {
        if (table->rtekind == RTE_SUBQUERY)
            unwrap_columns(table->subquery);
    }
}

Node *spread(Statement &statement, Resolver resolver, Node *node) {
    auto *all = makeNode(A_Indirection);
    all->arg = deferred(statement, resolver, node);
    all->indirection = list_of(makeNode(A_Star));
    return as_node(all);
}

RowExpr *make_columns(Statement &statement, int location) {
    statement.has_markers = true;
    auto *row = makeNode(RowExpr);
    row->row_typeid = RECORDOID;
    row->row_format = columns_form;
    row->location = location;
    return row;
}

RowExpr *add_column(RowExpr *columns, const char *name, Node *value) {
    columns->colnames = lappend(columns->colnames, makeString(pstrdup(name)));
    columns->args = lappend(columns->args, value);
    return columns;
}

bool add_fields(Statement &statement, ParseState *state, RowExpr *columns, Node *value) {
    TupleDesc fields = type_is_rowtype(exprType(value)) ? fields_of(value, state) : nullptr;
    for (int at = 0; fields != nullptr && at < fields->natts; at++) {
        if (const FormData_pg_attribute *field = TupleDescAttr(fields, at); !field->attisdropped)
            add_column(columns, NameStr(field->attname),
                       select_field(statement, state, copy_node(value), at + 1, columns->location));
    }
    return fields != nullptr;
}

int index_of_column(Statement &statement, const RowExpr *columns, const ColumnRef *name, const char *clause) {
    SpellingChoice choice(bare_name(as_node(name)));
    choice.offer_all(columns->colnames);
    const char *spelling = choice.choose(statement, name->location);
    const auto names = each<String>(columns->colnames);
    const auto is_meant = [&](const String *one) {
        return spelling != nullptr && strcmp(one->sval, spelling) == 0;
    };
    const auto count = std::ranges::count_if(names, is_meant);
    if (count != 1)
        ereport(ERROR, errcode(count == 0 ? ERRCODE_UNDEFINED_COLUMN : ERRCODE_AMBIGUOUS_COLUMN),
                errmsg("column \"%s\" in %s %s", bare_name(as_node(name)), clause,
                       count == 0 ? "does not exist" : "is ambiguous"),
                statement.position(name->location));
    return static_cast<int>(std::ranges::find_if(names, is_meant) - names.begin());
}

bool makes_columns(const Node *value) {
    return is_star(value) ||
           (IsA(value, A_Indirection) &&
            IsA(llast(reinterpret_cast<const A_Indirection *>(value)->indirection), A_Star));
}

} // namespace feature_ext::dialect
