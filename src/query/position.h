// A row's position: the last sort key wherever rows tie, so that no plan changes a result.
//
//     in a table           the partition's ordinal in bound order, then the ctid
//     in a snapshot        the position that the row had in that snapshot
//     through a join       the left side's position, then the right's
//     through UNION ALL    the branch, then the row's position in it
//     after ORDER BY       its keys, then the earlier position
//     after grouping       the keys of GROUP BY, DISTINCT or the set operation
//     anything else        the number of the row, as it arrives
//
// Positions are added to a query just before it is planned. So they are never stored, and reading them takes
// no privilege.
#pragma once

#include "pg/memory.h"
#include "pg/query_level.h"

namespace feature_ext {

struct RowPosition {
    struct Key {
        Node *value;
        Oid sort_operator;
        bool nulls_first = false;

        static Key ascending(Node *value);
        Key reversed() const;
        // Adds the value to the query as a junk column, and returns a clause that sorts by it.
        SortGroupClause *add_to(Query *query) const;
    };

    Vector<Key> keys;
    // Whether the keys tell all rows apart. If not, rows that agree in them count in their order of arrival.
    bool is_total = true;
    // Whether sequential scans, one after another, give the rows in this order.
    bool follows_scans = true;

    // Adds the keys of `later`, to break the ties that ours leave.
    void append(const RowPosition &later);
};

// Finds positions in one statement, and adds the columns that carry them out of its subqueries.
class PositionFinder {
public:
    // The position of the rows that reach the query's windows or select list, in the query's own terms.
    RowPosition of_input(const QueryLevel &level) { return of_input(level, false); }

private:
    // The columns of a subquery that hold its rows' position.
    struct PositionColumns {
        const Query *query;
        bool is_reordered;
        Vector<AttrNumber> columns;
        RowPosition position;
    };

    // `is_reordered` says that a join or sort further up may change the order of the rows. Rows that have no
    // other position must then be numbered.
    RowPosition of_input(const QueryLevel &level, bool is_reordered);
    RowPosition of_output(const QueryLevel &level, bool is_reordered);
    RowPosition of_union_all(const QueryLevel &level, const List *branches, bool is_reordered);
    RowPosition of_from(const QueryLevel &level, Node *from, bool is_reordered);
    RowPosition of_entry(const QueryLevel &level, int rt_index, bool is_reordered);
    RowPosition of_subquery(const QueryLevel &subquery, RangeTblEntry *entry, int rt_index,
                            bool is_reordered);

    Vector<PositionColumns> known_; // so that a WITH query is visited once, however often it is read
};

} // namespace feature_ext
