#include "serving/served_view.h"

#include "nodes/window/plan/tie_order.h"
#include "pg/expressions.h"
#include "pg/names.h"
#include "pg/own_sql.h"
#include "query/markers.h"
#include "serving/analysis/expansion.h"
#include "serving/analysis/leaks.h"
#include "serving/analysis/sides.h"
#include "serving/catalog.h"
#include "serving/rewrite/frames.h"
#include "serving/rewrite/pruning.h"
#include "serving/rewrite/request_query.h"
#include "serving/rewrite/restriction.h"
#include "serving/rewrite/table_reads.h"
#include "serving/rewrite/twins.h"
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

// Any other view counts as a table, of which a request is a row.
bool computes_features(Oid view) {
    Query *query = view_query(view);
    bool found = false;
    for_each_query(as_node(query), [&](const Query *part) {
        found = found || part->hasWindowFuncs || source_of(part).has_value() ||
                any_node(part->targetList, [](Node *node) { return IsA(node, SubLink); });
        for (const RangeTblEntry *entry : each<RangeTblEntry>(part->rtable))
            found = found || (entry->lateral && entry->rtekind == RTE_SUBQUERY) ||
                    (is_read_view(entry) && computes_features(entry->relid));
    });
    return found;
}

// Calls `visit(query, side)` on each side, at any depth.
template <typename Visit>
void for_each_side(Query *root, const Visit &visit) {
    for_each_query(as_node(root), [&](const Query *query) {
        for (const Side &side : sides_in_from(query))
            visit(query, side);
        any_node(list_of(query->targetList, query->jointree), [&](Node *part) {
            if (IsA(part, SubLink))
                visit(query, side_of_subquery(castNode(Query, castNode(SubLink, part)->subselect)));
            return false;
        });
    });
}

bool compares_times(const Link &link) {
    return !link.is_equality() && window::time_unit_of(getBaseType(exprType(link.inner)));
}

void add_lookups_of(const Side &side, Vector<Lookup> &lookups) {
    const size_t first = lookups.size();
    for (const Link &link : side.links) {
        if (!any_node(link.outer, [](Node *part) { return IsA(part, Var); }) ||
            (!link.is_equality() && !compares_times(link)))
            continue;
        if (lookups.size() == first || lookups.back().query != link.query)
            lookups.push_back({link.query, NIL, nullptr});
        if (link.is_equality())
            lookups.back().keys = lappend(lookups.back().keys, link.inner);
        else if (lookups.back().time == nullptr)
            lookups.back().time = link.inner;
    }
}

// With no window, the joins say what the key and the time are.
void add_joined_values(const Spine &spine, List **values, List **times) {
    for_each_side(spine.levels().front().query, [&](const Query *query, const Side &side) {
        const auto level = std::ranges::find(spine.levels(), query, &Level::query);
        if (level == spine.levels().end())
            return;
        for (const Link &link : side.links) {
            Node *value = spine.of_table(link.outer, static_cast<int>(level - spine.levels().begin()));
            if (value == nullptr || IsA(value, Const))
                continue;
            *values = lappend(*values, value);
            if (compares_times(link))
                *times = lappend(*times, value);
        }
    });
}

// For each place where the query reads the table, the numbers of the columns that it reads there.
Vector<List *> reads_of(Query *root, Oid table) {
    Vector<List *> reads;
    for_each_query(as_node(root), [&](Query *query) {
        for (int item = 1; item <= list_length(query->rtable); item++) {
            if (const RangeTblEntry *entry = entry_of(query, item);
                is_read_relation(entry) && entry->relid == table)
                reads.push_back(columns_read(query, item));
        }
    });
    return reads;
}

// Removes the arguments that window calls evaluate only on other rows than their own. The result cannot be
// run.
void drop_arguments_of_other_rows(const Spine &spine) {
    for (const Level &level : spine.levels()) {
        for (WindowFunc *call : each<WindowFunc>(window_calls(level.query))) {
            const Reach reach(level.query, call);
            const bool is_ours = is_own_function(call->winfnoid);
            // Such functions as time_between_previous_match read their own row whatever the frame.
            if (reach.reads_own_row() || (is_ours && !call->winagg && reach.kind != Reach::Kind::shift))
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
    const Spine spine(query_);
    find_keys(spine);
    find_echoes(spine);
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
    const Spine spine(query_);
    if (const Refusal &refusal = spine.refusal())
        ereport(
            ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg(
                "\"%s\" cannot be served, because it need not give one row for each row of its first table",
                get_rel_name(view_)),
            errdetail("%s", refusal.reason), refusal.hint != nullptr ? errhint("%s", refusal.hint) : 0);
    table_ = spine.table();
    // Wherever the table is read, the request must be among its rows.
    expanded_views_ = list_concat(expanded_views_, expand(query_, [this](Oid view, bool /*is_first*/) {
                                      return reads_relation(view_query(view), table_);
                                  }));
}

void ServedView::simplify() {
    spell_out_whole_rows(query_);
    // Only below a window does an order matter, to its ties.
    const Spine spine(query_);
    for (const Level &level : spine.levels().first(spine.window_level().value_or(spine.last_level()) + 1))
        level.query->sortClause = NIL;
    prune(query_);
    for (const Twin &twin : find_twins(Spine(query_)))
        spell_out_whole_rows(twin.spine.levels().front().query);
}

void ServedView::mark_fields(const void *expression, bool Field::*flag) {
    any_node(expression, [&](Node *part) {
        if (IsA(part, Var) && castNode(Var, part)->varattno > 0)
            fields_[castNode(Var, part)->varattno - 1].*flag = true;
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
        for (int number = 1; Field & field : fields_) {
            field.is_referenced = list_member_int(read, number++) || field.is_referenced;
            field.is_read = field.is_referenced || list_member_int(read, 0) || field.is_read;
        }
    }
}

List *ServedView::columns_in_own_features() const {
    Query *query = copy_node(query_);
    for (int at = 0; TargetEntry * output : each<TargetEntry>(query->targetList)) {
        if (const Field *field = echoed_by(at++); field != nullptr && same_name(field->name, output->resname))
            output->expr = as_expression(bigint_constant(0));
    }
    // An event may also reach its own features as another row: in a second read of the table, or through what
    // a lower window computes for a row of the same time.
    const Spine spine(query);
    if (reads_of(query, table_).size() == 1 && !spine.stacks_windows())
        drop_arguments_of_other_rows(spine);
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

void ServedView::find_keys(const Spine &spine) {
    List *times = NIL;
    const auto add_windows = [&](const Spine &own) {
        const History history(own);
        keys_ = list_union(keys_, history.keys());
        times = list_union(times, history.times());
        has_instants_ = has_instants_ || own.window_level().has_value();
    };
    add_windows(spine);
    for (const Twin &twin : find_twins(spine)) {
        add_windows(twin.spine);
        has_twins_ = true;
    }
    List *identifying = list_concat_copy(keys_, times);
    keys_ = list_union(keys_, times);
    for (const Node *key : each<Node>(keys_))
        key_values_ = lappend(key_values_, for_request(key));

    if (!spine.window_level())
        add_joined_values(spine, &identifying, &times);
    has_instants_ = has_instants_ || times != NIL;
    mark_fields(identifying, &Field::is_key);
    mark_fields(times, &Field::is_time);
    times_ = times;
}

void ServedView::find_echoes(const Spine &spine) {
    for (const TargetEntry *output : each<TargetEntry>(query_->targetList)) {
        const Node *value = strip_implicit_coercions(spine.of_table(output->expr, 0));
        echoes_.push_back(value != nullptr && IsA(value, Var) ? reinterpret_cast<const Var *>(value)->varattno
                                                              : 0);
    }
}

const Field *ServedView::echoed_by(int output) const {
    return echoes_[output] > 0 ? &fields_[echoes_[output] - 1] : nullptr;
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
    return empty_select(copy_node(Spine(query_).levels().back().entry()));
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

// A column that repeats the time under its own name gives the request's, as it does in any other view.
void ServedView::echo_request_time(Query *query, Node *time) const {
    for (int at = 0; TargetEntry * output : each<TargetEntry>(query->targetList).first(echoes_.size())) {
        const Field *field = echoed_by(at++);
        if (field != nullptr && field->is_lookup_time() && same_name(field->name, output->resname))
            output->expr = as_expression(coerced(copy_node(time), exprType(as_node(output->expr))));
    }
}

Vector<SummarizedCalls> ServedView::summarized_calls(Mode mode, int &parameters) const {
    if (mode == Mode::lookup || has_twins_)
        return {};
    return find_summarized_calls(query_, mode == Mode::instant, parameters);
}

PlannedStmt *ServedView::plan_request(Mode mode, const Bitmapset *null_keys, ReadChange change,
                                      const Vector<Replacement> *replacements) const {
    List *nulls = NIL;
    for (int at = -1; (at = bms_next_member(null_keys, at)) >= 0;)
        nulls = lappend(nulls, list_nth(keys_, at));
    Query *query = copy_node(query_);
    if (replacements != nullptr)
        replace_calls(query, *replacements);
    if (mode == Mode::lookup) {
        rewrite_for_lookup(query, lookup());
        echo_request_time(query, for_request(as_node(lookup().time)));
    } else {
        rewrite_for_request(query, mode == Mode::instant, nulls);
    }
    change(query);
    // The plan outlasts the time when its tables were small.
    return plan_serving(query, std::array{"jit", "enable_seqscan"});
}

PlannedStmt *ServedView::plan_batch(Mode mode, QueryEnvironment *environment, ReadChange change) const {
    Query *query = copy_node(query_);
    Node *time = nullptr;
    if (mode == Mode::lookup ? !rewrite_for_lookups(query, lookup(), environment, &time)
                             : !rewrite_for_batch(query, mode == Mode::instant, environment))
        return nullptr;
    if (time != nullptr)
        echo_request_time(query, time);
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
    return find_tie_breaker(Spine(query_));
}

bool ServedView::reads(Oid relation) const {
    return reads_relation(query_, relation);
}

void ServedView::add_lookups(Vector<Lookup> &lookups) const {
    const Spine spine(query_);
    const Vector<Twin> twins = find_twins(spine);
    History(spine).add_lookups(lookups);
    if (has_lookup())
        lookups.push_back({first_table(), lookup().keys, as_node(lookup().time)});
    for (const Twin &twin : twins)
        History(twin.spine).add_lookups(lookups);
    for_each_side(query_, [&](const Query * /*query*/, const Side &side) {
        if (side.subquery == nullptr || std::ranges::count(twins, side.subquery, &Twin::side) == 0)
            add_lookups_of(side, lookups);
    });
}

} // namespace feature_ext::serving
