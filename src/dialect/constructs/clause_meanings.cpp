// Clauses that PostgreSQL accepts, but that give other rows or types in a named dialect.
#include "dialect/actions.h"
#include "dialect/spread.h"
#include "dialect/statement.h"

namespace feature_ext::dialect {

// NULLs sort before all values, unless NULLS FIRST or NULLS LAST is written.

void sort_nulls_as_smallest(Statement & /*statement*/, Node *node) {
    auto *item = castNode(SortBy, node);
    if (item->sortby_nulls == SORTBY_NULLS_DEFAULT && item->sortby_dir != SORTBY_USING)
        item->sortby_nulls = item->sortby_dir == SORTBY_DESC ? SORTBY_NULLS_LAST : SORTBY_NULLS_FIRST;
}

// In Spark, ROLLUP, CUBE and GROUPING SETS of no rows give no row, not even the total's.

void require_rows_for_rollup(Statement & /*statement*/, Node *node) {
    auto *select = castNode(SelectStmt, node);
    if (std::ranges::none_of(each<Node>(select->groupClause),
                             [](const Node *key) { return IsA(key, GroupingSet); }))
        return;
    FuncCall *count = makeFuncCall(qualified_name("pg_catalog", "count"), NIL, COERCE_EXPLICIT_CALL, -1);
    count->agg_star = true;
    Node *has_rows = builtin_operator(">", as_node(count), integer_constant(0), -1);
    select->havingClause = select->havingClause == nullptr
                               ? has_rows
                               : as_node(makeBoolExpr(AND_EXPR, list_of(select->havingClause, has_rows), -1));
}

// Spark's types for the constants in a column of UNION or VALUES.

namespace {

constexpr int most_digits = 38;

using Column = Vector<Node **>;

// Removes the cast that give_common_scale added when it visited an inner UNION.
Node *without_own_cast(Node *value) {
    const auto *cast = reinterpret_cast<const TypeCast *>(value);
    return IsA(value, TypeCast) && cast->location < 0 && cast->typeName->location < 0 ? cast->arg : value;
}

// If all the values are constants, and some are decimals, they get one precision and scale.
void give_common_scale(const Column &column) {
    int whole = 0;
    int scale = 0;
    for (Node **slot : column) {
        const auto *constant = reinterpret_cast<const A_Const *>(without_own_cast(*slot));
        if (!IsA(constant, A_Const))
            return;
        if (constant->isnull)
            continue;
        if (IsA(&constant->val, Integer)) {
            whole = std::max(whole, 10);
            continue;
        }
        std::string_view text = IsA(&constant->val, Float) ? constant->val.fval.fval : "";
        if (text.empty() || text.find_first_not_of("-.0123456789") != std::string_view::npos)
            return;
        text.remove_prefix(std::min(text.find_first_not_of("-0"), text.size()));
        const size_t point = text.find('.');
        whole =
            std::max(whole, point != std::string_view::npos ? static_cast<int>(point)
                                                            : std::max(static_cast<int>(text.size()), 20));
        scale =
            std::max(scale, point != std::string_view::npos ? static_cast<int>(text.size() - point - 1) : 0);
    }
    if (scale == 0 || whole + scale > most_digits)
        return;
    for (Node **slot : column)
        *slot =
            as_node(make_cast(without_own_cast(*slot),
                              makeTypeNameFromOid(NUMERICOID, ((whole + scale) << 16) + scale + VARHDRSZ)));
}

void add_value(Vector<Column> &columns, size_t at, Node **slot) {
    columns.resize(std::max(columns.size(), at + 1));
    columns[at].push_back(slot);
}

// Returns false if a star hides which values share a column.
bool add_values(Vector<Column> &columns, SelectStmt *select) {
    check_stack_depth();
    CHECK_FOR_INTERRUPTS();
    if (select->op != SETOP_NONE)
        return add_values(columns, select->rarg) && add_values(columns, select->larg);
    for (List *row : each<List>(select->valuesLists)) {
        for (int at = 0; at < list_length(row); at++)
            add_value(columns, at, reinterpret_cast<Node **>(&lfirst(list_nth_cell(row, at))));
    }
    for (size_t at = 0; ResTarget * target : each<ResTarget>(select->targetList)) {
        if (makes_columns(target->val))
            return false;
        add_value(columns, at++, &target->val);
    }
    return true;
}

// PostgreSQL would read '01' as a number if another branch has one. Spark makes text of the number instead.
// With a type, the mixture is refused.
void type_strings(const SelectStmt *branch) {
    for (ResTarget *target : each<ResTarget>(branch->targetList)) {
        // A cast would lend the column its type's name.
        if (IsA(target->val, A_Const) && target->name == nullptr)
            target->name = pstrdup(output_name(target));
        if (string_in(target->val) != nullptr)
            target->val = as_node(make_cast(target->val, makeTypeNameFromOid(TEXTOID, -1)));
    }
}

} // namespace

void type_union_constants(Statement & /*statement*/, Node *node) {
    auto *select = castNode(SelectStmt, node);
    if (select->op != SETOP_NONE) {
        type_strings(select->larg);
        type_strings(select->rarg);
    } else if (list_length(select->valuesLists) < 2) {
        return;
    }
    if (Vector<Column> columns; add_values(columns, select))
        std::ranges::for_each(columns, give_common_scale);
}

} // namespace feature_ext::dialect
