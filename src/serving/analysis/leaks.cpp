#include "serving/analysis/leaks.h"

#include "query/markers.h"
#include "serving/analysis/joins.h"
#include "serving/analysis/timing.h"
#include "serving/analysis/window_extent.h"

extern "C" {
#include <access/htup_details.h>
#include <access/transam.h>
#include <catalog/pg_language.h>
#include <catalog/pg_proc.h>
#include <optimizer/optimizer.h>
#include <utils/fmgroids.h>
#include <utils/lsyscache.h>
#include <utils/syscache.h>
}

namespace feature_ext::serving {
namespace {

Leak caution(const char *text) {
    return {.cautions = list_of(makeString(pstrdup(text)))};
}

// The leaks of one range table entry or query.
struct Findings {
    Vector<Leak> columns; // empty for a table or function
    Leak all_columns;
    Leak rows; // leaks in the choice of rows, as by WHERE
};

// A query that is being examined, with the findings for those of its range table entries that are done.
struct LeakScope {
    const Query *query;
    const LeakScope *outer;
    Vector<Findings> entries;
    Leak rows;
};

// Whether the node depends on the session's time zone, as a stable function of a timestamptz does. Adding an
// interval does not count, since the zone matters there only across a change of the clocks.
bool reads_time_zone(Node *node) {
    if (IsA(node, CoerceViaIO))
        return exprType(node) == TIMESTAMPTZOID ||
               exprType(as_node(castNode(CoerceViaIO, node)->arg)) == TIMESTAMPTZOID;
    if (!IsA(node, FuncExpr) && !IsA(node, OpExpr))
        return false;
    const bool is_call = IsA(node, FuncExpr);
    const Oid function =
        is_call ? castNode(FuncExpr, node)->funcid : get_opcode(castNode(OpExpr, node)->opno);
    const auto arguments =
        each<Node>(is_call ? castNode(FuncExpr, node)->args : castNode(OpExpr, node)->args);
    const auto takes = [&](Oid type) { return std::ranges::count(arguments, type, exprType) > 0; };
    return (exprType(node) == TIMESTAMPTZOID || takes(TIMESTAMPTZOID)) && !takes(INTERVALOID) &&
           function != F_DATE_TRUNC_TEXT_TIMESTAMPTZ_TEXT && func_volatile(function) == PROVOLATILE_STABLE;
}

// How long before its row's time the frame ends.
double gap_of(const WindowExtent &extent) {
    if (extent.marked)
        return extent.marked->by_time ? static_cast<double>(extent.marked->end.amount) / 1000 : 0;
    return extent.has_mode(FRAMEOPTION_RANGE) && extent.has_mode(FRAMEOPTION_END_OFFSET_PRECEDING)
               ? size_of(extent.window->endOffset, extent.time)
               : 0;
}

// Whether the subquery sums its rows up or picks one by an order, rather than just looking one up.
bool summarises(const Query *subquery) {
    bool found = false;
    for_each_query(as_node(subquery), [&](const Query *query) {
        if (relations_read(query) == NIL)
            return;
        found = found || query->hasAggs;
        for (const Node *key : each<Node>(get_sortgrouplist_exprs(query->sortClause, query->targetList)))
            found = found || is_time_type(exprType(key));
    });
    return found;
}

// Whether a source of WINDOW UNION dates its rows further back than the frame ends.
bool reads_backdated_source(const Query *query, const WindowExtent &extent) {
    // Only a window that has sources of its own orders by them.
    if (!extent.marked || list_length(extent.window->orderClause) <= extent.time_key + 1)
        return false;
    const TimeOffset offset = time_offset_of(query, extent.time);
    return offset.earliest_of_any_branch + gap_of(extent) < offset.earliest;
}

class Finder {
public:
    Finder(const Query *query, double backdating) : time_model_(query), backdating_(backdating) {}

    Findings in_query(const Query *query, const LeakScope *outer) const {
        check_stack_depth();
        LeakScope scope{query, outer, {}, {}};
        const Vector<JoinedInput> inputs = joined_inputs(query);
        for (int rt_index = 1; rt_index <= list_length(query->rtable); rt_index++) {
            scope.entries.push_back(in_entry(entry_of(query, rt_index), scope));
            if (const auto input = std::ranges::find(inputs, rt_index, &JoinedInput::rt_index);
                input != inputs.end())
                add_input(*input, scope);
            else
                scope.rows.add(scope.entries.back().rows);
        }
        scope.rows.add(in_expression(query->jointree->quals, scope));

        Findings findings;
        for (const TargetEntry *column : each<TargetEntry>(query->targetList)) {
            if (column->resjunk)
                continue;
            Leak &leak = findings.columns.emplace_back(in_expression(column->expr, scope));
            for (const Findings &branch : scope.entries) {
                if (query->setOperations != nullptr && !branch.columns.empty())
                    leak.add(branch.columns[column->resno - 1]);
            }
        }
        findings.rows = scope.rows;
        findings.rows.add(in_expression(query->havingQual, scope));
        if (query->limitCount != nullptr || query->hasDistinctOn)
            findings.rows.add(
                in_expression(get_sortgrouplist_exprs(query->sortClause, query->targetList), scope));
        findings.rows.is_rounded_time = false;
        return findings;
    }

private:
    Findings in_entry(const RangeTblEntry *entry, const LeakScope &scope) const {
        if (entry->rtekind == RTE_SUBQUERY)
            return in_query(entry->subquery, &scope);
        Findings findings;
        findings.all_columns =
            in_expression(list_of(entry->functions, entry->values_lists, entry->tablefunc), scope);
        if (entry->rtekind == RTE_CTE)
            findings.all_columns.add(caution("reads a recursive WITH query, which is not checked"));
        return findings;
    }

    void add_input(const JoinedInput &input, LeakScope &scope) const {
        Findings &findings = scope.entries[input.rt_index - 1];
        const Oid table = relation_of(entry_of(scope.query, input.rt_index));
        Leak leak = in_timing(scope.query, input, OidIsValid(table) ? lappend_oid(NIL, table) : NIL);
        leak.add(findings.rows);
        leak.add(in_expression(input.condition(), scope));
        leak.is_rounded_time = false;
        findings.all_columns.add(leak);
        if (input.join_type() != JOIN_LEFT)
            scope.rows.add(leak);
    }

    Leak in_timing(const Query *query, const JoinedInput &input, const List *tables) const {
        if (input.subquery != nullptr)
            tables = relations_read(input.subquery);
        if (tables == NIL)
            return {};
        const char *name = get_rel_name(linitial_oid(tables));
        const RowTiming timing = time_model_.timing_of(query, input);
        if (timing == RowTiming::not_later)
            return {};
        if (timing == RowTiming::later)
            return {psprintf("has a time condition on \"%s\" that lets later rows in", name)};
        Leak leak = untimed_read(untimed_join_of(linitial_oid(tables)));
        if (input.subquery != nullptr && time_model_.is_event_table(linitial_oid(tables)) &&
            summarises(input.subquery))
            leak.looks_ahead = psprintf("reads \"%s\" again with no time condition", name);
        return leak;
    }

    Leak in_expression(const void *expression, const LeakScope &scope) const {
        check_stack_depth();
        Leak leak;
        any_node(expression, [&](Node *node) {
            if (IsA(node, Var))
                leak.add(in_column(castNode(Var, node), scope));
            else if (IsA(node, WindowFunc))
                leak.add(in_window_call(castNode(WindowFunc, node), scope));
            else if (IsA(node, Aggref))
                leak.add(scope.rows);
            else if (IsA(node, SubLink))
                leak.add(in_subquery(castNode(Query, castNode(SubLink, node)->subselect), scope));
            else if (reads_clock(node))
                leak.add(caution("reads the clock, which differs between training and serving"));
            else if (const Oid function = table_reading_function(node); OidIsValid(function))
                leak.add(untimed_read(psprintf("calls %s, which may read a table with no time condition",
                                               get_func_name(function))));
            else if (reads_time_zone(node))
                leak.reads_time_zone = true;
            leak.is_rounded_time = leak.is_rounded_time || rounds_time(node);
            return false;
        });
        return leak;
    }

    Leak in_column(const Var *column, const LeakScope &innermost) const {
        const LeakScope *scope = &innermost;
        for (Index level = 0; level < column->varlevelsup; level++)
            scope = scope->outer;
        const int number = column->varattno;
        if (List *aliases = column_aliases(entry_of(scope->query, column->varno)))
            return in_expression(number == 0 ? aliases : list_nth(aliases, number - 1), *scope);
        // In a join of joins, a condition may name an item that has not been reached.
        if (column->varno > std::ssize(scope->entries))
            return {};
        const Findings &source = scope->entries[column->varno - 1];
        Leak leak = source.all_columns;
        for (int at = 0; at < std::ssize(source.columns); at++) {
            if (number == 0 || number == at + 1)
                leak.add(source.columns[at]);
        }
        return leak;
    }

    Leak in_subquery(Query *subquery, const LeakScope &scope) const {
        const Findings findings = in_query(subquery, &scope);
        Leak leak = in_timing(scope.query, as_joined_input(subquery), NIL);
        leak.add(findings.rows);
        for (const Leak &column : findings.columns)
            leak.add(column);
        return leak;
    }

    Leak in_window_call(const WindowFunc *call, const LeakScope &scope) const {
        const WindowExtent extent(scope.query, call);
        List *keys = list_concat_copy(extent.window->partitionClause, extent.window->orderClause);
        Leak leak = in_window(extent, get_func_name(call->winfnoid), scope);
        leak.add(in_expression(get_sortgrouplist_exprs(keys, scope.query->targetList), scope));
        leak.add(scope.rows);
        leak.is_rounded_time = false;
        return leak;
    }

    Leak in_window(const WindowExtent &extent, const char *function, const LeakScope &scope) const {
        if (extent.time == nullptr && extent.reads_following)
            return {psprintf("calls %s over a window with no ORDER BY", function)};
        if (extent.time == nullptr)
            return extent.window->partitionClause == NIL ? Leak{}
                                                         : caution("takes the stored order for the time");
        if (!time_model_.may_order_by(extent) || !grows_with_time(scope.query, extent.time))
            return {psprintf("calls %s over a window that is not ordered by time", function)};
        if (extent.reads_later_rows())
            return {psprintf("calls %s on rows that come later", function)};
        if (extent.reads_later_ties && in_expression(extent.time, scope).is_rounded_time)
            return {psprintf("calls %s on later rows of the same rounded time", function)};

        if (reads_backdated_source(scope.query, extent))
            return {psprintf("calls %s on a source whose times are rounded or moved back", function)};
        if (backdating_ > 0 && backdating_ > gap_of(extent) &&
            time_model_.starts_with_first_table(scope.query))
            return {
                psprintf("calls %s at an instant on rows whose times are rounded or moved back further than "
                         "its frame ends",
                         function)};

        Leak leak;
        if (extent.reads_later_ties)
            leak.add(caution("has a frame that sees later rows with the same timestamp"));
        if (time_model_.is_doubtful(scope.query, extent))
            leak.add(caution("orders rows by something that may not be their time"));
        return leak;
    }

    TimeModel time_model_;
    double backdating_;
};

} // namespace

void Leak::add(const Leak &other) {
    if (looks_ahead == nullptr)
        looks_ahead = other.looks_ahead;
    if (other.cautions != NIL)
        cautions = list_union(cautions, other.cautions);
    if (other.untimed_reads != NIL)
        untimed_reads = list_union(untimed_reads, other.untimed_reads);
    is_rounded_time = is_rounded_time || other.is_rounded_time;
    reads_time_zone = reads_time_zone || other.reads_time_zone;
}

const char *untimed_join_of(Oid table) {
    return psprintf("joins \"%s\" with no time condition", get_rel_name(table));
}

Leak untimed_read(const char *text) {
    Leak leak = caution(text);
    leak.untimed_reads = leak.cautions;
    return leak;
}

bool reads_clock(const Node *node) {
    if (IsA(node, SQLValueFunction))
        return is_time_type(exprType(node));
    const Oid function = IsA(node, FuncExpr) ? reinterpret_cast<const FuncExpr *>(node)->funcid : InvalidOid;
    return function == F_NOW || function == F_TRANSACTION_TIMESTAMP || function == F_STATEMENT_TIMESTAMP ||
           function == F_CLOCK_TIMESTAMP || function == F_AGE_TIMESTAMP || function == F_AGE_TIMESTAMPTZ;
}

// A function's body cannot be analysed in general, so any function of the user's counts unless it is
// immutable or written in C.
Oid table_reading_function(Node *node) {
    Oid function = IsA(node, FuncExpr) ? castNode(FuncExpr, node)->funcid : InvalidOid;
    if (IsA(node, OpExpr))
        function = get_opcode(castNode(OpExpr, node)->opno);
    if (function < FirstNormalObjectId || func_volatile(function) == PROVOLATILE_IMMUTABLE)
        return InvalidOid;
    if (is_own_function(function)) {
        const std::string_view name = get_func_name(function);
        return name == "lookup_derived" || name == "request" ? function : InvalidOid;
    }
    HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
    if (!HeapTupleIsValid(tuple))
        elog(ERROR, "cache lookup failed for function %u", function);
    const Oid language = reinterpret_cast<Form_pg_proc>(GETSTRUCT(tuple))->prolang;
    ReleaseSysCache(tuple);
    return language != ClanguageId && language != INTERNALlanguageId ? function : InvalidOid;
}

Vector<Leak> find_leaks(Query *query, Datasets datasets, double backdating) {
    return Finder(fully_expanded(query, datasets), backdating).in_query(query, nullptr).columns;
}

} // namespace feature_ext::serving
