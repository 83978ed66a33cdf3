// The FROM chain of a query leads through the first item of each FROM clause down to its first table. A query
// can be served if each level of the chain gives one row for each row of the level below.
#pragma once

#include "serving/analysis/joins.h"

namespace feature_ext::serving {

// One query of the chain, and the first item of its FROM clause.
struct ChainLevel {
    Query *query;
    int rt_index;
    // Whether its WHERE drops the rows that a UNION ALL further down has added only for the windows.
    bool drops_sources = false;

    bool is_union() const { return query->setOperations != nullptr; }
    RangeTblEntry *entry() const { return entry_of(query, rt_index); }
};

class FromChain {
public:
    explicit FromChain(Query *query);

    // Why the query cannot be served, if it cannot. The other methods require that it can.
    const Refusal &refusal() const { return refusal_; }

    // The levels, outermost first.
    std::span<const ChainLevel> levels() const { return levels_; }
    int last_level() const { return static_cast<int>(levels_.size()) - 1; }
    Oid table() const {
        Assert(!refusal_);
        return levels_.back().entry()->relid;
    }

    // The outermost level that has window calls.
    std::optional<int> window_level() const;

    // Rewrites an expression of level `from` as one of the lower level `to`. The result is null if it reads
    // more than one row of the chain.
    Node *lowered(const void *expression, int from, int to) const;
    // As lowered(), but down to the first table, which becomes varno 1.
    Node *of_table(const void *expression, int from) const;

    // Whether some window reads the results of another.
    bool stacks_windows() const;

private:
    Refusal check_filters();
    bool reads_window_result(const void *expression, int level) const;

    Vector<ChainLevel> levels_;
    Refusal refusal_;
};

// The range table indexes of the branches of a level's UNION ALL, other than the first.
Vector<int> source_rt_indexes(const ChainLevel &level);

// Rewrites an expression of a UNION ALL for one branch, which becomes varno 1. Columns that are constant in
// that branch become constants.
Node *in_branch(const ChainLevel &level, int rt_index, const void *expression);

} // namespace feature_ext::serving
