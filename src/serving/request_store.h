// The rows that a training set keeps between its steps.
#pragma once

#include "pg/expressions.h"
#include "serving/served_view.h"

extern "C" {
#include <pgtime.h>
#include <utils/tuplestore.h>
}

namespace feature_ext::serving {

// Rows that are written and then read once, and go to disk if they are many.
class RowStore {
public:
    explicit RowStore(TupleDesc columns);

    Tuplestorestate *store() const { return store_; }
    TupleDesc columns() const { return read_->tts_tupleDescriptor; }
    void set(int column, NullableDatum value) const { set_column(written_, column, value); }
    void add() const { tuplestore_putvalues(store_, columns(), written_->tts_values, written_->tts_isnull); }

    bool next() const;
    NullableDatum operator[](int column) const {
        return {read_->tts_values[column], read_->tts_isnull[column]};
    }

    void close() const { tuplestore_end(store_); }

private:
    Tuplestorestate *store_;
    TupleTableSlot *read_;
    TupleTableSlot *written_;
};

// Requests, converted to the types of some fields. A query can read them as the relation `batch_name`, whose
// columns are c1, c2 and so on, and then `number`, which counts from 1.
class RequestStore {
public:
    // `sources` has the column of the input for each field, or Binding::absent. `zone` is the service's.
    RequestStore(std::span<const RequestField> fields, std::span<const int> sources, TupleDesc input,
                 pg_tz *zone);

    // Converts the context's scan tuple to the fields.
    std::span<const NullableDatum> convert(ExprContext *input);
    // As convert(), and also stores the result.
    std::span<const NullableDatum> add(ExprContext *input);

    int64 count() const { return count_; }
    bool has_null(size_t field) const { return bms_is_member(static_cast<int>(field), null_fields_); }
    const RowStore &rows() const { return rows_; }
    QueryEnvironment *environment() const;

private:
    MemoryContext memory_ = CurrentMemoryContext;
    pg_tz *zone_;
    Vector<ExprState *> conversions_; // null for a field that is not given
    Vector<NullableDatum> values_;
    Bitmapset *null_fields_ = nullptr;
    int64 count_ = 0;
    RowStore rows_;
};

// The row type of a RequestStore that has these fields.
TupleDesc request_row_of(std::span<const RequestField> fields);

} // namespace feature_ext::serving
