// Sums, extremes and moments as folds (see sliding_fold.h), with PostgreSQL's rules for NaN and overflow.
#pragma once

#include "kernels/host.h"

#include <cmath>
#include <limits>
#include <type_traits>

namespace feature_ext::kernels {

[[noreturn]] inline void fail_float_overflow() {
    fail(Fault::out_of_range, "value out of range: overflow");
}

// Called when a + b is infinite. That is an overflow unless one of them was infinite already.
[[gnu::cold]] inline void check_overflow(double a, double b) {
    if (!std::isinf(a) && !std::isinf(b))
        fail_float_overflow();
}

// An integer Number must be wide enough for any total.
template <typename Number>
struct Sum {
    struct State {
        Number total = -Number{}; // only minus zero leaves every float, itself included, unchanged
        int64_t count = 0;
    };

    static State of(Number value) { return {value, 1}; }

    static State combine(State earlier, State later) {
        const Number total = earlier.total + later.total;
        if constexpr (std::is_floating_point_v<Number>) {
            if (std::isinf(total)) [[unlikely]]
                check_overflow(earlier.total, later.total);
        }
        return {total, earlier.count + later.count};
    }
};

// NaN is greater than every other number, and the later of two equal values wins.
template <typename Number, bool greatest>
struct Extreme {
    static constexpr Number loser() {
        using Limits = std::numeric_limits<Number>;
        if constexpr (std::is_floating_point_v<Number>)
            return greatest ? -Limits::infinity() : Limits::quiet_NaN();
        else
            return greatest ? Limits::min() : Limits::max();
    }

    struct State {
        Number value = loser();
        int64_t count = 0;
    };

    static State of(Number value) { return {value, 1}; }

    static State combine(State earlier, State later) {
        const Number a = earlier.value;
        const Number b = later.value;
        // In this form it compiles to one instruction with no branch to mispredict.
        Number winner = (greatest ? a > b : a < b) ? a : b;
        if constexpr (std::is_floating_point_v<Number>) {
            if (std::isunordered(a, b)) [[unlikely]]
                winner = std::isnan(a) == greatest ? a : b;
        }
        return {winner, earlier.count + later.count};
    }
};

// What a variance needs, merged by the formula of Chan, Golub and LeVeque.
struct Moments {
    struct State {
        double count = 0;
        double total = 0;
        double squared_deviations = 0;
    };

    static State of(double value) {
        return {1, value, std::isfinite(value) ? 0 : std::numeric_limits<double>::quiet_NaN()};
    }

    // By the formula of Youngs and Cramer, which divides once, and rounds and overflows as PostgreSQL does.
    static State add(State state, double value) {
        const double count = state.count + 1;
        const double total = state.total + value;
        if (state.count == 0)
            return of(total);
        const double distance = value * count - total;
        const double deviations = state.squared_deviations + distance * distance / (count * state.count);
        if (std::isinf(total) || std::isinf(deviations)) [[unlikely]] {
            check_overflow(state.total, value);
            return {count, total, std::numeric_limits<double>::quiet_NaN()};
        }
        return {count, total, deviations};
    }

    static State combine(State a, State b) {
        if (a.count == 0)
            return b;
        if (b.count == 0)
            return a;
        const double count = a.count + b.count;
        const double distance = a.total / a.count - b.total / b.count;
        const double deviations =
            a.squared_deviations + b.squared_deviations + distance * distance * (a.count * b.count / count);
        const double total = a.total + b.total;
        if (std::isinf(deviations) || (std::isinf(total) && !std::isnan(deviations)))
            fail_float_overflow();
        return {count, total, deviations};
    }
};

} // namespace feature_ext::kernels
