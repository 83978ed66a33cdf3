#include "serving/served_view.h"

#include "nodes/window/plan/tie_order.h"
#include "pg/expressions.h"
#include "pg/names.h"
#include "pg/own_sql.h"
#include "query/markers.h"
#include "serving/analysis/expansion.h"
#include "serving/analysis/joins.h"
#include "serving/analysis/leaks.h"
#include "serving/catalog.h"
#include "serving/rewrite/frames.h"
#include "serving/rewrite/history.h"
#include "serving/rewrite/pruning.h"
#include "serving/rewrite/request_query.h"
#include "serving/rewrite/self_joins.h"
#include "serving/rewrite/table_reads.h"
#include "serving/shards/current_shard.h"
#include "serving/summaries/summarized_call.h"
#include "snapshots/snapshots.h"

extern "C" {
#include <optimizer/optimizer.h>
#include <rewrite/rewriteHandler.h>
#include <tcop/tcopprot.h>
#include <utils/guc.h>
#include <utils/lsyscache.h>
#include <utils/typcache.h>
}

namespace feature_ext::serving {
namespace {

// Whether a view has windows, lateral joins or subqueries in a select list, or is a feature view. Any other
// view counts as a table, of which a request is a row.
bool computes_features(Oid view) {
    Query *query = view_query(view);
    bool found = false;
    for_each_query(as_node(query), [&](const Query *subquery) {
        found = found || subquery->hasWindowFuncs || source_of(subquery).has_value() ||
                any_node(subquery->targetList, [](Node *node) { return IsA(node, SubLink); });
        for (const RangeTblEntry *entry : each<RangeTblEntry>(subquery->rtable))
            found = found || (entry->lateral && entry->rtekind == RTE_SUBQUERY) ||
                    (is_read_view(entry) && computes_features(entry->relid));
    });
    return found;
}

// Calls `visit(query, input)` for each joined input, at any depth.
template <typename Visit>
void for_each_joined_input(Query *root, const Visit &visit) {
    for_each_query(as_node(root), [&](const Query *query) {
        for (const JoinedInput &input : joined_inputs(query))
            visit(query, input);
        any_node(list_of(query->targetList, query->jointree), [&](Node *node) {
            if (IsA(node, SubLink))
                visit(query, as_joined_input(castNode(Query, castNode(SubLink, node)->subselect)));
            return false;
        });
    });
}

bool compares_times(const JoinComparison &comparison) {
    return !comparison.is_equality() && window::time_unit_of(getBaseType(exprType(comparison.inner)));
}

void add_lookups_of(const JoinedInput &input, Vector<IndexLookup> &lookups) {
    const size_t first = lookups.size();
    for (const JoinComparison &comparison : input.comparisons) {
        if (!any_node(comparison.outer, [](Node *node) { return IsA(node, Var); }) ||
            (!comparison.is_equality() && !compares_times(comparison)))
            continue;
        if (lookups.size() == first || lookups.back().query != comparison.query)
            lookups.push_back({comparison.query, NIL, nullptr});
        if (comparison.is_equality())
            lookups.back().keys = lappend(lookups.back().keys, comparison.inner);
        else if (lookups.back().time == nullptr)
            lookups.back().time = comparison.inner;
    }
}

// Adds the first table's values on which the query joins. In a query with no window, these are the request's
// key and time.
void add_joined_values(const FromChain &chain, List **values, List **times) {
    for_each_joined_input(chain.levels().front().query, [&](const Query *query, const JoinedInput &input) {
        const auto level = std::ranges::find(chain.levels(), query, &ChainLevel::query);
        if (level == chain.levels().end())
            return;
        for (const JoinComparison &comparison : input.comparisons) {
            Node *value = chain.of_table(comparison.outer, static_cast<int>(level - chain.levels().begin()));
            if (value == nullptr || IsA(value, Const))
                continue;
            *values = lappend(*values, value);
            if (compares_times(comparison))
                *times = lappend(*times, value);
        }
    });
}

// For each place where the query reads the table, the numbers of the columns that it reads there.
Vector<List *> reads_of(Query *root, Oid table) {
    Vector<List *> reads;
    for_each_query(as_node(root), [&](Query *query) {
        for (int rt_index = 1; rt_index <= list_length(query->rtable); rt_index++) {
            if (const RangeTblEntry *entry = entry_of(query, rt_index);
                is_read_relation(entry) && entry->relid == table)
                reads.push_back(columns_read(query, rt_index));
        }
    });
    return reads;
}

// Removes the arguments that window calls evaluate only on other rows than their own. The result cannot be
// run.
void drop_arguments_of_other_rows(const FromChain &chain) {
    for (const ChainLevel &level : chain.levels()) {
        for (WindowFunc *call : each<WindowFunc>(window_calls(level.query))) {
            const WindowExtent extent(level.query, call);
            const bool is_ours = is_own_function(call->winfnoid);
            // Such functions as time_between_previous_match read their own row whatever the frame.
            if (extent.reads_own_row() ||
                (is_ours && !call->winagg && extent.kind != WindowExtent::Kind::offset))
                continue;
            // The default of lag and the options of our aggregates come from the call's own row.
            call->args = call->winagg && !is_ours ? NIL : list_copy_tail(call->args, 1);
            call->aggfilter = nullptr;
        }
    }
}

} // namespace

PlannedStmt *plan_serving(Query *query, std::span<const char *const> settings_off, int options) {
    const int level = NewGUCNestLevel();
    for (const char *setting : settings_off)
        set_until_level_ends(setting, "off");
    auto *rewritten = nth<Query>(QueryRewrite(query), 0);
    read_current_shard(rewritten);
    PlannedStmt *result = pg_plan_query(rewritten, nullptr, window::cursor_orders_ties | options, nullptr);
    AtEOXact_GUC(false, level);
    return result;
}

ServedView::ServedView(Oid view, const List *columns) : view_(view), query_(view_query(view)) {
    refuse_leaks(columns);
    const std::optional<ViewSource> source = source_of(query_);
    reads_milliseconds_ = source && dialect::switches_of(source->dialect).integer_times_are_milliseconds;

    query_ = select_all_from(query_);
    const List *all = std::exchange(query_->targetList, NIL);
    for (int at = 0; at < list_length(columns); at++) {
        const auto *column = nth<TargetEntry>(all, list_nth_int(columns, at) - 1);
        add_output(query_, as_node(copy_node(column->expr)), column->resname);
    }
    expand_views();
    simplify();
    find_fields();
    const FromChain chain(query_);
    find_keys(chain);
    find_repeated_columns(chain);
    relations_ = list_concat_copy(expanded_views_, relations_read(query_));
    is_volatile_ = contain_volatile_functions(as_node(fully_expanded(copy_node(query_), Datasets::kept)));
}

void ServedView::refuse_leaks(const List *columns) const {
    const Vector<Leak> leaks = find_leaks(copy_node(query_), Datasets::kept);
    for (int at = 0; at < list_length(columns); at++) {
        const auto column = static_cast<AttrNumber>(list_nth_int(columns, at));
        if (const char *reason = leaks[column - 1].looks_ahead)
            ereport(
                ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("feature \"%s\" of \"%s\" cannot be served, because it looks ahead",
                       get_attname(view_, column, false), get_rel_name(view_)),
                errdetail(
                    "It %s. A request has no later rows, so it would not get what the model was trained on.",
                    reason),
                errhint("Leave it out, by listing the other features as view:column."));
    }
}

void ServedView::expand_views() {
    expanded_views_ = lcons_oid(
        view_, expand(query_, [](Oid view, bool is_first) { return is_first && computes_features(view); }));
    const FromChain chain(query_);
    if (const Refusal &refusal = chain.refusal())
        ereport(
            ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg(
                "\"%s\" cannot be served, because it need not give one row for each row of its first table",
                get_rel_name(view_)),
            errdetail("%s", refusal.reason), refusal.hint != nullptr ? errhint("%s", refusal.hint) : 0);
    table_ = chain.table();
    // Wherever the table is read, the request must be among its rows.
    expanded_views_ = list_concat(expanded_views_, expand(query_, [this](Oid view, bool /*is_first*/) {
                                      return reads_relation(view_query(view), table_);
                                  }));
}

void ServedView::simplify() {
    spell_out_whole_rows(query_);
    // An ORDER BY matters only below a window, where it decides the order of ties.
    const FromChain chain(query_);
    for (const ChainLevel &level :
         chain.levels().first(chain.window_level().value_or(chain.last_level()) + 1))
        level.query->sortClause = NIL;
    prune(query_);
    for (const SelfJoin &self_join : find_self_joins(FromChain(query_)))
        spell_out_whole_rows(self_join.chain.levels().front().query);
}

void ServedView::mark_fields(const void *expression, bool RequestField::*flag) {
    any_node(expression, [&](Node *node) {
        if (IsA(node, Var) && castNode(Var, node)->varattno > 0)
            fields_[castNode(Var, node)->varattno - 1].*flag = true;
        return false;
    });
}

void ServedView::find_fields() {
    TupleDesc columns = lookup_rowtype_tupdesc_copy(get_rel_type_id(table_), -1);
    for (int at = 0; at < columns->natts; at++) {
        const auto *column = TupleDescAttr(columns, at);
        const char *name = NameStr(column->attname);
        if (column->attisdropped)
            fields_.push_back({nullptr, INT4OID, -1, InvalidOid});
        else
            fields_.push_back({snapshots::is_stamp(name, column->atttypid) ? nullptr : name, column->atttypid,
                               column->atttypmod, column->attcollation});
    }
    for (const List *read : reads_of(query_, table_)) {
        for (int number = 1; RequestField & field : fields_) {
            field.is_referenced = list_member_int(read, number++) || field.is_referenced;
            field.is_read = field.is_referenced || list_member_int(read, 0) || field.is_read;
        }
    }
}

List *ServedView::columns_in_own_features() const {
    Query *query = copy_node(query_);
    for (int at = 0; TargetEntry * output : each<TargetEntry>(query->targetList)) {
        if (const RequestField *field = field_repeated_by(at++);
            field != nullptr && same_name(field->name, output->resname))
            output->expr = as_expression(bigint_constant(0));
    }
    // An event may also reach its own features as another row: in a second read of the table, or through what
    // a lower window computes for a row of the same time.
    const FromChain chain(query);
    if (reads_of(query, table_).size() == 1 && !chain.stacks_windows())
        drop_arguments_of_other_rows(chain);
    prune(query);
    List *columns = NIL;
    for (const List *read : reads_of(query, table_)) {
        for (int number = 1; number <= std::ssize(fields_); number++) {
            if (list_member_int(read, number) || list_member_int(read, 0))
                columns = list_append_unique_int(columns, number);
        }
    }
    return columns;
}

void ServedView::find_keys(const FromChain &chain) {
    List *times = NIL;
    const auto add_windows = [&](const FromChain &own) {
        const RequestHistory history(own);
        keys_ = list_union(keys_, history.keys());
        times = list_union(times, history.times());
        has_instants_ = has_instants_ || own.window_level().has_value();
    };
    add_windows(chain);
    for (const SelfJoin &self_join : find_self_joins(chain)) {
        add_windows(self_join.chain);
        has_self_joins_ = true;
    }
    List *identifying = list_concat_copy(keys_, times);
    keys_ = list_union(keys_, times);
    for (const Node *key : each<Node>(keys_))
        key_values_ = lappend(key_values_, for_request(key));

    if (!chain.window_level())
        add_joined_values(chain, &identifying, &times);
    has_instants_ = has_instants_ || times != NIL;
    mark_fields(identifying, &RequestField::is_key);
    mark_fields(times, &RequestField::is_time);
    times_ = times;
}

void ServedView::find_repeated_columns(const FromChain &chain) {
    for (const TargetEntry *output : each<TargetEntry>(query_->targetList)) {
        const Node *value = strip_implicit_coercions(chain.of_table(output->expr, 0));
        repeated_columns_.push_back(
            value != nullptr && IsA(value, Var) ? reinterpret_cast<const Var *>(value)->varattno : 0);
    }
}

const RequestField *ServedView::field_repeated_by(int output) const {
    return repeated_columns_[output] > 0 ? &fields_[repeated_columns_[output] - 1] : nullptr;
}

RowLookup ServedView::lookup() const {
    RowLookup lookup{.max_age = max_age_};
    for (size_t at = 0; at < fields_.size(); at++) {
        if (fields_[at].is_lookup_time())
            lookup.time = fields_[at].column(at);
        else if (fields_[at].is_lookup_key)
            lookup.keys = lappend(lookup.keys, fields_[at].column(at));
    }
    return lookup;
}

Query *ServedView::first_table() const {
    return empty_select(copy_node(FromChain(query_).levels().back().entry()));
}

Bitmapset *ServedView::null_keys(ParamListInfo fields) const {
    Bitmapset *nulls = nullptr;
    for (int at = 0; at < list_length(key_values_); at++) {
        Expr *key = nth<Expr>(key_values_, at);
        bool is_null = false;
        if (IsA(key, Param)) {
            is_null = fields->params[castNode(Param, key)->paramid - 1].isnull;
        } else {
            ExprContext *context = CreateStandaloneExprContext();
            context->ecxt_param_list_info = fields;
            is_null = evaluate(ExecInitExpr(key, nullptr), context).isnull;
            FreeExprContext(context, true);
        }
        nulls = is_null ? bms_add_member(nulls, at) : nulls;
    }
    return nulls;
}

// In a lookup, makes an output that repeats the time column under its own name give the request's time, as it
// does in any other view.
void ServedView::output_request_time(Query *query, Node *time) const {
    for (int at = 0;
         TargetEntry * output : each<TargetEntry>(query->targetList).first(repeated_columns_.size())) {
        const RequestField *field = field_repeated_by(at++);
        if (field != nullptr && field->is_lookup_time() && same_name(field->name, output->resname))
            output->expr = as_expression(coerced(copy_node(time), exprType(as_node(output->expr))));
    }
}

Vector<SummarizedCalls> ServedView::summarized_calls(RequestMode mode, int &parameters) const {
    if (mode == RequestMode::lookup || has_self_joins_)
        return {};
    return find_summarized_calls(query_, mode == RequestMode::instant, parameters);
}

PlannedStmt *ServedView::plan_request(RequestMode mode, const Bitmapset *null_keys, ReadChange change,
                                      const Vector<CallReplacement> *replacements) const {
    List *nulls = NIL;
    for (int at = -1; (at = bms_next_member(null_keys, at)) >= 0;)
        nulls = lappend(nulls, list_nth(keys_, at));
    Query *query = copy_node(query_);
    if (replacements != nullptr)
        replace_calls(query, *replacements);
    if (mode == RequestMode::lookup) {
        rewrite_for_lookup(query, lookup());
        output_request_time(query, for_request(as_node(lookup().time)));
    } else {
        rewrite_for_request(query, mode == RequestMode::instant, nulls);
    }
    change(query);
    // Sequential scans are off because the plan is cached, and a small table may grow.
    return plan_serving(query, std::array{"jit", "enable_seqscan"});
}

PlannedStmt *ServedView::plan_batch(RequestMode mode, QueryEnvironment *environment,
                                    ReadChange change) const {
    Query *query = copy_node(query_);
    Node *time = nullptr;
    if (mode == RequestMode::lookup ? !rewrite_for_lookups(query, lookup(), environment, &time)
                                    : !rewrite_for_batch(query, mode == RequestMode::instant, environment))
        return nullptr;
    if (time != nullptr)
        output_request_time(query, time);
    change(query);
    return plan_serving(query);
}

PlannedStmt *ServedView::plan_stored(QueryEnvironment *environment, ReadChange change) const {
    Query *query = rewrite_for_stored(copy_node(query_), environment);
    if (query == nullptr)
        return nullptr;
    change(query);
    // The requests join above the windows, which workers can therefore share. The planner does not know that
    // a position is unique, so it would sort all rows for that join, and compile it for far too many.
    return plan_serving(query, std::array{"jit", "enable_mergejoin"}, CURSOR_OPT_PARALLEL_OK);
}

const Var *ServedView::tie_breaker() const {
    return find_tie_breaker(FromChain(query_));
}

bool ServedView::reads(Oid relation) const {
    return reads_relation(query_, relation);
}

void ServedView::add_lookups(Vector<IndexLookup> &lookups) const {
    const FromChain chain(query_);
    const Vector<SelfJoin> self_joins = find_self_joins(chain);
    RequestHistory(chain).add_lookups(lookups);
    if (has_lookup())
        lookups.push_back({first_table(), lookup().keys, as_node(lookup().time)});
    for (const SelfJoin &self_join : self_joins)
        RequestHistory(self_join.chain).add_lookups(lookups);
    for_each_joined_input(query_, [&](const Query * /*query*/, const JoinedInput &input) {
        if (input.subquery == nullptr ||
            std::ranges::count(self_joins, input.subquery, &SelfJoin::subquery) == 0)
            add_lookups_of(input, lookups);
    });
}

} // namespace feature_ext::serving
