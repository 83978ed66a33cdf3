// Makes an Evaluator of a class that computes one row at a time, such as those of
// functions/window_functions.h. The class is a template argument, so that its at() is inlined into the loops
// here.
#pragma once

#include "nodes/window/evaluate/evaluator.h"
#include "pg/expressions.h"

extern "C" {
#include <utils/datum.h>
}

namespace feature_ext::window {

struct RowFunctionOptions {
    int frame_options;
    ReadMode read_mode;
    bool needs_every_row = false;
};

template <typename Function>
class RowFunction final : public Evaluator {
public:
    RowFunction(Function function, std::span<Argument *const> arguments, Oid result_type,
                RowFunctionOptions options)
        : Evaluator(options.frame_options, options.needs_every_row), function_(std::move(function)),
          arguments_(arguments.begin(), arguments.end()), result_type_(ValueType::of(result_type)),
          read_mode_(options.read_mode) {
        if (arguments.size() > most_arguments)
            elog(ERROR, "too many arguments for a window function");
    }

    void begin(const Batch &batch) override {
        partition_ = -1;
        all_arrays_ = true;
        for (Column *column = rows_.columns.data(); Argument * argument : arguments_) {
            *column = argument->column(batch, read_mode_);
            all_arrays_ = (column++)->source == nullptr && all_arrays_;
        }
        runs_ = all_arrays_ && is_running(frame_options()) && batch.evaluates_each_row_once;
        if (!all_arrays_)
            return;
        for (size_t number = 0; number < arguments_.size(); ++number)
            arrays_.columns[number] = {rows_.columns[number].values, rows_.columns[number].nulls};
    }

    void evaluate(const kernels::Frame *frames, Selection wanted, Datum *values, bool *nulls) override {
        if (runs_ && is_unbroken(wanted))
            return evaluate_running(frames, wanted, values, nulls);
        if (all_arrays_)
            return evaluate_each(arrays_, frames, wanted, values, nulls);
        evaluate_each(rows_, frames, wanted, values, nulls);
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

    static bool is_unbroken(Selection wanted) {
        return wanted.size() > 1 && size_t{wanted.back()} - wanted.front() + 1 == wanted.size();
    }

    // A function that is small enough is copied for the loop, so that it stays in registers.
    template <typename Loop>
    [[gnu::always_inline]] void with_function(const Loop &loop) {
        if constexpr (std::is_trivially_copyable_v<Function> && sizeof(Function) <= 64) {
            Function function = function_;
            loop(function);
            function_ = function;
        } else {
            loop(function_);
        }
    }

    void enter(const kernels::Span &partition, Function &function) {
        if (partition.begin != partition_) {
            partition_ = partition.begin;
            function.reset();
        }
    }

    template <typename Rows>
    void evaluate_each(Rows rows, const kernels::Frame *frames, Selection wanted, Datum *values,
                       bool *nulls) {
        with_function([&](Function & function) __attribute__((always_inline)) {
            for (const uint16 at : wanted) {
                enter(frames[at].partition, function);
                const NullableDatum result = function.at(frames[at], rows);
                values[at] = result.value;
                nulls[at] = result.isnull;
            }
        });
    }

    // The loop for a running frame, which is the commonest. Spelling the frame out lets the compiler drop the
    // code that only other frames need.
    void evaluate_running(const kernels::Frame *frames, Selection wanted, Datum *values, bool *nulls) {
        with_function([&, rows = arrays_ ](Function & function) __attribute__((always_inline)) {
            const int64 first_row = frames[0].row;
            const int64 end = first_row + wanted.back() + 1;
            for (int64 row = first_row + wanted.front(); row < end;) {
                const kernels::Span partition = frames[row - first_row].partition;
                enter(partition, function);
                const int64 stop = std::min(end, partition.end);
                // A function may have a faster loop of its own, run(), which stops at the first row that
                // needs at().
                if constexpr (requires { function.run({}, 0, rows, values, nulls); })
                    row = function.run({row, stop}, partition.begin, rows, values + (row - first_row),
                                       nulls + (row - first_row));
                for (; row < stop; ++row) {
                    const NullableDatum result =
                        function.at({row, partition, {partition.begin, row + 1}, {0, 0}, false}, rows);
                    values[row - first_row] = result.value;
                    nulls[row - first_row] = result.isnull;
                }
            }
        });
    }

    Function function_;
    Vector<Argument *> arguments_;
    ValueType result_type_;
    ReadMode read_mode_;
    AnyRows rows_{};
    ArrayRows arrays_{};
    bool all_arrays_ = false;
    bool runs_ = false;
    int64 partition_ = -1;
};

// Makes a RowFunction whose arguments are those of the call.
template <typename Function>
Evaluator *make_row_function(Function function, const CallSite &site, RowFunctionOptions options) {
    Vector<Argument *> arguments;
    for (Expr *expression : each<Expr>(site.call->args))
        arguments.push_back(site.arguments.find(expression));
    return make<RowFunction<Function>>(std::move(function), arguments, site.call->wintype, options);
}

} // namespace feature_ext::window
