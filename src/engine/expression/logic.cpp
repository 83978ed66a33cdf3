// AND, OR, NOT, tests for NULL, CASE, COALESCE, GREATEST and LEAST. An operand sees only the rows that are
// still undecided.
#include "engine/expression/loop.h"

extern "C" {
#include <utils/lsyscache.h>
#include <utils/typcache.h>
}

namespace feature_ext::engine {
namespace {

// A flag for each row of a batch.
class RowSet {
public:
    void add(Selection rows) {
        for (const uint16 row : rows)
            has_[row] = true;
    }
    Selection those_in(Selection rows, uint16 *target) const {
        return select_where(rows, target, [this](uint16 row) { return has_[row]; });
    }
    Selection those_not_in(Selection rows, uint16 *target) const {
        return select_where(rows, target, [this](uint16 row) { return !has_[row]; });
    }

private:
    std::array<bool, block_rows> has_{};
};

void copy_rows(Column from, Selection rows, ColumnArrays to) {
    for (const uint16 row : rows)
        to.set(row, {from.values[row], from.nulls[row]});
}

class NodeWithOperands : public ExpressionNode {
protected:
    explicit NodeWithOperands(ExpressionNodes operands) {
        copies_values_ = std::ranges::any_of(operands, &ExpressionNode::copies_values);
        for (ExpressionNode *operand : operands)
            operands_.push_back(adopt(operand));
    }

    Vector<ExpressionNode *> operands_;
    ResultArrays result_;
};

class AndOr final : public NodeWithOperands {
public:
    AndOr(bool is_or, ExpressionNodes operands)
        : NodeWithOperands(operands), is_or_(is_or),
          later_can_fail_(std::ranges::any_of(operands.subspan(1), &ExpressionNode::can_fail)) {}

    // A true operand decides an OR, and a false one an AND.
    Column evaluate(const ExpressionInput &input, Selection rows) override {
        check_stack_depth();
        const ColumnArrays result = result_.reserve(rows);
        for (const uint16 row : rows)
            result.nulls[row] = false;
        SelectionBuffer undecided;
        for (ExpressionNode *node : operands_) {
            const Column operand = node->evaluate(input, rows);
            rows = select_where(rows, undecided.data(), [=, is_or = is_or_](uint16 row) {
                const bool null = operand.nulls[row];
                const bool decides =
                    static_cast<int>(DatumGetBool(operand.values[row]) == is_or) > static_cast<int>(null);
                const bool has_seen_null = (result.nulls[row] | null) != 0;
                result.set(row, {BoolGetDatum(decides == is_or),
                                 static_cast<int>(has_seen_null) > static_cast<int>(decides)});
                return !decides;
            });
            if (rows.empty())
                break;
        }
        return result.column();
    }

    Selection select(const ExpressionInput &input, Selection rows, uint16 *passed) override {
        check_stack_depth();
        if (is_or_)
            return select_any_true(input, rows, passed);
        // After a NULL operand, PostgreSQL goes on to evaluate the later ones. Skipping them is safe only if
        // they cannot raise an error.
        return later_can_fail_ ? ExpressionNode::select(input, rows, passed)
                               : select_all_true(operands_, input, rows, passed);
    }

private:
    Selection select_any_true(const ExpressionInput &input, Selection rows, uint16 *passed) const {
        RowSet is_true;
        SelectionBuffer found;
        SelectionBuffer buffer;
        Selection undecided = rows;
        for (ExpressionNode *operand : operands_) {
            is_true.add(operand->select(input, undecided, found.data()));
            if (operand == operands_.back())
                break;
            undecided = is_true.those_not_in(undecided, buffer.data());
            if (undecided.empty())
                break;
        }
        return is_true.those_in(rows, passed);
    }

    bool is_or_;
    bool later_can_fail_;
};

class Not final : public ExpressionNode {
public:
    explicit Not(ExpressionNode *operand) : operand_(adopt(operand)) {}

    Column evaluate(const ExpressionInput &input, Selection rows) override {
        const Column operand = operand_->evaluate(input, rows);
        const ColumnArrays result = result_.reserve(rows);
        for (const uint16 row : rows)
            result.set(row, {BoolGetDatum(!DatumGetBool(operand.values[row])), operand.nulls[row]});
        return result.column();
    }

private:
    ExpressionNode *operand_;
    ResultArrays result_;
};

// IS NULL, IS NOT TRUE and the like.
class Test final : public ExpressionNode {
public:
    Test(ExpressionNode *operand, TestResults results)
        : operand_(adopt(operand)), results_{results.if_false, results.if_true, results.if_null,
                                             results.if_null} {}

    Column evaluate(const ExpressionInput &input, Selection rows) override {
        const Column operand = operand_->evaluate(input, rows);
        const ColumnArrays result = result_.reserve(rows);
        for (const uint16 row : rows)
            result.set(row, not_null(BoolGetDatum(holds(operand, row))));
        return result.column();
    }

    Selection select(const ExpressionInput &input, Selection rows, uint16 *passed) override {
        const Column operand = operand_->evaluate(input, rows);
        return select_where(rows, passed, [&](uint16 row) { return holds(operand, row); });
    }

private:
    bool holds(const Column &operand, uint16 row) const {
        return results_[2 * static_cast<int>(operand.nulls[row]) +
                        static_cast<int>(DatumGetBool(operand.values[row]))];
    }

    ExpressionNode *operand_;
    std::array<bool, 4> results_;
    ResultArrays result_;
};

// CASE. The operands are the results of the branches, and the last is that of ELSE.
class Case final : public NodeWithOperands {
public:
    Case(ExpressionNodes conditions, ExpressionNodes results) : NodeWithOperands(results) {
        Assert(results.size() == conditions.size() + 1);
        for (ExpressionNode *condition : conditions)
            conditions_.push_back(adopt(condition));
    }

    Column evaluate(const ExpressionInput &input, Selection rows) override {
        check_stack_depth();
        const ColumnArrays result = result_.reserve(rows);
        RowSet decided;
        SelectionBuffer found;
        SelectionBuffer undecided;
        for (size_t branch = 0; branch < conditions_.size(); ++branch) {
            const Selection chosen = conditions_[branch]->select(input, rows, found.data());
            if (chosen.empty())
                continue;
            copy_rows(operands_[branch]->evaluate(input, chosen), chosen, result);
            if (chosen.size() == rows.size())
                return result.column();
            decided.add(chosen);
            rows = decided.those_not_in(rows, undecided.data());
        }
        copy_rows(operands_.back()->evaluate(input, rows), rows, result);
        return result.column();
    }

private:
    Vector<ExpressionNode *> conditions_;
};

class Coalesce final : public NodeWithOperands {
public:
    explicit Coalesce(ExpressionNodes operands) : NodeWithOperands(operands) {}

    Column evaluate(const ExpressionInput &input, Selection rows) override {
        check_stack_depth();
        const ColumnArrays result = result_.reserve(rows);
        SelectionBuffer still_null;
        for (ExpressionNode *node : operands_) {
            rows = select_where(rows, still_null.data(),
                                [result, operand = node->evaluate(input, rows)](uint16 row) {
                                    const bool null = operand.nulls[row];
                                    result.set(row, {operand.values[row], null});
                                    return null;
                                });
            if (rows.empty())
                break;
        }
        return result.column();
    }
};

// GREATEST or LEAST. It ignores NULLs, and keeps the first of equal values.
class Extreme final : public NodeWithOperands {
public:
    Extreme(const Loop *is_better, ExpressionNodes operands)
        : NodeWithOperands(operands), is_better_(is_better) {}

    Column evaluate(const ExpressionInput &input, Selection rows) override {
        check_stack_depth();
        const ColumnArrays result = result_.reserve(rows);
        copy_rows(operands_.front()->evaluate(input, rows), rows, result);
        SelectionBuffer buffer;
        for (ExpressionNode *node : std::span(operands_).subspan(1)) {
            const std::array<Column, 2> pair{node->evaluate(input, rows), result.column()};
            copy_rows(pair[0],
                      select_where(rows, buffer.data(), [result](uint16 row) { return result.nulls[row]; }),
                      result);
            copy_rows(pair[0], is_better_->select(pair.data(), rows, buffer.data()), result);
        }
        return result.column();
    }

private:
    const Loop *is_better_;
};

} // namespace

ExpressionNode *make_boolean(BoolExprType kind, ExpressionNodes operands) {
    if (kind == NOT_EXPR)
        return make<Not>(operands.front());
    return make<AndOr>(kind == OR_EXPR, operands);
}

ExpressionNode *make_test(ExpressionNode *operand, TestResults results) {
    return make<Test>(operand, results);
}

ExpressionNode *make_case(ExpressionNodes conditions, ExpressionNodes results) {
    return make<Case>(conditions, results);
}

ExpressionNode *make_coalesce(ExpressionNodes operands) {
    return make<Coalesce>(operands);
}

const Loop *comparison_for(const MinMaxExpr *extreme) {
    const TypeCacheEntry *type = lookup_type_cache(extreme->minmaxtype, TYPECACHE_LT_OPR | TYPECACHE_GT_OPR);
    const Oid is_better = extreme->op == IS_GREATEST ? type->gt_opr : type->lt_opr;
    const Loop *loop = make_comparison_loop(get_opcode(is_better), extreme->inputcollid);
    return loop != nullptr && loop->selects() ? loop : nullptr;
}

ExpressionNode *make_extreme(const Loop *comparison, ExpressionNodes operands) {
    return make<Extreme>(comparison, operands);
}

} // namespace feature_ext::engine
