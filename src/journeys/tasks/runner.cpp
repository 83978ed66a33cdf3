#include "journeys/tasks/runner.h"

#include "journeys/errors.h"

extern "C" {
#include <executor/nodeHash.h>
#include <utils/builtins.h>
}

namespace feature_ext::journeys {

Task *make_task(const Json &task, Model &model) {
    constexpr std::array makers{make_column_task,   make_event_number_task, make_elements_task,
                                make_freeform_task, make_funnel_task,       make_retention_task,
                                make_paths_task};
    Task *made =
        makers[choose("task", task.text("kind"),
                      {"column", "event_number", "elements", "freeform", "funnel", "retention", "paths"})](
            task, model);
    model.finish();
    return made;
}

Json plan_of(const List *arguments) {
    constexpr int time_argument = first_input_argument + time_input;
    const Oid time =
        list_length(arguments) > time_argument ? exprType(nth<Node>(arguments, time_argument)) : InvalidOid;
    const Const *plan = time == TIMESTAMPOID || time == TIMESTAMPTZOID ? nth<Const>(arguments, 1) : nullptr;
    if (plan == nullptr || !IsA(plan, Const) || plan->constisnull)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("feature_ext.journey needs a constant plan, a person and a timestamp"));
    return Json::of(plan->constvalue);
}

void TaskRunner::check_type(Oid type) const {
    if (task_->result_type() != type)
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("this journey gives %s, not %s", format_type_be(task_->result_type()),
                       format_type_be(type)));
}

void TaskRunner::restart() {
    MemoryContextReset(task_memory_);
    const MemoryScope scope(task_memory_);
    model_ = make<Model>(plan_, static_cast<FieldBinder &>(*this));
    task_ = make_task(plan_["task"], *model_);
    most_bytes_ = 0;
}

void TaskRunner::compute(const engine::Batch &batch, std::span<const TaskInput> inputs) {
    MemoryContextReset(batch_memory_);
    const MemoryScope scope(batch_memory_);
    model_->compute(batch, inputs);
    task_->compute();
    // What the first batch takes is needed anyway.
    if (most_bytes_ == 0)
        most_bytes_ = bytes() + std::max(bytes(), get_hash_memory_limit() / 4);
}

} // namespace feature_ext::journeys
