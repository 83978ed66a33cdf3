// What one call of the window function feature_ext.journey computes. Its JSON has a "kind", and the other
// members that the kind's own file lists.
#pragma once

#include "journeys/engine/model.h"

namespace feature_ext::journeys {

class Task {
public:
    virtual Oid result_type() const = 0;
    // Whether it adds events up, and does not give a value for each.
    virtual bool is_report() const { return false; }
    // Processes a batch, once the model has computed it.
    virtual void compute() = 0;
    // The value for a row of that batch or, for a report, the cells of all batches so far. A result that is
    // passed by reference may be in the current memory context, and that of a report always is.
    virtual NullableDatum result(int64 row) = 0;
};

// Makes the task of the JSON's kind. It asks the model for all that the task needs, and then calls
// Model::finish.
Task *make_task(const Json &task, Model &model);

Task *make_column_task(const Json &task, Model &model);
Task *make_event_number_task(const Json &task, Model &model);
Task *make_elements_task(const Json &task, Model &model);
Task *make_freeform_task(const Json &task, Model &model);
Task *make_funnel_task(const Json &task, Model &model);
Task *make_paths_task(const Json &task, Model &model);
Task *make_retention_task(const Json &task, Model &model);

} // namespace feature_ext::journeys
