#include "nodes/asof/execute/condition.h"

extern "C" {
#include <utils/lsyscache.h>
}

namespace feature_ext::join {

Bound::Bound(const BoundSpec &spec, Types right_types) : spec_(spec) {
    for (const ColumnPair &pair : spec.columns)
        keys_.emplace_back(pair.right, right_types[pair.right], pair.sort_operator, false);
}

bool Bound::admits(BatchRow left, BatchRow right) const {
    for (size_t at = 0; at < keys_.size(); ++at) {
        const NullableDatum limit = left[spec_.columns[at].left];
        const NullableDatum value = right[spec_.columns[at].right];
        if (limit.isnull || value.isnull)
            return false;
        if (const int order = keys_[at].compare(value, limit); order != 0)
            return order < 0;
    }
    return !spec_.is_strict;
}

JoinCondition::JoinCondition(const NodeSpec &spec, ScanState *node, Types left_types, Types right_types)
    : left(left_types), right(right_types), bound(spec.bound, right_types),
      scan_types(types_of(node->ss_ScanTupleSlot->tts_tupleDescriptor)),
      left_width(static_cast<int>(left_types.size())), keeps_unmatched(spec.keeps_unmatched),
      stop_(spec.stop, right_types), residual_(ExecInitQual(spec.residual, &node->ps)),
      residual_columns_(columns_read_by(spec.residual)),
      tests_candidates_(stop_.exists() || residual_ != nullptr), context_(CreateExprContext(node->ps.state)) {
    for (const ColumnPair &pair : spec.keys) {
        const auto equality = engine::Equality::of_operator(
            right_types[pair.right], get_equality_op_for_ordering_op(pair.sort_operator, nullptr));
        left.key.add(pair.left, equality);
        right.key.add(pair.right, equality);
    }
    for (const ColumnPair &pair : spec.bound.columns)
        left.order.emplace_back(pair.left, right_types[pair.right], pair.sort_operator, true);
    for (const OrderColumn &column : spec.order)
        right.order.emplace_back(column.right, right_types[column.right],
                                 get_commutator(column.sort_operator), !column.nulls_first);
    list_columns(spec, node->ps.plan);
    if (spec.keeps_order) {
        left_number = left_width;
        left.columns.push_back(left_width);
        left.types.push_back(ValueType::of(INT8OID));
    }
    context_->ecxt_scantuple =
        ExecInitExtraTupleSlot(node->ps.state, node->ss_ScanTupleSlot->tts_tupleDescriptor, &TTSOpsVirtual);
    ExecStoreAllNullTuple(context_->ecxt_scantuple);
}

void JoinCondition::list_columns(const NodeSpec &spec, const Plan *plan) {
    const auto add = [this](Vector<int> JoinSide::*list, int scan_column) {
        if (scan_column < left_width)
            (left.*list).push_back(scan_column);
        else
            (right.*list).push_back(scan_column - left_width);
    };
    for (const int column : columns_read_by(list_of(plan->targetlist, plan->qual))) {
        add(&JoinSide::outputs, column);
        add(&JoinSide::columns, column);
    }
    for (const int column : residual_columns_)
        add(&JoinSide::columns, column);
    for (const BoundSpec *one : {&spec.bound, &spec.stop}) {
        for (const ColumnPair &pair : one->columns) {
            left.columns.push_back(pair.left);
            right.columns.push_back(pair.right);
        }
    }
    for (const OrderColumn &column : spec.order)
        right.columns.push_back(column.right);
    for (Vector<int> *columns : {&left.columns, &right.columns}) {
        std::ranges::sort(*columns);
        columns->erase(std::unique(columns->begin(), columns->end()), columns->end());
    }
}

int64 JoinCondition::test_in_turn(BatchRow left_row, const Batch &right_rows, Span candidates) const {
    const MemoryScope scope(context_->ecxt_per_tuple_memory);
    for (int64 number = candidates.end - 1; number >= candidates.begin; --number) {
        CHECK_FOR_INTERRUPTS();
        reset_memory(context_->ecxt_per_tuple_memory);
        const BatchRow right_row{right_rows, number};
        if (!stop_.admits(left_row, right_row))
            break;
        if (!bound.admits(left_row, right_row))
            continue;
        for (const int column : residual_columns_)
            set_column(context_->ecxt_scantuple, column,
                       column < left_width ? left_row[column] : right_row[column - left_width]);
        if (ExecQual(residual_, context_))
            return number;
    }
    return no_match;
}

} // namespace feature_ext::join
