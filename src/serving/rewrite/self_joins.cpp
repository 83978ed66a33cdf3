#include "serving/rewrite/self_joins.h"

#include "query/last_match.h"
#include "serving/analysis/joins.h"

extern "C" {
#include <optimizer/optimizer.h>
}

namespace feature_ext::serving {
namespace {

class Candidate {
public:
    Candidate(const FromChain &main, int level, const JoinedInput &input)
        : main_(main), level_(level), input_(input), query_(main.levels()[level].query),
          is_last_match_(is_last_match(entry_of(query_, input.rt_index))),
          rt_index_(is_last_match_ ? 1 : input.rt_index) {
        if (is_last_match_)
            query_ = input.subquery;
    }

    // The range table entry of the joined window query, or null if the input is no such self-join.
    RangeTblEntry *self_join() const {
        RangeTblEntry *entry = entry_of(query_, rt_index_);
        if (entry->rtekind != RTE_SUBQUERY)
            return nullptr;
        const FromChain chain(entry->subquery);
        if (chain.refusal() || chain.table() != main_.table() || !matches_own_row(chain))
            return nullptr;
        if (numbers_rows())
            entry = entry_of(entry->subquery, 1);
        return entry->rtekind == RTE_SUBQUERY && FromChain(entry->subquery).window_level() ? entry : nullptr;
    }

    Node **condition() const { return is_last_match_ ? &query_->jointree->quals : &input_.join->quals; }

private:
    // Whether LAST JOIN has added a level that numbers the joined rows, as it does when they have no ctid.
    bool numbers_rows() const {
        return is_last_match_ &&
               exprType(get_sortgroupclause_expr(static_cast<SortGroupClause *>(llast(query_->sortClause)),
                                                 query_->targetList)) != TIDOID;
    }

    bool matches_own_row(const FromChain &chain) const {
        const auto of_table = [&](const Node *inner) {
            return chain.of_table(in_terms_of_input(query_, rt_index_, inner), 0);
        };
        List *compared = NIL;
        for (const JoinComparison &comparison : input_.comparisons) {
            Node *value =
                comparison.query == query_ && comparison.is_equality() ? of_table(comparison.inner) : nullptr;
            if (value != nullptr && equal(value, main_.of_table(comparison.outer, level_)))
                compared = lappend(compared, value);
        }
        if (compared == NIL || list_length(compared) != list_length(conjuncts(*condition())))
            return false;

        // The last stored row must win.
        List *order = is_last_match_ ? get_sortgrouplist_exprs(query_->sortClause, query_->targetList) : NIL;
        if (numbers_rows())
            order = list_delete_last(order);
        return std::ranges::all_of(each<Node>(order), [&](const Node *key) {
            Node *value = of_table(key);
            return value != nullptr && (IsA(value, Const) || list_member(compared, value) ||
                                        (IsA(value, Var) && castNode(Var, value)->varattno < 0));
        });
    }

    const FromChain &main_;
    int level_;
    const JoinedInput &input_;
    const Query *query_; // has the join's condition, and the joined query in its range table
    bool is_last_match_;
    int rt_index_;
};

} // namespace

Vector<SelfJoin> find_self_joins(const FromChain &chain) {
    Vector<SelfJoin> self_joins;
    // Further down, the stored rows need their matches too.
    for (int level = 0; level < chain.window_level().value_or(chain.last_level() + 1); level++) {
        for (const JoinedInput &input : joined_inputs(chain.levels()[level].query)) {
            const Candidate candidate(chain, level, input);
            RangeTblEntry *entry = input.join != nullptr ? candidate.self_join() : nullptr;
            if (entry == nullptr)
                continue;
            if (entry->subquery->hasWindowFuncs)
                entry->subquery = select_all_from(entry->subquery);
            self_joins.push_back({entry_of(chain.levels()[level].query, input.rt_index)->subquery,
                                  candidate.condition(), FromChain(entry->subquery)});
        }
    }
    return self_joins;
}

} // namespace feature_ext::serving
