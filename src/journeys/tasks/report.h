// A task that adds events up. Its result is an array of feature_ext.report_cell.
// A query may have many such tasks, in turn and in its workers, so it adds their cells up again.
#pragma once

#include "journeys/engine/selection.h"
#include "journeys/tasks/task.h"

extern "C" {
#include <utils/array.h>
}

namespace feature_ext::journeys {

// The type feature_ext.report_cell[].
Oid cells_type();

class ReportTask : public Task {
public:
    Oid result_type() const final { return cells_type(); }
    bool is_report() const final { return true; }
    void compute() final;
    NullableDatum result(int64 row) final;

protected:
    ReportTask(const Json &task, Model &model) : model(model), selection(task, model) {}

    virtual void add_batch() = 0;
    // Calls write_cell for each cell.
    virtual void write_cells() = 0;
    void write_cell(int depth, std::span<const ValueId> labels, std::span<const Sum> amounts);

    // The dimension that a member of the task names, or null if the task has no such member.
    const Dimension *optional_dimension(const Json &task, const char *key) const {
        return task[key].is_null() ? nullptr : model.dimension(task.text(key));
    }

    // Calls `visit` on each value of a breakdown that the event counts under. An array may repeat one.
    template <typename Visit>
    static void for_each_label(const Dimension *breakdown, int64 event, const Visit &visit) {
        if (breakdown == nullptr)
            return visit(no_value);
        const std::span<const ValueId> labels = breakdown->values->in_event(event);
        for (const ValueId label : labels.empty() ? std::span(&breakdown->substitute, 1) : labels) {
            if (label != no_value || !breakdown->hides_no_value)
                visit(label);
        }
    }

    Model &model;
    EventSelection selection;

private:
    ArrayBuildState *cells_ = nullptr;
    TupleDesc cell_columns_ = nullptr;
    MemoryContext scratch_ = new_context(CurrentMemoryContext, "journey cell");
};

} // namespace feature_ext::journeys
