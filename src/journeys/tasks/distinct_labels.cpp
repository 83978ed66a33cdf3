// The aggregate feature_ext.count_distinct_labels, which combines the cells of a distinct count. Unnesting
// and sorting their values in SQL would take several times as long as the rest of the report.
#include "functions/aggregates/aggregate.h"
#include "journeys/engine/values.h"

extern "C" {
#include <utils/array.h>
}

namespace feature_ext::journeys {
namespace {

// A table may have very many rows with few values each, for which a ValueDictionary would be too large.
using LabelSet = kernels::KeyMap<TextKeys, bool>;

LabelSet *state_argument(FunctionCallInfo fcinfo) {
    return PG_ARGISNULL(0) ? nullptr : reinterpret_cast<LabelSet *>(PG_GETARG_POINTER(0));
}

void add_labels(LabelSet &seen, ArrayType *labels, MemoryContext memory) {
    ArrayIterator iterator = array_create_iterator(labels, 0, nullptr);
    for (NullableDatum label{}; array_iterate(iterator, &label.value, &label.isnull);) {
        CHECK_FOR_INTERRUPTS();
        if (label.isnull)
            continue;
        const text *value = DatumGetTextPP(label.value);
        auto &slot = seen.find_or_add({VARDATA_ANY(value), VARSIZE_ANY_EXHDR(value)});
        if (!std::exchange(slot.value, true)) {
            char *copy = make_array<char>(memory, slot.key.size());
            std::ranges::copy(slot.key, copy);
            slot.key = {copy, slot.key.size()};
        }
    }
}

} // namespace
} // namespace feature_ext::journeys

SQL_FUNCTION(feature_ext_count_distinct_labels_add) {
    using namespace feature_ext;
    MemoryContext memory = aggregates::aggregate_context(fcinfo);
    journeys::LabelSet *seen = journeys::state_argument(fcinfo);
    if (seen == nullptr) {
        const MemoryScope scope(memory);
        seen = make<journeys::LabelSet>(journeys::text_keys);
    }
    if (!PG_ARGISNULL(1))
        journeys::add_labels(*seen, PG_GETARG_ARRAYTYPE_P(1), memory);
    PG_RETURN_POINTER(seen);
}

SQL_FUNCTION(feature_ext_count_distinct_labels_final) {
    const auto *seen = feature_ext::journeys::state_argument(fcinfo);
    PG_RETURN_INT64(seen == nullptr ? 0 : seen->size());
}
