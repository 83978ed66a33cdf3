#include "serving/summaries/summarized_call.h"

#include "index/access_method.h"
#include "index/plan/conditions.h"
#include "pg/citus.h"
#include "pg/expressions.h"
#include "pg/indexes.h"
#include "query/lineage.h"
#include "serving/analysis/indexes.h"
#include "serving/rewrite/history.h"
#include "serving/rewrite/pruning.h"
#include "serving/summaries/reduction.h"

extern "C" {
#include <access/genam.h>
#include <access/table.h>
#include <catalog/pg_inherits.h>
#include <optimizer/optimizer.h>
#include <utils/acl.h>
#include <utils/rls.h>
}

namespace feature_ext::serving {
namespace {

// Up to this many rows, reading them through a btree is faster than summaries.
constexpr int64 few_rows = 1000;

// Calls `replace(level, call, position)` on each window call, and replaces the call by the result unless that
// is null.
template <typename Replace>
void replace_window_calls(const FromChain &chain, const Replace &replace) {
    int position = 0;
    for (int level = 0; level <= chain.last_level(); level++) {
        for (TargetEntry *column : each<TargetEntry>(chain.levels()[level].query->targetList))
            column->expr = as_expression(replace_nodes(column->expr, [&](Node *node) {
                return IsA(node, WindowFunc) ? replace(level, castNode(WindowFunc, node), position++)
                                             : nullptr;
            }));
    }
}

// Whether the entry reads all rows of a plain local table. Summaries cover all rows, so they cannot be used
// under row security.
bool reads_all_rows(const RangeTblEntry *entry) {
    return is_read_relation(entry) && entry->tablesample == nullptr &&
           (entry->relkind == RELKIND_RELATION || entry->relkind == RELKIND_MATVIEW) &&
           !has_subclass(entry->relid) && !citus::manages_table(entry->relid) &&
           check_enable_rls(entry->relid, InvalidOid, true) != RLS_ENABLED;
}

bool may_summarize(const FromChain &chain) {
    return chain.window_level() && reads_all_rows(chain.levels().back().entry()) &&
           std::ranges::none_of(chain.levels(), &ChainLevel::is_union);
}

// Whether the user may read the expression's columns. If not, the executor runs and raises the error. A
// change of rights makes the cached service stale.
bool may_read(Oid table, const void *expression) {
    return pg_class_aclcheck(table, GetUserId(), ACL_SELECT) == ACLCHECK_OK ||
           std::ranges::all_of(columns_read_by(expression), [table](int column) {
               return pg_attribute_aclcheck(table, static_cast<AttrNumber>(column + 1), GetUserId(),
                                            ACL_SELECT) == ACLCHECK_OK;
           });
}

// The item's position in the vector, after adding it if it is new.
template <typename Item, typename Same>
size_t find_or_add(Vector<Item> &items, const Item &item, const Same &is_same) {
    const size_t position = std::ranges::find_if(items, is_same) - items.begin();
    if (position == items.size())
        items.push_back(item);
    return position;
}

class Candidate {
public:
    Candidate(Relation table, Relation index);

    bool has_window(const FromChain &chain, int level, const WindowExtent &extent) const;
    // Gives false if the index cannot answer the call, or should not.
    bool add(const Reduction &reduction, const RequestFrame &frame, int position, int &parameters);
    const SummarizedCalls &calls() const { return calls_; }

private:
    Node *in_columns(const void *expression, bool &is_possible) const;

    Relation index_;
    index::Schema schema_;
    List *columns_; // expressions of the table as varno 1
    SummarizedCalls calls_;
};

Candidate::Candidate(Relation table, Relation index)
    : index_(index), schema_(index), columns_(index_columns(index, RelationGetDescr(table))) {
    List *keys = list_truncate(list_copy(columns_), schema_.entity_columns());
    auto *time = nth<Node>(columns_, schema_.time_column());
    calls_.index = RelationGetRelid(index);
    calls_.lacks_btree = !has_lookup_index(index->rd_index->indrelid, keys, time);
    calls_.entity = castNode(List, for_request(as_node(keys)));
    calls_.time = for_request(time);
}

bool Candidate::has_window(const FromChain &chain, int level, const WindowExtent &extent) const {
    const auto is_column = [&](const Node *value, int column) {
        return value != nullptr &&
               equal(without_relabeling(value), without_relabeling(list_nth(columns_, column)));
    };
    Bitmapset *found = nullptr;
    for (SortGroupClause *key : each<SortGroupClause>(extent.window->partitionClause)) {
        const Node *value =
            chain.of_table(get_sortgroupclause_expr(key, chain.levels()[level].query->targetList), level);
        int column = 0;
        while (column < schema_.entity_columns() && !is_column(value, column))
            column++;
        if (column == schema_.entity_columns() ||
            !index::is_equality_of(index_, column, key->eqop, exprCollation(value)))
            return false;
        found = bms_add_member(found, column);
    }
    return bms_num_members(found) == schema_.entity_columns() &&
           is_column(chain.of_table(extent.time, level), schema_.time_column());
}

Node *Candidate::in_columns(const void *expression, bool &is_possible) const {
    return replace_nodes(expression, [&](Node *node) -> Node * {
        // The reader gives the request's value for a column of the entity, and that may be only equal.
        for (int column = 0; column < schema_.columns(); column++) {
            if (equal(node, list_nth(columns_, column)) &&
                (column >= schema_.entity_columns() || schema_.equality(column).compares_images()))
                return as_node(makeVar(INDEX_VAR, static_cast<AttrNumber>(column + 1), exprType(node),
                                       exprTypmod(node), exprCollation(node), 0));
        }
        is_possible = is_possible && !IsA(node, Var);
        return nullptr;
    });
}

bool Candidate::add(const Reduction &reduction, const RequestFrame &frame, int position, int &parameters) {
    index::MeasureDefinition stored = reduction.measure;
    List *read = lcons(stored.value, list_copy(stored.conditions));
    fix_opfuncids(as_node(read));
    bool is_possible =
        (calls_.lacks_btree || frame.most_rows > few_rows) && !contain_mutable_functions(as_node(read)) &&
        may_read(index_->rd_index->indrelid,
                 list_concat(list_truncate(list_copy(columns_), schema_.time_column() + 1), read));
    stored.value = in_columns(stored.value, is_possible);
    stored.conditions = castNode(List, in_columns(stored.conditions, is_possible));
    if (!is_possible)
        return false;

    FrameMeasure result = reduction.result;
    result.measure = find_or_add(calls_.measures,
                                 {stored, for_request(reduction.measure.value),
                                  castNode(List, for_request(as_node(reduction.measure.conditions)))},
                                 [&](const SummarizedMeasure &other) { return other.definition == stored; });
    result.frame =
        find_or_add(calls_.frames, frame, [&](const RequestFrame &other) { return other == frame; });
    FrameMeasure &shared = calls_.results[find_or_add(calls_.results, result, [&](const FrameMeasure &other) {
        return other.measure == result.measure && other.frame == result.frame &&
               equal(other.aggregate, result.aggregate);
    })];
    if (shared.first_parameter == 0)
        shared.first_parameter = std::exchange(parameters, parameters + 2) + 1;
    calls_.replacements.push_back({position, reduction.value_from(shared.first_parameter)});
    return true;
}

} // namespace

Vector<SummarizedCalls> find_summarized_calls(Query *query, bool is_instant, int &parameters) {
    const FromChain chain(query);
    if (!may_summarize(chain))
        return {};

    Relation table = table_open(chain.table(), AccessShareLock);
    const List *indexes = RelationGetIndexList(table);
    Vector<Relation> opened;
    Vector<Candidate> candidates;
    for (int at = 0; at < list_length(indexes); at++) {
        Relation index = opened.emplace_back(index_open(list_nth_oid(indexes, at), AccessShareLock));
        if (index::is_event_index(index) && index->rd_index->indisvalid &&
            RelationGetIndexPredicate(index) == NIL)
            candidates.emplace_back(table, index);
    }
    if (!candidates.empty() && !chain.stacks_windows()) {
        replace_window_calls(
            FromChain(copy_node(query)), [&](int level, const WindowFunc *call, int position) -> Node * {
                const WindowExtent extent(chain.levels()[level].query, call);
                const std::optional<RequestFrame> frame = frame_of_request(extent, call, is_instant);
                const std::optional<Reduction> reduction = frame ? reduce(chain, level, call) : std::nullopt;
                for (Candidate &candidate : candidates) {
                    if (frame && reduction && candidate.has_window(chain, level, extent) &&
                        candidate.add(*reduction, *frame, position, parameters))
                        break;
                }
                return nullptr;
            });
    }

    Vector<SummarizedCalls> found;
    for (const Candidate &candidate : candidates) {
        if (!candidate.calls().replacements.empty())
            found.push_back(candidate.calls());
    }
    for (Relation index : opened)
        index_close(index, NoLock);
    table_close(table, NoLock);
    return found;
}

Vector<IndexNeeds> find_index_needs(Query *query, bool is_instant) {
    const FromChain chain(query);
    Vector<IndexNeeds> found;
    if (!may_summarize(chain) || chain.stacks_windows())
        return found;
    for (int level = 0; level <= chain.last_level(); level++) {
        const Query *own = chain.levels()[level].query;
        for (const WindowFunc *call : each<WindowFunc>(window_calls(own))) {
            const WindowExtent extent(own, call);
            const std::optional<RequestFrame> frame = frame_of_request(extent, call, is_instant);
            const std::optional<Reduction> reduction =
                frame && frame->most_rows > few_rows ? reduce(chain, level, call) : std::nullopt;
            if (!reduction)
                continue;
            const Node *keys = chain.of_table(
                get_sortgrouplist_exprs(extent.window->partitionClause, own->targetList), level);
            Node *time = chain.of_table(extent.time, level);
            List *read = lcons(reduction->measure.value, list_copy(reduction->measure.conditions));
            if (keys != nullptr && time != nullptr && !contain_mutable_functions(as_node(read)))
                found.push_back({castNode(List, copy_node(keys)), time, list_delete_ptr(read, nullptr)});
        }
    }
    return found;
}

void replace_calls(Query *query, std::span<const CallReplacement> replacements) {
    replace_window_calls(FromChain(query), [&](int /*level*/, const WindowFunc * /*call*/, int position) {
        const auto found = std::ranges::find(replacements, position, &CallReplacement::call);
        return found != replacements.end() ? copy_node(found->value) : nullptr;
    });
    prune(query);
}

} // namespace feature_ext::serving
