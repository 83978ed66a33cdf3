// Loops that stand in for PostgreSQL's strict functions. A loop handles the ordinary values, and leaves any
// row that overflows or is otherwise unusual to the function itself, which thus raises all the errors.
#pragma once

#include "engine/expression/node.h"
#include "pg/number_datums.h"

extern "C" {
#include <datatype/timestamp.h>
}

namespace feature_ext::engine {

class Loop {
public:
    // Computes the ordinary rows into `result`. Lists the other rows in `left` and returns them, for the
    // caller to pass to the function itself. It sets the null flags of all rows.
    virtual Selection compute(const Column *arguments, Selection rows, ColumnArrays result,
                              uint16 *left) const = 0;
    // Works as ExpressionNode::select() does. Call it only if selects().
    virtual Selection select(const Column * /*arguments*/, Selection /*rows*/, uint16 * /*passed*/) const {
        pg_unreachable();
    }

    bool selects() const { return selects_; }
    bool can_fail() const { return can_fail_; }
    bool follows_pointers() const { return follows_pointers_; }
    // Declares that the function succeeds on every row that the loop leaves to it.
    Loop *never_fails() {
        can_fail_ = false;
        return this;
    }

protected:
    bool selects_ = false;
    bool can_fail_ = true;
    bool follows_pointers_ = false;
};

// Each of these returns null if it has no loop for the function.
Loop *make_comparison_loop(Oid function, Oid collation);
Loop *make_number_loop(Oid function);
Loop *make_time_loop(Oid function, const List *arguments);

template <typename T>
T from_datum(Datum value) {
    if constexpr (std::is_pointer_v<T>)
        return reinterpret_cast<T>(DatumGetPointer(value));
    else
        return number_in<T>(value);
}

// The result of an operation that may fail to handle its row. PostgreSQL's function then computes that row.
template <typename T>
struct Attempt {
    T value{};
    bool succeeded = false;
};

// A loop that applies `Operation` to each row. The operation takes the arguments from number `first` on, and
// returns a value or an Attempt. Any other arguments must be constants that are not NULL. To avoid a branch,
// the operation is also applied to whatever a by-value column holds where it is NULL.
template <typename Operation, typename... Operands>
class OperationLoop final : public Loop {
public:
    OperationLoop(Operation operation, int first) : operation_(operation), first_(first) {
        can_fail_ = is_attempt;
        follows_pointers_ = by_reference;
        selects_ = std::is_same_v<Result, bool> && !by_reference;
    }

    Selection compute(const Column *arguments, Selection rows, ColumnArrays result,
                      uint16 *left) const override {
        const Inputs inputs(arguments + first_, operation_);
        uint16 *end = left;
        for (const uint16 row : rows) {
            const bool null = inputs.is_null(row);
            const Result outcome = by_reference && null ? Result{} : inputs.apply(row);
            result.nulls[row] = null;
            if constexpr (is_attempt) {
                store(outcome.value, null, result.values[row]);
                if (!outcome.succeeded && !null) [[unlikely]]
                    *end++ = row;
            } else {
                store(outcome, null, result.values[row]);
            }
        }
        return {left, end};
    }

    Selection select(const Column *arguments, Selection rows, uint16 *passed) const override {
        if constexpr (std::is_same_v<Result, bool> && !by_reference) {
            return select_where(rows, passed, [inputs = Inputs(arguments + first_, operation_)](uint16 row) {
                return static_cast<int>(inputs.apply(row)) > static_cast<int>(inputs.is_null(row));
            });
        }
        pg_unreachable();
    }

private:
    using Result = std::invoke_result_t<Operation, Operands...>;
    static constexpr bool is_attempt = !std::is_arithmetic_v<Result>;
    static constexpr bool by_reference = (std::is_pointer_v<Operands> || ...);

    // Local copies of everything that the loop reads, which the compiler can keep in registers.
    struct Inputs {
        Inputs(const Column *operands, Operation operation)
            : first(operands[0]), last(operands[sizeof...(Operands) - 1]), operation(operation) {}

        bool is_null(uint16 row) const {
            return (first.nulls[row] | (sizeof...(Operands) == 2 && last.nulls[row])) != 0;
        }
        Result apply(uint16 row) const { return apply_as<Operands...>(row); }

        template <typename Only>
        Result apply_as(uint16 row) const {
            return operation(from_datum<Only>(first.values[row]));
        }
        template <typename First, typename Last>
        Result apply_as(uint16 row) const {
            return operation(from_datum<First>(first.values[row]), from_datum<Last>(last.values[row]));
        }

        Column first;
        Column last;
        Operation operation;
    };

    template <typename T>
    static void store(T value, bool null, Datum &target) {
        if constexpr (std::is_arithmetic_v<T>)
            target = datum_of(value) & (static_cast<Datum>(null) - 1);
        else
            *from_datum<T *>(target) = value;
    }

    Operation operation_;
    int first_;
};

template <typename... Operands, typename Operation>
Loop *loop_of(Operation operation, int first = 0) {
    return make<OperationLoop<Operation, Operands...>>(operation, first);
}

} // namespace feature_ext::engine
