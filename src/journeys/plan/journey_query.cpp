#include "journeys/plan/journey_query.h"

#include "journeys/engine/selection.h"
#include "journeys/tasks/window_function.h"
#include "pg/query_building.h"
#include "pg/query_reading.h"
#include "query/comparisons.h"

extern "C" {
#include <access/stratnum.h>
#include <catalog/pg_collation.h>
#include <catalog/pg_operator.h>
#include <optimizer/optimizer.h>
#include <rewrite/rewriteManip.h>
#include <utils/builtins.h>
#include <utils/fmgroids.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::journeys {
namespace {

Node *input_of(const WindowFunc *call, int input) {
    const bool exists = input >= 0 && input < list_length(call->args) - first_input_argument;
    return exists ? nth<Node>(call->args, first_input_argument + input) : nullptr;
}

Node *null_if_empty(Node *value) {
    Node *text = coerced(value, TEXTOID);
    if (!type_is_collatable(exprType(value)))
        return text;
    Node *test = ColumnTest{TextEqualOperator, DEFAULT_COLLATION_OID, text_constant("")}.on(text);
    auto *choice = castNode(OpExpr, test);
    choice->opfuncid = F_TEXTEQ;
    choice->opresulttype = TEXTOID;
    choice->opcollid = DEFAULT_COLLATION_OID;
    NodeSetTag(choice, T_NullIfExpr);
    return test;
}

Node *event_value(const WindowFunc *call) {
    Node *value = own_call("event_value", {ANYELEMENTOID, JSONBOID, ANYOID}, call->wintype, call->args);
    exprSetCollation(value, call->wincollid);
    return value;
}

bool is_number(Oid type) {
    return type == INT2OID || type == INT4OID || type == INT8OID || type == FLOAT8OID || type == NUMERICOID;
}

// The bounds on events whose local times are from `first` on, or before `end`, give or take `margin`.
TimeBound from_local(Node *first, int64 margin) {
    return {false, as_utc(first, -margin)};
}

TimeBound before_local(Node *end, int64 margin) {
    return {true, as_utc(end, margin)};
}

} // namespace

JourneyQuery *JourneyQuery::of(Query *query) {
    if (!query->hasWindowFuncs || list_length(query->windowClause) != 1 || query->sortClause != NIL ||
        !passes_rows_through(query) || contain_volatile_functions(as_node(query->targetList)))
        return nullptr;
    const WindowClause *window = nth<WindowClause>(query->windowClause, 0);
    if (list_length(window->partitionClause) != 1 || window->orderClause == NIL ||
        window->frameOptions != FRAMEOPTION_DEFAULTS)
        return nullptr;
    const auto key = [query](const List *clauses) {
        return get_sortgroupclause_expr(nth<SortGroupClause>(clauses, 0), query->targetList);
    };
    Node *person = key(window->partitionClause);
    Node *time = key(window->orderClause);
    for (const TargetEntry *column : each<TargetEntry>(query->targetList)) {
        const auto *call = reinterpret_cast<const WindowFunc *>(column->expr);
        const bool fits = is_journey(as_node(call)) ? equal(input_of(call, person_input), person) &&
                                                          equal(input_of(call, time_input), time) &&
                                                          IsA(list_nth(call->args, 1), Const)
                                                    : !contain_windowfuncs(as_node(column->expr));
        if (!fits)
            return nullptr;
    }
    const std::optional<EventTables> tables = EventTables::in(query, person, time);
    return tables ? make<JourneyQuery>(query, *tables, person, time) : nullptr;
}

bool JourneyQuery::is_event_number(int column) const {
    const Node *value = output_of(query_, column);
    return IsA(value, WindowFunc) &&
           strcmp(plan_of(reinterpret_cast<const WindowFunc *>(value)->args)["task"].text("kind"),
                  "event_number") == 0;
}

std::span<const JourneyQuery::Call> JourneyQuery::calls() {
    if (!calls_.empty())
        return calls_;
    for (TargetEntry *column : each<TargetEntry>(query_->targetList)) {
        if (const auto *call = reinterpret_cast<const WindowFunc *>(column->expr); IsA(call, WindowFunc))
            calls_.push_back({column, call, make<TaskRunner>(plan_of(call->args))});
    }
    return calls_;
}

const JourneyQuery::Call *JourneyQuery::call_at(int column) {
    const std::span<const Call> all = calls();
    const auto found = std::ranges::find(all, column, [](const Call &call) { return call.column->resno; });
    return found != all.end() ? &*found : nullptr;
}

const Dimension *JourneyQuery::Call::dimension() const {
    const Json task = runner->plan()["task"];
    const bool gives_one = strcmp(task.text("kind"), "column") == 0 && !task["dimension"].is_null();
    return gives_one ? runner->model().dimension(task.text("dimension")) : nullptr;
}

Node *JourneyQuery::Call::copied_input() const {
    const Json task = runner->plan()["task"];
    if (strcmp(task.text("kind"), "column") != 0 || (dimension() != nullptr && node->wintype != TEXTOID))
        return nullptr;
    const Component *component = dimension();
    if (component == nullptr)
        component = runner->model().metric(task.text("metric"));
    Node *input = input_of(node, component->copied_input.value_or(-1));
    return input != nullptr && (dimension() != nullptr ? prints_as_cast : is_number)(exprType(input))
               ? input
               : nullptr;
}

// An expression that gives a call's value without a window. It uses PostgreSQL's own functions where it can,
// since they are faster, and the planner knows more about them.
Node *JourneyQuery::plain_value(const Call &call) const {
    call.runner->check_type(call.node->wintype);
    const Dimension *dimension = call.dimension();
    if (Node *input = call.copied_input())
        return applyRelabelType(dimension != nullptr ? null_if_empty(input) : coerced(input, NUMERICOID),
                                call.node->wintype, -1, call.node->wincollid, COERCE_IMPLICIT_CAST, -1,
                                false);
    const char *unit = dimension != nullptr && dimension->period
                           ? call.runner->model().clock.truncation_to(*dimension->period)
                           : nullptr;
    if (unit == nullptr)
        return event_value(call.node);
    return as_node(makeFuncExpr(F_DATE_TRUNC_TEXT_TIMESTAMP, TIMESTAMPOID,
                                list_of(text_constant(unit), as_utc(copy_node(time_))), InvalidOid,
                                DEFAULT_COLLATION_OID, COERCE_EXPLICIT_CALL));
}

// The times that an event must have to pass a condition on its time or on a date dimension.
JourneyQuery::Range JourneyQuery::range_of(const ColumnCondition &condition) {
    const ColumnTest &test = condition.test;

    const int strategy = test.is_any ? InvalidStrategy : btree_strategy(test.op, TIMESTAMPOID);
    if (strategy == InvalidStrategy)
        return {};
    const bool has_lower = strategy >= BTEqualStrategyNumber;
    const bool has_upper = strategy <= BTEqualStrategyNumber;

    Range range;
    Node *value = output_of(query_, condition.column);
    const Call *call = call_at(condition.column);
    const Dimension *dimension = call != nullptr ? call->dimension() : nullptr;
    if (equal(without_instant(value), time_)) {
        if (exprType(value) != TIMESTAMPTZOID)
            return {};
        Node *moment = coerced(test.value, TIMESTAMPTZOID);
        if (has_lower)
            range.bounds.push_back({false, as_utc(moment, strategy == BTGreaterStrategyNumber ? 1 : 0)});
        if (has_upper)
            range.bounds.push_back({true, as_utc(moment, strategy == BTLessStrategyNumber ? 0 : 1)});
        range.is_exact = true;
    } else if (dimension != nullptr && dimension->period) {
        // When compared with a timestamptz, a period's start is read in the session's zone, whose clocks may
        // jump.
        const int64 margin = call->runner->model().clock.greatest_offset() +
                             (exprType(test.value) == TIMESTAMPTZOID ? USECS_PER_DAY : 0);
        Node *local = coerced(test.value, TIMESTAMPOID);
        if (has_lower)
            range.bounds.push_back(from_local(local, margin));
        if (has_upper)
            range.bounds.push_back(before_local(local, margin + greatest_length(*dimension->period)));
    }
    return range;
}

bool JourneyQuery::apply_to_person(const ColumnCondition &condition) const {
    if (!OidIsValid(condition.test.op) || exprType(person_) != TEXTOID ||
        !equal(output_of(query_, condition.column), person_))
        return false;
    tables_.keep_texts(tables_.column_of(person_), condition.test);
    condition.remove();
    return true;
}

void JourneyQuery::apply_to_dimension(const ColumnCondition &condition) {
    const Call *call = call_at(condition.column);
    const Node *input = call != nullptr && call->dimension() != nullptr ? call->copied_input() : nullptr;
    const int column = input != nullptr ? tables_.column_of(input) : 0;
    if (column == 0)
        return;
    if (OidIsValid(condition.test.op))
        tables_.keep_texts(column, condition.test);
    tables_.keep_values(column);
    condition.remove();
}

bool JourneyQuery::make_plain(int selection_column, std::span<const ColumnCondition> conditions) {
    const auto is_per_event = [&](const Call &call) {
        return call.runner->model().is_per_event() && !call.runner->task().is_report() &&
               (call.column->resno == selection_column || !is_event_number(call.column->resno));
    };
    if (!std::ranges::all_of(calls(), is_per_event))
        return false;

    for (const ColumnCondition &condition : conditions) {
        const Range range = range_of(condition);
        for (const TimeBound &bound : range.bounds)
            tables_.keep_times(bound);
        if (range.is_exact)
            condition.remove();
        else if (!apply_to_person(condition))
            apply_to_dimension(condition);
    }
    tables_.keep_events();

    for (const Call &call : calls()) {
        const Json task = call.runner->plan()["task"];
        if (call.column->resno != selection_column) {
            call.column->expr = as_expression(plain_value(call));
            continue;
        }
        if (!task.items("filters").empty() || date_range_of(task))
            add_condition(query_, is_not_null(event_value(call.node)));
        call.column->expr = as_expression(makeNullConst(call.node->wintype, -1, InvalidOid));
    }
    query_->hasWindowFuncs = false;
    query_->windowClause = NIL;
    query_->targetList = list_truncate(query_->targetList, count_nonjunk_tlist_entries(query_->targetList));
    for (TargetEntry *column : each<TargetEntry>(query_->targetList))
        column->ressortgroupref = 0;
    return true;
}

void JourneyQuery::skip_events(int selection_column, std::span<const ColumnCondition> conditions,
                               ParamListInfo parameters) {
    bool needs_earlier = false;
    bool needs_later = false;
    Vector<TimeBound> bounds;
    bool is_for_some_people = false;
    const Call *only = calls().size() == 1 ? &calls().front() : nullptr;
    // A report's rows are not events, so a condition on them says nothing of the events.
    if (std::ranges::any_of(calls(), [](const Call &call) { return call.runner->task().is_report(); }))
        conditions = {};
    for (const ColumnCondition &condition : conditions) {
        is_for_some_people |= apply_to_person(condition);
        std::ranges::copy(range_of(condition).bounds, std::back_inserter(bounds));
    }
    for (const Call &call : calls()) {
        const EventsNeeded &events_needed = call.runner->model().events_needed;
        needs_earlier |= events_needed.earlier_events || !call.runner->task().is_report();
        // Filters see all of the task's own date range, whatever the conditions are.
        needs_later |= events_needed.later_events || (events_needed.whole_groups && !bounds.empty());
    }

    const bool obeys_range =
        only != nullptr && (only->column->resno == selection_column || only->runner->task().is_report());
    if (const std::optional<Span> days =
            obeys_range ? date_range_of(only->runner->plan()["task"]) : std::nullopt) {
        const int64 margin = only->runner->model().clock.greatest_offset();
        if (days->begin != DT_NOBEGIN)
            bounds.push_back(from_local(time_constant(TIMESTAMPOID, days->begin), margin));
        if (days->end != DT_NOEND)
            bounds.push_back(before_local(time_constant(TIMESTAMPOID, days->end), margin));
    }

    bool reads_more = false;
    for (const TimeBound &bound : bounds) {
        if (bound.is_upper ? needs_later : needs_earlier)
            reads_more = true;
        else
            tables_.keep_times(bound);
    }
    if (reads_more && !is_for_some_people)
        tables_.keep_people_with_events(bounds, parameters);
}

} // namespace feature_ext::journeys
