#include "serving/view_run.h"

#include "pg/statements.h"

#include <cmath>

extern "C" {
#include <portability/instr_time.h>
}

namespace feature_ext::serving {
namespace {

// What it takes to start and end a request's plan, in the planner's units.
constexpr Cost cost_of_starting = 5;

// The planner charges each index lookup as if its pages came from disk, but many requests share them.
constexpr double share_of_repeated_cost = 0.25;

// The planner expects an average entity, but labels favour the large ones. So single requests get only a part
// of the time that one pass is likely to take, and that pass answers the rest.
constexpr double seconds_per_cost = 2e-6;
constexpr double least_seconds = 0.01;

// The cost of a plan that joins stored events to their requests. The planner has no statistics on the
// requests, so it expects each stored row to be compared with a tenth of them. In truth a row meets at most a
// few, and the join costs little more than its two inputs.
Cost cost_of_stored_pass(const Plan *plan) {
    while (outerPlan(plan) != nullptr && innerPlan(plan) == nullptr)
        plan = outerPlan(plan);
    return innerPlan(plan) != nullptr ? outerPlan(plan)->total_cost + innerPlan(plan)->total_cost
                                      : plan->total_cost;
}

double seconds_since(instr_time start) {
    instr_time now;
    INSTR_TIME_SET_CURRENT(now);
    INSTR_TIME_SUBTRACT(now, start);
    return INSTR_TIME_GET_DOUBLE(now);
}

} // namespace

ViewRun::ViewRun(Service &service, ServicePart &part, const Binding &binding, TupleDesc input,
                 std::span<const RequestField> event_fields, std::optional<TimestampTz> as_of)
    : service_(service), part_(part), mode_(binding.mode), as_of_(as_of),
      fields_(part.view.fields().begin(), part.view.fields().end()),
      requests_(new_store(binding, input, event_fields)),
      answers_(ExecCleanTypeFromTL(copy_node(part.view.outputs()))) {}

RequestStore ViewRun::new_store(const Binding &binding, TupleDesc input,
                                std::span<const RequestField> event_fields) {
    Vector<int> sources = binding.sources;
    const Oid table = service_.contract().event_table;
    if (!event_fields.empty() && part_.view.reads(table)) {
        const bool is_own = part_.view.table() == table;
        const int width = static_cast<int>(event_fields.size() - std::tuple_size_v<RowIdentity>);
        const List *times = is_own ? part_.view.times() : NIL;
        for (const ServicePart &other : times == NIL ? service_.parts() : std::span<ServicePart>())
            times = other.view.table() == table ? list_union(times, other.view.times()) : times;
        event_ = {table, is_own ? 0 : static_cast<int>(fields_.size()), width, as_of_.has_value(),
                  times, is_own ? part_.view.tie_breaker() : nullptr};
        for (int at = is_own ? width : 0; at < std::ssize(event_fields); at++) {
            fields_.push_back(event_fields[at]);
            sources.push_back(input->natts - static_cast<int>(event_fields.size()) + at);
        }
    }
    return {fields_, sources, input, service_.time_zone()};
}

void ViewRun::add(ExprContext *request) {
    service_.check_times(part_, mode_, requests_.add(request));
}

void ViewRun::read_snapshots(Query *query) const {
    if (as_of_)
        read_as_of(query, *as_of_, Untracked::refused);
}

PlannedStmt *ViewRun::plan_one(const Bitmapset *null_keys) {
    if (!as_of_ && !event_)
        return service_.plan(part_, mode_, null_keys);
    for (const RequestPlan &known : plans_) {
        if (bms_equal(known.null_keys, null_keys))
            return known.statement;
    }
    const MemoryScope scope(memory_);
    PlannedStmt *statement = part_.view.plan_request(mode_, null_keys, [this](Query *query) {
        if (event_)
            read_before(query, *event_);
        read_snapshots(query);
    });
    return plans_.emplace_back(RequestPlan{mode_, bms_copy(null_keys), statement}).statement;
}

PlannedStmt *ViewRun::plan_all(QueryEnvironment *environment) const {
    const auto change = [this](Query *query) { read_snapshots(query); };
    if (!event_)
        return part_.view.plan_batch(mode_, environment, change);
    return part_.view.table() == event_->table ? part_.view.plan_stored(environment, change) : nullptr;
}

void ViewRun::answer() {
    QueryEnvironment *environment = requests_.environment();
    PlannedStmt *at_once = plan_all(environment);
    const Cost each = cost_of_starting + share_of_repeated_cost * plan_one(nullptr)->planTree->total_cost;
    int64 answered = 0;
    if (at_once == nullptr)
        answered = answer_one_by_one(HUGE_VAL);
    else if (const Cost all = event_ ? cost_of_stored_pass(at_once->planTree) : at_once->planTree->total_cost;
             all >= each * static_cast<double>(requests_.count()))
        answered = answer_one_by_one(least_seconds + all * seconds_per_cost);
    if (answered < requests_.count())
        answer_at_once(at_once, environment, answered);
    requests_.rows().close();
}

void ViewRun::read_next(std::span<NullableDatum> features) const {
    answers_.next();
    for (int at = 0; const int position : part_.positions)
        features[position] = answers_[at++];
}

void ViewRun::answer_at_once(PlannedStmt *plan, QueryEnvironment *environment, int64 skipped) const {
    elog(DEBUG1, "answering the requests in one pass");
    RowReceiver receiver([&](const TupleTableSlot *row) {
        if (skipped-- > 0)
            return;
        for (int at = 0; at < std::ssize(part_.positions); at++)
            answers_.set(at, {row->tts_values[at], row->tts_isnull[at]});
        answers_.add();
    });
    if (run_executor(plan, service_.query_text(), &receiver, nullptr, environment) !=
        static_cast<uint64>(requests_.count()))
        elog(ERROR, "feature service \"%s\" did not give one row for each request", service_.name());
}

// Answers requests until `seconds` have passed, and returns how many it answered.
int64 ViewRun::answer_one_by_one(double seconds) {
    elog(DEBUG1, "answering the requests one by one");
    instr_time start;
    INSTR_TIME_SET_CURRENT(start);
    Vector<NullableDatum> values(fields_.size());
    Vector<NullableDatum> features(service_.features()->natts);
    MemoryContext scratch = new_context(CurrentMemoryContext, "feature request");
    int64 count = 0;
    for (; seconds_since(start) < seconds && requests_.rows().next(); count++) {
        MemoryContextReset(scratch);
        const MemoryScope scope(scratch);
        for (int at = 0; at < std::ssize(values); at++)
            values[at] = requests_.rows()[at];
        ParamListInfo parameters = as_parameters(fields_, values);
        if (as_of_ || event_)
            service_.answer(part_, plan_one(part_.view.null_keys(parameters)), parameters, features);
        else
            service_.answer(part_, mode_, parameters, features);
        for (int at = 0; const int position : part_.positions)
            answers_.set(at++, features[position]);
        answers_.add();
    }
    MemoryContextDelete(scratch);
    return count;
}

} // namespace feature_ext::serving
