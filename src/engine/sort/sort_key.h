// One sort key of a window or an as-of join, with fast comparisons for common types.
#pragma once

#include "engine/vector/batch.h"

extern "C" {
#include <storage/itemptr.h>
#include <utils/sortsupport.h>
}

namespace feature_ext::engine {

class SortKey {
public:
    SortKey(int column, const ValueType &type, Oid sort_operator, bool nulls_first);

    int column() const { return column_; }
    const ValueType &type() const { return type_; }
    Oid sort_operator() const { return sort_operator_; }
    bool nulls_first() const { return support_->ssup_nulls_first; }
    bool descending() const { return support_->ssup_reverse; }

    // Whether rank() can map values to integers that sort in the same way. It can for integers, floats, times
    // and ctids under their usual operators.
    bool has_ranks() const { return kind_ != Kind::other; }

    int64 rank(Datum value) const {
        const int64 ascending = kind_ == Kind::integer    ? type_.widen(value)
                                : kind_ == Kind::floating ? float_rank(value)
                                                          : ctid_rank(value);
        return ascending ^ flip_;
    }

    int compare(NullableDatum a, NullableDatum b) const {
        if (!has_ranks() || a.isnull || b.isnull)
            return ApplySortComparator(a.value, a.isnull, b.value, b.isnull, support_);
        const int64 left = rank(a.value);
        const int64 right = rank(b.value);
        return static_cast<int>(left > right) - static_cast<int>(left < right);
    }

private:
    enum class Kind { integer, floating, ctid, other };

    static int64 ctid_rank(Datum value) {
        const auto *ctid = reinterpret_cast<const ItemPointerData *>(DatumGetPointer(value));
        return int64{ItemPointerGetBlockNumberNoCheck(ctid)} << 16 | ItemPointerGetOffsetNumberNoCheck(ctid);
    }

    int64 float_rank(Datum value) const {
        // Adding zero turns minus zero into zero.
        const double number = (type_.length == 4 ? DatumGetFloat4(value) : DatumGetFloat8(value)) + 0.0;
        const auto bits = std::bit_cast<int64>(number);
        return std::isnan(number) ? PG_INT64_MAX : bits ^ ((bits >> 63) & PG_INT64_MAX);
    }

    int column_;
    ValueType type_;
    Oid sort_operator_;
    SortSupport support_;
    Kind kind_;
    int64 flip_;
};

// Compares two rows of a batch by several keys.
inline int compare_rows(const Batch &batch, std::span<const SortKey> keys, int64 a, int64 b) {
    for (const SortKey &key : keys) {
        const Column &column = batch.columns[key.column()];
        if (const int order = key.compare(column[a], column[b]); order != 0)
            return order;
    }
    return 0;
}

} // namespace feature_ext::engine
