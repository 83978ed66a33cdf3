// The other systems' spellings of operators, and their precedence.
#include "dialect/actions.h"
#include "dialect/deferred.h"
#include "dialect/lookup.h"
#include "dialect/markers.h"
#include "dialect/statement.h"
#include "dialect/tokens.h"

extern "C" {
#include <parser/parse_oper.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::dialect {

// a == b, and a!=-1, where PostgreSQL sees one operator.

void replace_double_equals(Tokens &tokens, int at) {
    if (!tokens[at - 1].is(".") && !has_operator("=="))
        tokens.replace(at, "=");
}

void split_off_sign(Tokens &tokens, int at) {
    if (!tokens[at - 1].is(".") && !has_operator("!=-"))
        tokens.replace(at, "!= -");
}

// !a is NOT a, and a && b is a AND b, except where PostgreSQL's && (overlaps) could be meant.

namespace {

// Whether a comparison lies on one side, before the next keyword or comma.
bool has_comparison(const Tokens &tokens, int at, int step) {
    for (at += step; at >= 0 && at < tokens.count(); at += step) {
        const Token token = tokens[at];
        if (token.is_any({"=", "==", "<>", "!=", "<", "<=", ">", ">="}))
            return true;
        const int partner = tokens.partner(at);
        if (partner != Tokens::none && (partner - at) * step > 0)
            at = partner;
        else if (partner != Tokens::none || token.is_any({",", ";", "&&", "between", "set"}) ||
                 (tokens.is_reserved(at) && !token.is_any({"null", "true", "false", "cast"})))
            return false;
    }
    return false;
}

Node *resolve_and(Statement &statement, ParseState *state, Node *node) {
    const auto *written = castNode(A_Expr, node);
    Node *last_set_function = state->p_last_srf;
    Node *left = analyse_expression(state, written->lexpr);
    Node *right = analyse_expression(state, written->rexpr);
    if (getBaseType(exprType(left)) != BOOLOID || getBaseType(exprType(right)) != BOOLOID ||
        OidIsValid(OpernameGetOprid(written->name, BOOLOID, BOOLOID)))
        return as_node(make_op(state, written->name, left, right, last_set_function, written->location));
    statement.uses_dialect = true;
    List *operands = list_of(analysed(statement, left), analysed(statement, right));
    return analyse_expression(state, as_node(makeBoolExpr(AND_EXPR, operands, written->location)));
}

// In a = b && c, PostgreSQL has bound && first. AND would not be, so that stays an error.
void keep_operator(Node *&operand) {
    if (Node *content = deferred_content(operand); is_operator(content, "&&"))
        operand = content;
}

} // namespace

void replace_not_symbol(Tokens &tokens, int at) {
    if (!tokens.ends_operand(at - 1) && !tokens[at - 1].is(".") && tokens.starts_operand(at + 1) &&
        !has_operator("!"))
        tokens.replace(at, "NOT");
}

// PostgreSQL's grammar refuses a < b && c < d. In the SET clause of UPDATE, = may be no comparison.
void replace_and_symbol(Tokens &tokens, int at) {
    if (tokens.clause(at) != Clause::other && has_comparison(tokens, at, -1) && has_comparison(tokens, at, 1))
        tokens.replace(at, "AND");
}

void defer_and_symbol(Statement &statement, Node *node) {
    if (is_operator(node, "&&"))
        return defer(statement, resolve_and, node);
    keep_operator(castNode(A_Expr, node)->lexpr);
    keep_operator(castNode(A_Expr, node)->rexpr);
}

void keep_overlap_in_test(Statement & /*statement*/, Node *node) {
    Expr *&tested = IsA(node, NullTest) ? castNode(NullTest, node)->arg : castNode(BooleanTest, node)->arg;
    Node *operand = as_node(tested);
    keep_operator(operand);
    tested = as_expression(operand);
}

// a DIV b, a MOD b and a XOR b. Each borrows the precedence of one of PostgreSQL's operators.

namespace {

bool is_in_join_condition(const Tokens &tokens, int at) {
    while (at > 0 && !tokens[at].is("on") && !tokens.starts_from_item(at))
        at = (tokens.partner(at - 1) == Tokens::none ? at - 1 : std::min(at - 1, tokens.partner(at - 1)));
    return tokens[at].is("on");
}

// Whether DIV, MOD or XOR is an operator here. The words are also names of functions, columns and aliases.
bool is_infix(const Tokens &tokens, int at) {
    return tokens.ends_operand(at - 1) && tokens.starts_operand(at + 1) &&
           !tokens.starts_table_name(at - 1) &&
           !tokens[at - 1].is_any({"add", "set", "alter", "drop", "rows", "range", "groups", "zone"}) &&
           tokens.clause(at + 1) == tokens.clause(at) &&
           (tokens.clause(at) != Clause::from || is_in_join_condition(tokens, at));
}

Node *divide(Statement &statement, ParseState *state, Node *node) {
    const auto *division = castNode(A_Expr, node);
    List *operands = NIL;
    bool has_fraction = false;
    for (Node *raw : {division->lexpr, division->rexpr}) {
        Node *operand = analyse_expression(state, raw);
        const Oid type = getBaseType(exprType(operand));
        has_fraction = has_fraction || (!is_integer_type(type) && type != UNKNOWNOID);
        operands = lappend(operands, analysed(statement, operand));
    }
    return analyse_expression(state, has_fraction
                                         ? as_node(makeFuncCall(qualified_name("pg_catalog", "div"), operands,
                                                                COERCE_EXPLICIT_CALL, division->location))
                                         : builtin_operator("/", nth<Node>(operands, 0),
                                                            nth<Node>(operands, 1), division->location));
}

} // namespace

void replace_mod(Tokens &tokens, int at) {
    if (is_infix(tokens, at))
        tokens.replace(at, "%");
}

// DIV is parsed as *, which has the same precedence. Some dialects give / another meaning.
void mark_div(Tokens &tokens, int at) {
    if (is_infix(tokens, at))
        tokens.replace(at, "*");
}

void defer_div(Statement &statement, Node *node) {
    if (statement.source.is_written_by(div_construct, castNode(A_Expr, node)->location))
        defer(statement, divide, node);
}

// Without AND true, the parser would merge the ORs of (a OR b) XOR c.
void mark_xor(Tokens &tokens, int at) {
    if (is_infix(tokens, at))
        tokens.replace(at, psprintf("AND true OR %s() OR true AND", quoted_marker("XOR")));
}

void replace_xor(Statement & /*statement*/, Node *node) {
    auto *expression = castNode(BoolExpr, node);
    const auto operands = each<Node>(expression->args);
    if (expression->boolop != OR_EXPR || std::ranges::none_of(operands, [](Node *operand) {
            return as_marker_call(operand, "XOR") != nullptr;
        }))
        return;
    List *alternatives = NIL;
    for (size_t at = 0; at < operands.size(); at++) {
        const FuncCall *marker = as_marker_call(operands[at], "XOR");
        if (marker != nullptr && at > 0 && at + 1 < operands.size())
            llast(alternatives) =
                builtin_operator("<>", as_node(llast(alternatives)), operands[++at], marker->location);
        else
            alternatives = lappend(alternatives, operands[at]);
    }
    // OR needs two operands.
    expression->args =
        list_length(alternatives) > 1 ? alternatives : lappend(alternatives, boolean_constant(false));
}

// The bit operators and || bind as they do in the other systems, and ^ is exclusive or. PostgreSQL gives |,
// &,
// <<, >>, || and ~ one precedence, below that of +, and gives ^ the highest.

namespace {

enum class Precedence { other, bit_or, bit_xor, bit_and, shift, sum, product, complement };

constexpr auto precedences =
    std::to_array<std::pair<std::string_view, Precedence>>({{"|", Precedence::bit_or},
                                                            {"^", Precedence::bit_xor},
                                                            {"&", Precedence::bit_and},
                                                            {"<<", Precedence::shift},
                                                            {">>", Precedence::shift},
                                                            {"+", Precedence::sum},
                                                            {"-", Precedence::sum},
                                                            {"*", Precedence::product},
                                                            {"/", Precedence::product},
                                                            {"%", Precedence::product}});

Precedence precedence_of(const Statement &statement, const Node *node) {
    const auto *expression = reinterpret_cast<const A_Expr *>(node);
    if (node == nullptr || !IsA(node, A_Expr) || expression->kind != AEXPR_OP ||
        list_length(expression->name) != 1 || expression->location < 0)
        return Precedence::other;
    const Token name{TokenKind::op, strVal(linitial(expression->name))};
    if (expression->lexpr == nullptr)
        return name.is("~") ? Precedence::complement : Precedence::other;
    if (name.is("||") && statement.switches->spark_syntax)
        return Precedence::sum;
    if (name.is("||") && statement.switches->bigquery_syntax)
        return Precedence::product;
    const auto *found = std::ranges::find(precedences, name.text, &decltype(precedences)::value_type::first);
    return found != precedences.end() ? found->second : Precedence::other;
}

// The tree has no parentheses, so the text between two operators must tell.
bool are_in_same_brackets(const Statement &statement, const A_Expr *first, const A_Expr *second) {
    Lexer lexer = statement.source.tokens_from(first->location);
    int depth = 0;
    for (Token token = lexer.next();
         depth >= 0 && token.kind != TokenKind::end &&
         std::cmp_less(lexer.offset_of(token), second->location - first->location);
         token = lexer.next()) {
        CHECK_FOR_INTERRUPTS();
        depth += static_cast<int>(token.is_any({"(", "["})) - static_cast<int>(token.is_any({")", "]"}));
    }
    return depth == 0;
}

} // namespace

// Both operands are in order already. The operator sinks below those of theirs that bind less tightly.
void reorder_operators(Statement &statement, Node *node) {
    check_stack_depth();
    const Precedence level = precedence_of(statement, node);
    if (level == Precedence::other)
        return;
    auto *parent = castNode(A_Expr, node);
    auto *left = reinterpret_cast<A_Expr *>(parent->lexpr);
    auto *right = reinterpret_cast<A_Expr *>(parent->rexpr);
    const Precedence left_level = precedence_of(statement, parent->lexpr);
    const Precedence right_level = precedence_of(statement, parent->rexpr);
    const bool left_rises = left_level != Precedence::other && left_level < level &&
                            are_in_same_brackets(statement, left, parent);
    const bool right_rises = right_level != Precedence::other && right_level != Precedence::complement &&
                             right_level <= level && are_in_same_brackets(statement, parent, right);
    if (right_rises && (!left_rises || right_level <= left_level)) {
        parent->rexpr = std::exchange(right->lexpr, as_node(right));
        std::swap(*parent, *right);
        reorder_operators(statement, as_node(right));
    } else if (left_rises) {
        parent->lexpr = std::exchange(left->rexpr, as_node(left));
        std::swap(*parent, *left);
        reorder_operators(statement, as_node(left));
    }
}

void replace_caret(Statement & /*statement*/, Node *node) {
    if (is_operator(node, "^"))
        castNode(A_Expr, node)->name = qualified_name("pg_catalog", "#");
}

} // namespace feature_ext::dialect
