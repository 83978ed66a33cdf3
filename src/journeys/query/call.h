// Writes the calls of feature_ext.journey.
#pragma once

#include "journeys/catalog/dataview.h"
#include "journeys/engine/model.h"
#include "journeys/query/field_path.h"

namespace feature_ext::journeys {

// Builds a model, binds its fields to the columns of an event source, and writes the call that passes them.
class CallWriter final : private FieldBinder {
public:
    CallWriter(const DataView &dataview, EventSource &source);

    Model &model() { return model_; }
    const char *input(int number) const { return inputs_[number]; }
    // Checks the task, and returns its call over the source's window. Call this only once.
    const char *write(const Json &task);

private:
    Json bind(const char *field) override;
    Json bind_expression(const char *component, const char *expression) override;
    Json binding_of(const FieldSource &found);
    int input_for(const char *expression);

    Oid view_;
    EventSource &source_;
    Vector<const char *> inputs_{EventSource::person, EventSource::time};
    Vector<Json::Member> fields_;
    Vector<Json::Member> expressions_;
    Model model_;
};

inline const char *call_for(const Json &task, const DataView &dataview, EventSource &source) {
    return make<CallWriter>(dataview, source)->write(task);
}

} // namespace feature_ext::journeys
