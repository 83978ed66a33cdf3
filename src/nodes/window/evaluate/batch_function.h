// Window functions that work on whole batches, and so run only in FeatureWindow. A layer adds one by defining
// a constant:
//
//     const BatchFunction registered(entry_point, make_evaluator, is_summary);
//
// A query that calls it then always gets FeatureWindow. The entry point, which only WindowAgg would call,
// must raise an error.
#pragma once

#include "nodes/window/evaluate/evaluator.h"
#include "pg/entry_point.h"
#include "pg/nodes.h"

extern "C" {
#include <access/transam.h>
}

namespace feature_ext::window {

// The evaluator of a call that aggregates over entities, such as a journey report. It must be its query's
// only window function. The node passes it each batch through begin(), and returns one row for each of its
// results in place of the input's rows. The other columns of such a row are NULL.
class ReportEvaluator : public Evaluator {
public:
    // Whether the result should be taken before the next batch, to free memory.
    virtual bool is_full() const = 0;
    // Returns the result for the batches since the last call. It is allocated in the current memory context.
    virtual NullableDatum take_result() = 0;

    void evaluate(const kernels::Frame * /*frames*/, Selection /*wanted*/, Datum * /*values*/,
                  bool * /*nulls*/) final {
        pg_unreachable();
    }

protected:
    using Evaluator::Evaluator;
};

class BatchFunction {
public:
    using Maker = Evaluator *(*)(const CallSite &site);

    // Whether the maker returns a ReportEvaluator for the call.
    using SummaryTest = bool (*)(const WindowFunc *call);

    BatchFunction(PGFunction entry_point, Maker maker, SummaryTest is_summary) noexcept
        : entry_point_(entry_point), maker_(maker), is_summary_(is_summary),
          next_(std::exchange(first, this)) {}

    // Returns null unless the call is one of a registered function.
    static Maker maker_for(const WindowFunc *call) {
        const BatchFunction *function = called_by(call);
        return function != nullptr ? function->maker_ : nullptr;
    }

    // Whether any of the calls is that of a ReportEvaluator.
    static bool has_summary(const List *calls) {
        return std::ranges::any_of(each<WindowFunc>(calls), [](const WindowFunc *call) {
            const BatchFunction *function = called_by(call);
            return function != nullptr && function->is_summary_(call);
        });
    }

private:
    static const BatchFunction *called_by(const WindowFunc *call) {
        if (call->winagg || call->winfnoid < FirstNormalObjectId)
            return nullptr;
        const PGFunction called = entry_point_of(call->winfnoid);
        const BatchFunction *function = first;
        while (function != nullptr && function->entry_point_ != called)
            function = function->next_;
        return function;
    }

    static inline const BatchFunction *first = nullptr;

    PGFunction entry_point_;
    Maker maker_;
    SummaryTest is_summary_;
    const BatchFunction *next_;
};

} // namespace feature_ext::window
