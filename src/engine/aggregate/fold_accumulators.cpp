// Loops for PostgreSQL's count, sum, avg, min, max and variances of integers, floats and times.
#include "engine/aggregate/accumulator.h"
#include "kernels/folds.h"
#include "pg/aggregate_states.h"
#include "pg/number_datums.h"

extern "C" {
#include <access/transam.h>
#include <catalog/pg_aggregate.h>
#include <utils/array.h>
#include <utils/fmgroids.h>
#include <utils/syscache.h>
}

namespace feature_ext::engine {
namespace {

// Each struct below describes one aggregate: its State, add() for one row, and partial() for the state in
// PostgreSQL's form. A branch on NULL would be hard to predict, so a skipped value is replaced by a neutral
// one, which changes nothing.
Datum unless_skipped(Datum value, bool skips, Datum neutral) {
    const Datum mask = static_cast<Datum>(skips) - 1;
    return (value & mask) | (neutral & ~mask);
}

template <typename Fold, typename Input>
typename Fold::State fold_in(typename Fold::State earlier, Datum value, bool skips, Input neutral) {
    auto later = Fold::of(number_in<Input>(unless_skipped(value, skips, datum_of(neutral))));
    later.count = !skips;
    return Fold::combine(earlier, later);
}

template <size_t count>
NullableDatum array_of(std::array<Datum, count> elements, Oid type) {
    return not_null(PointerGetDatum(construct_array(elements.data(), count, type, 8, true, TYPALIGN_DOUBLE)));
}

struct Count {
    using State = int64;
    static State add(State state, Datum /*value*/, bool skips) { return state + (skips ? 0 : 1); }
    static NullableDatum partial(State state) { return not_null(Int64GetDatum(state)); }
};

template <typename Input, typename Total>
struct Sum {
    using State = typename kernels::Sum<Total>::State;
    static State add(State state, Datum value, bool skips) {
        return fold_in<kernels::Sum<Total>, Input>(state, value, skips, -Input{});
    }
    static NullableDatum partial(State state) { return {datum_of(state.total), state.count == 0}; }
};

template <typename Input>
struct IntegerAverage : Sum<Input, int64> {
    static NullableDatum partial(kernels::Sum<int64>::State state) {
        return array_of<2>({Int64GetDatum(state.count), Int64GetDatum(state.total)}, INT8OID);
    }
};

struct BigintSum {
    struct State {
        int128 total = 0; // PostgreSQL's type, which palloc aligns well enough
        int64 count = 0;
    };
    static State add(State state, Datum value, bool skips) {
        return {state.total + DatumGetInt64(unless_skipped(value, skips, 0)), state.count + (skips ? 0 : 1)};
    }
    static NullableDatum partial(State state) {
        return state.count == 0 ? null_datum : not_null(serialize_bigint_sum(state.count, state.total));
    }
};

// Finalize Aggregate lets avg and the variances share one state, so even avg must compute all three moments.
template <typename Input>
struct Moments {
    using State = kernels::Moments::State;
    static State add(State state, Datum value, bool skips) {
        return skips ? state : kernels::Moments::add(state, number_in<Input>(value));
    }
    static NullableDatum partial(State state) {
        return array_of<3>({datum_of(state.count), datum_of(state.total), datum_of(state.squared_deviations)},
                           FLOAT8OID);
    }
};

template <typename Number, bool greatest>
struct Extreme {
    using Fold = kernels::Extreme<Number, greatest>;
    using State = typename Fold::State;
    static State add(State state, Datum value, bool skips) {
        return fold_in<Fold, Number>(state, value, skips, Fold::loser());
    }
    static NullableDatum partial(State state) { return {datum_of(state.value), state.count == 0}; }
};

template <typename Aggregate>
class FoldAccumulator final : public Accumulator {
public:
    explicit FoldAccumulator(const AggregateCall &call) : call_(call) {}

    void grow(size_t groups) override { states_.resize(groups); }

    void add(const GroupedRows &rows) override {
        static constexpr std::array<Datum, block_rows> no_values{};
        std::array<bool, block_rows> buffer;
        const bool *skips = rows.skipped_by(call_, buffer);
        const Datum *values =
            call_.arguments.empty() ? no_values.data() : rows.batch.columns[call_.arguments[0]].values;
        const int64 count = rows.batch.rows;
        State *states = states_.data();
        if (const Code *groups = rows.groups) {
            for (int64 row = 0; row < count; ++row)
                states[groups[row]] = Aggregate::add(states[groups[row]], values[row], skips[row]);
            return;
        }
        State state = states[0];
        for (int64 row = 0; row < count; ++row)
            state = Aggregate::add(state, values[row], skips[row]);
        states[0] = state;
    }

    NullableDatum partial_state(Code group) override { return Aggregate::partial(states_[group]); }

private:
    using State = typename Aggregate::State;

    const AggregateCall &call_;
    Vector<State> states_;
};

using Maker = Accumulator *(*)(const AggregateCall &);

template <typename Aggregate>
Accumulator *make_fold(const AggregateCall &call) {
    return make<FoldAccumulator<Aggregate>>(call);
}

Maker maker_for(const Aggref *call) {
    // A user's aggregate may use the same transition function with another initial state.
    if (call->aggfnoid >= FirstGenbkiObjectId)
        return nullptr;
    switch (GetSysCacheOid1(AGGFNOID, Anum_pg_aggregate_aggtransfn, call->aggfnoid)) {
    case F_INT8INC:
    case F_INT8INC_ANY:
        return make_fold<Count>;
    case F_INT2_SUM:
        return make_fold<Sum<int16, int64>>;
    case F_INT4_SUM:
        return make_fold<Sum<int32, int64>>;
    case F_INT8_AVG_ACCUM:
        return make_fold<BigintSum>;
    case F_FLOAT4PL:
        return make_fold<Sum<float, float>>;
    case F_FLOAT8PL:
        return make_fold<Sum<double, double>>;
    case F_INT2_AVG_ACCUM:
        return make_fold<IntegerAverage<int16>>;
    case F_INT4_AVG_ACCUM:
        return make_fold<IntegerAverage<int32>>;
    case F_FLOAT4_ACCUM:
        return make_fold<Moments<float>>;
    case F_FLOAT8_ACCUM:
        return make_fold<Moments<double>>;
    case F_INT2SMALLER:
        return make_fold<Extreme<int16, false>>;
    case F_INT2LARGER:
        return make_fold<Extreme<int16, true>>;
    case F_INT4SMALLER:
    case F_DATE_SMALLER:
        return make_fold<Extreme<int32, false>>;
    case F_INT4LARGER:
    case F_DATE_LARGER:
        return make_fold<Extreme<int32, true>>;
    case F_INT8SMALLER:
    case F_TIMESTAMP_SMALLER:
    case F_TIMESTAMPTZ_SMALLER:
        return make_fold<Extreme<int64, false>>;
    case F_INT8LARGER:
    case F_TIMESTAMP_LARGER:
    case F_TIMESTAMPTZ_LARGER:
        return make_fold<Extreme<int64, true>>;
    case F_FLOAT4SMALLER:
        return make_fold<Extreme<float, false>>;
    case F_FLOAT4LARGER:
        return make_fold<Extreme<float, true>>;
    case F_FLOAT8SMALLER:
        return make_fold<Extreme<double, false>>;
    case F_FLOAT8LARGER:
        return make_fold<Extreme<double, true>>;
    default:
        return nullptr;
    }
}

} // namespace

const bool *GroupedRows::skipped_by(const AggregateCall &call, std::array<bool, block_rows> &buffer) const {
    static constexpr std::array<bool, block_rows> no_nulls{};
    const bool *nulls = call.arguments.empty() ? no_nulls.data() : batch.columns[call.arguments[0]].nulls;
    if (call.filter < 0)
        return nulls;
    const Column filter = batch.columns[call.filter];
    for (int64 row = 0, count = batch.rows; row < count; ++row)
        buffer[row] = (static_cast<int>(nulls[row]) | static_cast<int>(filter.nulls[row]) |
                       static_cast<int>(!DatumGetBool(filter.values[row]))) != 0;
    return buffer.data();
}

bool has_fold_accumulator(const Aggref *call) {
    return maker_for(call) != nullptr;
}

Accumulator *make_fold_accumulator(const AggregateCall &call) {
    const Maker make_own = maker_for(call.call);
    return make_own != nullptr ? make_own(call) : nullptr;
}

} // namespace feature_ext::engine
