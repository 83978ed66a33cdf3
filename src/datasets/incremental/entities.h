// A set of entities, and the query that computes only their rows.
#pragma once

#include "datasets/incremental/separation.h"
#include "pg/values.h"

namespace feature_ext::datasets {

class Entities {
public:
    explicit Entities(Oid key_type) : type_(ValueType::of(key_type)) {}

    // Copies the entity, which must not be in the set yet.
    void add(NullableDatum entity);

    int64 count() const { return std::ssize(values_) + (has_null_ ? 1 : 0); }
    size_t bytes() const { return bytes_; }

    // "The key is one of them", in a form that an index can serve, and a scan can test by hashing.
    Node *condition_on(const Node *key) const;

private:
    ValueType type_;
    Vector<Datum> values_;
    bool has_null_ = false;
    size_t bytes_ = 0;
};

// Changes the separation's query in place, so that it gives only the rows of these entities.
Query *restrict_to_entities(const Separation &separation, const Entities &entities);

} // namespace feature_ext::datasets
