// An expression that window functions read, such as an argument or a FILTER, as a column of a batch.
#pragma once

#include "engine/expression/expression.h"
#include "nodes/window/engine_names.h"

namespace feature_ext::window {

class Arguments;

// Whether a function reads an argument on every row, so that all rows may be evaluated in advance.
enum class ReadMode { on_demand, all_rows };

class Argument final : public ValueSource {
public:
    Argument(Expr *expression, Arguments &all);

    Expr *expression() const { return expression_; }
    const ValueType &type() const { return type_; }
    // An input column by whose dictionary codes the expression caches its results, or -1.
    int cached_column() const { return cached_column_; }
    // The column that the expression merely names, or -1.
    int plain_column() const { return plain_column_; }

    // Returns a column that raises only the errors that PostgreSQL would: if the expression can fail, a row
    // is evaluated when it is read.
    Column on_demand(const Batch &batch) { return column(batch, ReadMode::on_demand); }
    // Returns the column for a caller that will read every row. It has arrays, where that is possible.
    Column for_all_rows(const Batch &batch) { return column(batch, ReadMode::all_rows); }
    Column column(const Batch &batch, ReadMode read_mode);

    NullableDatum read(int64 row) override;

private:
    bool inputs_have_arrays() const;
    Column compute_arrays();

    Expr *expression_;
    ValueType type_;
    Vector<int> inputs_;
    int plain_column_ = -1;
    int cached_column_ = -1;
    bool volatile_;
    engine::Expression compiled_;
    // Contexts that are used in turn, so that a by-reference value outlasts three more reads.
    Vector<MemoryContext> copies_;
    size_t reads_ = 0;

    const Batch *batch_ = nullptr;
    uint64 batch_number_ = 0;
    bool values_last_ = false; // whether the values last as long as the batch
    Column arrays_;
};

// The arguments of all calls that share an order. Equal expressions are evaluated once.
class Arguments {
public:
    explicit Arguments(ScanState *node) : context_(&node->ps) {}

    Argument *find(Expr *expression);
    std::span<Argument *const> all() const { return arguments_; }
    // The input columns by whose dictionary codes some argument caches its results.
    const Bitmapset *cached_columns() const { return context_.cached_columns(); }

private:
    friend class Argument;

    ExpressionContext context_;
    Vector<Argument *> arguments_;
};

} // namespace feature_ext::window
