// The spine of a query leads through the first item of each FROM clause down to its first table. A query can
// be served if each level of it gives one row for each row of the level below.
#pragma once

#include "serving/analysis/uniqueness.h"

namespace feature_ext::serving {

struct Level {
    Query *query;
    int item;
    // Its WHERE drops the rows that the other branches of a UNION ALL further down have added for the
    // windows.
    bool drops_sources = false;

    bool is_union() const { return query->setOperations != nullptr; }
    RangeTblEntry *entry() const { return entry_of(query, item); }
};

class Spine {
public:
    explicit Spine(Query *query);

    // All else needs there to be none.
    const Refusal &refusal() const { return refusal_; }

    // Outermost first.
    std::span<const Level> levels() const { return levels_; }
    int last_level() const { return static_cast<int>(levels_.size()) - 1; }
    Oid table() const { return levels_.back().entry()->relid; }

    // The outermost level that has window calls.
    std::optional<int> window_level() const;

    // An expression of one level as an expression of a lower one. Null if it reads more than the row.
    Node *lowered(const void *expression, int from, int to) const;
    // Likewise as an expression of the first table, which is item 1.
    Node *of_table(const void *expression, int from) const;

    // Whether some window reads the results of another.
    bool stacks_windows() const;

private:
    Refusal check_filters();
    bool reads_window_result(const void *expression, int level) const;

    Vector<Level> levels_;
    Refusal refusal_;
};

// The branches of a level's UNION ALL besides the first.
Vector<int> source_items(const Level &level);

// An expression of a UNION ALL for the rows of one branch, which is item 1. Constant columns are filled in.
Node *in_branch(const Level &level, int item, const void *expression);

} // namespace feature_ext::serving
