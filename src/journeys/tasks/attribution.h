// Adds a metric to a breakdown by its attribution model, which gives its amounts to earlier events.
#pragma once

#include "journeys/tasks/touch_groups.h"

namespace feature_ext::journeys {

class Attributor {
public:
    // The breakdown must have a dimension that is not a date. `column` is the metric's index in the
    // breakdown.
    Attributor(Model &model, Breakdown &breakdown, const Metric &metric, const Attribution &attribution,
               size_t column);

    // Only marked events convert, but any may be a touch.
    void add_batch(const Marks &marks);

private:
    struct Touch {
        int64 event;
        ValueId value;
    };

    void add_touches(int64 event);
    bool has_expired(const Touch &touch, int64 event) const;
    void convert(int64 event, Span touches, Amount amount);
    bool continues_run(int64 event, Span touches) const;
    void credit_run();
    void credit(const kernels::TouchCredits &credits, int64 touch, long double weight);
    uint32 kind_of(int64 touch);
    std::span<const CellId> cells_of(Breakdown &breakdown, int64 touch, int64 date_event);
    void add(CellId cell, Amount amount);

    Model &model_;
    Breakdown &breakdown_;
    const Metric &metric_;
    Attribution attribution_;
    size_t column_;

    Vector<Touch> touches_; // of one person
    kernels::Touches weights_{attribution_.credit_model};
    // A run is consecutive conversions that have the same dates and overlapping touches. It is credited in
    // one pass.
    Vector<kernels::Conversion> run_;
    int64 run_event_ = 0;
    int64 conversions_before_run_ = 0;

    // With a date dimension, many runs may look back on the same touches.
    Breakdown undated_;
    kernels::KeyMap<WordKeys, uint32> kinds_{
        word_keys}; // numbers each list of undated_'s cells, one cell at a time
    TouchGroups touch_groups_{weights_};
};

} // namespace feature_ext::journeys
