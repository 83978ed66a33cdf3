#include "nodes/asof/node_spec.h"

extern "C" {
#include <catalog/pg_operator.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::join {
namespace {

// The layout of custom_private. Citus reads the first element of any custom scan's list, so that must not be
// NIL.
enum { flags_field, keys_field, bound_field, stop_field, order_field, self_join_field };

List *integers(std::initializer_list<int64> values) {
    List *list = NIL;
    for (const int64 value : values)
        list = lappend_int(list, static_cast<int>(value));
    return list;
}

List *store_pairs(const Vector<ColumnPair> &pairs) {
    List *stored = NIL;
    for (const ColumnPair &pair : pairs)
        stored = lappend(stored, integers({pair.left, pair.right, pair.sort_operator}));
    return stored;
}

Vector<ColumnPair> read_pairs(const List *stored) {
    Vector<ColumnPair> pairs;
    for (const List *pair : each<List>(stored))
        pairs.push_back({linitial_int(pair), lsecond_int(pair), static_cast<Oid>(lthird_int(pair))});
    return pairs;
}

} // namespace

bool OrderColumn::is_descending_ctid() const {
    return get_commutator(sort_operator) == TIDLessOperator;
}

Vector<int> NodeSpec::required_columns() const {
    Vector<int> columns;
    for (const ColumnPair &pair : keys)
        columns.push_back(pair.right);
    for (const BoundSpec *one : {&bound, &stop}) {
        if (!one->columns.empty())
            columns.push_back(one->columns.front().right);
    }
    return columns;
}

bool NodeSpec::only_breaks_ties(int column, int outputs) const {
    const auto compares_it = [column](const Vector<ColumnPair> *pairs) {
        return std::ranges::count(*pairs, column, &ColumnPair::right) > 0;
    };
    return column >= outputs && std::ranges::count(order, column, &OrderColumn::right) == 1 &&
           std::ranges::none_of(std::array{&keys, &bound.columns, &stop.columns}, compares_it);
}

void NodeSpec::store_in(CustomScan *scan) const {
    List *stored_order = NIL;
    for (const OrderColumn &column : order)
        stored_order =
            lappend(stored_order,
                    integers({column.right, column.sort_operator, static_cast<int>(column.nulls_first)}));
    List *flags = NIL;
    for (const bool flag :
         {bound.is_strict, stop.is_strict, keeps_unmatched, merges, keeps_order, divides_left, is_grouped})
        flags = lappend_int(flags, static_cast<int>(flag));
    List *self_join = integers({right_filter, left_filter});
    for (const int column : right_in_left)
        self_join = lappend_int(self_join, column);
    scan->custom_private = list_of(flags, store_pairs(keys), store_pairs(bound.columns),
                                   store_pairs(stop.columns), stored_order, self_join);
    scan->custom_exprs = residual;
}

NodeSpec NodeSpec::of(const CustomScan *scan) {
    const auto field = [scan](int number) { return nth<List>(scan->custom_private, number); };
    const auto flag = [&](int number) { return list_nth_int(field(flags_field), number) != 0; };
    NodeSpec spec{read_pairs(field(keys_field)),
                  {read_pairs(field(bound_field)), flag(0)},
                  {read_pairs(field(stop_field)), flag(1)},
                  scan->custom_exprs,
                  {},
                  flag(2),
                  flag(3),
                  flag(4),
                  flag(5)};
    for (const List *column : each<List>(field(order_field)))
        spec.order.push_back(
            {linitial_int(column), static_cast<Oid>(lsecond_int(column)), lthird_int(column) != 0});
    const List *self_join = field(self_join_field);
    spec.right_filter = linitial_int(self_join);
    spec.left_filter = lsecond_int(self_join);
    spec.is_grouped = flag(6);
    for (int at = 2; at < list_length(self_join); ++at)
        spec.right_in_left.push_back(list_nth_int(self_join, at));
    return spec;
}

} // namespace feature_ext::join
