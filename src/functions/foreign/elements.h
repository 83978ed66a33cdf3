// The elements of one-dimensional arrays.
#pragma once

#include "pg/memory.h"

extern "C" {
#include <utils/array.h>
}

namespace feature_ext {

// Refuses an array of several dimensions, which the other systems would take for an array of arrays.
inline void refuse_matrix(int dimensions) {
    if (dimensions > 1)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED), errmsg("arrays of arrays are not supported"),
                errdetail("The array has %d dimensions.", dimensions));
}

template <typename Visit>
void for_each_element(ArrayType *array, const Visit &visit) {
    refuse_matrix(ARR_NDIM(array));
    ArrayIterator iterator = array_create_iterator(array, 0, nullptr);
    for (NullableDatum element{}; array_iterate(iterator, &element.value, &element.isnull);) {
        CHECK_FOR_INTERRUPTS();
        visit(element);
    }
    array_free_iterator(iterator);
}

// Copies what it is given into the memory context that was current when it was made.
class ArrayBuilder {
public:
    explicit ArrayBuilder(Oid element_type)
        : state_(initArrayResult(element_type, CurrentMemoryContext, false)) {}

    // Appends a copy of the element, and returns the copy.
    NullableDatum add(NullableDatum element) {
        accumArrayResult(state_, element.value, element.isnull, state_->element_type, state_->mcontext);
        return {state_->dvalues[state_->nelems - 1], element.isnull};
    }

    // The array so far. More elements may be added afterwards.
    Datum array() const {
        int lower_bound = 1;
        return makeMdArrayResult(state_, state_->nelems > 0 ? 1 : 0, &state_->nelems, &lower_bound,
                                 CurrentMemoryContext, false);
    }

private:
    ArrayBuildState *state_;
};

} // namespace feature_ext
