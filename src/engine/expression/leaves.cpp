// The expression nodes that have no children: columns, constants, and subtrees that PostgreSQL evaluates.
#include "engine/expression/node.h"

extern "C" {
#include <optimizer/clauses.h>
#include <utils/datum.h>
}

namespace feature_ext::engine {
namespace {

class ColumnReference final : public ExpressionNode {
public:
    explicit ColumnReference(int column) : column_(column) {
        Assert(column >= 0);
        copies_values_ = false;
    }

    Column evaluate(const ExpressionInput &input, Selection rows) override {
        const Column &column = input.columns[column_];
        if (column.source == nullptr) [[likely]]
            return column.from(input.first_row);
        const ColumnArrays &result = result_.reserve(rows);
        for (const uint16 row : rows)
            result.set(row, column.source->read(input.first_row + row));
        return result.column();
    }

private:
    int column_;
    ResultArrays result_;
};

// One value, repeated for all rows.
class Repeated {
public:
    explicit Repeated(NullableDatum value) : value_(value) {}

    void set(NullableDatum value) {
        is_filled_ = is_filled_ && value.value == value_.value && value.isnull == value_.isnull;
        value_ = value;
    }

    Column column(Selection rows) {
        const bool is_filled = std::exchange(is_filled_, true) && result_.has_room_for(rows);
        const ColumnArrays &result = result_.reserve(rows);
        if (!is_filled)
            result.fill(result_.capacity(), value_);
        return result.column();
    }

private:
    NullableDatum value_;
    bool is_filled_ = false;
    ResultArrays result_;
};

class Constant final : public ExpressionNode {
public:
    explicit Constant(const Const *constant) : value_({constant->constvalue, constant->constisnull}) {
        copies_values_ = false;
    }

    Column evaluate(const ExpressionInput & /*input*/, Selection rows) override {
        return value_.column(rows);
    }

private:
    Repeated value_;
};

class Interpreted final : public ExpressionNode {
public:
    Interpreted(Expr *expression, ExpressionContext &context)
        : type_(type_of(expression)), per_row_(context.per_row()), result_(width_of(type_)) {
        can_fail_ = is_costly_ = true;
        is_large_ = is_unbounded(type_);
        if (is_large_)
            large_value_ = new_small_context(CurrentMemoryContext, "feature_ext expression");

        Vector<ValueType> types;
        Expr *over_slot = as_expression(replace_nodes(expression, [&](Node *part) {
            return IsA(part, Var) ? as_node(in_slot(castNode(Var, part), types)) : nullptr;
        }));
        if (!types.empty())
            slot_ = ExecStoreAllNullTuple(MakeTupleTableSlot(describe_row(types), &TTSOpsVirtual));

        // Given a parent, ExecInitExpr assumes that our slot is of the same kind as the parent's scan slot,
        // so only a SubPlan gets one. JIT is switched off, since most of these expressions run only a few
        // times.
        PlanState *parent = contain_subplans(as_node(expression)) ? context.node() : nullptr;
        int &jit_flags = context.node()->state->es_jit_flags;
        const int wanted_flags = std::exchange(jit_flags, 0);
        state_ = ExecInitExpr(over_slot, parent);
        jit_flags = wanted_flags;
    }

    Column evaluate(const ExpressionInput &input, Selection rows) override {
        Assert(rows.size() == 1 || !is_large_);
        const ColumnArrays &result = result_.reserve(rows);
        const MemoryScope scope(per_row_->ecxt_per_tuple_memory);
        for (const uint16 row : rows) {
            CHECK_FOR_INTERRUPTS();
            reset_memory(per_row_->ecxt_per_tuple_memory);
            for (int attribute = 0; const int column : columns_)
                set_column(slot_, attribute++, input.columns[column][input.first_row + row]);
            per_row_->ecxt_scantuple = slot_;
            const NullableDatum value = feature_ext::evaluate(state_, per_row_);
            result_.store(row, is_large_ ? keep(value) : value);
        }
        return result.column();
    }

private:
    // Returns a Var that reads the column from our slot, which has only the columns that the expression
    // reads.
    Var *in_slot(const Var *column, Vector<ValueType> &types) {
        Assert(column->varattno > 0);
        const auto attribute = std::ranges::find(columns_, column->varattno - 1) - columns_.begin();
        if (attribute == std::ssize(columns_)) {
            columns_.push_back(column->varattno - 1);
            types.push_back(ValueType::of(column->vartype));
        }
        return makeVar(INDEX_VAR, static_cast<AttrNumber>(attribute + 1), column->vartype, column->vartypmod,
                       column->varcollid, 0);
    }

    // Copies a large result out of per-row memory. The copy is never an expanded object, so no function that
    // receives it can change it.
    NullableDatum keep(NullableDatum value) const {
        reset_memory(large_value_);
        const MemoryScope scope(large_value_);
        return value.isnull ? null_datum : not_null(datumCopy(value.value, false, type_.length));
    }

    ValueType type_;
    ExprContext *per_row_;
    ResultArrays result_;
    Vector<int> columns_; // by attribute of the slot
    TupleTableSlot *slot_ = nullptr;
    ExprState *state_;
    MemoryContext large_value_ = nullptr;
};

class Scalar final : public ExpressionNode {
public:
    Scalar(Expr *expression, bool lasts, ExpressionContext &context)
        : expression_(expression, context), lasts_(lasts) {
        copies_values_ = !lasts;
        can_fail_ = !IsA(expression, Param) || castNode(Param, expression)->paramkind != PARAM_EXTERN;
    }

    Column evaluate(const ExpressionInput &input, Selection rows) override {
        if (!is_known_)
            value_.set(expression_.evaluate(input, first_rows(1))[0]);
        is_known_ = lasts_;
        return value_.column(rows);
    }

private:
    Interpreted expression_;
    bool lasts_;
    bool is_known_ = false;
    Repeated value_{null_datum};
};

} // namespace

ExpressionNode *make_column(const Var *column) {
    return make<ColumnReference>(column->varattno - 1);
}

ExpressionNode *make_constant(const Const *constant) {
    return make<Constant>(constant);
}

ExpressionNode *make_interpreted(Expr *expression, ExpressionContext &context) {
    return make<Interpreted>(expression, context);
}

ExpressionNode *make_scalar(Expr *expression, bool lasts, ExpressionContext &context) {
    return make<Scalar>(expression, lasts, context);
}

} // namespace feature_ext::engine
