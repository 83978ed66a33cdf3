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
    // Removes `value`, which must be the oldest one.
    virtual void remove(Number value) = 0;
    // The result over `rows` values, of which there must be at least one. A numeric result lasts until the
    // next change or the current context's reset.
    virtual Number result(int64 rows) = 0;

    // Parallel aggregation, as in State. The accumulator must hold at least one value, and none may have been
    // removed.
    virtual void write(StringInfo out) = 0;
    virtual void absorb(StringInfo in) = 0;
};

// Makes an accumulator in the current context. Counting needs none, so that gives nullptr.
Accumulator *make_accumulator(Measure measure, Number::Kind kind, bool moving);

} // namespace feature_ext::aggregates
