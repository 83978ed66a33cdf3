// Calls of strict functions and operators, and the constructs that are defined by an equality operator.
#include "engine/expression/loop.h"
#include "pg/privileges.h"

extern "C" {
#include <pgstat.h>
}

namespace feature_ext::engine {
namespace {

Loop *make_loop(const FunctionCall &call) {
    if (Loop *loop = make_comparison_loop(call.function, call.collation))
        return loop;
    if (Loop *loop = make_number_loop(call.function))
        return loop;
    return make_time_loop(call.function, call.arguments);
}

class Call : public ExpressionNode {
public:
    Call(const FunctionCall &call, FmgrInfo *function, ExpressionNodes arguments, ExpressionContext &context)
        : loop_(make_loop(call)), values_(arguments.size()), context_(context),
          call_(static_cast<FunctionCallInfo>(palloc(SizeForFunctionCallInfo(arguments.size())))),
          result_(width_of(call.result)) {
        can_fail_ = loop_ == nullptr || loop_->can_fail();
        is_costly_ = loop_ == nullptr || loop_->follows_pointers();
        for (ExpressionNode *argument : arguments)
            arguments_.push_back(adopt(argument));
        InitFunctionCallInfoData(*call_, function, static_cast<short>(arguments.size()), call.collation,
                                 nullptr, nullptr);
    }

    Column evaluate(const ExpressionInput &input, Selection rows) override {
        evaluate_arguments(input, rows);
        const ColumnArrays &result = result_.reserve(rows);
        SelectionBuffer left;
        if (loop_ != nullptr)
            rows = loop_->compute(values_.data(), rows, result, left.data());
        if (!rows.empty())
            call_function(rows);
        return result.column();
    }

    Selection select(const ExpressionInput &input, Selection rows, uint16 *passed) override {
        if (loop_ == nullptr || !loop_->selects())
            return ExpressionNode::select(input, rows, passed);
        evaluate_arguments(input, rows);
        return loop_->select(values_.data(), rows, passed);
    }

    // The values that an argument had in the last call of evaluate().
    const Column &argument(int number) const { return values_[number]; }

private:
    void evaluate_arguments(const ExpressionInput &input, Selection rows) {
        check_stack_depth();
        for (size_t number = 0; number < arguments_.size(); ++number)
            values_[number] = arguments_[number]->evaluate(input, rows);
    }

    void call_function(Selection rows) {
        MemoryContext memory = context_.per_row()->ecxt_per_tuple_memory;
        const MemoryScope scope(memory);
        for (const uint16 row : rows) {
            CHECK_FOR_INTERRUPTS();
            reset_memory(memory);
            call_->isnull = false;
            for (NullableDatum *argument = call_->args; const Column &column : values_) {
                *argument++ = {column.values[row], false};
                call_->isnull = call_->isnull || column.nulls[row];
            }
            const Datum value = call_->isnull ? 0 : FunctionCallInvoke(call_);
            result_.store(row, {value, call_->isnull});
        }
    }

    const Loop *loop_; // null if the function has no loop
    Vector<ExpressionNode *> arguments_;
    Vector<Column> values_;
    ExpressionContext &context_;
    FunctionCallInfo call_;
    ResultArrays result_;
};

class IsDistinct final : public ExpressionNode {
public:
    explicit IsDistinct(Call *equality) : equality_(equality) { adopt(equality); }

    Column evaluate(const ExpressionInput &input, Selection rows) override {
        const Column equal = equality_->evaluate(input, rows);
        const bool *first = equality_->argument(0).nulls;
        const bool *second = equality_->argument(1).nulls;
        const ColumnArrays result = result_.reserve(rows);
        for (const uint16 row : rows) {
            if (first[row] || second[row])
                result.set(row, not_null(BoolGetDatum(first[row] != second[row])));
            else
                result.set(row, {BoolGetDatum(!DatumGetBool(equal.values[row])), equal.nulls[row]});
        }
        return result.column();
    }

private:
    Call *equality_;
    ResultArrays result_;
};

class NullIf final : public ExpressionNode {
public:
    NullIf(Call *equality, const ExpressionNode *value) : equality_(equality) {
        adopt(equality);
        copies_values_ = value->copies_values();
    }

    Column evaluate(const ExpressionInput &input, Selection rows) override {
        const Column equal = equality_->evaluate(input, rows);
        const Column value = equality_->argument(0);
        const ColumnArrays result = result_.reserve(rows);
        for (const uint16 row : rows)
            result.set(row, is_true(equal[row]) ? null_datum : value[row]);
        return result.column();
    }

private:
    Call *equality_;
    ResultArrays result_;
};

} // namespace

FmgrInfo *look_up_strict_function(const FunctionCall &call) {
    auto *function = make<FmgrInfo>();
    fmgr_info(call.function, function);
    fmgr_info_set_expr(as_node(call.expression), function);
    const bool is_tracked = pgstat_track_functions > function->fn_stats;
    return function->fn_strict && !function->fn_retset && !is_tracked ? function : nullptr;
}

ExpressionNode *make_call(const FunctionCall &call, FmgrInfo *function, ExpressionNodes arguments,
                          ExpressionContext &context) {
    check_execute_privilege(call.function, GetUserId());
    auto *node = make<Call>(call, function, arguments, context);
    if (IsA(call.expression, DistinctExpr))
        return make<IsDistinct>(node);
    if (IsA(call.expression, NullIfExpr))
        return make<NullIf>(node, arguments.front());
    return node;
}

} // namespace feature_ext::engine
