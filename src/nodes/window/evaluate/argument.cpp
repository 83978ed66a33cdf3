#include "nodes/window/evaluate/argument.h"

#include "pg/expressions.h"

extern "C" {
#include <optimizer/optimizer.h>
#include <utils/datum.h>
}

namespace feature_ext::window {

Argument::Argument(Expr *expression, Arguments &all)
    : expression_(expression),
      type_(ValueType::of(exprType(as_node(expression)), exprCollation(as_node(expression)))),
      inputs_(columns_read_by(expression)), volatile_(contain_volatile_functions(as_node(expression))),
      compiled_(expression, all.context_) {
    if (as_column(expression) != nullptr) {
        plain_column_ = inputs_.front();
        return;
    }
    for (const int column : inputs_) {
        if (cached_column_ < 0 && bms_is_member(column, all.cached_columns()))
            cached_column_ = column;
    }
    for (int turn = 0; !type_.by_value && !IsA(expression, Const) && turn < 4; ++turn)
        copies_.push_back(new_small_context(CurrentMemoryContext, "FeatureWindow argument"));
}

Column Argument::column(const Batch &batch, ReadMode read_mode) {
    if (plain_column_ >= 0)
        return batch.columns[plain_column_];
    if (batch_ != &batch || batch_number_ != batch.number) {
        batch_ = &batch;
        batch_number_ = batch.number;
        arrays_ = {};
        values_last_ = type_.by_value || (!compiled_.copies_values() && inputs_have_arrays());
    }
    // Copies of by-reference values could take any amount of memory.
    if (arrays_.values == nullptr && batch.resident() && values_last_ && !volatile_ &&
        (read_mode == ReadMode::all_rows || (!compiled_.can_fail() && !inputs_.empty())))
        arrays_ = compute_arrays();
    return arrays_.values != nullptr ? arrays_ : Column{.source = this};
}

bool Argument::inputs_have_arrays() const {
    return std::ranges::all_of(inputs_,
                               [this](int column) { return batch_->columns[column].source == nullptr; });
}

Column Argument::compute_arrays() {
    const ColumnArrays arrays(batch_->memory, batch_->rows);
    const int64 step = inputs_have_arrays() ? block_rows : 1;
    for (int64 first = 0; first < batch_->rows; first += step) {
        CHECK_FOR_INTERRUPTS();
        const int64 count = std::min(step, batch_->rows - first);
        const Column block = compiled_.evaluate({*batch_, first}, first_rows(count));
        std::copy_n(block.values, count, arrays.values + first);
        std::copy_n(block.nulls, count, arrays.nulls + first);
    }
    return arrays.column();
}

NullableDatum Argument::read(int64 row) {
    const NullableDatum value = compiled_.evaluate_row(batch_->columns, row);
    if (values_last_ || value.isnull)
        return value;
    const MemoryScope scope(copies_[reads_++ % copies_.size()]);
    reset_memory(CurrentMemoryContext);
    return not_null(datumCopy(value.value, false, type_.length));
}

Argument *Arguments::find(Expr *expression) {
    for (Argument *argument : arguments_) {
        if (equal(argument->expression(), expression))
            return argument;
    }
    return arguments_.emplace_back(make<Argument>(expression, *this));
}

} // namespace feature_ext::window
