// Carries the values of a dimension to other events of the same person, as its "allocation" says.
#pragma once

#include "journeys/engine/model.h"

namespace feature_ext::journeys {

class Persistence {
public:
    // The dimension must have one value for each event.
    Persistence(const Json &settings, const ValueColumn &set, Model &model);

    const ValueColumn &values() const { return values_; }
    void compute();

private:
    enum class Allocation { most_recent, original, all, first_known, last_known };

    bool looks_ahead() const { return allocation_ >= Allocation::first_known; }
    template <typename SourceOf>
    void carry(const SourceOf &source_of);
    void carry_for_a_time(int64 duration);
    void gather_all();

    Model &model_;
    const ValueColumn &set_;
    Allocation allocation_;
    TouchWindow window_;
    const Metric *ended_by_ = nullptr;
    NestingLevel all_values_; // for "all": each event has the values of its session or person so far
    ValueColumn values_;
};

} // namespace feature_ext::journeys
