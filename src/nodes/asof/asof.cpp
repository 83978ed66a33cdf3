#include "nodes/asof/asof.h"

#include "pg/query_reading.h"
#include "query/comparisons.h"

namespace feature_ext::join {
namespace {

enum class SideRead { neither, left, right, both };

SideRead side_read_by(const List *operands, int right) {
    bool reads_left = false;
    bool reads_right = false;
    for_each_var(as_node(operands), [&](const Var *column, Index depth) {
        if (column->varlevelsup >= depth)
            (column->varlevelsup == depth && column->varno == right ? reads_right : reads_left) = true;
    });
    if (reads_left)
        return reads_right ? SideRead::both : SideRead::left;
    return reads_right ? SideRead::right : SideRead::neither;
}

struct Inequality {
    const List *right_operands;
    bool looks_back; // the right operands must be the lesser
};

std::optional<Inequality> as_inequality(Node *condition, int right) {
    const Vector<BtreeComparison> fields = as_row_comparison(condition);
    if (fields.empty() || fields.front().is_equality())
        return std::nullopt;
    List *first = NIL;
    List *second = NIL;
    for (const BtreeComparison &field : fields) {
        first = lappend(first, field.left);
        second = lappend(second, field.right);
    }
    const bool is_less = fields.front().is_less();
    const std::pair sides{side_read_by(first, right), side_read_by(second, right)};
    if (sides == std::pair{SideRead::right, SideRead::left})
        return Inequality{first, is_less};
    if (sides == std::pair{SideRead::left, SideRead::right})
        return Inequality{second, !is_less};
    return std::nullopt;
}

} // namespace

List *asof_order(ParseState *state, Node *condition, int right) {
    List *order = NIL;
    for (Node *part : each<Node>(conjuncts(condition))) {
        const std::optional<Inequality> inequality = as_inequality(part, right);
        if (!inequality)
            continue;
        if (order != NIL)
            ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
                    errmsg("ASOF JOIN has more than one inequality between its sides"),
                    errhint("LAST JOIN ... ORDER BY ... ON ... takes any condition."),
                    parser_errposition(state, exprLocation(part)));
        for (const Node *operand : each<Node>(inequality->right_operands)) {
            auto *key = makeNode(SortBy);
            key->node = copy_node(operand);
            key->sortby_dir = inequality->looks_back ? SORTBY_ASC : SORTBY_DESC;
            order = lappend(order, key);
        }
    }
    if (order == NIL)
        ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
                errmsg("ASOF JOIN needs an inequality between its sides"),
                errdetail("Only <, <=, > and >= of a type's default btree operator class count."),
                errhint("Write ON a.key = b.key AND a.time >= b.time."),
                parser_errposition(state, exprLocation(condition)));
    return order;
}

} // namespace feature_ext::join
