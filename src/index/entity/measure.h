// A measure reduces an entity's rows to summaries, which can be combined in any order. Each Piece caches its
// summary, so a request need not read the piece again.
#pragma once

#include "engine/expression/expression.h"
#include "engine/sort/sort_key.h"
#include "index/entity/entity_reader.h"

namespace feature_ext::index {

struct MeasureDefinition {
    enum class Kind { count, integer_sum, float_sum, numeric_sum, extreme, frequencies };

    Kind kind;
    // Immutable expressions, in which a Var names a column of the index by its varattno.
    Node *value;
    List *conditions;
    Oid sort_operator = InvalidOid; // for an extreme: the operator that sorts it first
    Oid collation = InvalidOid;     // for that operator

    bool operator==(const MeasureDefinition &other) const {
        return kind == other.kind && sort_operator == other.sort_operator && collation == other.collation &&
               equal(value, other.value) && equal(conditions, other.conditions);
    }
    Bitmapset *columns() const;
};

struct Summary {
    struct Frequency {
        Code code;
        uint32 rows;
    };

    int64 count = 0; // of the values that are not NULL
    int128 integer_sum = 0;
    Datum value = 0; // a float or numeric sum, or the extreme
    std::span<const Frequency> frequencies = {};
};

class Measure {
public:
    // The object keeps its data in the current memory context. No two measures of a reader have the same
    // `number`.
    Measure(const MeasureDefinition &definition, size_t number, engine::ExpressionContext &context);

    // of_slice() and of_value() allocate in the current memory context. The summary of a whole piece is
    // cached in the piece, if `may_keep()` allows that.
    Summary of_slice(EntityReader &reader, const PieceSlice &slice, FunctionRef<bool()> may_keep);
    Summary of_value(NullableDatum value);

    // Returns the extreme or the sum of all the summaries. A sum is a numeric, unless the values are floats.
    NullableDatum combine(std::span<const Summary> summaries) const;
    // Visits each distinct value of a measure of frequencies, NULL included, with its number of rows. Values
    // are the same only if their bytes are.
    void for_each_value(std::span<const Summary> summaries, FunctionRef<void(NullableDatum, int64)> visit);

private:
    using Kind = MeasureDefinition::Kind;

    void add(Summary &summary, const Column &values, engine::Selection rows);
    void merge(Summary &summary, const Summary &later) const;
    void tally(Code code, int64 rows);
    Summary finish(Summary summary);

    Kind kind_;
    size_t number_;
    ValueType type_;
    const Bitmapset *columns_;
    engine::Filter filter_;
    engine::ExpressionList value_;
    std::optional<engine::SortKey> order_;
    MemoryContext scratch_ = new_context(CurrentMemoryContext, "event index summary");

    Dictionary *dictionary_ = nullptr;
    Vector<int64> tallies_; // by code, and all 0 between calls
    Vector<Code> tallied_;
};

} // namespace feature_ext::index
