// Makes an evaluator of a class that computes one row, such as those of functions/window_functions.h.
#pragma once

#include "pg/expressions.h"
#include "window/evaluate/evaluator.h"

extern "C" {
#include <utils/datum.h>
}

namespace feature_ext::window {

struct RowFunctionOptions {
    int frame_options;
    Reading reading;
    bool needs_every_row = false;
};

template <typename Function>
class RowFunction final : public Evaluator {
public:
    RowFunction(Function function, std::span<Argument *const> arguments, Oid result_type,
                RowFunctionOptions options)
        : Evaluator(options.frame_options, options.needs_every_row), function_(std::move(function)),
          arguments_(arguments.begin(), arguments.end()), result_type_(ValueType::of(result_type)),
          reading_(options.reading) {
        if (arguments.size() > most_arguments)
            elog(ERROR, "too many arguments for a window function");
    }

    void begin(const Batch &batch) override {
        partition_ = -1;
        all_arrays_ = true;
        for (Column *column = rows_.columns.data(); Argument * argument : arguments_) {
            *column = argument->column(batch, reading_);
            all_arrays_ = (column++)->source == nullptr && all_arrays_;
        }
        if (!all_arrays_)
            return;
        for (size_t number = 0; number < arguments_.size(); ++number)
            arrays_.columns[number] = {rows_.columns[number].values, rows_.columns[number].nulls};
    }

    void evaluate(const kernels::Frame *frames, Wanted wanted, Datum *values, bool *nulls) override {
        const auto stored = [frames](uint16 at) -> const kernels::Frame & { return frames[at]; };
        // The commonest frame. Spelling it out lets the compiler drop what only other frames need.
        const auto running = [frames](uint16 at) {
            const kernels::Frame &frame = frames[at];
            return kernels::Frame{
                frame.row, frame.partition, {frame.partition.begin, frame.row + 1}, {0, 0}, false};
        };
        if (all_arrays_ && is_running(frame_options()))
            return evaluate_with(arrays_, running, wanted, values, nulls);
        if (all_arrays_)
            return evaluate_with(arrays_, stored, wanted, values, nulls);
        evaluate_with(rows_, stored, wanted, values, nulls);
        // The result may point into a cached page, which other calls are about to replace.
        if (!result_type_.by_value && !nulls[wanted[0]])
            values[wanted[0]] = datumCopy(values[wanted[0]], false, result_type_.length);
    }

private:
    static constexpr size_t most_arguments = 5;

    struct AnyRows {
        std::array<Column, most_arguments> columns;
        NullableDatum argument(int number, int64 row) const { return columns[number][row]; }
    };

    struct ArrayRows {
        std::array<std::pair<const Datum *, const bool *>, most_arguments> columns;
        NullableDatum argument(int number, int64 row) const {
            return {columns[number].first[row], columns[number].second[row]};
        }
    };

    // Calls `frame_of` for the frames. A function that is small enough is copied, so that it stays in
    // registers.
    template <typename Rows, typename FrameOf>
    void evaluate_with(Rows rows, const FrameOf &frame_of, Wanted wanted, Datum *values, bool *nulls) {
        constexpr bool is_copied = std::is_trivially_copyable_v<Function> && sizeof(Function) <= 64;
        std::conditional_t<is_copied, Function, Function &> function = function_;
        int64 partition = partition_;
        for (const uint16 at : wanted) {
            const kernels::Frame &frame = frame_of(at);
            if (frame.partition.begin != partition) {
                partition = frame.partition.begin;
                function.reset();
            }
            const NullableDatum result = function.at(frame, rows);
            values[at] = result.value;
            nulls[at] = result.isnull;
        }
        partition_ = partition;
        if constexpr (is_copied)
            function_ = function;
    }

    Function function_;
    Vector<Argument *> arguments_;
    ValueType result_type_;
    Reading reading_;
    AnyRows rows_{};
    ArrayRows arrays_{};
    bool all_arrays_ = false;
    int64 partition_ = -1;
};

// For a function of the call's own arguments.
template <typename Function>
Evaluator *make_row_function(Function function, const CallSite &site, RowFunctionOptions options) {
    Vector<Argument *> arguments;
    for (Expr *expression : each<Expr>(site.call->args))
        arguments.push_back(site.arguments.find(expression));
    return make<RowFunction<Function>>(std::move(function), arguments, site.call->wintype, options);
}

} // namespace feature_ext::window
