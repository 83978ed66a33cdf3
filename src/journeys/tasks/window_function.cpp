// Runs tasks in FeatureWindow, which reads the events, groups them by person and shares the people among
// workers:
//
//     feature_ext.journey(NULL::result_type, plan, person, time, fields...)
//         OVER (PARTITION BY person ORDER BY time)
#include "journeys/tasks/window_function.h"

#include "journeys/tasks/report.h"
#include "journeys/tasks/runner.h"
#include "nodes/window/evaluate/batch_function.h"

namespace feature_ext::journeys {
namespace {

// No frame is read, and this one is the cheapest to find.
constexpr int running_frame =
    FRAMEOPTION_ROWS | FRAMEOPTION_START_UNBOUNDED_PRECEDING | FRAMEOPTION_END_CURRENT_ROW;

// A call's task, and the arguments that it reads.
class Journey {
public:
    explicit Journey(const window::CallSite &site) : runner(plan_of(site.call->args)) {
        runner.check_type(site.call->wintype);
        for (int number = first_input_argument; number < list_length(site.call->args); ++number)
            arguments_.push_back(site.arguments.find(site.argument(number)));
        inputs_.resize(arguments_.size());
    }

    void compute(const engine::Batch &batch) {
        for (size_t input = 0; input < inputs_.size(); ++input)
            inputs_[input] = {arguments_[input]->for_all_rows(batch), arguments_[input]->type()};
        runner.compute(batch, inputs_);
    }

    TaskRunner runner;

private:
    Vector<window::Argument *> arguments_;
    Vector<TaskInput> inputs_;
};

class ColumnEvaluator final : public window::Evaluator {
public:
    explicit ColumnEvaluator(const window::CallSite &site) : Evaluator(running_frame), journey_(site) {}

    void begin(const engine::Batch &batch) override {
        if (journey_.runner.is_full())
            journey_.runner.restart();
        journey_.compute(batch);
    }

    void evaluate(const kernels::Frame *frames, engine::Selection wanted, Datum *values,
                  bool *nulls) override {
        for (const uint16 at : wanted) {
            const NullableDatum result = journey_.runner.task().result(frames[at].row);
            values[at] = result.value;
            nulls[at] = result.isnull;
        }
    }

private:
    Journey journey_;
};

class CellsEvaluator final : public window::ReportEvaluator {
public:
    explicit CellsEvaluator(const window::CallSite &site) : ReportEvaluator(running_frame), journey_(site) {}

    void begin(const engine::Batch &batch) override { journey_.compute(batch); }
    bool is_full() const override { return journey_.runner.is_full(); }

    NullableDatum take_result() override {
        const NullableDatum cells = journey_.runner.task().result(0);
        journey_.runner.restart();
        return cells;
    }

private:
    Journey journey_;
};

bool is_report(const WindowFunc *call) {
    return call->wintype == cells_type();
}

window::Evaluator *make_evaluator(const window::CallSite &site) {
    if (is_report(site.call))
        return make<CellsEvaluator>(site);
    return make<ColumnEvaluator>(site);
}

} // namespace
} // namespace feature_ext::journeys

using namespace feature_ext;
using namespace feature_ext::journeys;

SQL_FUNCTION(feature_ext_journey) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("feature_ext.journey runs only in FeatureWindow"));
}

// Version 0.1.0 declares this, and pg_upgrade looks for each declared function in the library.
SQL_FUNCTION(feature_ext_rows_left_in_batch) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("feature_ext.rows_left_in_batch is no longer supported"));
}

bool feature_ext::journeys::is_journey(const Node *node) {
    const auto *call = reinterpret_cast<const WindowFunc *>(node);
    return IsA(node, WindowFunc) && !call->winagg && call->winfnoid >= FirstNormalObjectId &&
           entry_point_of(call->winfnoid) == feature_ext_journey;
}

namespace {

const window::BatchFunction journey(feature_ext_journey, journeys::make_evaluator, is_report);

} // namespace
