#include "dialect/constructs/inserted_types.h"

#include "pg/names.h"
#include "snapshots/snapshots.h"

extern "C" {
#include <utils/lsyscache.h>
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

} // namespace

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

} // namespace feature_ext::dialect
