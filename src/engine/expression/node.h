// The tree that an expression is compiled to. Each node computes its value for many rows at once.
#pragma once

#include "engine/expression/expression.h"
#include "pg/expressions.h"

namespace feature_ext::engine {

class Loop;

using SelectionBuffer = std::array<uint16, block_rows>;

class ExpressionNode {
public:
    // evaluate() and select() need at least one row. Their result lasts until the node's next call.
    virtual Column evaluate(const ExpressionInput &input, Selection rows) = 0;
    // Lists in `passed` the rows for which a condition is true. `passed` may be the array behind `rows`.
    virtual Selection select(const ExpressionInput &input, Selection rows, uint16 *passed);

    // These three are described at the methods of Expression that have the same names.
    bool is_large() const { return is_large_; }
    bool can_fail() const { return can_fail_; }
    bool copies_values() const { return copies_values_; }
    // Whether a row costs more than some arithmetic, so that it pays to cache results by dictionary code.
    bool is_costly() const { return is_costly_; }

protected:
    // Records that this node evaluates `child`, and so can fail or is costly if the child is.
    ExpressionNode *adopt(ExpressionNode *child) {
        can_fail_ = can_fail_ || child->can_fail_;
        is_costly_ = is_costly_ || child->is_costly_;
        return child;
    }

    bool is_large_ = false;
    bool can_fail_ = false;
    bool copies_values_ = true;
    bool is_costly_ = false;
};

using ExpressionNodes = std::span<ExpressionNode *const>;

// The arrays of a node's result. They start small, because a served request has only a few rows.
class ResultArrays {
public:
    // With a `width`, each row's value points to that many bytes of its own.
    explicit ResultArrays(size_t width = 0) : width_(width) {}

    bool has_room_for(Selection rows) const { return rows.back() < capacity_; }
    int capacity() const { return capacity_; }

    // Makes room for the rows. The contents are lost if the arrays have to grow.
    const ColumnArrays &reserve(Selection rows) {
        if (!has_room_for(rows)) [[unlikely]]
            grow(rows.back() + 1);
        return arrays_;
    }

    // Sets a row. If the arrays have a width, the bytes of the value are copied.
    void store(uint16 row, NullableDatum value) const {
        if (width_ == 0)
            return arrays_.set(row, {value.isnull ? 0 : value.value, value.isnull});
        arrays_.nulls[row] = value.isnull;
        if (!value.isnull)
            memcpy(DatumGetPointer(arrays_.values[row]), DatumGetPointer(value.value), width_);
    }

private:
    void grow(int rows);

    MemoryContext memory_ = CurrentMemoryContext;
    size_t width_;
    int capacity_ = 0;
    ColumnArrays arrays_{memory_, 0};
};

// Lists in `passed` the rows for which `test` holds, without a branch. `passed` may be the array behind
// `rows`.
template <typename Test>
Selection select_where(Selection rows, uint16 *passed, const Test &test) {
    uint16 *end = passed;
    for (const uint16 row : rows) {
        *end = row;
        end += static_cast<size_t>(test(row));
    }
    return {passed, end};
}

// Tries each condition on the rows that have passed those before it. `rows` may be empty, and is itself the
// result if there are no conditions.
Selection select_all_true(ExpressionNodes conditions, const ExpressionInput &input, Selection rows,
                          uint16 *passed);

inline ValueType type_of(const Expr *expression) {
    return ValueType::of(exprType(as_node(expression)));
}

// Whether a batch of values of this type could take any amount of memory.
inline bool is_unbounded(const ValueType &type) {
    return type.length < 0 || type.length > NAMEDATALEN;
}

// The width of ResultArrays for computed values of this type.
inline size_t width_of(const ValueType &type) {
    return type.by_value || is_unbounded(type) ? 0 : type.length;
}

ExpressionNode *compile(Expr *expression, ExpressionContext &context);

// leaves.cpp
ExpressionNode *make_column(const Var *column);
ExpressionNode *make_constant(const Const *constant);
// Leaves the expression to PostgreSQL's evaluator, row by row.
ExpressionNode *make_interpreted(Expr *expression, ExpressionContext &context);
// Makes the node for an expression that reads no column. It is evaluated when a row first needs it, and again
// for each batch unless its value `lasts` for the whole query.
ExpressionNode *make_scalar(Expr *expression, bool lasts, ExpressionContext &context);

// call.cpp
struct FunctionCall {
    const Expr *expression; // a FuncExpr, OpExpr, DistinctExpr or NullIfExpr
    Oid function;
    Oid collation;
    const List *arguments;
    ValueType result; // the type that the function returns
};

// Returns null unless the function is strict, and track_functions does not count its calls.
FmgrInfo *look_up_strict_function(const FunctionCall &call);
ExpressionNode *make_call(const FunctionCall &call, FmgrInfo *function, ExpressionNodes arguments,
                          ExpressionContext &context);

// logic.cpp
struct TestResults {
    bool if_false = false;
    bool if_true = false;
    bool if_null = false;
};

ExpressionNode *make_boolean(BoolExprType kind, ExpressionNodes operands);
ExpressionNode *make_test(ExpressionNode *operand, TestResults results);
// The last of the results is that of ELSE.
ExpressionNode *make_case(ExpressionNodes conditions, ExpressionNodes results);
ExpressionNode *make_coalesce(ExpressionNodes operands);
// These two are for GREATEST and LEAST. comparison_for() returns null for a type that has no loop.
const Loop *comparison_for(const MinMaxExpr *extreme);
ExpressionNode *make_extreme(const Loop *comparison, ExpressionNodes operands);

// in_list.cpp
bool is_simple_in_list(const ScalarArrayOpExpr *test);
ExpressionNode *make_in_list(const ScalarArrayOpExpr *test, ExpressionNode *operand,
                             ExpressionContext &context);

// code_cache.cpp
ExpressionNode *make_code_cache(ExpressionNode *expression, const ValueType &type, int column,
                                ExpressionContext &context);

} // namespace feature_ext::engine
