// Loops for arithmetic, rounding and casts of integers and floating-point numbers.
#include "engine/expression/loop.h"

#include <limits>

extern "C" {
#include <utils/fmgroids.h>
}

namespace feature_ext::engine {
namespace {

// Leaves an infinity or a NaN to PostgreSQL's function, which may raise an error for it. The same goes for a
// zero that comes from an underflow.
template <typename Float>
Attempt<Float> checked(Float result, bool may_be_zero = true) {
    return {result, std::isfinite(result) && (may_be_zero || result != 0)};
}

template <typename T>
Attempt<T> add(T a, T b) {
    if constexpr (T sum; std::is_integral_v<T>) {
        const bool overflows = __builtin_add_overflow(a, b, &sum);
        return {sum, !overflows};
    } else {
        return checked(a + b);
    }
}

template <typename T>
Attempt<T> subtract(T a, T b) {
    if constexpr (T difference; std::is_integral_v<T>) {
        const bool overflows = __builtin_sub_overflow(a, b, &difference);
        return {difference, !overflows};
    } else {
        return checked(a - b);
    }
}

template <typename T>
Attempt<T> multiply(T a, T b) {
    if constexpr (T product; std::is_integral_v<T>) {
        const bool overflows = __builtin_mul_overflow(a, b, &product);
        return {product, !overflows};
    } else {
        return checked(a * b, a == 0 || b == 0);
    }
}

// Dividing the least integer by -1 overflows.
template <typename T>
Attempt<T> divide(T a, T b) {
    if constexpr (std::is_integral_v<T>)
        return b == 0 || b == -1 ? Attempt<T>{} : Attempt<T>{static_cast<T>(a / b), true};
    else
        return b == 0 ? Attempt<T>{} : checked(a / b, a == 0);
}

template <typename T>
Loop *remainder_of() {
    return loop_of<T, T>([](T a, T b) {
        return b == 0 || b == -1 ? Attempt<T>{} : Attempt<T>{static_cast<T>(a % b), true};
    });
}

template <typename A, typename B, auto operation>
Loop *arithmetic() {
    return loop_of<A, B>([](A a, B b) { return operation(a, b); });
}

template <typename T>
Loop *negation() {
    if constexpr (std::is_integral_v<T>)
        return loop_of<T>([](T a) { return subtract<T>(0, a); });
    else
        return loop_of<T>([](T a) { return -a; });
}

template <typename T>
Loop *absolute_value() {
    if constexpr (std::is_integral_v<T>)
        return loop_of<T>([](T a) { return multiply<T>(a, a < 0 ? -1 : 1); });
    else
        return loop_of<T>([](T a) { return std::fabs(a); });
}

template <typename From, typename To>
Loop *cast() {
    return loop_of<From>([](From a) {
        if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
            // The least integer is a power of two, and so is exact in any floating-point type.
            constexpr auto least = static_cast<From>(std::numeric_limits<To>::min());
            const From rounded = std::rint(a);
            return rounded >= least && rounded < -least ? Attempt<To>{static_cast<To>(rounded), true}
                                                        : Attempt<To>{};
        } else if constexpr (std::is_floating_point_v<From> && sizeof(To) < sizeof(From)) {
            return checked(static_cast<To>(a), a == 0);
        } else if constexpr (std::is_integral_v<To> && sizeof(To) < sizeof(From)) {
            return Attempt<To>{static_cast<To>(a), static_cast<To>(a) == a};
        } else {
            return static_cast<To>(a);
        }
    });
}

} // namespace

// Operands of two types are first converted to the wider one.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define ARITHMETIC(prefix, A, B)                                                                             \
    case prefix##PL:                                                                                         \
        return arithmetic<A, B, add<std::common_type_t<A, B>>>();                                            \
    case prefix##MI:                                                                                         \
        return arithmetic<A, B, subtract<std::common_type_t<A, B>>>();                                       \
    case prefix##MUL:                                                                                        \
        return arithmetic<A, B, multiply<std::common_type_t<A, B>>>();                                       \
    case prefix##DIV:                                                                                        \
        return arithmetic<A, B, divide<std::common_type_t<A, B>>>()
// NOLINTEND(bugprone-macro-parentheses)

#define SIGNS(name, T)                                                                                       \
    case F_##name##UM:                                                                                       \
        return negation<T>();                                                                                \
    case F_##name##ABS:                                                                                      \
    case F_ABS_##name:                                                                                       \
        return absolute_value<T>()

#define REMAINDER(name, T)                                                                                   \
    case F_##name##MOD:                                                                                      \
    case F_MOD_##name##_##name:                                                                              \
        return remainder_of<T>()

#define CASTS(a, A, b, B)                                                                                    \
    case F_##a##_##b:                                                                                        \
        return cast<B, A>();                                                                                 \
    case F_##b##_##a:                                                                                        \
        return cast<A, B>()

Loop *make_number_loop(Oid function) {
    switch (function) {
        ARITHMETIC(F_INT2, int16, int16);
        ARITHMETIC(F_INT24, int16, int32);
        ARITHMETIC(F_INT28, int16, int64);
        ARITHMETIC(F_INT42, int32, int16);
        ARITHMETIC(F_INT4, int32, int32);
        ARITHMETIC(F_INT48, int32, int64);
        ARITHMETIC(F_INT82, int64, int16);
        ARITHMETIC(F_INT84, int64, int32);
        ARITHMETIC(F_INT8, int64, int64);
        ARITHMETIC(F_FLOAT4, float4, float4);
        ARITHMETIC(F_FLOAT48, float4, float8);
        ARITHMETIC(F_FLOAT84, float8, float4);
        ARITHMETIC(F_FLOAT8, float8, float8);
        SIGNS(INT2, int16);
        SIGNS(INT4, int32);
        SIGNS(INT8, int64);
        SIGNS(FLOAT4, float4);
        SIGNS(FLOAT8, float8);
        REMAINDER(INT2, int16);
        REMAINDER(INT4, int32);
        REMAINDER(INT8, int64);
        CASTS(INT2, int16, INT4, int32);
        CASTS(INT2, int16, INT8, int64);
        CASTS(INT2, int16, FLOAT4, float4);
        CASTS(INT2, int16, FLOAT8, float8);
        CASTS(INT4, int32, INT8, int64);
        CASTS(INT4, int32, FLOAT4, float4);
        CASTS(INT4, int32, FLOAT8, float8);
        CASTS(INT8, int64, FLOAT4, float4);
        CASTS(INT8, int64, FLOAT8, float8);
        CASTS(FLOAT4, float4, FLOAT8, float8);
    case F_INT4_BOOL:
        return cast<bool, int32>();
    case F_BOOL_INT4:
        return loop_of<int32>([](int32 a) { return a != 0; });
    case F_FLOOR_FLOAT8:
        return loop_of<float8>([](float8 a) { return std::floor(a); });
    case F_CEIL_FLOAT8:
    case F_CEILING_FLOAT8:
        return loop_of<float8>([](float8 a) { return std::ceil(a); });
    case F_ROUND_FLOAT8:
        return loop_of<float8>([](float8 a) { return std::rint(a); });
    case F_TRUNC_FLOAT8:
        return loop_of<float8>([](float8 a) { return std::trunc(a); });
    case F_SQRT_FLOAT8:
        return loop_of<float8>([](float8 a) { return a >= 0 ? checked(std::sqrt(a)) : Attempt<float8>{}; });
    default:
        return nullptr;
    }
}

} // namespace feature_ext::engine
