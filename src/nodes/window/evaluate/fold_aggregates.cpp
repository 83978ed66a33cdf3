// PostgreSQL's count, sum, avg, min, max and variances, in amortised constant time a row for any frame.
// Those with numeric results are not here: their own inverse functions are exact and as fast.
#include "engine/sort/sort_key.h"
#include "kernels/folds.h"
#include "kernels/frame_fold.h"
#include "nodes/window/evaluate/row_function.h"
#include "pg/number_datums.h"

extern "C" {
#include <access/transam.h>
#include <catalog/pg_aggregate.h>
#include <nodes/makefuncs.h>
#include <utils/fmgroids.h>
#include <utils/syscache.h>
}

namespace feature_ext::window {
namespace {

using kernels::Frame;

// Each struct below describes one aggregate. It names a Fold, lifts a value that is not NULL into the Fold's
// State, and finishes a State into the result.
struct Count {
    using Fold = kernels::Sum<int64>;
    static Fold::State lift(Datum /*value*/) { return Fold::of(0); }
    static NullableDatum finish(Fold::State state) { return not_null(Int64GetDatum(state.count)); }
};

template <typename InputPaths, typename Total>
struct Sum {
    using Fold = kernels::Sum<Total>;
    static auto lift(Datum value) { return Fold::of(number_in<InputPaths>(value)); }
    static NullableDatum finish(typename Fold::State state) {
        return {datum_of(state.total), state.count == 0};
    }
};

template <typename InputPaths>
struct Average : Sum<InputPaths, double> {
    static NullableDatum finish(kernels::Sum<double>::State state) {
        // PostgreSQL's total starts at zero, not minus zero.
        return {datum_of((state.total + 0.0) / static_cast<double>(state.count)), state.count == 0};
    }
};

template <typename Number, bool greatest>
struct Extreme {
    using Fold = kernels::Extreme<Number, greatest>;
    static auto lift(Datum value) { return Fold::of(number_in<Number>(value)); }
    static NullableDatum finish(typename Fold::State state) {
        return {datum_of(state.value), state.count == 0};
    }
};

template <typename InputPaths>
struct Variance {
    using Fold = kernels::Moments;
    static auto lift(Datum value) { return Fold::of(number_in<InputPaths>(value)); }

    NullableDatum finish(Fold::State state) const {
        const double divisor = state.count - (of_sample ? 1 : 0);
        if (divisor <= 0)
            return null_datum;
        const double variance = state.squared_deviations / divisor;
        return not_null(datum_of(as_deviation ? std::sqrt(variance) : variance));
    }

    bool of_sample;
    bool as_deviation;
};

template <typename Aggregate, template <typename> typename Folder>
class FoldFunction {
public:
    explicit FoldFunction(Aggregate aggregate) : aggregate_(aggregate) {}

    void reset() { fold_.reset(); }

    template <typename Rows>
    [[gnu::always_inline]] NullableDatum at(const Frame &frame, Rows &rows) {
        return aggregate_.finish(fold_.over(frame, [&rows](int64 row) {
            const NullableDatum value = rows.argument(0, row);
            return value.isnull ? typename Aggregate::Fold::State{} : Aggregate::lift(value.value);
        }));
    }

private:
    [[no_unique_address]] Aggregate aggregate_;
    Folder<typename Aggregate::Fold> fold_;
};

// min and max of any sortable type. The state is the winning row, so that no value is copied.
class SortedExtreme {
public:
    // `key` sorts the winner first.
    SortedExtreme(const SortKey &key, bool first_wins_tie)
        : comparator_(make<Comparator>(Comparator{key, first_wins_tie})), fold_(Fold{comparator_}) {}

    void reset() { fold_.reset(); }

    template <typename Rows>
    NullableDatum at(const Frame &frame, Rows &rows) {
        comparator_->rows = &rows;
        comparator_->read = [](const void *from, int64 row) {
            return static_cast<const Rows *>(from)->argument(0, row);
        };
        const Fold::State winner = fold_.over(frame, [&rows](int64 row) {
            return rows.argument(0, row).isnull ? Fold::State{} : Fold::State{row};
        });
        return winner.row < 0 ? null_datum : rows.argument(0, winner.row);
    }

private:
    struct Comparator {
        SortKey key;
        bool first_wins_tie;
        const void *rows = nullptr;
        NullableDatum (*read)(const void *rows, int64 row) = nullptr;
    };

    struct Fold {
        struct State {
            int64 row = -1;
        };

        State combine(State earlier, State later) const {
            if (earlier.row < 0 || later.row < 0)
                return {std::max(earlier.row, later.row)};
            const int order = comparator->key.compare(comparator->read(comparator->rows, earlier.row),
                                                      comparator->read(comparator->rows, later.row));
            return order < 0 || (order == 0 && comparator->first_wins_tie) ? earlier : later;
        }

        const Comparator *comparator;
    };

    Comparator *comparator_;
    kernels::FrameFold<Fold> fold_;
};

class FoldChooser {
public:
    explicit FoldChooser(const CallSite &site) : site_(site) {}

    Evaluator *choose() const {
        switch (site_.call->winfnoid) {
        case F_COUNT_:
        case F_COUNT_ANY:
            return folding(Count{});
        case F_SUM_INT2:
            return folding(Sum<int16, int64>{});
        case F_SUM_INT4:
            return folding(Sum<int32, int64>{});
        case F_SUM_FLOAT4:
            return folding(Sum<float, float>{});
        case F_SUM_FLOAT8:
            return folding(Sum<double, double>{});
        case F_AVG_FLOAT4:
            return folding(Average<float>{});
        case F_AVG_FLOAT8:
            return folding(Average<double>{});
        case F_VARIANCE_FLOAT4:
        case F_VARIANCE_FLOAT8:
        case F_VAR_SAMP_FLOAT4:
        case F_VAR_SAMP_FLOAT8:
            return variance(true, false);
        case F_STDDEV_FLOAT4:
        case F_STDDEV_FLOAT8:
        case F_STDDEV_SAMP_FLOAT4:
        case F_STDDEV_SAMP_FLOAT8:
            return variance(true, true);
        case F_VAR_POP_FLOAT4:
        case F_VAR_POP_FLOAT8:
            return variance(false, false);
        case F_STDDEV_POP_FLOAT4:
        case F_STDDEV_POP_FLOAT8:
            return variance(false, true);
        default:
            return extreme();
        }
    }

private:
    template <typename Function>
    Evaluator *evaluating(Function function) const {
        // count(*) counts a constant.
        Expr *value = site_.call->args == NIL ? as_expression(makeBoolConst(true, false)) : site_.argument(0);
        const std::array<Argument *, 1> arguments{
            site_.arguments.find(only_when(site_.call->aggfilter, value))};
        return make<RowFunction<Function>>(
            std::move(function), arguments, site_.call->wintype,
            RowFunctionOptions{site_.frame_options, read_mode_for(site_.frame_options)});
    }

    template <typename Aggregate>
    Evaluator *folding(Aggregate aggregate) const {
        if (only_grows(site_.frame_options))
            return evaluating(FoldFunction<Aggregate, kernels::GrowingFold>(aggregate));
        return evaluating(FoldFunction<Aggregate, kernels::FrameFold>(aggregate));
    }

    Evaluator *variance(bool of_sample, bool as_deviation) const {
        if (exprType(as_node(site_.argument(0))) == FLOAT4OID)
            return folding(Variance<float>{of_sample, as_deviation});
        return folding(Variance<double>{of_sample, as_deviation});
    }

    template <typename Number>
    Evaluator *extreme_of(const SortKey &key) const {
        return key.descending() ? folding(Extreme<Number, true>{}) : folding(Extreme<Number, false>{});
    }

    // Of PostgreSQL's aggregates, min, max, bool_and and bool_or have a sort operator.
    Evaluator *extreme() const {
        const Oid function = site_.call->winfnoid;
        if (function >= FirstGenbkiObjectId)
            return nullptr;
        const Oid sort_operator = GetSysCacheOid1(AGGFNOID, Anum_pg_aggregate_aggsortop, function);
        if (!OidIsValid(sort_operator))
            return nullptr;

        const ValueType type = ValueType::of(site_.call->wintype, site_.call->inputcollid);
        const SortKey key(0, type, sort_operator, false);
        if (!key.has_ranks())
            return evaluating(SortedExtreme(key, function == F_MIN_BPCHAR || function == F_MAX_BPCHAR));
        if (type.oid == FLOAT4OID)
            return extreme_of<float>(key);
        if (type.oid == FLOAT8OID)
            return extreme_of<double>(key);
        return type.length == 2   ? extreme_of<int16>(key)
               : type.length == 4 ? extreme_of<int32>(key)
                                  : extreme_of<int64>(key);
    }

    const CallSite &site_;
};

} // namespace

Evaluator *make_fold_evaluator(const CallSite &site) {
    return FoldChooser(site).choose();
}

} // namespace feature_ext::window
