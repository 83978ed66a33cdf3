#include "engine/expression/projection.h"

#include "pg/expressions.h"

extern "C" {
#include <optimizer/clauses.h>
}

namespace feature_ext::engine {

bool Projection::suits(const PlanState *node) {
    return !contain_subplans(as_node(list_of(node->plan->qual, node->plan->targetlist)));
}

Projection::Projection(BatchSource &input, Types /*input_types*/, List *filter, List *targets,
                       PlanState *node)
    : input_(input), node_(node), output_(list_length(targets)), context_(node), filter_(filter, context_),
      filters_by_row_(may_vary(filter) && may_vary(targets)) {
    for (const TargetEntry *entry : each<TargetEntry>(targets)) {
        const int column = entry->resno - 1;
        if (const Var *source = as_column(entry->expr)) {
            copied_.push_back({column, source->varattno - 1});
        } else if (const auto *constant = reinterpret_cast<const Const *>(entry->expr);
                   IsA(constant, Const)) {
            output_.write(column).fill(block_rows, {constant->constvalue, constant->constisnull});
        } else {
            computed_.push_back({column, expressions_.add(entry->expr)});
        }
    }
}

void Projection::start() {
    unfiltered_ = passed_ = {};
    input_.start();
}

void Projection::close() {
    unfiltered_ = passed_ = {};
    input_.close();
}

const Batch *Projection::next() {
    while (passed_.empty()) {
        if (!filter_more_rows())
            return nullptr;
    }
    const Selection rows = expressions_.evaluate(*batch_, passed_);
    passed_ = passed_.subspan(rows.size());

    output_.batch.rows = std::ssize(rows);
    for (const auto [column, input] : copied_)
        set_output(column, batch_->columns[input], rows);
    for (const auto [column, result] : computed_)
        set_output(column, expressions_.result(result), rows);
    return &output_.batch;
}

bool Projection::filter_more_rows() {
    CHECK_FOR_INTERRUPTS();
    if (unfiltered_.empty()) {
        batch_ = input_.next();
        if (batch_ == nullptr)
            return false;
        unfiltered_ = first_rows(batch_->rows);
    }
    const Selection rows = filters_by_row_ ? unfiltered_.first(1) : unfiltered_;
    unfiltered_ = unfiltered_.subspan(rows.size());
    passed_ = filter_.select(*batch_, rows);
    InstrCountFiltered1(node_, static_cast<double>(rows.size() - passed_.size()));
    return true;
}

void Projection::set_output(int column, const Column &values, Selection rows) {
    if (rows.back() - rows.front() + 1 == std::ssize(rows))
        output_.batch.columns[column] = values.from(rows.front());
    else
        output_.select(column, values, rows);
}

} // namespace feature_ext::engine
