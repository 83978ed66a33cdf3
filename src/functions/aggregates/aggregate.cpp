// The support functions that all our aggregates share.
#include "functions/aggregates/aggregate.h"

extern "C" {
#include <access/htup_details.h>
#include <executor/spi.h>
#include <nodes/primnodes.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
#include <utils/typcache.h>
}

namespace feature_ext::aggregates {
namespace {

const Aggregate *all_aggregates = nullptr;

// `describe` fills in the argument types and the collation. It runs once for a call site.
template <typename Describe>
State *start_at_site(const Aggregate &aggregate, bool moving, FunctionCallInfo fcinfo,
                     const Describe &describe) {
    MemoryContext context = aggregate_context(fcinfo);
    if (fcinfo->flinfo->fn_extra == nullptr) {
        const MemoryScope scope(fcinfo->flinfo->fn_mcxt);
        AggregateCall call{aggregate.name, {}, InvalidOid, moving};
        describe(call);
        fcinfo->flinfo->fn_extra = const_cast<CallSite *>(aggregate.prepare(call));
    }
    const MemoryScope scope(context);
    State *state = static_cast<const CallSite *>(fcinfo->flinfo->fn_extra)->start();
    state->aggregate_name = aggregate.name;
    return state;
}

// A combine function's own arguments are states, so it asks the plan for the aggregate's.
State *start_combined_state(const Aggregate &aggregate, FunctionCallInfo fcinfo) {
    return start_at_site(aggregate, false, fcinfo, [&](AggregateCall &call) {
        const Aggref *aggref = AggGetAggref(fcinfo);
        if (aggref == nullptr)
            elog(ERROR, "combine function of %s called outside an aggregate node", aggregate.name);
        for (int at = 0; at < list_length(aggref->aggargtypes); ++at)
            call.types.at(at) = getBaseType(list_nth_oid(aggref->aggargtypes, at));
        call.collation = aggref->inputcollid;
    });
}

// The type of an anonymous record is known only from a value.
bool has_field(Oid type, NullableDatum value, const char *name) {
    if (!type_is_rowtype(type) || (type == RECORDOID && value.isnull))
        return false;
    const int32 modifier =
        type == RECORDOID ? HeapTupleHeaderGetTypMod(DatumGetHeapTupleHeader(value.value)) : -1;
    return SPI_fnumber(lookup_rowtype_tupdesc_copy(type, modifier), name) > 0;
}

// Refuses entropy(t) for a row t that has a field of that name. Without the extension PostgreSQL would read
// it as t.entropy, unless the call has an aggregate's clauses.
void refuse_functional_notation(const AggregateCall &call, FunctionCallInfo fcinfo) {
    if (PG_NARGS() != 2 || !has_field(call.types[0], fcinfo->args[1], call.name))
        return;
    const Aggref *aggref = AggGetAggref(fcinfo);
    if (aggref == nullptr || aggref->aggfilter != nullptr || aggref->aggorder != NIL ||
        aggref->aggdistinct != NIL)
        return;
    ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_FUNCTION),
            errmsg("%s(row) could mean the aggregate or the row's field \"%s\"", call.name, call.name),
            errhint("For the field, write (row).%s. For the aggregate, add FILTER (WHERE true).", call.name));
}

Datum result_of(FunctionCallInfo fcinfo) {
    const NullableDatum result = state_argument(fcinfo)->result();
    fcinfo->isnull = result.isnull;
    return result.value;
}

} // namespace

const Aggregate &aggregate_named(const char *name) {
    for (const Aggregate *aggregate = all_aggregates; aggregate != nullptr; aggregate = aggregate->next) {
        if (strcmp(aggregate->name, name) == 0)
            return *aggregate;
    }
    fail_corrupt_state();
}

MemoryContext aggregate_context(FunctionCallInfo fcinfo) {
    MemoryContext context = nullptr;
    if (AggCheckCallContext(fcinfo, &context) == 0)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("aggregate support function called in non-aggregate context"));
    return context;
}

void State::write(StringInfo /*out*/) {
    elog(ERROR, "%s has no partial state", aggregate_name);
}

void State::absorb(StringInfo /*in*/) {
    fail_corrupt_state();
}

Aggregate::Aggregate(const char *name, Prepare prepare) noexcept
    : name(name), prepare(prepare), next(std::exchange(all_aggregates, this)) {}

State *start_state(const Aggregate &aggregate, bool moving, FunctionCallInfo fcinfo) {
    return start_at_site(aggregate, moving, fcinfo, [&](AggregateCall &call) {
        for (int at = 1; at < PG_NARGS(); ++at)
            call.types.at(at - 1) = getBaseType(get_fn_expr_argtype(fcinfo->flinfo, at));
        call.collation = PG_GET_COLLATION();
        refuse_functional_notation(call, fcinfo);
    });
}

void ConstantArgument::fail_varying(const char *aggregate, const char *name) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("argument %s of %s must be the same in every row", name, aggregate),
            errhint("Use a constant, or a value that is constant within each group or partition."));
    pg_unreachable();
}

void fail_unsupported_type(const AggregateCall &call, int argument, const char *role, const char *hint) {
    ereport(
        ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
        errmsg("%s cannot take a %s of type %s", call.name, role, format_type_be(call.types.at(argument))),
        errhint("%s", hint));
    pg_unreachable();
}

void fail_corrupt_state() {
    ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION), errmsg("invalid partial aggregate state"));
    pg_unreachable();
}

int64 read_row_count(StringInfo in, int64 &total) {
    const int64 rows = pq_getmsgint64(in);
    if (rows < 0 || __builtin_add_overflow(total, rows, &total))
        fail_corrupt_state();
    return rows;
}

int64 read_length(StringInfo in) {
    const int64 length = pq_getmsgint64(in);
    if (length < 0 || length > in->len - in->cursor)
        fail_corrupt_state();
    return length;
}

} // namespace feature_ext::aggregates

using namespace feature_ext;
using namespace feature_ext::aggregates;

SQL_FUNCTION(feature_ext_aggregate_remove) {
    aggregate_context(fcinfo);
    state_argument(fcinfo)->remove(fcinfo->args + 1);
    return PG_GETARG_DATUM(0);
}

// The final functions differ in what they give for no rows.
SQL_FUNCTION(feature_ext_aggregate_result) {
    if (PG_ARGISNULL(0))
        PG_RETURN_NULL();
    return result_of(fcinfo);
}

SQL_FUNCTION(feature_ext_aggregate_count) {
    return PG_ARGISNULL(0) ? Int64GetDatum(0) : result_of(fcinfo);
}

SQL_FUNCTION(feature_ext_aggregate_share) {
    return PG_ARGISNULL(0) ? Float8GetDatum(0) : result_of(fcinfo);
}

SQL_FUNCTION(feature_ext_aggregate_list) {
    return PG_ARGISNULL(0) ? CStringGetTextDatum("") : result_of(fcinfo);
}

SQL_FUNCTION(feature_ext_aggregate_serialize) {
    State *state = state_argument(fcinfo);
    StringInfoData out;
    pq_begintypsend(&out);
    pq_sendbytes(&out, state->aggregate_name, static_cast<int>(strlen(state->aggregate_name)) + 1);
    state->write(&out);
    PG_RETURN_BYTEA_P(pq_endtypsend(&out));
}

// The bytes go on to the combine function as they are. It checks them as it adds them to its own state,
// which saves building a second one.
SQL_FUNCTION(feature_ext_aggregate_deserialize) {
    aggregate_context(fcinfo);
    const bytea *bytes = PG_GETARG_BYTEA_PP(0);
    StringInfo in = makeStringInfo();
    appendBinaryStringInfo(in, VARDATA_ANY(bytes), static_cast<int>(VARSIZE_ANY_EXHDR(bytes)));
    PG_RETURN_POINTER(in);
}

SQL_FUNCTION(feature_ext_aggregate_combine) {
    State *state = state_argument(fcinfo);
    if (!PG_ARGISNULL(1)) {
        auto *in = reinterpret_cast<StringInfo>(PG_GETARG_POINTER(1));
        const char *name = pq_getmsgrawstring(in);
        if (state == nullptr)
            state = start_combined_state(aggregate_named(name), fcinfo);
        if (strcmp(name, state->aggregate_name) != 0)
            fail_corrupt_state();
        state->absorb(in);
        pq_getmsgend(in);
    }
    fcinfo->isnull = state == nullptr;
    PG_RETURN_POINTER(state);
}
