#include "journeys/engine/values.h"

extern "C" {
#include <catalog/pg_collation.h>
#include <utils/formatting.h>
}

namespace feature_ext::journeys {

const text *ValueDictionary::copy(std::string_view bytes) {
    auto *copy = reinterpret_cast<text *>(arena_.allocate(VARHDRSZ + bytes.size() + 1));
    SET_VARSIZE(copy, VARHDRSZ + bytes.size());
    *std::ranges::copy(bytes, VARDATA(copy)).out = '\0';
    return copy;
}

ValueId ValueDictionary::add(std::string_view bytes) {
    if (bytes.empty())
        return no_value;
    auto &slot = ids_.find_or_add(bytes);
    if (slot.value == no_value) {
        slot.value = static_cast<ValueId>(texts_.size());
        texts_.push_back(copy(bytes));
        slot.key = bytes_of(slot.value);
    }
    return slot.value;
}

ValueId ValueDictionary::lower_case(ValueId id) {
    return lower_cases_.get(id, [&] {
        char *lower = str_tolower(string_of(id), bytes_of(id).size(), DEFAULT_COLLATION_OID);
        const ValueId result = add(lower);
        pfree(lower);
        return result;
    });
}

Amount ValueDictionary::number_of(ValueId id) {
    return numbers_.get(id, [&] {
        const MemoryScope scope(memory_);
        return Amount::parse(bytes_of(id));
    });
}

} // namespace feature_ext::journeys
