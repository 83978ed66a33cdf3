#include "serving/rewrite/request_query.h"

#include "pg/expressions.h"
#include "query/subqueries.h"
#include "serving/rewrite/frames.h"
#include "serving/rewrite/history.h"
#include "serving/rewrite/request_rows.h"
#include "serving/rewrite/self_joins.h"
#include "serving/rewrite/table_reads.h"

namespace feature_ext::serving {
namespace {

// The added column that numbers the requests from 1, and is 0 for a stored row.
constexpr const char *number_column = "feature_ext.request";

Node *is_request(Node *number) {
    return builtin_operation(">", number, bigint_constant(0));
}

struct TableRead {
    Query *query;
    int rt_index;
};

// Where else the query reads its first table.
Vector<TableRead> other_reads(Query *query, std::span<const FromChain> chains) {
    Vector<TableRead> table_reads;
    for_each_query(as_node(query), [&](Query *subquery) {
        for (int rt_index = 1; rt_index <= list_length(subquery->rtable); rt_index++) {
            const RangeTblEntry *entry = entry_of(subquery, rt_index);
            const auto ends_here = [entry](const FromChain &chain) {
                return chain.levels().back().entry() == entry;
            };
            if (is_read_relation(entry) && entry->relid == chains.front().table() &&
                entry->tablesample == nullptr && std::ranges::none_of(chains, ends_here))
                table_reads.push_back({subquery, rt_index});
        }
    });
    return table_reads;
}

// Passes a column of the last level up to level `top`, and returns its Var for each level. The rows of a
// window's sources get `filler`.
Vector<Node *> hand_up(const FromChain &chain, Node *column, int top, Node *filler) {
    Vector<Node *> columns(chain.levels().size());
    columns.back() = column;
    for (int at = chain.last_level() - 1; at >= top; at--) {
        const ChainLevel &level = chain.levels()[at];
        columns[at] = as_node(add_column(level.query, level.rt_index,
                                         as_expression(copy_node(columns[at + 1])), number_column));
        for (const int rt_index : source_rt_indexes(level))
            add_column(level.query, rt_index, as_expression(copy_node(filler)), number_column);
        if (level.is_union())
            add_set_operation_column(level.query, exprType(filler), InvalidOid);
    }
    return columns;
}

// The steps that rewrite one FROM chain for requests.
class Rewriting {
public:
    explicit Rewriting(const FromChain &chain)
        : chain_(chain), history_(chain), window_level_(chain.window_level()),
          is_stacked_(chain.stacks_windows()) {}

    const RequestHistory &history() const { return history_; }

    TableParts take_first_table(Query *requests) const {
        return take_table(chain_.levels().back().query, chain_.levels().back().rt_index, requests);
    }

    // Puts the stored rows and the requests in the first table's place, and passes the request's number up to
    // level `top`.
    void put_first_table(TableParts parts, Node *number, int top) {
        add_output(parts.stored, bigint_constant(0), number_column);
        add_output(parts.requests, number, number_column);

        const ChainLevel &bottom = chain_.levels().back();
        hold_subquery(bottom.entry(), history_.table().filters.empty()
                                          ? parts.requests
                                          : union_all(parts.stored, parts.requests));
        Var *column = makeVarFromTargetEntry(bottom.rt_index,
                                             static_cast<TargetEntry *>(llast(parts.requests->targetList)));
        numbers_ = hand_up(chain_, as_node(column), top, bigint_constant(0));
    }

    // The level that drops the stored rows, or else the last.
    int filter_level() const { return window_level_ ? *window_level_ - 1 : chain_.last_level(); }

    Node *number_at(int level) const { return numbers_[level]; }

    // Replaces each window call, and adds the filter that keeps only requests. `for_request(level, call,
    // is_request)` gives the new call, or null to give up, in which case this returns false.
    template <typename ForRequest>
    bool finish(bool is_instant, const ForRequest &for_request) const {
        if (!window_level_)
            return true;
        bool is_possible = true;
        for (int level = *window_level_; level <= chain_.last_level(); level++) {
            Node *condition = is_request(numbers_[level]);
            for (TargetEntry *column :
                 each<TargetEntry>(list_copy(chain_.levels()[level].query->targetList))) {
                column->expr = as_expression(replace_nodes(column->expr, [&](Node *node) -> Node * {
                    if (!IsA(node, WindowFunc))
                        return nullptr;
                    const WindowFunc *call = castNode(WindowFunc, node);
                    Node *own = for_request(level, call, condition);
                    is_possible = is_possible && own != nullptr;
                    return own == nullptr ? node : for_any_row(level, call, own, condition, is_instant);
                }));
            }
        }
        add_condition(chain_.levels()[filter_level()].query, is_request(numbers_[filter_level()]));
        return is_possible;
    }

private:
    // The outermost windows are computed for requests alone. Below them, a stored row's frames may be cut
    // short, and what is computed from them must not fail.
    Node *for_any_row(int level, const WindowFunc *written, Node *own, Node *condition,
                      bool is_instant) const {
        if (level == window_level_ || (is_stacked_ && !is_instant))
            return own;
        auto *choice = castNode(CaseExpr, only_when(as_expression(copy_node(condition)), as_expression(own)));
        if (is_stacked_)
            choice->defresult = as_expression(without_request(written, condition));
        return as_node(choice);
    }

    const FromChain &chain_;
    RequestHistory history_;
    std::optional<int> window_level_;
    bool is_stacked_;
    Vector<Node *> numbers_; // by level
};

Vector<FromChain> chains_of(Query *query) {
    Vector<FromChain> chains{FromChain(query)};
    for (const SelfJoin &self_join : find_self_joins(chains.front()))
        chains.push_back(self_join.chain);
    return chains;
}

} // namespace

void rewrite_for_request(Query *query, bool is_instant, const List *null_keys) {
    Assert(window_calls(query) == NIL);
    const Vector<FromChain> chains = chains_of(query);
    // An instant matches itself, though it may lack the columns that the join compares.
    for (const SelfJoin &self_join : is_instant ? find_self_joins(chains.front()) : Vector<SelfJoin>())
        *self_join.condition = makeBoolConst(true, false);
    Vector<Rewriting> rewritings(chains.begin(), chains.end());
    for (const Rewriting &rewriting : rewritings) {
        for (const WindowInput &source : rewriting.history().sources())
            source.entry->subquery = restricted(source.entry->subquery, source.filters, null_keys);
    }
    for (const auto &[subquery, rt_index] : is_instant ? Vector<TableRead>() : other_reads(query, chains)) {
        const TableParts parts = take_table(subquery, rt_index, one_request());
        hold_subquery(entry_of(subquery, rt_index), union_all(parts.stored, parts.requests));
    }
    for (size_t at = 0; at < chains.size(); at++) {
        Rewriting &rewriting = rewritings[at];
        TableParts parts = rewriting.take_first_table(one_request());
        parts.stored = restricted(parts.stored, rewriting.history().table().filters, null_keys);
        rewriting.put_first_table(parts, bigint_constant(1), rewriting.filter_level());
        rewriting.finish(is_instant, [&](int level, const WindowFunc *call, Node *condition) {
            return is_instant ? at_instant(chains[at].levels()[level].query, call, condition)
                              : copy_node(as_node(call));
        });
    }
}

bool rewrite_for_batch(Query *query, bool is_instant, QueryEnvironment *environment) {
    const Vector<FromChain> chains = chains_of(query);
    const FromChain &chain = chains.front();
    if (chains.size() > 1 || chain.stacks_windows() || (!is_instant && !other_reads(query, chains).empty()))
        return false;

    Rewriting rewriting(chain);
    for (const WindowInput &source : rewriting.history().sources()) {
        if (source.filters.empty())
            source.entry->subquery = restricted(source.entry->subquery, {}, NIL);
    }
    Query *requests = batch_of_requests(environment);
    const auto columns = static_cast<AttrNumber>(list_length(entry_of(requests, 1)->coltypes));
    rewriting.put_first_table(rewriting.take_first_table(requests),
                              as_node(makeVar(1, columns, INT8OID, -1, InvalidOid, 0)), 0);
    query->sortClause = list_of(sort_key(query, rewriting.number_at(0), SORTBY_ASC));
    return rewriting.finish(is_instant, [&](int level, const WindowFunc *call, Node *condition) {
        return as_node(apart_from_other_requests(chain, level, call, condition, is_instant));
    });
}

bool rewrite_for_lookups(Query *query, const RowLookup &lookup, QueryEnvironment *environment, Node **time) {
    const FromChain chain(query);
    const ChainLevel &bottom = chain.levels().back();
    const Query *rows = join_stored_rows(query, lookup, environment);
    if (rows == nullptr)
        return false;
    hold_subquery(bottom.entry(), copy_node(rows));
    const auto from_the_end = [&](int from_end) {
        Var *column =
            makeVarFromTargetEntry(bottom.rt_index, each<TargetEntry>(rows->targetList).rbegin()[from_end]);
        return hand_up(chain, as_node(column), 0, as_node(makeNullConst(column->vartype, -1, InvalidOid)))
            .front();
    };
    *time = lookup.time != nullptr ? from_the_end(1) : nullptr;
    query->sortClause = list_of(sort_key(query, from_the_end(0), SORTBY_ASC));
    return true;
}

Query *rewrite_for_stored(Query *query, QueryEnvironment *environment) {
    const Vector<FromChain> chains = chains_of(query);
    const FromChain &chain = chains.front();
    if (chains.size() > 1 || !other_reads(query, chains).empty() ||
        list_length(RequestHistory(chain).times()) > 1 || !hide_later_ties(chain))
        return nullptr;

    Query *requests = batch_of_requests(environment);
    const int width = list_length(entry_of(requests, 1)->coltypes);
    const int features = list_length(query->targetList);
    const ChainLevel &bottom = chain.levels().back();
    Query *stored = take_table(bottom.query, bottom.rt_index, one_request()).stored;
    hold_subquery(bottom.entry(), stored);
    List *conditions = NIL;
    const RowIdentity identity = row_identity();
    for (Node *key : identity) {
        const Oid type = exprType(key);
        Var *column = add_column(bottom.query, bottom.rt_index, as_expression(key), number_column);
        Node *filler = as_node(makeNullConst(type, -1, InvalidOid));
        add_output(query, hand_up(chain, as_node(column), 0, filler).front(), number_column);
        const auto at = static_cast<AttrNumber>(list_length(conditions));
        conditions = lappend(
            conditions,
            builtin_operation(
                "=", as_node(makeVar(1, static_cast<AttrNumber>(features + 1 + at), type, -1, InvalidOid, 0)),
                as_node(makeVar(2, static_cast<AttrNumber>(width - std::ssize(identity) + at), type, -1,
                                InvalidOid, 0))));
    }

    Query *joined = select_all_from(query);
    joined->rtable = lappend(joined->rtable, entry_of(requests, 1));
    auto *reference = makeNode(RangeTblRef);
    reference->rtindex = 2;
    joined->jointree->fromlist = lappend(joined->jointree->fromlist, reference);
    add_condition(joined, as_node(make_ands_explicit(conditions)));
    Node *number = as_node(makeVar(2, static_cast<AttrNumber>(width), INT8OID, -1, InvalidOid, 0));
    joined->sortClause = list_of(sort_key(joined, number, SORTBY_ASC));
    return joined;
}

} // namespace feature_ext::serving
