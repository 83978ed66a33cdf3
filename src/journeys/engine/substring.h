// The `substr` setting of a dimension: methods that cut a text down, one after another.
#pragma once

#include "journeys/json.h"

namespace feature_ext::journeys {

class Substring {
public:
    // One object, or an array of them.
    explicit Substring(const Json &methods);

    // Whether a text may give several pieces.
    bool splits() const { return splits_; }
    // The pieces, in the current memory context. A miss gives an empty one.
    Vector<const text *> apply(const text *whole) const;

    class Method;

private:
    Vector<const Method *> methods_;
    bool splits_ = false;
};

} // namespace feature_ext::journeys
