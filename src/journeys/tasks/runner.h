// Runs the task of a call of feature_ext.journey or feature_ext.event_value on batch after batch. Their
// arguments are a NULL of the result's type, the plan, and then the inputs.
//
// The plan is a data view's definition, with the "task" and the bindings of its "fields" and "expressions".
// Anybody can write one, so nothing in it is trusted.
#pragma once

#include "journeys/tasks/task.h"
#include "pg/nodes.h"

namespace feature_ext::journeys {

inline constexpr int first_input_argument = 2;

// The plan among a call's arguments. It raises an error unless they have a constant plan, a person and a
// time.
Json plan_of(const List *arguments);

class TaskRunner final : private FieldBinder {
public:
    explicit TaskRunner(const Json &plan) : plan_(plan) { restart(); }

    const Json &plan() const { return plan_; }
    Model &model() const { return *model_; }
    Task &task() const { return *task_; }
    // Raises an error unless the task's results are of this type.
    void check_type(Oid type) const;

    void compute(const engine::Batch &batch, std::span<const TaskInput> inputs);
    // Values and totals pile up from batch to batch. Once this is true, it is time to restart.
    bool is_full() const { return bytes() > most_bytes_; }
    // Replaces the model and the task with new ones.
    void restart();

private:
    Json bind(const char *field) override { return plan_["fields"][field]; }
    Json bind_expression(const char *component, const char * /*expression*/) override {
        return plan_["expressions"][component];
    }
    size_t bytes() const { return MemoryContextMemAllocated(task_memory_, true); }

    Json plan_;
    MemoryContext task_memory_ = new_context(CurrentMemoryContext, "journey task");
    MemoryContext batch_memory_ = new_context(CurrentMemoryContext, "journey batch");
    Model *model_ = nullptr;
    Task *task_ = nullptr;
    size_t most_bytes_ = 0;
};

} // namespace feature_ext::journeys
