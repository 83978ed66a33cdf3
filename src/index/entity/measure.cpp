#include "index/entity/measure.h"

#include "kernels/folds.h"
#include "pg/expressions.h"

extern "C" {
#include <utils/datum.h>
#include <utils/fmgrprotos.h>
#include <utils/numeric.h>
}

namespace feature_ext::index {
namespace {

Datum add_floats(Datum left, Datum right) {
    using Sum = kernels::Sum<double>;
    return Float8GetDatum(Sum::combine(Sum::of(DatumGetFloat8(left)), Sum::of(DatumGetFloat8(right))).total);
}

Datum as_numeric(int128 number) {
    constexpr int64 base = int64{1} << 62;
    const Datum low = NumericGetDatum(int64_to_numeric(static_cast<int64>(number % base)));
    if (number / base == 0)
        return low;
    const Datum high =
        DirectFunctionCall2(numeric_mul, as_numeric(number / base), NumericGetDatum(int64_to_numeric(base)));
    return DirectFunctionCall2(numeric_add, high, low);
}

} // namespace

Bitmapset *MeasureDefinition::columns() const {
    Bitmapset *columns = nullptr;
    for (const int column : columns_read_by(lcons(value, list_copy(conditions))))
        columns = bms_add_member(columns, column);
    return columns;
}

Measure::Measure(const MeasureDefinition &definition, size_t number, engine::ExpressionContext &context)
    : kind_(definition.kind), number_(number),
      type_(ValueType::of(exprType(definition.value), definition.collation)), columns_(definition.columns()),
      filter_(definition.conditions, context), value_(context) {
    value_.add(as_expression(definition.value));
    if (kind_ == Kind::extreme)
        order_.emplace(0, type_, definition.sort_operator, false);
    if (kind_ == Kind::frequencies)
        dictionary_ = make<Dictionary>(engine::Equality::of_images(type_), false);
}

void Measure::tally(Code code, int64 rows) {
    if (tallies_[code] == 0)
        tallied_.push_back(code);
    tallies_[code] += rows;
}

void Measure::merge(Summary &summary, const Summary &later) const {
    if (later.count == 0)
        return;
    summary.integer_sum += later.integer_sum;
    if (summary.count == 0 ||
        (order_ && order_->compare(not_null(later.value), not_null(summary.value)) <= 0))
        summary.value = later.value;
    else if (kind_ == Kind::float_sum)
        summary.value = add_floats(summary.value, later.value);
    else if (kind_ == Kind::numeric_sum)
        summary.value = DirectFunctionCall2(numeric_add, summary.value, later.value);
    summary.count += later.count;
}

void Measure::add(Summary &summary, const Column &values, engine::Selection rows) {
    if (kind_ == Kind::frequencies) {
        std::array<Datum, engine::block_rows> selected;
        std::array<bool, engine::block_rows> nulls;
        std::array<Code, engine::block_rows> codes;
        for (size_t at = 0; at < rows.size(); ++at) {
            selected[at] = values.values[rows[at]];
            nulls[at] = values.nulls[rows[at]];
        }
        dictionary_->equality().detoast(selected.data(), nulls.data(), static_cast<int>(rows.size()));
        dictionary_->encode(selected.data(), nulls.data(), std::ssize(rows), codes.data());
        tallies_.resize(dictionary_->size());
        for (const Code code : std::span(codes).first(rows.size()))
            tally(code, 1);
        return;
    }

    Summary own;
    if (kind_ == Kind::count || kind_ == Kind::integer_sum) {
        for (const uint16 row : rows) {
            own.count += values.nulls[row] ? 0 : 1;
            own.integer_sum +=
                kind_ == Kind::count || values.nulls[row] ? 0 : type_.widen(values.values[row]);
        }
        return merge(summary, own);
    }
    for (const uint16 row : rows)
        merge(own, {values.nulls[row] ? 0 : 1, 0, values.values[row]});
    // The result may point at one of the batch's values, which do not last.
    own.value = own.count > 0 ? datumCopy(own.value, type_.by_value, type_.length) : 0;
    merge(summary, own);
}

// Moves the summary out of the scratch memory.
Summary Measure::finish(Summary summary) {
    if (summary.value != 0)
        summary.value = datumCopy(summary.value, type_.by_value, type_.length);
    if (!tallied_.empty()) {
        auto *frequencies = make_array<Summary::Frequency>(CurrentMemoryContext, tallied_.size());
        summary.frequencies = {frequencies, tallied_.size()};
        for (const Code code : tallied_)
            *frequencies++ = {code, static_cast<uint32>(std::exchange(tallies_[code], 0))};
        tallied_.clear();
    }
    reset_memory(scratch_);
    return summary;
}

Summary Measure::of_slice(EntityReader &reader, const PieceSlice &slice, FunctionRef<bool()> may_keep) {
    Piece &piece = *slice.piece;
    if (piece.is_whole(slice) && piece.summary(number_) != nullptr)
        return *piece.summary(number_);

    Summary summary;
    reader.read(slice, columns_, [&](const Batch &batch, engine::Selection rows) {
        const MemoryScope scope(scratch_);
        for (rows = rows.empty() ? rows : filter_.select(batch, rows); !rows.empty();) {
            const engine::Selection evaluated = value_.evaluate(batch, rows);
            add(summary, value_.result(0), evaluated);
            rows = rows.subspan(evaluated.size());
        }
    });
    if (!piece.is_whole(slice) || !may_keep())
        return finish(summary);
    const MemoryScope scope(piece.memory());
    return *(piece.summary(number_) = make<Summary>(finish(summary)));
}

Summary Measure::of_value(NullableDatum value) {
    Summary summary;
    add(summary, {&value.value, &value.isnull}, engine::first_rows(1));
    return finish(summary);
}

NullableDatum Measure::combine(std::span<const Summary> summaries) const {
    Summary all;
    for (const Summary &summary : summaries)
        merge(all, summary);
    if (all.count == 0)
        return null_datum;
    return not_null(kind_ == Kind::integer_sum ? as_numeric(all.integer_sum)
                    : kind_ == Kind::count     ? 0
                                               : datumCopy(all.value, type_.by_value, type_.length));
}

void Measure::for_each_value(std::span<const Summary> summaries,
                             FunctionRef<void(NullableDatum, int64)> visit) {
    for (const Summary &summary : summaries) {
        CHECK_FOR_INTERRUPTS();
        for (const auto &[code, rows] : summary.frequencies)
            tally(code, rows);
    }
    for (const Code code : tallied_) {
        CHECK_FOR_INTERRUPTS();
        visit({dictionary_->values()[code], code == Dictionary::null_code}, std::exchange(tallies_[code], 0));
    }
    tallied_.clear();
}

} // namespace feature_ext::index
