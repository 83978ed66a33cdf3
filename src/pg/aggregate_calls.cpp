#include "pg/aggregate_calls.h"

#include "pg/expressions.h"

extern "C" {
#include <optimizer/clauses.h>
}

namespace feature_ext {
namespace {

// Unlike a real WindowAggState, it lists no functions.
struct WindowCallContext {
    WindowAggState base;
    const CurrentRow *row;
};

// The private WindowStatePerAggData, from its finalfn to its wfuncno.
struct FinalFunctionAndAfter {
    FmgrInfo final_function;
    int final_arguments;
    NullableDatum initial_state;
    Datum result;
    bool result_is_null;
    int16 type_lengths[3];
    bool types_by_value[3];
    int function_number;
};

// WindowAgg has nothing like AggGetAggref.
NullableDatum in_window_agg(WindowAggState *node, FunctionCallInfo fcinfo, int number) {
    const auto calls = each<WindowFuncExprState>(node->funcs);
    const int function_number = reinterpret_cast<FinalFunctionAndAfter *>(fcinfo->flinfo)->function_number;
    const auto call = std::ranges::find(calls, function_number, &WindowFuncExprState::wfuncno);
    if (call == calls.end() || list_length((*call)->args) != PG_NARGS() - 1)
        elog(ERROR, "could not find the window aggregate of a final function");

    ExprContext *context = node->ss.ps.ps_ExprContext;
    context->ecxt_outertuple = node->ss.ss_ScanTupleSlot;
    return evaluate(nth<ExprState>((*call)->args, number), context);
}

std::optional<NullableDatum> in_agg(AggState *node, FunctionCallInfo fcinfo, int number) {
    FmgrInfo *function = fcinfo->flinfo;
    if (function->fn_extra == nullptr) {
        Expr *argument = nth<TargetEntry>(AggGetAggref(fcinfo)->args, number)->expr;
        // A subquery must have only one state.
        if (!columns_read_by(argument).empty() || contain_subplans(as_node(argument)))
            return std::nullopt;
        const MemoryScope scope(function->fn_mcxt);
        function->fn_extra = ExecInitExpr(argument, nullptr);
    }
    return evaluate(static_cast<ExprState *>(function->fn_extra), node->ss.ps.ps_ExprContext);
}

} // namespace

Node *make_window_call_context(MemoryContext state_memory, const CurrentRow *row) {
    // AggCheckCallContext looks only at the tag and the memory context.
    auto *context = make<WindowCallContext>();
    NodeSetTag(context, T_WindowAggState);
    context->base.curaggcontext = state_memory;
    context->row = row;
    return as_node(context);
}

std::optional<NullableDatum> argument_without_rows(FunctionCallInfo final_call, int number) {
    const int caller = AggCheckCallContext(final_call, nullptr);
    if (caller == AGG_CONTEXT_AGGREGATE)
        return in_agg(castNode(AggState, final_call->context), final_call, number);
    if (caller != AGG_CONTEXT_WINDOW)
        return std::nullopt;

    auto *node = castNode(WindowAggState, final_call->context);
    return node->funcs != NIL ? in_window_agg(node, final_call, number)
                              : reinterpret_cast<WindowCallContext *>(node)->row->argument(number);
}

} // namespace feature_ext
