// The values of one column for the rows of a batch.
#pragma once

#include "engine/vector/dictionary.h"

namespace feature_ext::engine {

// A column whose values are read from disk or computed on demand. A by-reference value outlasts the next
// three reads.
class ValueSource {
public:
    virtual NullableDatum read(int64 row) = 0;
};

// A column has either arrays or a ValueSource. Hot loops copy this struct into a local, so that it stays in
// registers.
struct Column {
    const Datum *values = nullptr;
    const bool *nulls = nullptr;
    ValueSource *source = nullptr; // instead of the arrays

    // These are set if the values came from a dictionary. `codes` then has each row's code.
    const Code *codes = nullptr;
    const Dictionary *dictionary = nullptr;

    NullableDatum operator[](int64 row) const {
        if (source != nullptr) [[unlikely]]
            return source->read(row);
        return {values[row], nulls[row]};
    }

    // The same arrays, with `row` as their first row.
    Column from(int64 row) const {
        Assert(source == nullptr);
        return {values + row, nulls + row, nullptr, codes != nullptr ? codes + row : nullptr, dictionary};
    }
};

// The arrays of a column that is being made.
struct ColumnArrays {
    ColumnArrays(MemoryContext memory, int64 rows)
        : values(make_array<Datum>(memory, rows)), nulls(make_array<bool>(memory, rows)) {}

    void set(int64 row, NullableDatum value) const {
        values[row] = value.value;
        nulls[row] = value.isnull;
    }
    void fill(int64 rows, NullableDatum value) const {
        std::fill_n(values, rows, value.value);
        std::fill_n(nulls, rows, value.isnull);
    }
    Column column() const { return {values, nulls}; }

    Datum *values;
    bool *nulls;
};

} // namespace feature_ext::engine
