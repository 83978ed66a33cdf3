#include "serving/known_answers.h"

extern "C" {
#include <lib/stringinfo.h>
#include <utils/builtins.h>
#include <utils/datum.h>
}

namespace feature_ext::serving {

KnownAnswers::KnownAnswers(const Service &service)
    : service_(service), keys_(engine::Equality::of_images(ValueType::of(BYTEAOID)), false) {}

Datum KnownAnswers::key_of(const Part &part, RequestMode mode, std::span<const NullableDatum> fields) const {
    StringInfoData key;
    initStringInfo(&key);
    const auto append = [&key](const void *bytes, size_t size) {
        appendBinaryStringInfo(&key, static_cast<const char *>(bytes), static_cast<int>(size));
    };
    const std::array<int64, 2> header{&part - service_.parts().data(), static_cast<int64>(mode)};
    append(header.data(), sizeof header);
    for (auto value = fields.begin(); const RequestField &field : part.view.fields()) {
        const NullableDatum own = *value++;
        if (!field.is_read && !field.is_key && !field.is_lookup_key)
            continue;
        append(&own.isnull, sizeof own.isnull);
        if (const ValueType type = ValueType::of(field.type); !own.isnull && type.by_value)
            append(&own.value, sizeof own.value);
        else if (!own.isnull)
            append(DatumGetPointer(own.value), type.size_of(own.value));
    }
    return PointerGetDatum(cstring_to_text_with_len(key.data, key.len));
}

void KnownAnswers::answer(const Part &part, RequestMode mode, std::span<const NullableDatum> fields,
                          std::span<NullableDatum> row, FunctionRef<void()> compute) {
    if (part.view.is_volatile())
        return compute();
    const Datum key = key_of(part, mode, fields);
    const bool is_null = false;
    engine::Code code = 0;
    keys_.encode(&key, &is_null, 1, &code);
    features_.resize(keys_.size());
    if (const NullableDatum *known = features_[code]) {
        for (const int position : part.positions)
            row[position] = *known++;
        return;
    }

    compute();
    const MemoryScope scope(memory_);
    auto *kept = make_array<NullableDatum>(memory_, part.positions.size());
    features_[code] = kept;
    for (const int position : part.positions) {
        const auto *column = TupleDescAttr(service_.features(), position);
        *kept++ = row[position].isnull
                      ? null_datum
                      : not_null(datumCopy(row[position].value, column->attbyval, column->attlen));
    }
}

} // namespace feature_ext::serving
