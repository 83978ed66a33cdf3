// The answers that a service's views have given to the requests of one array. Candidates for one user then
// cost the user's features once.
#pragma once

#include "engine/vector/dictionary.h"
#include "serving/service.h"

namespace feature_ext::serving {

class KnownAnswers {
public:
    // The answers are kept in the memory context that is current here.
    explicit KnownAnswers(const Service &service);

    // Writes the part's features to their positions in `row`. It calls `compute` for that, unless an earlier
    // request had the same values in the fields that the part reads.
    void answer(const Part &part, RequestMode mode, std::span<const NullableDatum> fields,
                std::span<NullableDatum> row, FunctionRef<void()> compute);

private:
    Datum key_of(const Part &part, RequestMode mode, std::span<const NullableDatum> fields) const;

    MemoryContext memory_ = CurrentMemoryContext;
    const Service &service_;
    engine::Dictionary keys_;
    Vector<const NullableDatum *> features_; // by the key's code
};

} // namespace feature_ext::serving
