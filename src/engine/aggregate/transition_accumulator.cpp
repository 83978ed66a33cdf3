// The accumulator for built-in aggregates that have partial states but no loop in fold_accumulators.cpp. It
// calls their transition and serialization functions row by row.
#include "engine/aggregate/accumulator.h"
#include "pg/aggregate_states.h"
#include "pg/expressions.h"

extern "C" {
#include <access/transam.h>
#include <catalog/pg_aggregate.h>
#include <parser/parse_agg.h>
#include <utils/builtins.h>
#include <utils/fmgroids.h>
#include <utils/syscache.h>
}

namespace feature_ext::engine {
namespace {

struct Definition {
    explicit Definition(Oid aggregate) {
        HeapTuple tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(aggregate));
        if (!HeapTupleIsValid(tuple))
            elog(ERROR, "cache lookup failed for aggregate %u", aggregate);
        const auto *row = reinterpret_cast<Form_pg_aggregate>(GETSTRUCT(tuple));
        transition = row->aggtransfn;
        combine = row->aggcombinefn;
        serialize = row->aggserialfn;
        bool is_null = false;
        const Datum initial = SysCacheGetAttr(AGGFNOID, tuple, Anum_pg_aggregate_agginitval, &is_null);
        initial_state = is_null ? nullptr : TextDatumGetCString(initial);
        ReleaseSysCache(tuple);
    }

    Oid transition;
    Oid combine;
    Oid serialize;
    char *initial_state;
};

class TransitionAccumulator final : public Accumulator {
public:
    TransitionAccumulator(const AggregateCall &call, ExprContext *states, ExprContext *scratch);

    void grow(size_t groups) override {
        while (states_.size() < groups) {
            State &state = states_.emplace_back(State{null_datum, initial_.isnull});
            replace_state(state.value, initial_, type_, memory_);
        }
    }

    void add(const GroupedRows &rows) override;
    NullableDatum partial_state(Code group) override;

private:
    struct State {
        NullableDatum value;
        bool awaits_first_value;
    };

    void advance(State &state);

    const AggregateCall &call_;
    MemoryContext memory_ = CurrentMemoryContext;
    MemoryContext scratch_;
    ValueType type_;
    NullableDatum initial_ = null_datum;
    FunctionCallInfo step_;
    FunctionCallInfo serialize_ = nullptr;
    Vector<State> states_;
};

TransitionAccumulator::TransitionAccumulator(const AggregateCall &call, ExprContext *states,
                                             ExprContext *scratch)
    : call_(call), scratch_(scratch->ecxt_per_tuple_memory), type_(ValueType::of(call.call->aggtranstype)) {
    Assert(memory_ == states->ecxt_per_tuple_memory);
    const Aggref *aggregate = call.call;
    const Definition definition(aggregate->aggfnoid);
    Node *context = make_aggregate_call_context(states, scratch);

    Oid inputs[FUNC_MAX_ARGS];
    const int count = get_aggregate_argtypes(const_cast<Aggref *>(aggregate), inputs);
    Expr *expression = nullptr;
    build_aggregate_transfn_expr(inputs, count, 0, aggregate->aggvariadic, type_.oid, aggregate->inputcollid,
                                 definition.transition, InvalidOid, &expression, nullptr);
    step_ = prepare_call(prepare_part(aggregate->aggfnoid, definition.transition, expression), count + 1,
                         aggregate->inputcollid, context);
    if (type_.oid == INTERNALOID) {
        build_aggregate_serialfn_expr(definition.serialize, &expression);
        serialize_ = prepare_call(prepare_part(aggregate->aggfnoid, definition.serialize, expression), 1,
                                  InvalidOid, context);
    }
    if (definition.initial_state != nullptr)
        initial_ = not_null(read_initial_state(definition.initial_state, type_.oid));
    else if (step_->flinfo->fn_strict)
        require_input_as_state(aggregate->aggfnoid, std::span(inputs, count), type_.oid);
}

void TransitionAccumulator::add(const GroupedRows &rows) {
    const MemoryScope scope(scratch_);
    const std::span<const Column> columns = rows.batch.columns;
    for (int64 row = 0; row < rows.batch.rows; ++row) {
        if (call_.filter >= 0 && !is_true(columns[call_.filter][row]))
            continue;
        bool has_null = false;
        for (NullableDatum *argument = &step_->args[1]; const int column : call_.arguments) {
            *argument = columns[column][row];
            has_null = (argument++)->isnull || has_null;
        }
        if (!has_null || !step_->flinfo->fn_strict)
            advance(states_[rows.groups != nullptr ? rows.groups[row] : 0]);
    }
}

void TransitionAccumulator::advance(State &state) {
    if (step_->flinfo->fn_strict && state.value.isnull) {
        // The first input is the first state; a state that has turned NULL since stays so.
        if (std::exchange(state.awaits_first_value, false))
            replace_state(state.value, step_->args[1], type_, memory_);
        return;
    }
    CHECK_FOR_INTERRUPTS();
    step_->args[0] = state.value;
    step_->isnull = false;
    const Datum next = FunctionCallInvoke(step_);
    replace_state(state.value, {next, step_->isnull}, type_, memory_);
    reset_memory(scratch_);
}

NullableDatum TransitionAccumulator::partial_state(Code group) {
    const NullableDatum state = states_[group].value;
    if (serialize_ == nullptr || (state.isnull && serialize_->flinfo->fn_strict))
        return state;
    serialize_->args[0] = state;
    serialize_->isnull = false;
    const Datum bytes = FunctionCallInvoke(serialize_);
    return {bytes, serialize_->isnull};
}

} // namespace

bool has_transition_accumulator(const Aggref *call) {
    // The state of a user's aggregate may be as large as its rows, or give another result once combined.
    if (call->aggfnoid >= FirstGenbkiObjectId)
        return false;
    const Definition definition(call->aggfnoid);
    // These aggregates have partial states from version 16 on, but the states hold all their input.
    constexpr std::array<Oid, 4> collectors{F_ARRAY_AGG_TRANSFN, F_ARRAY_AGG_ARRAY_TRANSFN,
                                            F_STRING_AGG_TRANSFN, F_BYTEA_STRING_AGG_TRANSFN};
    return OidIsValid(definition.combine) &&
           (call->aggtranstype != INTERNALOID || OidIsValid(definition.serialize)) &&
           std::ranges::count(collectors, definition.transition) == 0;
}

Accumulator *make_transition_accumulator(const AggregateCall &call, ExprContext *states,
                                         ExprContext *scratch) {
    return make<TransitionAccumulator>(call, states, scratch);
}

} // namespace feature_ext::engine
