// Proves that a query's rows separate by entity: that the rows with a given value in one output column depend
// on no rows of some tables but those that have that value as their key.
//
// The proof pushes the condition "the column is one of these entities" from the output down to the tables. It
// passes a window, a grouping or a DISTINCT only by their own keys, crosses a join only along an equality,
// and never passes a LIMIT. The tables that it reaches are keyed by the entity. All others are shared, and a
// change in one of those may change any row.
#pragma once

#include "pg/memory.h"
#include "pg/nodes.h"

#include <optional>

extern "C" {
#include <nodes/parsenodes.h>
}

namespace feature_ext::datasets {

// One scan of a table that the proof has reached.
struct KeyedScan {
    Query *query;
    int rt_index;
    Oid table;
    Node *key; // its Vars have varno 1
    // False if a join with rows that are already filtered picks this scan's rows.
    bool needs_filter;
};

struct Separation {
    Query *query;
    int column;   // of the output, from 1
    Oid key_type; // see key_type_of()
    Vector<KeyedScan> scans;
    List *shared_tables;
};

// Tries the columns of a prepared query in turn, those of the dataset's key first.
class Separations {
public:
    Separations(Query *query, const List *key);

    std::optional<Separation> next();

    // If next() found no separation: what stopped the proof that came furthest.
    const char *obstacle() const { return obstacle_; }

private:
    Query *query_;
    List *untried_ = NIL; // of TargetEntry
    const char *obstacle_ = "no column of the output can name an entity";
    int most_steps_ = 0;
};

} // namespace feature_ext::datasets
