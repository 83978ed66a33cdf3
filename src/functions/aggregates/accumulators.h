// The sum, mean, minimum or maximum of numbers: of a whole frame, or of one category in it.
#pragma once

#include "functions/aggregates/numbers.h"

namespace feature_ext::aggregates {

// A ratio is the mean of a condition, taken as 0 or 1.
enum class Measure { count, sum, avg, min, max, ratio };

class Accumulator {
public:
    // Frees what the accumulator holds, for a category that leaves the frame.
    virtual ~Accumulator() = default;

    virtual void add(Number value) = 0;
    // `value` is the oldest one.
    virtual void remove(Number value) = 0;
    // Of `rows` values, at least one. A numeric lasts until the next change or the current context's reset.
    virtual Number result(int64 rows) = 0;

    // As in State, with at least one value and none that left.
    virtual void write(StringInfo out) = 0;
    virtual void absorb(StringInfo in) = 0;
};

// Makes an accumulator in the current context. Counting needs none, so that gives nullptr.
Accumulator *make_accumulator(Measure measure, Number::Kind kind, bool moving);

} // namespace feature_ext::aggregates
