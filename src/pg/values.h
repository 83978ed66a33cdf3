// How values of a type are stored, and compact copies of them.
#pragma once

#include "pg/memory.h"

extern "C" {
#include <access/tupdesc.h>
}

namespace feature_ext {

struct ValueType {
    Oid oid;
    Oid collation;
    int16 length;
    bool by_value;

    static ValueType of(Oid oid, Oid collation = InvalidOid);
    static ValueType of(const FormData_pg_attribute *attribute) {
        return {attribute->atttypid, attribute->attcollation, attribute->attlen, attribute->attbyval};
    }

    // The size in bytes of a value that is passed by reference.
    size_t size_of(Datum value) const {
        if (length == -1)
            return VARSIZE_ANY(DatumGetPointer(value));
        return length > 0 ? length : strlen(DatumGetCString(value)) + 1;
    }

    // Sign-extends a value that is passed by value. PostgreSQL does not promise what the unused high bits of
    // a narrow one hold.
    int64 widen(Datum value) const {
        const int unused = 64 - 8 * length;
        return static_cast<int64>(value << unused) >> unused;
    }
};

Vector<ValueType> types_of(TupleDesc row);
// A tuple descriptor whose columns have no names. A column that was dropped from its table becomes an
// integer.
TupleDesc describe_row(std::span<const ValueType> types);

// Holds copies of values, end to end: palloc would double the size of a short string.
class ValueArena {
public:
    explicit ValueArena(MemoryContext parent) : memory_(new_context(parent, "feature_ext values")) {}

    char *allocate(size_t bytes) {
        bytes = MAXALIGN(bytes);
        used_ += bytes;
        if (bytes > left_) [[unlikely]]
            return allocate_slowly(bytes);
        left_ -= bytes;
        return std::exchange(next_, next_ + bytes);
    }

    // The copy points to no other memory. A value in a TOAST table stays there.
    Datum copy(Datum value, const ValueType &type) {
        if (type.by_value)
            return value;
        if (type.length == -1 && VARATT_IS_EXTERNAL(DatumGetPointer(value))) [[unlikely]]
            return copy_external(value);
        return copy_bytes(DatumGetPointer(value), type.size_of(value));
    }

    size_t used() const { return used_; }
    void reset();

private:
    Datum copy_bytes(const void *bytes, size_t size) {
        return PointerGetDatum(memcpy(allocate(size), bytes, size));
    }
    char *allocate_slowly(size_t bytes);
    Datum copy_external(Datum value);

    MemoryContext memory_;
    char *next_ = nullptr;
    size_t left_ = 0;
    size_t used_ = 0;
};

} // namespace feature_ext
