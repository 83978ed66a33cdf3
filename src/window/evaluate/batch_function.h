// Window functions that work on whole batches, and so run only in FeatureWindow. A layer adds one by defining
// a constant:
//
//     const BatchFunction registered(entry_point, make_evaluator);
//
// A query that calls it then always gets FeatureWindow. The entry point, which only WindowAgg would call,
// must raise an error.
#pragma once

#include "pg/entry_point.h"
#include "window/evaluate/evaluator.h"

extern "C" {
#include <access/transam.h>
}

namespace feature_ext::window {

class BatchFunction {
public:
    using Maker = Evaluator *(*)(const CallSite &site);

    BatchFunction(PGFunction entry_point, Maker maker) noexcept
        : entry_point_(entry_point), maker_(maker), next_(std::exchange(first, this)) {}

    // Null for a call of any other function.
    static Maker maker_for(const WindowFunc *call) {
        if (call->winagg || call->winfnoid < FirstNormalObjectId)
            return nullptr;
        const PGFunction called = entry_point_of(call->winfnoid);
        const BatchFunction *function = first;
        while (function != nullptr && function->entry_point_ != called)
            function = function->next_;
        return function != nullptr ? function->maker_ : nullptr;
    }

private:
    static inline const BatchFunction *first = nullptr;

    PGFunction entry_point_;
    Maker maker_;
    const BatchFunction *next_;
};

} // namespace feature_ext::window
