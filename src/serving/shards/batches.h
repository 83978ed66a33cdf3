// The requests of one call, divided by the shard of their key.
#pragma once

#include "serving/request_store.h"
#include "serving/service.h"

extern "C" {
#include <utils/array.h>
#include <utils/jsonb.h>
}

namespace feature_ext::serving {

// The requests for one shard.
struct ShardBatch {
    int64 shard;
    const char *key; // the first request's key as text; null if the service has one shard
    Vector<int64> numbers;
    ArrayBuildState *texts; // one for each field of each request, or for each JSON object
};

class ShardBatches {
public:
    explicit ShardBatches(const Service &service) : service_(service) {}

    // Adds the next request to the batch of its key's shard, and returns that batch. The key is ignored if
    // the service has one shard.
    ShardBatch &add(NullableDatum key);

    std::span<const ShardBatch> all() const { return batches_; }
    // For each request, the index of its batch.
    std::span<const int> batch_indexes() const { return batch_indexes_; }

private:
    MemoryContext memory_ = CurrentMemoryContext;
    const Service &service_;
    Vector<ShardBatch> batches_;
    Vector<int> batch_indexes_;
};

// The key of a request that is given as JSON.
NullableDatum key_of(const Service &service, JsonbContainer *object);

// Reads the keys of rows that have certain columns.
class KeyReader {
public:
    KeyReader(const Service &service, TupleDesc columns);

    // The request's key, which stays valid until the next call.
    NullableDatum read(TupleTableSlot *request);

private:
    std::optional<RequestStore> keys_;
    ExprContext *context_ = CreateStandaloneExprContext();
};

// The elements of a text[].
struct Texts {
    explicit Texts(Datum array) {
        deconstruct_array(DatumGetArrayTypeP(array), TEXTOID, -1, false, TYPALIGN_INT, &values, &nulls,
                          &count);
    }

    Datum *values = nullptr;
    bool *nulls = nullptr;
    int count = 0;
};

// Does the work with settings under which values print as text that any session reads back the same.
void with_portable_output(FunctionRef<void()> work);
NullableDatum text_of(NullableDatum value, Oid type);
// `texts` has a text or NULL for each column. Fills the slot, and stores it.
void read_texts(const Datum *texts, const bool *nulls, TupleTableSlot *row);

// The settings that decide what the names and strings in a request mean.
inline constexpr std::array shared_settings{"search_path", "DateStyle", "IntervalStyle"};

} // namespace feature_ext::serving
