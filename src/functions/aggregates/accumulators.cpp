// An accumulator for each kind of number. Exact sums subtract the value that leaves; float sums and extremes
// cannot, so a moving one keeps the frame's values.
#include "functions/aggregates/accumulators.h"

#include "kernels/fold_queue.h"
#include "kernels/folds.h"

#include <map>

extern "C" {
#include <utils/builtins.h>
#include <utils/numeric.h>
}

namespace feature_ext::aggregates {
namespace {

class IntegerSum final : public Accumulator {
public:
    explicit IntegerSum(bool mean) : mean_(mean) {}

    void add(Number value) override { total_ += value.integer; }
    void remove(Number value) override { total_ -= value.integer; }

    Number result(int64 rows) override {
        if (mean_)
            return Number::of_float(static_cast<double>(total_) / static_cast<double>(rows));
        if (total_ < PG_INT64_MIN || total_ > PG_INT64_MAX)
            kernels::fail(kernels::Fault::out_of_range, "bigint out of range");
        return Number::of_integer(static_cast<int64>(total_));
    }

    void write(StringInfo out) override {
        pq_sendint64(out, static_cast<uint64>(total_ >> 64));
        pq_sendint64(out, static_cast<uint64>(total_));
    }

    void absorb(StringInfo in) override {
        const int128 high = static_cast<int128>(pq_getmsgint64(in)) << 64;
        if (__builtin_add_overflow(total_, high | static_cast<uint64>(pq_getmsgint64(in)), &total_))
            fail_corrupt_state();
    }

private:
    int128 total_ = 0;
    bool mean_;
};

template <bool moving>
class FloatSum final : public Accumulator {
public:
    FloatSum(bool mean, Number::Kind kind) : mean_(mean), kind_(kind) {}

    void add(Number value) override { fold_.push(value.floating); }
    void remove(Number /*value*/) override { fold_.pop(); }

    Number result(int64 rows) override {
        const double total = fold_.state().total;
        if (mean_)
            return Number::of_float(total / static_cast<double>(rows));
        if (kind_ == Number::Kind::single)
            return Number::of_float(DatumGetFloat4(DirectFunctionCall1(dtof, Float8GetDatum(total))), kind_);
        return Number::of_float(total);
    }

    void write(StringInfo out) override { pq_sendfloat8(out, fold_.state().total); }
    void absorb(StringInfo in) override { fold_.push(pq_getmsgfloat8(in)); }

private:
    kernels::AggregateFold<kernels::Sum<double>, double, moving> fold_;
    bool mean_;
    Number::Kind kind_;
};

// Value is int64 or double.
template <typename Value, bool greatest, bool moving>
class Extreme final : public Accumulator {
public:
    explicit Extreme(Number::Kind kind) : kind_(kind) {}

    void add(Number value) override {
        if constexpr (std::is_integral_v<Value>)
            fold_.push(value.integer);
        else
            fold_.push(value.floating);
    }

    void remove(Number /*value*/) override { fold_.pop(); }

    Number result(int64 /*rows*/) override {
        if constexpr (std::is_integral_v<Value>)
            return Number::of_integer(fold_.state().value);
        else
            return Number::of_float(fold_.state().value, kind_);
    }

    void write(StringInfo out) override { pq_sendint64(out, std::bit_cast<uint64>(fold_.state().value)); }
    void absorb(StringInfo in) override { fold_.push(std::bit_cast<Value>(pq_getmsgint64(in))); }

private:
    kernels::AggregateFold<kernels::Extreme<Value, greatest>, Value, moving> fold_;
    Number::Kind kind_;
};

// Accumulators of numerics. A partial state is one numeric that stands for all the values.
class DecimalAccumulator : public Accumulator {
public:
    explicit DecimalAccumulator(bool mean) : mean_(mean) {}

    Number result(int64 rows) final {
        if (!mean_)
            return Number::of_decimal(folded());
        // A quotient has at least the divisor's scale, however large it is.
        const Datum divisor = DirectFunctionCall2(numeric_round, NumericGetDatum(int64_to_numeric(rows)),
                                                  Int32GetDatum(printed_decimals));
        return Number::of_decimal(DirectFunctionCall2(numeric_div, folded(), divisor));
    }

    void write(StringInfo out) final { write_numeric(out, folded()); }
    void absorb(StringInfo in) final { add(Number::of_decimal(receive_numeric(in))); }

protected:
    virtual Datum folded() = 0;

    Datum keep(Datum value) const { return copy_numeric(value, context_); }

    static void discard(Datum kept) {
        if (kept != 0)
            pfree(DatumGetPointer(kept));
    }

    // `kept` is 0 before the first value.
    void fold_into(Datum &kept, PGFunction step, Datum value) const {
        const Datum next = kept == 0 ? value : DirectFunctionCall2(step, kept, value);
        if (next != kept)
            discard(std::exchange(kept, keep(next)));
    }

private:
    MemoryContext context_ = CurrentMemoryContext;
    bool mean_;
};

class RunningDecimal final : public DecimalAccumulator {
public:
    RunningDecimal(bool mean, PGFunction step) : DecimalAccumulator(mean), step_(step) {}
    ~RunningDecimal() override { discard(folded_); }

    void add(Number value) override { fold_into(folded_, step_, value.decimal); }
    void remove(Number /*value*/) override { kernels::fail_unknown_row(); }

private:
    Datum folded() override { return folded_; }

    PGFunction step_;
    Datum folded_ = 0;
};

// Subtraction undoes neither NaN, nor an infinity, nor a value's effect on the sum's scale. So values are
// also counted by their shape: the scale, or a negative code for those three.
class MovingDecimalSum final : public DecimalAccumulator {
public:
    using DecimalAccumulator::DecimalAccumulator;
    ~MovingDecimalSum() override { discard(finite_total_); }

    void add(Number value) override {
        const int shape = shape_of(value.decimal);
        ++shapes_[shape];
        if (shape >= 0)
            fold_into(finite_total_, numeric_add, value.decimal);
    }

    void remove(Number value) override {
        const int shape = shape_of(value.decimal);
        const auto found = shapes_.find(shape);
        if (found == shapes_.end())
            kernels::fail_unknown_row();
        if (--found->second == 0)
            shapes_.erase(found);
        if (shape >= 0)
            fold_into(finite_total_, numeric_sub, value.decimal);
    }

private:
    static constexpr std::array<double, 3> specials{NAN, INFINITY, -INFINITY}; // shapes -1, -2 and -3

    static int scale_of(Datum finite) { return DatumGetInt32(DirectFunctionCall1(numeric_scale, finite)); }

    static int shape_of(Datum value) {
        if (numeric_is_nan(DatumGetNumeric(value)))
            return -1;
        if (numeric_is_inf(DatumGetNumeric(value)))
            return Number::of_decimal(value).to_double() > 0 ? -2 : -3;
        return scale_of(value);
    }

    Datum folded() override {
        double special = 0;
        for (auto at = shapes_.begin(); at != shapes_.end() && at->first < 0; ++at)
            special += specials.at(-1 - at->first);
        if (special != 0)
            return DirectFunctionCall1(float8_numeric, Float8GetDatum(special));
        const int scale = shapes_.rbegin()->first;
        return scale == scale_of(finite_total_)
                   ? finite_total_
                   : DirectFunctionCall2(numeric_trunc, finite_total_, Int32GetDatum(scale));
    }

    Datum finite_total_ = 0;
    std::map<int, int64, std::less<>, kernels::Allocator<std::pair<const int, int64>>> shapes_;
};

// `choose` returns one of its two arguments, so the fold allocates nothing.
template <PGFunction choose>
class MovingDecimalExtreme final : public DecimalAccumulator {
public:
    MovingDecimalExtreme() : DecimalAccumulator(false) {}
    ~MovingDecimalExtreme() override {
        while (values_.size() > 0)
            discard(values_.pop());
    }

    void add(Number value) override { values_.push(keep(value.decimal)); }
    void remove(Number /*value*/) override { discard(values_.pop()); }

private:
    struct Choice {
        using State = Datum;
        static State of(Datum value) { return value; }
        static State combine(State earlier, State later) {
            return earlier == 0 || later == 0 ? earlier | later : DirectFunctionCall2(choose, earlier, later);
        }
    };

    Datum folded() override { return values_.state(); }

    kernels::FoldQueue<Choice, Datum> values_;
};

template <bool moving>
Accumulator *make_sum(bool mean, Number::Kind kind) {
    if (kind == Number::Kind::integer)
        return make<IntegerSum>(mean);
    if (kind != Number::Kind::decimal)
        return make<FloatSum<moving>>(mean, kind);
    if (moving)
        return make<MovingDecimalSum>(mean);
    return make<RunningDecimal>(mean, numeric_add);
}

template <bool greatest, bool moving>
Accumulator *make_extreme(Number::Kind kind) {
    constexpr PGFunction choose = greatest ? numeric_larger : numeric_smaller;
    if (kind == Number::Kind::integer)
        return make<Extreme<int64, greatest, moving>>(kind);
    if (kind != Number::Kind::decimal)
        return make<Extreme<double, greatest, moving>>(kind);
    if (moving)
        return make<MovingDecimalExtreme<choose>>();
    return make<RunningDecimal>(false, choose);
}

} // namespace

Accumulator *make_accumulator(Measure measure, Number::Kind kind, bool moving) {
    switch (measure) {
    case Measure::count:
        return nullptr;
    case Measure::min:
        return moving ? make_extreme<false, true>(kind) : make_extreme<false, false>(kind);
    case Measure::max:
        return moving ? make_extreme<true, true>(kind) : make_extreme<true, false>(kind);
    default:
        const bool mean = measure != Measure::sum;
        return moving ? make_sum<true>(mean, kind) : make_sum<false>(mean, kind);
    }
}

} // namespace feature_ext::aggregates
