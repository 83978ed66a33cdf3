#include "serving/summaries/reduction.h"

#include "functions/aggregates/recognized.h"
#include "nodes/window/evaluate/evaluator.h"
#include "pg/privileges.h"
#include "pg/query_building.h"

extern "C" {
#include <access/transam.h>
#include <catalog/pg_aggregate.h>
#include <parser/parse_func.h>
#include <utils/fmgroids.h>
#include <utils/lsyscache.h>
#include <utils/syscache.h>
#include <utils/typcache.h>
}

namespace feature_ext::serving {
namespace {

using Kind = index::MeasureDefinition::Kind;
using Ending = Reduction::Ending;

// The aggregates that count the rows of each key, and their siblings that add up a value instead.
struct CategoryCount {
    PGFunction transition;
    const char *sum;
    int key_argument;
};

constexpr std::array category_counts{
    CategoryCount{feature_ext_count_cate_add, "sum_cate", 1},
    CategoryCount{feature_ext_count_cate_jsonb_add, "sum_cate_jsonb", 1},
    CategoryCount{feature_ext_count_cate_where_add, "sum_cate_where", 2},
    CategoryCount{feature_ext_top_n_key_count_cate_where_add, "top_n_key_sum_cate_where", 2},
    CategoryCount{feature_ext_top_n_value_count_cate_where_add, "top_n_value_sum_cate_where", 2},
};

Node *parameter(int number, Oid type, Oid collation) {
    auto *value = makeNode(Param);
    *value = {value->xpr, PARAM_EXTERN, number, type, -1, collation, -1};
    return as_node(value);
}

class Reducer {
public:
    // `arguments` and `filter` are the call's, as expressions of the table.
    Reducer(const WindowFunc *call, const List *arguments, Node *filter)
        : call_(call), arguments_(arguments), conditions_(filter != nullptr ? list_of(filter) : NIL) {}

    std::optional<Reduction> of_builtin();
    std::optional<Reduction> of_ours();

private:
    Node *argument(int number) const { return nth<Node>(arguments_, number); }
    Reduction reduction(Kind kind, Node *value, Oid type, Ending ending) const {
        return {call_, {kind, value, conditions_}, {0, 0, type}, ending};
    }
    Reduction count() const {
        return reduction(Kind::count, arguments_ != NIL ? argument(0) : makeBoolConst(true, false), INT8OID,
                         Ending::count);
    }
    std::optional<Reduction> sum(Ending ending) const;
    Reduction extreme(Oid sort_operator) const;
    Reduction frequencies(WindowFunc *aggregate, int value_argument) const;
    std::optional<Reduction> count_of_categories(const CategoryCount &form);

    const WindowFunc *call_;
    const List *arguments_;
    List *conditions_;
};

std::optional<Reduction> Reducer::sum(Ending ending) const {
    switch (getBaseType(exprType(argument(0)))) {
    case INT2OID:
    case INT4OID:
    case INT8OID:
        return reduction(Kind::integer_sum, argument(0), NUMERICOID, ending);
    case FLOAT4OID:
    case FLOAT8OID:
        return reduction(Kind::float_sum, coerced(argument(0), FLOAT8OID), FLOAT8OID, ending);
    case NUMERICOID:
        if (ending == Ending::mean && call_->wintype != NUMERICOID)
            return std::nullopt;
        return reduction(Kind::numeric_sum, argument(0), NUMERICOID, ending);
    default:
        return std::nullopt;
    }
}

Reduction Reducer::extreme(Oid sort_operator) const {
    Reduction found = reduction(Kind::extreme, argument(0), call_->wintype, Ending::result);
    found.measure.sort_operator = sort_operator;
    found.measure.collation = call_->inputcollid;
    return found;
}

Reduction Reducer::frequencies(WindowFunc *aggregate, int value_argument) const {
    Reduction found = reduction(Kind::frequencies, argument(value_argument), call_->wintype, Ending::result);
    aggregate->winref = 0;
    found.result.aggregate = aggregate;
    found.result.value_argument = value_argument;
    return found;
}

std::optional<Reduction> Reducer::count_of_categories(const CategoryCount &form) {
    // Of keys that are equal but print differently, the aggregate would list the first in the frame.
    const Node *key = argument(form.key_argument);
    const ValueType type = ValueType::of(getBaseType(exprType(key)), exprCollation(key));
    const Oid equality = lookup_type_cache(type.oid, TYPECACHE_EQ_OPR)->eq_opr;
    if (!OidIsValid(equality) || !op_hashjoinable(equality, type.oid) ||
        !engine::Equality::of_operator(type, equality).compares_images())
        return std::nullopt;
    if (list_length(arguments_) > 3 &&
        (!IsA(argument(3), Const) || castNode(Const, argument(3))->constisnull))
        return std::nullopt;

    WindowFunc *sum = copy_node(call_);
    sum->args = list_copy(arguments_);
    linitial(sum->args) = bigint_constant(0);
    conditions_ = lappend(conditions_, is_not_null(argument(0)));
    if (form.key_argument == 2) {
        conditions_ = lappend(conditions_, argument(1));
        lsecond(sum->args) = makeBoolConst(true, false);
    }
    Oid *types = nullptr;
    int count = 0;
    get_func_signature(call_->winfnoid, &types, &count);
    sum->winfnoid =
        LookupFuncName(list_of(makeString(get_namespace_name(get_func_namespace(call_->winfnoid))),
                               makeString(pstrdup(form.sum))),
                       count, types, false);
    Reduction found = frequencies(sum, form.key_argument);
    found.result.takes_rows = true;
    return found;
}

std::optional<Reduction> Reducer::of_builtin() {
    switch (call_->winfnoid) {
    case F_COUNT_:
    case F_COUNT_ANY:
        return count();
    // Not sum(real), whose rounding at each row shows in the result.
    case F_SUM_INT2:
    case F_SUM_INT4:
    case F_SUM_INT8:
    case F_SUM_FLOAT8:
    case F_SUM_NUMERIC:
        return sum(Ending::result);
    case F_AVG_INT2:
    case F_AVG_INT4:
    case F_AVG_INT8:
    case F_AVG_FLOAT4:
    case F_AVG_FLOAT8:
    case F_AVG_NUMERIC:
        return sum(Ending::mean);
    default:
        // min, max, bool_and and bool_or have one.
        const Oid sort_operator = GetSysCacheOid1(AGGFNOID, Anum_pg_aggregate_aggsortop, call_->winfnoid);
        return OidIsValid(sort_operator) ? std::optional(extreme(sort_operator)) : std::nullopt;
    }
}

std::optional<Reduction> Reducer::of_ours() {
    const PGFunction transition = window::transition_function_of(call_);
    if (transition == feature_ext_count_distinct_add || transition == feature_ext_distinct_count_add)
        return frequencies(copy_node(call_), 0);
    if (const auto *form = std::ranges::find(category_counts, transition, &CategoryCount::transition);
        form != category_counts.end())
        return count_of_categories(*form);

    if (list_length(arguments_) != 2)
        return std::nullopt;
    conditions_ = lappend(conditions_, argument(1));
    if (transition == feature_ext_count_where_add)
        return count();
    if (transition == feature_ext_sum_where_add || transition == feature_ext_avg_where_add)
        return sum(transition == feature_ext_sum_where_add ? Ending::result : Ending::mean);
    if (transition != feature_ext_min_where_add && transition != feature_ext_max_where_add)
        return std::nullopt;
    const TypeCacheEntry *type = lookup_type_cache(call_->wintype, TYPECACHE_LT_OPR | TYPECACHE_GT_OPR);
    return extreme(transition == feature_ext_min_where_add ? type->lt_opr : type->gt_opr);
}

} // namespace

Node *Reduction::value_from(int first_parameter) const {
    Node *count = parameter(first_parameter, INT8OID, InvalidOid);
    Node *value = parameter(first_parameter + 1, result.type, call->wincollid);
    if (ending == Ending::count)
        return count;
    value = coerced(value, call->wintype);
    return ending == Ending::mean ? builtin_operation("/", value, coerced(count, call->wintype)) : value;
}

std::optional<Reduction> reduce(const FromChain &chain, int level, const WindowFunc *call) {
    const List *arguments = castNode(List, chain.of_table(call->args, level));
    Node *filter = chain.of_table(call->aggfilter, level);
    if (!call->winagg || (arguments == NIL) != (call->args == NIL) ||
        (filter == nullptr) != (call->aggfilter == nullptr))
        return std::nullopt;
    check_execute_privilege(call->winfnoid, GetUserId());
    Reducer reducer(call, arguments, filter);
    return call->winfnoid < FirstGenbkiObjectId ? reducer.of_builtin() : reducer.of_ours();
}

} // namespace feature_ext::serving
