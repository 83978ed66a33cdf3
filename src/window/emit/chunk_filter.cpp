#include "window/emit/chunk_filter.h"

#include "pg/expressions.h"

extern "C" {
#include <access/stratnum.h>
#include <catalog/pg_opfamily.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::window {

ChunkFilter::ChunkFilter(Expr *condition, PlanState *node) {
    check_stack_depth();
    if (is_andclause(condition) || is_orclause(condition)) {
        kind_ = is_andclause(condition) ? Kind::all_of : Kind::any_of;
        for (Expr *part : each<Expr>(castNode(BoolExpr, condition)->args))
            parts_.push_back(make<ChunkFilter>(part, node));
    } else if (take_comparison(condition)) {
        kind_ = Kind::comparison;
    } else {
        other_ = ExecInitQual(list_of(condition), node);
    }
}

bool ChunkFilter::take_comparison(Expr *condition) {
    if (!is_opclause(condition))
        return false;
    const int strategy = get_op_opfamily_strategy(castNode(OpExpr, condition)->opno, INTEGER_BTREE_FAM_OID);
    if (strategy == InvalidStrategy || !IsA(get_leftop(condition), Var) ||
        !IsA(get_rightop(condition), Const))
        return false;
    const auto *column = castNode(Var, get_leftop(condition));
    const auto *constant = castNode(Const, get_rightop(condition));
    column_ = column->varattno - 1;
    type_ = ValueType::of(column->vartype);
    constant_ = ValueType::of(constant->consttype).widen(constant->constvalue);
    accepts_ = {strategy <= BTLessEqualStrategyNumber,
                strategy >= BTLessEqualStrategyNumber && strategy <= BTGreaterEqualStrategyNumber,
                strategy >= BTGreaterEqualStrategyNumber};
    return !constant->constisnull;
}

template <typename Test>
ChunkFilter::Places ChunkFilter::select_where(Places candidates, const Test &test) {
    size_t count = 0;
    for (const uint16 at : candidates) {
        selected_[count] = at;
        count += static_cast<size_t>(test(at));
    }
    return std::span(selected_).first(count);
}

ChunkFilter::Places ChunkFilter::select_any(Places candidates, Rows &rows) {
    std::array<bool, chunk_rows> passed{};
    Places undecided = candidates;
    for (ChunkFilter *part : parts_) {
        for (const uint16 at : part->select(undecided, rows))
            passed[at] = true;
        if (part != parts_.back())
            undecided = select_where(undecided, [&passed](uint16 at) { return !passed[at]; });
    }
    return select_where(candidates, [&passed](uint16 at) { return passed[at]; });
}

ChunkFilter::Places ChunkFilter::select(Places candidates, Rows &rows) {
    check_stack_depth();
    switch (kind_) {
    case Kind::all_of:
        for (ChunkFilter *part : parts_)
            candidates = part->select(candidates, rows);
        return candidates;
    case Kind::any_of:
        return select_any(candidates, rows);
    case Kind::comparison:
        return select_where(candidates, [column = rows.by_place(column_), type = type_, constant = constant_,
                                         accepts = accepts_](uint16 at) {
            const int64 value = type.widen(column.values[at]);
            const bool accepted =
                accepts[static_cast<int>(value >= constant) + static_cast<int>(value > constant)];
            return accepted && !column.nulls[at];
        });
    case Kind::other:
        break;
    }
    return select_where(candidates, [&](uint16 at) { return rows.passes(other_, at); });
}

} // namespace feature_ext::window
