#include "query/position.h"

#include "pg/indexes.h"
#include "pg/query_building.h"
#include "pg/query_reading.h"
#include "pg/range_table.h"
#include "query/comparisons.h"
#include "query/declared_position.h"
#include "query/last_match.h"
#include "query/lineage.h"
#include "query/partition_order.h"
#include "query/subqueries.h"

extern "C" {
#include <access/htup_details.h>
#include <access/sysattr.h>
#include <catalog/pg_am.h>
#include <catalog/pg_class.h>
#include <optimizer/optimizer.h>
#include <optimizer/planmain.h>
#include <optimizer/tlist.h>
#include <parser/parse_clause.h>
#include <rewrite/rewriteManip.h>
#include <utils/lsyscache.h>
#include <utils/syscache.h>
#include <utils/typcache.h>
}

namespace feature_ext {
namespace {

using Key = RowPosition::Key;

// Each join adds its sides' keys, so nested WITH queries could double them again and again.
constexpr size_t max_keys = 64;

RowPosition unknown_position() {
    return {{}, false};
}

bool is_heap(Oid table) {
    HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(table));
    if (!HeapTupleIsValid(tuple))
        return true; // It has just been dropped, and will not be read.
    const Oid method = reinterpret_cast<Form_pg_class>(GETSTRUCT(tuple))->relam;
    ReleaseSysCache(tuple);
    return method == HEAP_TABLE_AM_OID;
}

RowPosition of_table(const RangeTblEntry *entry, int rt_index) {
    const Vector<Oid> tables = entry->inh ? partitions_in_order(entry->relid) : Vector<Oid>{entry->relid};
    const auto column = [rt_index](AttrNumber number, Oid type) {
        return as_node(makeVar(rt_index, number, type, -1, InvalidOid, 0));
    };
    RowPosition position;
    if (tables.size() > 1)
        position.keys.push_back(
            Key::ascending(ordinal_among(tables, column(TableOidAttributeNumber, OIDOID))));
    position.is_total = std::ranges::all_of(tables, is_heap);
    if (position.is_total)
        position.keys.push_back(Key::ascending(column(SelfItemPointerAttributeNumber, TIDOID)));
    return position;
}

RowPosition of_clauses(const Query *query, const List *clauses) {
    RowPosition position;
    for (SortGroupClause *clause : each<SortGroupClause>(clauses)) {
        if (!OidIsValid(clause->sortop))
            return unknown_position();
        position.keys.push_back(
            {get_sortgroupclause_expr(clause, query->targetList), clause->sortop, clause->nulls_first});
    }
    return position;
}

// For a set operation. All columns together are a position, since rows that agree in them cannot be told
// apart.
RowPosition of_all_columns(const Query *query) {
    RowPosition position;
    for (const TargetEntry *column : each<TargetEntry>(query->targetList)) {
        position.keys.push_back(Key::ascending(as_node(column->expr)));
        if (!OidIsValid(position.keys.back().sort_operator))
            return unknown_position();
    }
    return position;
}

// Whether computing the key a second time could give other values than those that were sorted.
bool differs_when_repeated(const Key &key) {
    return contain_volatile_functions(key.value) || expression_returns_set(key.value);
}

// Whether the WITH query that `reference` reads may be given further columns. They would show wherever its
// whole row is read.
bool can_extend_with_query(const QueryLevel &level, const RangeTblEntry *reference) {
    const QueryLevel with = subquery_of(level, reference);
    if (with.query == nullptr || with.query->commandType != CMD_SELECT ||
        reads_recursive_query(level, reference))
        return false;
    bool is_read_whole = false;
    for_each_query(as_node(with.outer->query), [&](Query *reader) {
        for (int rt_index = 1; const RangeTblEntry *entry : each<RangeTblEntry>(reader->rtable)) {
            is_read_whole = is_read_whole ||
                            (entry->rtekind == RTE_CTE && strcmp(entry->ctename, reference->ctename) == 0 &&
                             reads_whole_row(reader, rt_index));
            rt_index++;
        }
    });
    return !is_read_whole;
}

AttrNumber append_output(Query *query, Node *value) {
    add_output(query, value, position_name);
    return static_cast<AttrNumber>(count_nonjunk_tlist_entries(query->targetList));
}

// The number of the output column that gives the value, which is added if there is none.
AttrNumber output_for(Query *query, Node *value) {
    const TargetEntry *column = tlist_member(as_expression(value), query->targetList);
    return column != nullptr && !column->resjunk ? column->resno : append_output(query, copy_node(value));
}

// Adds to a range table entry the columns that its subquery has gained.
void list_new_columns(RangeTblEntry *entry, const Query *subquery) {
    for (const TargetEntry *column : each<TargetEntry>(subquery->targetList)) {
        if (column->resjunk || column->resno <= list_length(entry->eref->colnames))
            continue;
        entry->eref->colnames = lappend(entry->eref->colnames, makeString(pstrdup(column->resname)));
        if (entry->rtekind != RTE_CTE)
            continue;
        entry->coltypes = lappend_oid(entry->coltypes, exprType(as_node(column->expr)));
        entry->coltypmods = lappend_int(entry->coltypmods, exprTypmod(as_node(column->expr)));
        entry->colcollations = lappend_oid(entry->colcollations, exprCollation(as_node(column->expr)));
    }
}

RowPosition of_ordinality(RangeTblEntry *function, int rt_index) {
    List *&names = function->eref->colnames;
    if (!std::exchange(function->funcordinality, true))
        names = lappend(names, makeString(pstrdup(position_name)));
    const auto last = static_cast<AttrNumber>(list_length(names));
    return {{Key::ascending(as_node(makeVar(rt_index, last, INT8OID, -1, InvalidOid, 0)))}};
}

// The column of a range table entry that an equality compares with a value from elsewhere, or null.
const Var *equated_column(const Query *query, const BtreeComparison &equality, int rt_index) {
    for (const BtreeComparison &way : equality.both_ways()) {
        const Var *column = as_input_column(query, way.left);
        // A cast may have chosen another type's equality than the one by which the column is unique.
        if (column != nullptr && column->varno == rt_index &&
            btree_strategy(way.opno, column->vartype) == BTEqualStrategyNumber &&
            !rangeTableEntry_used(way.right, rt_index, 0) && !contain_volatile_functions(way.right))
            return column;
    }
    return nullptr;
}

// Whether a left row matches at most one right row. The right row's position then breaks no tie, and reading
// it would keep the planner from removing the join.
bool matches_at_most_once(const Query *query, const JoinExpr *join) {
    if (!IsA(join->rarg, RangeTblRef) || (join->jointype != JOIN_INNER && join->jointype != JOIN_LEFT))
        return false;
    const int rt_index = castNode(RangeTblRef, join->rarg)->rtindex;
    const RangeTblEntry *entry = entry_of(query, rt_index);
    if (is_last_match(entry))
        return true;
    List *columns = NIL;
    List *operators = NIL;
    for (Node *condition : each<Node>(conjuncts(join->quals))) {
        const std::optional<BtreeComparison> equality = as_equality(condition);
        if (!equality)
            continue;
        if (const Var *column = equated_column(query, *equality, rt_index)) {
            columns = lappend_int(columns, column->varattno);
            operators = lappend_oid(operators, equality->opno);
        }
    }
    if (entry->rtekind == RTE_RELATION)
        return has_unique_index(entry->relid, columns, entry->inh);
    return entry->rtekind == RTE_SUBQUERY && !entry->subquery->hasTargetSRFs &&
           query_supports_distinctness(entry->subquery) &&
           query_is_distinct_for(entry->subquery, columns, operators);
}

bool is_alike(const Key &a, const Key &b) {
    return a.sort_operator == b.sort_operator && a.nulls_first == b.nulls_first &&
           exprType(a.value) == exprType(b.value) && exprCollation(a.value) == exprCollation(b.value);
}

// Assigns the keys of one branch of a UNION ALL to the position columns that all branches share, and adds
// columns as needed. Returns the branch's value for each column, or null where it has none.
Vector<Node *> align_with_columns(Vector<Key> &columns, std::span<const Key> keys) {
    Vector<Node *> values;
    for (const Key &key : keys) {
        while (values.size() < columns.size() && !is_alike(columns[values.size()], key))
            values.push_back(nullptr);
        if (values.size() == columns.size())
            columns.push_back(key);
        values.push_back(key.value);
    }
    return values;
}

} // namespace

Key Key::ascending(Node *value) {
    return {value, lookup_type_cache(exprType(value), TYPECACHE_LT_OPR)->lt_opr};
}

Key Key::reversed() const {
    return {value, get_commutator(sort_operator), !nulls_first};
}

SortGroupClause *Key::add_to(Query *query) const {
    add_output(query, copy_node(value), nullptr);
    auto *clause = makeNode(SortGroupClause);
    clause->tleSortGroupRef =
        assignSortGroupRef(static_cast<TargetEntry *>(llast(query->targetList)), query->targetList);
    clause->sortop = sort_operator;
    clause->nulls_first = nulls_first;
    set_equality_from_ordering(clause);
    return clause;
}

void RowPosition::append(const RowPosition &later) {
    for (const Key &key : later.keys) {
        if (std::ranges::none_of(keys, [&](const Key &earlier) {
                return equal(earlier.value, key.value) && earlier.sort_operator == key.sort_operator;
            }))
            keys.push_back(key);
    }
    is_total = is_total && later.is_total;
    follows_scans = follows_scans && later.follows_scans;
}

RowPosition PositionFinder::of_input(const QueryLevel &level, bool is_reordered) {
    const Query *query = level.query;
    if (query->groupingSets != NIL)
        return unknown_position();
    if (query->groupClause != NIL || query->hasAggs || query->havingQual != nullptr)
        return of_clauses(query, query->groupClause);
    // The planner turns IN and EXISTS into joins.
    is_reordered = is_reordered || query->hasSubLinks || list_length(query->jointree->fromlist) > 1;
    RowPosition position;
    for (Node *from : each<Node>(query->jointree->fromlist))
        position.append(of_from(level, from, is_reordered));
    return position;
}

RowPosition PositionFinder::of_output(const QueryLevel &level, bool is_reordered) {
    check_stack_depth();
    Query *query = level.query;
    if (!query->hasWindowFuncs && declares_position(query))
        return declared_position(query, query->targetList);

    RowPosition position = of_clauses(query, query->sortClause);
    position.append(of_clauses(query, query->distinctClause));
    if (std::ranges::any_of(position.keys, differs_when_repeated))
        return unknown_position();
    if (query->distinctClause != NIL)
        return position;

    is_reordered = is_reordered || query->sortClause != NIL || query->hasWindowFuncs;
    if (query->setOperations == nullptr)
        position.append(of_input(level, is_reordered));
    else if (const List *branches = union_all_branches(query))
        position.append(of_union_all(level, branches, is_reordered));
    else
        position.append(of_all_columns(query));
    position.is_total = position.is_total && !query->hasTargetSRFs;
    return position.keys.size() > max_keys ? unknown_position() : position;
}

RowPosition PositionFinder::of_union_all(const QueryLevel &level, const List *branches, bool is_reordered) {
    RowPosition position;
    Vector<Vector<Node *>> values;
    for (RangeTblEntry *branch : each<RangeTblEntry>(branches)) {
        // A set operation cannot compute a further column.
        if (branch->subquery->setOperations != nullptr)
            branch->subquery = select_all_from(branch->subquery);
        RowPosition own{{Key::ascending(bigint_constant(std::ssize(values)))}};
        own.append(of_output({branch->subquery, &level}, is_reordered));
        values.push_back(align_with_columns(position.keys, own.keys));
        position.append({{}, own.is_total, own.follows_scans});
    }

    for (size_t at = 0; at < position.keys.size(); at++) {
        Node *&column = position.keys[at].value;
        const Oid type = exprType(column);
        const Oid collation = exprCollation(column);
        AttrNumber number = 0;
        for (auto own = values.begin(); RangeTblEntry * branch : each<RangeTblEntry>(branches)) {
            Node *value = at < own->size() ? copy_node((*own)[at]) : nullptr;
            number = append_output(branch->subquery,
                                   value != nullptr ? value : as_node(makeNullConst(type, -1, collation)));
            list_new_columns(branch, branch->subquery);
            ++own;
        }
        add_set_operation_column(level.query, type, collation);
        column = as_node(makeVar(first_rt_index(level.query), number, type, -1, collation, 0));
        append_output(level.query, copy_node(column));
    }
    return position;
}

RowPosition PositionFinder::of_from(const QueryLevel &level, Node *from, bool is_reordered) {
    check_stack_depth();
    if (IsA(from, RangeTblRef))
        return of_entry(level, castNode(RangeTblRef, from)->rtindex, is_reordered);
    const JoinExpr *join = castNode(JoinExpr, from);
    const auto of_side = [&](Node *side, JoinType nulling) {
        RowPosition position = of_from(level, side, true);
        if (join->jointype == nulling || join->jointype == JOIN_FULL) {
            for (Key &key : position.keys)
                key.value = nulled_by_join(key.value, join->rtindex);
        }
        return position;
    };
    RowPosition position = of_side(join->larg, JOIN_RIGHT);
    if (!matches_at_most_once(level.query, join))
        position.append(of_side(join->rarg, JOIN_LEFT));
    return position;
}

RowPosition PositionFinder::of_entry(const QueryLevel &level, int rt_index, bool is_reordered) {
    RangeTblEntry *entry = entry_of(level.query, rt_index);
    if (entry->rtekind == RTE_RELATION)
        return of_table(entry, rt_index);
    if (entry->self_reference || reads_whole_row(level.query, rt_index))
        return unknown_position();
    if (entry->rtekind == RTE_FUNCTION)
        return is_reordered ? of_ordinality(entry, rt_index) : unknown_position();

    const bool is_extensible =
        entry->rtekind == RTE_SUBQUERY || (entry->rtekind == RTE_CTE && can_extend_with_query(level, entry));
    RowPosition position = is_extensible
                               ? of_subquery(subquery_of(level, entry), entry, rt_index, is_reordered)
                               : unknown_position();
    if (position.is_total || !position.keys.empty() || !is_reordered)
        return position;
    return {{Key::ascending(as_node(number_rows(level.query, rt_index, position_name)))}};
}

RowPosition PositionFinder::of_subquery(const QueryLevel &subquery, RangeTblEntry *entry, int rt_index,
                                        bool is_reordered) {
    auto known = std::ranges::find_if(known_, [&](const PositionColumns &outputs) {
        return outputs.query == subquery.query &&
               (outputs.is_reordered == is_reordered || outputs.position.is_total);
    });
    if (known == known_.end()) {
        PositionColumns outputs{subquery.query, is_reordered, {}, of_output(subquery, is_reordered)};
        for (const Key &key : outputs.position.keys)
            outputs.columns.push_back(output_for(subquery.query, key.value));
        known = known_.insert(known_.end(), outputs);
    }
    list_new_columns(entry, subquery.query);
    RowPosition position = known->position;
    for (auto column = known->columns.begin(); Key & key : position.keys)
        key.value = as_node(
            makeVarFromTargetEntry(rt_index, get_tle_by_resno(subquery.query->targetList, *column++)));
    return position;
}

} // namespace feature_ext
