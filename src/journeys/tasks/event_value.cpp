// feature_ext.event_value takes the arguments of feature_ext.journey, and runs the task on one event, as if
// its person had no others.
#include "journeys/tasks/runner.h"

extern "C" {
#include <utils/datum.h>
}

namespace feature_ext::journeys {
namespace {

class EventValue {
public:
    explicit EventValue(const FuncExpr *call)
        : runner_(plan_of(call != nullptr && IsA(call, FuncExpr) ? call->args : NIL)),
          type_(ValueType::of(runner_.task().result_type())) {
        runner_.check_type(call->funcresulttype);
        if (runner_.task().is_report())
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("feature_ext.event_value cannot compute a report"));
        for (const Node *input : each<Node>(call->args).subspan(first_input_argument))
            inputs_.push_back({{}, ValueType::of(exprType(input))});
        batch_.rows = 1;
        batch_.entity_ends = {&batch_.rows, 1};
    }

    NullableDatum compute(const NullableDatum *arguments) {
        for (const NullableDatum *argument = arguments + first_input_argument; TaskInput & input : inputs_) {
            input.column = {&argument->value, &argument->isnull};
            ++argument;
        }
        runner_.compute(batch_, inputs_);
        NullableDatum result = runner_.task().result(0);
        // The task's own copy goes when it restarts.
        if (!result.isnull)
            result.value = datumCopy(result.value, type_.by_value, type_.length);
        if (runner_.is_full())
            runner_.restart();
        return result;
    }

private:
    TaskRunner runner_;
    ValueType type_;
    Vector<TaskInput> inputs_;
    engine::Batch batch_;
};

} // namespace
} // namespace feature_ext::journeys

SQL_FUNCTION(feature_ext_event_value) {
    using feature_ext::journeys::EventValue;
    FmgrInfo *function = fcinfo->flinfo;
    if (function->fn_extra == nullptr) {
        const feature_ext::MemoryScope scope(function->fn_mcxt);
        function->fn_extra = feature_ext::make<EventValue>(reinterpret_cast<FuncExpr *>(function->fn_expr));
    }
    const NullableDatum result = static_cast<EventValue *>(function->fn_extra)->compute(fcinfo->args);
    fcinfo->isnull = result.isnull;
    return result.value;
}
