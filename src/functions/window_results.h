// Builds the results of window functions in the current memory context.
#pragma once

#include "pg/postgres.h"

extern "C" {
#include <access/htup_details.h>
#include <funcapi.h>
#include <utils/datum.h>
#include <utils/lsyscache.h>
#include <utils/typcache.h>
}

namespace feature_ext {

// A result that is one of the arguments' values.
class CopiedResult {
public:
    explicit CopiedResult(const WindowFunc *call) { get_typlenbyval(call->wintype, &length_, &by_value_); }

    NullableDatum of(NullableDatum value) const {
        return value.isnull || by_value_ ? value : not_null(datumCopy(value.value, false, length_));
    }

private:
    int16 length_ = 0;
    bool by_value_ = false;
};

template <int field_count>
class CompositeResult {
public:
    explicit CompositeResult(const WindowFunc *call) : type_(lookup_rowtype_tupdesc_copy(call->wintype, -1)) {
        if (type_->natts != field_count)
            elog(ERROR, "result type of %s has been altered", get_func_name(call->winfnoid));
    }

    Oid type_of(int field) const { return TupleDescAttr(type_, field)->atttypid; }

    NullableDatum of(const std::array<NullableDatum, field_count> &fields) const {
        std::array<Datum, field_count> values{};
        std::array<bool, field_count> nulls{};
        for (int field = 0; field < field_count; ++field) {
            values[field] = fields[field].value;
            nulls[field] = fields[field].isnull;
        }
        return not_null(HeapTupleGetDatum(heap_form_tuple(type_, values.data(), nulls.data())));
    }

private:
    TupleDesc type_;
};

} // namespace feature_ext
