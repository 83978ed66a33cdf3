#include "journeys/formula.h"

#include "journeys/errors.h"
#include "journeys/syntax.h"

namespace feature_ext::journeys {
namespace {

// Formulas that use each other twice double in length at each step.
constexpr size_t longest_sql = 100'000;

const char *translated(const Node *node, const char *formula,
                       FunctionRef<const char *(const char *)> total_of) {
    check_stack_depth();
    if (const char *id = name_in(node))
        return total_of(id);
    if (const char *number = number_in(node))
        return psprintf("(%s)::numeric", number);
    const char *symbol = operator_in(node);
    const auto *operation = reinterpret_cast<const A_Expr *>(node);
    if (symbol == nullptr || operation->kind != AEXPR_OP || !is_one_of(symbol, {"+", "-", "*", "/"}))
        ereport(
            ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("formula \"%s\" is not arithmetic over metrics", formula),
            errhint("Use metric ids, numbers, +, -, *, / and parentheses. Put an id in double quotes as SQL "
                    "would a name."));
    const char *left = operation->lexpr != nullptr ? translated(operation->lexpr, formula, total_of) : "";
    const char *right = translated(operation->rexpr, formula, total_of);
    const char *sql = psprintf(*symbol == '/' ? "(%s %s nullif(%s, 0))" : "(%s %s %s)", left, symbol, right);
    if (strlen(sql) > longest_sql)
        ereport(ERROR, errcode(ERRCODE_STATEMENT_TOO_COMPLEX),
                errmsg("formula \"%s\" is too long, with those that it uses", formula));
    return sql;
}

} // namespace

const char *formula_sql(const char *formula, FunctionRef<const char *(const char *)> total_of) {
    const char *sql = nullptr;
    read_expression(formula, [&](Node *tree) { sql = translated(tree, formula, total_of); });
    return sql;
}

} // namespace feature_ext::journeys
