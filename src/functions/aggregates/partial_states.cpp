#include "functions/aggregates/partial_states.h"

#include "functions/aggregates/aggregate.h"
#include "pg/arguments.h"
#include "pg/entry_point.h"
#include "pg/privileges.h"

extern "C" {
#include <access/htup_details.h>
#include <access/transam.h>
#include <catalog/pg_aggregate.h>
#include <utils/array.h>
#include <utils/lsyscache.h>
#include <utils/regproc.h>
#include <utils/syscache.h>

PGDLLEXPORT Datum feature_ext_aggregate_combine(PG_FUNCTION_ARGS);
}

namespace feature_ext::aggregates {
namespace {

// The argument types that a state may carry between servers. A state holds other types as raw bytes, which
// cannot be checked, and which for an enum differ between servers.
constexpr auto portable_types =
    std::to_array<Oid>({BOOLOID, INT2OID, INT4OID, INT8OID, FLOAT4OID, FLOAT8OID, NUMERICOID, DATEOID,
                        TIMESTAMPOID, TIMESTAMPTZOID, TEXTOID, VARCHAROID, BPCHAROID, UUIDOID});

Oid support_function(Oid aggregate, AttrNumber column) {
    HeapTuple row = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(aggregate));
    if (!HeapTupleIsValid(row))
        return InvalidOid;
    bool is_null = false;
    const Oid function = DatumGetObjectId(SysCacheGetAttr(AGGFNOID, row, column, &is_null));
    ReleaseSysCache(row);
    return function;
}

bool combines_our_states(Oid aggregate) {
    const Oid combine = aggregate >= FirstNormalObjectId
                            ? support_function(aggregate, Anum_pg_aggregate_aggcombinefn)
                            : InvalidOid;
    return OidIsValid(combine) && entry_point_of(combine) == feature_ext_aggregate_combine;
}

bool takes_types(Oid aggregate, const List *types) {
    Oid *declared = nullptr;
    int count = 0;
    get_func_signature(aggregate, &declared, &count);
    bool takes = count == list_length(types);
    for (int at = 0; takes && at < list_length(types); at++) {
        const Oid type = getBaseType(list_nth_oid(types, at));
        takes =
            (declared[at] == ANYOID || declared[at] == type) && std::ranges::count(portable_types, type) > 0;
    }
    return takes;
}

// The aggregate that a call of either step names.
class Step {
public:
    // The aggregate's own arguments come last, from number `first` on.
    static Step &of(FunctionCallInfo fcinfo, int first) {
        const Oid aggregate = DatumGetObjectId(required(fcinfo, 1, "aggregate"));
        const auto *known = static_cast<const Step *>(fcinfo->flinfo->fn_extra);
        if (known == nullptr) {
            const MemoryScope scope(fcinfo->flinfo->fn_mcxt);
            fcinfo->flinfo->fn_extra = make<Step>(aggregate, fcinfo, first);
        } else if (known->aggregate_ != aggregate) {
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("argument \"aggregate\" must be the same in every row"));
        }
        return *static_cast<Step *>(fcinfo->flinfo->fn_extra);
    }

    Step(Oid aggregate, FunctionCallInfo fcinfo, int first) : aggregate_(aggregate) {
        List *types = NIL;
        for (int at = first; at < PG_NARGS(); at++)
            types = lappend_oid(types, get_fn_expr_argtype(fcinfo->flinfo, at));
        if (!has_portable_state(aggregate, types, PG_GET_COLLATION()))
            ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
                    errmsg("%s has no partial state for these arguments", format_procedure(aggregate)));
        check_execute_privilege(aggregate, GetUserId());

        const Aggregate &named = aggregate_named(get_func_name(aggregate));
        AggregateCall call{named.name, {}, PG_GET_COLLATION(), false};
        for (int at = 0; at < list_length(types); at++)
            call.types.at(at) = getBaseType(list_nth_oid(types, at));
        name_ = named.name;
        site_ = named.prepare(call);
        result_type_ = get_func_rettype(aggregate);
        fmgr_info(support_function(aggregate, Anum_pg_aggregate_aggfinalfn), &final_function_);
    }

    State *start() const {
        State *state = site_->start();
        state->aggregate_name = name_;
        return state;
    }

    void check_result_type(Oid type) const {
        if (type != result_type_)
            ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                    errmsg("%s gives %s, not %s", name_, format_type_be(result_type_), format_type_be(type)));
    }

    // The state is null if there were no rows.
    NullableDatum finish(State *state) {
        LOCAL_FCINFO(call, 1);
        InitFunctionCallInfoData(*call, &final_function_, 1, InvalidOid, nullptr, nullptr);
        call->args[0] = {PointerGetDatum(state), state == nullptr};
        const Datum value = FunctionCallInvoke(call);
        return {value, call->isnull};
    }

private:
    Oid aggregate_;
    const char *name_ = nullptr;
    const CallSite *site_ = nullptr;
    Oid result_type_ = InvalidOid;
    FmgrInfo final_function_{};
};

} // namespace

bool has_portable_state(Oid aggregate, const List *types, Oid collation) {
    return types != NIL && combines_our_states(aggregate) && takes_types(aggregate, types) &&
           (!OidIsValid(collation) || get_collation_isdeterministic(collation));
}

} // namespace feature_ext::aggregates

using namespace feature_ext;
using namespace feature_ext::aggregates;

SQL_FUNCTION(feature_ext_partial_add) {
    constexpr int first_argument = 2;
    const Step &step = Step::of(fcinfo, first_argument);
    State *state = state_argument(fcinfo);
    if (state == nullptr) {
        const MemoryScope scope(aggregate_context(fcinfo));
        state = step.start();
    }
    state->add(fcinfo->args + first_argument);
    PG_RETURN_POINTER(state);
}

SQL_FUNCTION(feature_ext_partial_states) {
    StringInfoData out;
    pq_begintypsend(&out);
    state_argument(fcinfo)->write(&out);
    Datum bytes = PointerGetDatum(pq_endtypsend(&out));
    PG_RETURN_ARRAYTYPE_P(construct_array(&bytes, 1, BYTEAOID, -1, false, TYPALIGN_INT));
}

SQL_FUNCTION(feature_ext_combine_states) {
    enum { states_argument, aggregate_argument, result_argument, first_argument };
    Step &step = Step::of(fcinfo, first_argument);
    step.check_result_type(get_fn_expr_argtype(fcinfo->flinfo, result_argument));
    ArrayIterator states =
        array_create_iterator(PG_ARGISNULL(states_argument) ? construct_empty_array(BYTEAOID)
                                                            : PG_GETARG_ARRAYTYPE_P(states_argument),
                              0, nullptr);
    State *state = nullptr;
    StringInfo in = makeStringInfo();
    for (NullableDatum bytes; array_iterate(states, &bytes.value, &bytes.isnull);) {
        CHECK_FOR_INTERRUPTS();
        if (bytes.isnull)
            fail_corrupt_state();
        resetStringInfo(in);
        const char *pointer = DatumGetPointer(bytes.value);
        appendBinaryStringInfo(in, VARDATA_ANY(pointer), static_cast<int>(VARSIZE_ANY_EXHDR(pointer)));
        state = state != nullptr ? state : step.start();
        state->absorb(in);
        pq_getmsgend(in);
    }
    const NullableDatum result = step.finish(state);
    fcinfo->isnull = result.isnull;
    return result.value;
}
