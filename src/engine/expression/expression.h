// Evaluates planned expressions over the selected rows of a batch.
//
// A Var names a column by its varattno, whatever its varno. Results are indexed by row, as the columns are,
// and are undefined for rows that were not selected. No error comes from such a row, or from a branch that
// PostgreSQL would not evaluate. Of several rows that fail, any one may be reported.
#pragma once

#include "engine/vector/batch_source.h"

extern "C" {
#include <nodes/execnodes.h>
}

namespace feature_ext::engine {

class ExpressionNode;

// The columns that expressions read. A column that has no arrays is read on demand, and if its values are
// passed by reference, only one row may be selected. A column with codes has Dictionary::null_code where it
// is NULL.
struct ExpressionInput {
    ExpressionInput(const Batch &batch, int64 first_row = 0) : columns(batch.columns), first_row(first_row) {}
    ExpressionInput(std::span<const Column> columns, int64 first_row = 0)
        : columns(columns), first_row(first_row) {}

    std::span<const Column> columns;
    int64 first_row; // the row of the columns that the selection and the result call 0
};

// The state that the expressions of one plan node share. Create the context and its expressions while the
// executor starts, since that checks the right to execute their functions. They keep their data in the memory
// context that is current then.
class ExpressionContext {
public:
    // An expression with a subquery needs a node whose scan slot is virtual, as a CustomScan's is.
    explicit ExpressionContext(PlanState *node) : node_(node) {}

    PlanState *node() const { return node_; }
    // The context for evaluation row by row. Its per-tuple memory is reset for each row.
    ExprContext *per_row();

    // Accounts for the memory of results that are cached by dictionary code. Returns false if they do not
    // fit.
    bool reserve_cache(size_t bytes);
    void release_cache(size_t bytes) { cache_bytes_ -= bytes; }
    // The columns for which an expression caches its results, if they have codes.
    const Bitmapset *cached_columns() const { return cached_columns_; }
    void note_cached_column(int column) { cached_columns_ = bms_add_member(cached_columns_, column); }

private:
    PlanState *node_;
    ExprContext *per_row_ = nullptr;
    size_t cache_bytes_ = 0;
    Bitmapset *cached_columns_ = nullptr;
};

// One compiled expression.
class Expression {
public:
    Expression(Expr *expression, ExpressionContext &context);

    // Whether the expression computes values of unbounded size, such as text or numeric. One that only passes
    // on such values from its input does not.
    bool is_large() const;
    // False only if no row can raise an error, so that evaluating a row too many does no harm.
    bool can_fail() const;
    // False if each by-reference result is a constant or one of the input's values, and so lasts as they do.
    bool copies_values() const;

    // The result lasts until the next call, or as long as the input if that is shorter. If is_large(), at
    // most one row may be selected; ExpressionList takes care of that.
    Column evaluate(const ExpressionInput &input, Selection rows);
    // Evaluates a single row, which may be any row of the columns.
    NullableDatum evaluate_row(std::span<const Column> columns, int64 row);

private:
    ExpressionNode *root_;
};

// A compiled qual.
class Filter {
public:
    // Takes a list of conditions that must all be true, such as a plan's qual. It may be empty.
    Filter(List *conditions, ExpressionContext &context);

    // Returns the rows that pass. The result lasts until the next call, and may be given to that call as
    // `rows`.
    Selection select(const ExpressionInput &input, Selection rows);

private:
    Vector<ExpressionNode *> conditions_;
    bool varies_;
    std::array<uint16, block_rows> passed_;
};

// Several expressions of any kind over the same rows, such as a target list, in bounded memory. Volatile
// functions are called in the order in which PostgreSQL would call them.
class ExpressionList {
public:
    explicit ExpressionList(ExpressionContext &context) : context_(context) {}

    // Returns the number to pass to result().
    int add(Expr *expression);

    // Evaluates all of `rows`, or only the first few if their results are large, and returns those. Unless
    // `rows` is empty, that is at least one.
    Selection evaluate(const ExpressionInput &input, Selection rows);
    // The column lasts as long as a result of Expression::evaluate() does. An expression that only names a
    // column keeps that column's codes.
    const Column &result(int number) const { return results_[number]; }

private:
    struct ByBatch {
        int number;
        Expression expression;
    };

    struct ByRow {
        int number;
        Expression expression;
        ValueType type;
        ColumnArrays arrays;
    };

    Selection evaluate_by_row(const ExpressionInput &input, Selection rows);

    ExpressionContext &context_;
    Vector<ByBatch> by_batch_;
    Vector<ByRow> by_row_;
    Vector<Column> results_;
    ValueArena *arena_ = nullptr; // for the results of by_row_
};

// The column that an expression passes on unchanged, or null.
const Var *as_column(const Expr *expression);

// Whether the expression may give another value for the same inputs. A SubPlan counts, since it may hide a
// volatile function, unless it is hashed and so runs only once.
bool may_vary(const void *expression);

// Defines feature_ext.enable_vector_expressions.
void define_expression_setting();

} // namespace feature_ext::engine
