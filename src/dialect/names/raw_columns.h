// The columns of an item of FROM, as far as the raw tree shows them.
#pragma once

#include "dialect/raw_tree.h"

extern "C" {
#include <access/htup_details.h>
}

namespace feature_ext::dialect {

// The names of some columns, as Strings.
struct RawColumns {
    List *names = NIL;
    bool is_complete = true; // no column is missing
    bool is_in_order = true; // the names are exactly the columns, in order
    List *hidden = NIL;      // those of the names that a star leaves out, such as _TABLE_SUFFIX

    void append(const RawColumns &more) {
        names = list_concat(names, more.names);
        hidden = list_concat(hidden, more.hidden);
        is_complete = is_complete && more.is_complete && list_length(names) <= MaxTupleAttributeNumber;
        is_in_order = is_in_order && more.is_in_order;
    }

    void rename(const List *aliases) {
        if (aliases == NIL)
            return;
        is_complete = is_complete && is_in_order;
        names = list_concat(copy_node(aliases), list_copy_tail(names, list_length(aliases)));
    }
};

inline constexpr RawColumns unknown_columns{NIL, false, false};

RawColumns columns_of_item(Node *item, const WithScope &scope);

// The columns that a star of the select list gives. `scope` is that of the SELECT's body.
RawColumns columns_of_star(const SelectStmt *select, const ColumnRef *star, const WithScope &scope);

// Leaves out the columns that a star does not give.
RawColumns without_hidden(RawColumns columns);

// Where a table or a subquery keeps its alias. nullptr for any other item.
Alias **alias_of(Node *item);

} // namespace feature_ext::dialect
