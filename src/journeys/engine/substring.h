// The `substr` setting of a dimension: methods that cut a text down, one after another.
#pragma once

#include "journeys/json.h"

namespace feature_ext::journeys {

class Substring {
public:
    // `methods` is one object, or an array of them.
    explicit Substring(const Json &methods);

    // Whether a text may give several pieces.
    bool splits() const { return splits_; }
    // Cuts a text, and returns the pieces in the current memory context. A method that finds nothing gives an
    // empty piece.
    Vector<const text *> apply(const text *whole) const;

    class Method;

private:
    Vector<const Method *> methods_;
    bool splits_ = false;
};

} // namespace feature_ext::journeys
