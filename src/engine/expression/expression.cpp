#include "engine/expression/expression.h"

#include "engine/expression/node.h"
#include "query/lineage.h"

extern "C" {
#include <optimizer/optimizer.h>
}

namespace feature_ext::engine {

ExprContext *ExpressionContext::per_row() {
    if (per_row_ == nullptr)
        per_row_ = CreateExprContext(node_->state);
    return per_row_;
}

bool ExpressionContext::reserve_cache(size_t bytes) {
    if (cache_bytes_ + bytes > get_hash_memory_limit() / 8)
        return false;
    cache_bytes_ += bytes;
    return true;
}

Expression::Expression(Expr *expression, ExpressionContext &context) : root_(compile(expression, context)) {}

bool Expression::is_large() const {
    return root_->is_large();
}

bool Expression::can_fail() const {
    return root_->can_fail();
}

bool Expression::copies_values() const {
    return root_->copies_values();
}

Column Expression::evaluate(const ExpressionInput &input, Selection rows) {
    Assert(rows.size() <= 1 || !is_large());
    return rows.empty() ? Column{} : root_->evaluate(input, rows);
}

NullableDatum Expression::evaluate_row(std::span<const Column> columns, int64 row) {
    static constexpr uint16 first = 0;
    return root_->evaluate({columns, row}, {&first, 1})[first];
}

Filter::Filter(List *conditions, ExpressionContext &context) : varies_(may_vary(conditions)) {
    for (Expr *condition : each<Expr>(conditions))
        conditions_.push_back(compile(condition, context));
}

Selection Filter::select(const ExpressionInput &input, Selection rows) {
    if (!varies_)
        return select_all_true(conditions_, input, rows, passed_.data());
    size_t count = 0;
    for (const uint16 row : rows)
        count += select_all_true(conditions_, input, {&row, 1}, &passed_[count]).size();
    return std::span(passed_).first(count);
}

int ExpressionList::add(Expr *expression) {
    const int number = static_cast<int>(results_.size());
    const Expression compiled(expression, context_);
    if (!compiled.is_large() && !may_vary(expression)) {
        by_batch_.push_back({number, compiled});
        results_.emplace_back();
        return number;
    }
    if (arena_ == nullptr)
        arena_ = make<ValueArena>(CurrentMemoryContext);
    by_row_.push_back({number, compiled, type_of(expression), {CurrentMemoryContext, block_rows}});
    results_.push_back(by_row_.back().arrays.column());
    return number;
}

Selection ExpressionList::evaluate(const ExpressionInput &input, Selection rows) {
    if (!by_row_.empty())
        rows = evaluate_by_row(input, rows);
    for (auto &[number, expression] : by_batch_)
        results_[number] = expression.evaluate(input, rows);
    return rows;
}

Selection ExpressionList::evaluate_by_row(const ExpressionInput &input, Selection rows) {
    arena_->reset();
    // Copying a value may allocate.
    const MemoryScope scope(context_.per_row()->ecxt_per_tuple_memory);
    size_t count = 0;
    for (; count < rows.size() && arena_->used() < block_bytes; ++count) {
        for (ByRow &entry : by_row_) {
            NullableDatum value = entry.expression.evaluate_row(input.columns, input.first_row + rows[count]);
            value.value = value.isnull ? 0 : arena_->copy(value.value, entry.type);
            entry.arrays.set(rows[count], value);
        }
    }
    return rows.first(count);
}

const Var *as_column(const Expr *expression) {
    expression = as_expression(without_relabeling(expression));
    return IsA(expression, Var) ? reinterpret_cast<const Var *>(expression) : nullptr;
}

bool may_vary(const void *expression) {
    return contain_volatile_functions(as_node(expression)) || any_node(expression, [](Node *part) {
               return IsA(part, SubPlan) && !castNode(SubPlan, part)->useHashTable;
           });
}

} // namespace feature_ext::engine
