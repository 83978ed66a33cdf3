#include "journeys/syntax.h"

#include "journeys/errors.h"

extern "C" {
#include <lib/stringinfo.h>
#include <parser/parser.h>
}

namespace feature_ext::journeys {
namespace {

void point_into(void *text) {
    if (const int position = geterrposition(); position > 0) {
        errposition(0);
        internalerrposition(position);
        internalerrquery(static_cast<const char *>(text));
    }
}

constexpr size_t longest_path = 100;

[[noreturn]] void fail_syntax(const char *path) {
    ereport(
        ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("field \"%s\" is malformed", path),
        errhint("Join names with dots, and put [] after each array. Put a name that has a dot or a bracket "
                "in double quotes."));
}

const char *take_name(std::string_view &rest, const char *path) {
    if (!rest.starts_with('"')) {
        const std::string_view name = rest.substr(0, rest.find_first_of(".["));
        rest.remove_prefix(name.size());
        return pnstrdup(name.data(), name.size());
    }
    StringInfo name = makeStringInfo();
    while (rest.starts_with('"')) {
        const size_t end = rest.find('"', 1);
        if (end == std::string_view::npos)
            fail_syntax(path);
        // A doubled quote stands for one.
        appendBinaryStringInfo(name, rest.data() + 1,
                               static_cast<int>(end - (rest.substr(end).starts_with("\"\"") ? 0 : 1)));
        rest.remove_prefix(end + 1);
    }
    return name->data;
}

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

void read_expression(const char *text, FunctionRef<void(Node *)> read) {
    ErrorContextCallback context{error_context_stack, point_into, const_cast<char *>(text)};
    error_context_stack = &context;
    // This mode reads a query without the word SELECT.
    const auto *query = castNode(SelectStmt, nth<RawStmt>(raw_parser(text, RAW_PARSE_PLPGSQL_EXPR), 0)->stmt);
    auto *bare = makeNode(SelectStmt);
    bare->targetList = query->targetList;
    if (!equal(query, bare) || list_length(query->targetList) != 1 ||
        nth<ResTarget>(query->targetList, 0)->name != nullptr)
        ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR), errmsg("\"%s\" is not one expression", text));
    read(nth<ResTarget>(query->targetList, 0)->val);
    error_context_stack = context.previous;
}

const char *name_in(const Node *node) {
    const List *names = IsA(node, ColumnRef) ? reinterpret_cast<const ColumnRef *>(node)->fields : NIL;
    return list_length(names) == 1 && IsA(linitial(names), String) ? strVal(linitial(names)) : nullptr;
}

const char *operator_in(const Node *node) {
    const List *names = IsA(node, A_Expr) ? reinterpret_cast<const A_Expr *>(node)->name : NIL;
    return list_length(names) == 1 ? strVal(linitial(names)) : nullptr;
}

const char *number_in(const Node *node) {
    const auto *constant = reinterpret_cast<const A_Const *>(node);
    if (!IsA(node, A_Const) || constant->isnull)
        return nullptr;
    if (IsA(&constant->val, Integer))
        return psprintf("%d", constant->val.ival.ival);
    return IsA(&constant->val, Float) ? constant->val.fval.fval : nullptr;
}

Vector<const char *> parse_path(const char *path) {
    Vector<const char *> parts;
    for (std::string_view rest = path;; rest.remove_prefix(1)) {
        if (*parts.emplace_back(take_name(rest, path)) == '\0')
            fail_syntax(path);
        for (; rest.starts_with("[]"); rest.remove_prefix(2))
            parts.push_back(nullptr);
        if (parts.size() > longest_path)
            ereport(ERROR, errcode(ERRCODE_STATEMENT_TOO_COMPLEX),
                    errmsg("a field cannot have more than %zu parts", longest_path));
        if (rest.empty())
            return parts;
        if (!rest.starts_with('.'))
            fail_syntax(path);
    }
}

const char *formula_sql(const char *formula, FunctionRef<const char *(const char *)> total_of) {
    const char *sql = nullptr;
    read_expression(formula, [&](Node *tree) { sql = translated(tree, formula, total_of); });
    return sql;
}

} // namespace feature_ext::journeys
