// median, std, drawdown and ew_avg: statistics of numbers, in double precision.
#include "functions/aggregates/numbers.h"
#include "kernels/fold_queue.h"
#include "kernels/median.h"
#include "kernels/ordered_bits.h"
#include "kernels/series_folds.h"

#include <numeric>

namespace feature_ext::aggregates {
namespace {

struct NumberSetup {
    explicit NumberSetup(const AggregateCall &call) : type(call, 0) {}
    NumberType type;
};

NullableDatum float_result(double value) {
    return not_null(Float8GetDatum(value));
}

class Median final : public State {
public:
    using Setup = NumberSetup;

    explicit Median(const Setup &setup) : type_(setup.type) {}

    void add(RowArguments row) override {
        if (!row[0].isnull)
            values_.add(ordered(row[0].value));
    }

    void remove(RowArguments row) override {
        if (!row[0].isnull)
            values_.remove(ordered(row[0].value));
    }

    NullableDatum result() override {
        if (values_.size() == 0)
            return null_datum;
        const auto [low, high] = values_.middle();
        if (type_.kind() == Number::Kind::integer)
            return float_result(static_cast<double>(static_cast<int128>(low) + high) / 2);
        return float_result(std::midpoint(kernels::from_ordered_bits(low), kernels::from_ordered_bits(high)));
    }

    void write(StringInfo out) override {
        pq_sendint64(out, values_.size());
        values_.for_each([&](int64 value) {
            CHECK_FOR_INTERRUPTS();
            pq_sendint64(out, value);
        });
    }

    void absorb(StringInfo in) override {
        for (int64 left = read_length(in); left > 0; --left) {
            CHECK_FOR_INTERRUPTS();
            values_.add(pq_getmsgint64(in));
        }
    }

private:
    int64 ordered(Datum value) const {
        const Number number = type_.read(value);
        return number.kind == Number::Kind::integer ? number.integer
                                                    : kernels::to_ordered_bits(number.to_double());
    }

    const NumberType &type_;
    kernels::Median values_;
};

// A Statistic names a Fold and its Value, and has see(row), for its other arguments, value_of(number) and
// result(state). This is the base of those that have no other argument.
struct OneArgument {
    using Value = double;
    static void see(RowArguments /*row*/) {}
    static Value value_of(double number) { return number; }
};

struct SampleDeviation : OneArgument {
    using Fold = kernels::Moments;

    static NullableDatum result(Fold::State state) {
        return state.count < 2 ? null_datum
                               : float_result(std::sqrt(state.squared_deviations / (state.count - 1)));
    }
};

struct Drawdown : OneArgument {
    using Fold = kernels::Drawdown;

    static NullableDatum result(Fold::State state) {
        return state.empty() ? null_datum : float_result(state.fall);
    }
};

class ExponentialMean {
public:
    using Fold = kernels::DecayingMean;
    using Value = Fold::Value;

    void see(RowArguments row) {
        if (!alpha_.take(row[1], "ew_avg", "alpha") || row[1].isnull)
            return;
        const double alpha = DatumGetFloat8(row[1].value);
        if (std::isnan(alpha) || alpha < 0 || alpha > 1)
            kernels::fail(kernels::Fault::invalid_argument,
                          "argument alpha of ew_avg must be between 0 and 1");
        decay_ = 1 - alpha;
    }

    Value value_of(double number) const { return {number, decay_}; }

    static NullableDatum result(Fold::State state) {
        return state.empty() ? null_datum : float_result(state.mean());
    }

private:
    ConstantArgument alpha_;
    double decay_ = 1;
};

template <typename Statistic, bool moving>
class Folded final : public State {
public:
    using Setup = NumberSetup;

    explicit Folded(const Setup &setup) : type_(setup.type) {}

    void add(RowArguments row) override {
        statistic_.see(row);
        if (!row[0].isnull)
            fold_.push(statistic_.value_of(type_.read(row[0].value).to_double()));
    }

    void remove(RowArguments row) override {
        if (!row[0].isnull)
            fold_.pop();
    }

    NullableDatum result() override { return Statistic::result(fold_.state()); }

private:
    const NumberType &type_;
    Statistic statistic_;
    kernels::AggregateFold<typename Statistic::Fold, typename Statistic::Value, moving> fold_;
};

template <typename Statistic>
const CallSite *folded_site(const AggregateCall &call) {
    return call.moving ? site_of<Folded<Statistic, true>>(call) : site_of<Folded<Statistic, false>>(call);
}

} // namespace
} // namespace feature_ext::aggregates

using namespace feature_ext::aggregates;

DEFINE_AGGREGATE(median, site_of<Median>(call))
DEFINE_AGGREGATE(std, folded_site<SampleDeviation>(call))
DEFINE_AGGREGATE(drawdown, folded_site<Drawdown>(call))
DEFINE_AGGREGATE(ew_avg, folded_site<ExponentialMean>(call))
