// A global variable that has a value for a while, and gets its old one back even after an error.
#pragma once

#include "pg/postgres.h"

#include <type_traits>
#include <utility>

namespace feature_ext {

template <typename T, typename Work>
void with_value(T &variable, std::type_identity_t<T> value, const Work &work) {
    const volatile T old = std::exchange(variable, value);
    PG_TRY();
    { work(); }
    PG_FINALLY();
    { variable = old; }
    PG_END_TRY();
}

} // namespace feature_ext
