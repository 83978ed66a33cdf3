#include "serving/rewrite/restriction.h"

extern "C" {
#include <rewrite/rewriteManip.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::serving {
namespace {

bool is_integer(const Node *value) {
    const Oid type = getBaseType(exprType(value));
    return type == INT2OID || type == INT4OID || type == INT8OID;
}

// Strips an implicit cast between integers or between times. Those compare without it, and it would hide the
// column from an index.
Node *without_widening(Node *column) {
    Node *narrow = strip_implicit_coercions(column);
    const bool is_alike = is_integer(column) ? is_integer(narrow) : is_time_type(exprType(narrow));
    return is_alike ? narrow : column;
}

Node *is_null(Node *value) {
    auto *test = makeNode(NullTest);
    test->arg = as_expression(copy_node(value));
    test->nulltesttype = IS_NULL;
    test->location = -1;
    return as_node(test);
}

Node *has_key(const RowFilter::Key &key, const List *null_keys) {
    if (list_member(null_keys, key.value))
        return is_null(key.column);
    Node *value = for_request(key.value);
    if (is_integer(value))
        return builtin_operation("=", without_widening(key.column), value);
    return as_node(make_opclause(key.equality, BOOLOID, false, as_expression(copy_node(key.column)),
                                 as_expression(value), InvalidOid, exprCollation(key.column)));
}

// Hides a condition's selectivity from the planner. For a rare match it would read and sort all rows of an
// entity, which suits an average entity but not a large one.
Node *without_estimate(Node *condition) {
    auto *choice = makeNode(CoalesceExpr);
    choice->coalescetype = BOOLOID;
    choice->args = list_of(copy_node(condition), makeBoolConst(false, false));
    choice->location = -1;
    return as_node(choice);
}

// Builds the condition for one RowFilter.
class Restriction {
public:
    Restriction(const Query *rows, const RowFilter &filter, const List *null_keys)
        : rows_(rows), filter_(filter) {
        for (const RowFilter::Key &key : filter.keys)
            keys_ = lappend(keys_, has_key(key, null_keys));
        if (filter.time == nullptr || list_member(null_keys, filter.now))
            return;
        time_ = without_widening(filter.time);
        type_ = is_integer(filter.now) ? INT8OID : getBaseType(exprType(filter.now));
        now_ = coerced(for_request(filter.now), type_);
    }

    Node *condition() const {
        if (time_ == nullptr)
            return as_node(make_ands_explicit(keys_));
        Node *range = builtin_operation("<=", time_, now_);
        if (Node *first = first_time())
            range = make_and_qual(range, builtin_operation(">=", time_, first));
        if (filter_.has_null_times)
            range = as_node(make_orclause(list_of(range, is_null(time_))));
        return as_node(make_ands_explicit(lappend(list_copy(keys_), range)));
    }

private:
    // The earliest time that any call needs, or null if there is no limit.
    Node *first_time() const {
        List *times = NIL;
        int64 most_rows = -1;
        for (const RowFilter::Limit &limit : filter_.limits) {
            if (!limit.rows && limit.span == nullptr)
                return nullptr;
            if (limit.span == nullptr && limit.match == nullptr)
                most_rows = std::max(most_rows, limit.rows.value_or(0));
            else if (!limit.rows)
                times = list_append_unique(times, start_of_span(limit.span));
            else
                times = list_append_unique(times, time_of_row(limit));
        }
        return extreme(IS_LEAST, most_rows >= 0 ? lappend(times, time_of_row({most_rows, nullptr})) : times);
    }

    Node *start_of_span(Node *span) const {
        Node *from = copy_node(now_);
        // The difference must not overflow.
        if (const std::optional<int64> amount = integer_value(span))
            from =
                extreme(IS_GREATEST, list_of(from, bigint_constant(INT64_MIN + std::max<int64>(*amount, 0))));
        return coerced(builtin_operation("-", from, span), type_);
    }

    // An expression for a time that is early enough to include the limit's number of earlier rows, however
    // they tie. It is never before the start of the limit's span.
    Node *time_of_row(const RowFilter::Limit &limit) const {
        Node *earliest = limit.span != nullptr ? start_of_span(limit.span) : earliest_time(type_);
        Query *query = copy_node(rows_);
        IncrementVarSublevelsUp(as_node(query), 1, 1);
        query->targetList = NIL;
        add_output(query, coerced(copy_node(time_), type_), "time");
        add_condition(query, as_node(make_ands_explicit(
                                 lappend(copy_node(keys_), builtin_operation("<", time_, now_)))));
        if (limit.span != nullptr)
            add_condition(query, builtin_operation(">=", time_, earliest));
        if (limit.match != nullptr)
            add_condition(query, without_estimate(limit.match));
        query->sortClause = list_of(sort_key(query, time_, SORTBY_DESC));
        query->limitOffset = bigint_constant(std::max<int64>(limit.rows.value_or(0), 0));
        query->limitCount = bigint_constant(1);

        auto *link = makeNode(SubLink);
        link->subLinkType = EXPR_SUBLINK;
        link->subselect = as_node(query);
        link->location = -1;
        // The subquery gives NULL if there are fewer rows, and GREATEST then takes `earliest`.
        return extreme(IS_GREATEST, list_of(as_node(link), earliest));
    }

    const Query *rows_;
    const RowFilter &filter_;
    List *keys_ = NIL;
    Node *time_ = nullptr;
    Node *now_ = nullptr;
    Oid type_ = InvalidOid;
};

} // namespace

Node *for_request(const Node *expression) {
    return replace_nodes(expression, [](Node *node) -> Node * {
        if (!IsA(node, Var))
            return nullptr;
        const Var *column = castNode(Var, node);
        auto *parameter = makeNode(Param);
        *parameter = {parameter->xpr,
                      PARAM_EXTERN,
                      column->varattno,
                      column->vartype,
                      column->vartypmod,
                      column->varcollid,
                      -1};
        return as_node(parameter);
    });
}

Query *restricted(Query *rows, std::span<const RowFilter> filters, const List *null_keys) {
    Query *query = select_all_from(rows);
    List *alternatives = list_of(makeBoolConst(false, false));
    for (const RowFilter &filter : filters)
        alternatives = lappend(alternatives, Restriction(query, filter, null_keys).condition());
    add_condition(query, as_node(makeBoolExpr(OR_EXPR, alternatives, -1)));
    return query;
}

} // namespace feature_ext::serving
