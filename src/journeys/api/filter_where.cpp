// Turns an SQL condition on components into a filter's JSON. As in SQL, a comparison with no value is neither
// true nor false, so each negation is moved down to the comparisons. Operators are recognised by name,
// because the tree is raw and has no types.
#include "journeys/engine/amount.h"
#include "journeys/errors.h"
#include "journeys/json.h"
#include "journeys/syntax.h"
#include "pg/arguments.h"

extern "C" {
#include <lib/stringinfo.h>
}

namespace feature_ext::journeys {
namespace {

Json joined(bool needs_all, std::span<const Json> parts) {
    return parts.size() == 1
               ? parts.front()
               : Json::object({{"func", needs_all ? "and" : "or"}, {"preds", Json::array(parts)}});
}

Json rule(const char *verb, const char *id) {
    return Json::object({{"func", verb}, {"val", Json::object({{"func", "component"}, {"name", id}})}});
}

// Holds where the component has a value, and that passes the test or, if it is negated, fails it.
Json where_known(const char *id, const Json &test, bool is_negated) {
    return joined(true, std::array{rule("exists", id),
                                   is_negated ? Json::object({{"func", "without"}, {"pred", test}}) : test});
}

// The type that a constant is written as, or null for a plain string or number.
const char *type_of_constant(const Node *node) {
    if (IsA(node, TypeCast))
        return strVal(llast(reinterpret_cast<const TypeCast *>(node)->typeName->names));
    return IsA(&reinterpret_cast<const A_Const *>(node)->val, Boolean) ? "boolean" : nullptr;
}

class Translator {
public:
    explicit Translator(const char *text) : text_(text) {}

    Json condition(const Node *node, bool is_negated) const;

private:
    [[noreturn]] void refuse(const char *reason) const;
    const char *id_in(const Node *node) const;
    Json constant(const Node *node) const;
    Json comparison(const char *id, std::string_view symbol, const Node *operand) const;
    Json pattern(const char *id, const Node *operand, bool heeds_case) const;
    Json operation(const A_Expr *node, bool is_negated) const;

    const char *text_;
};

void Translator::refuse(const char *reason) const {
    ereport(
        ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("condition \"%s\" %s", text_, reason),
        errhint("Compare components with constants by =, <>, <, <=, >, >=, IN, BETWEEN, LIKE, ILIKE or IS "
                "NULL, and join those with AND, OR and NOT."));
}

const char *Translator::id_in(const Node *node) const {
    const char *id = node != nullptr ? name_in(node) : nullptr;
    if (id == nullptr)
        refuse("tests something other than a component");
    return id;
}

// The value of a constant, as a JSON number or string.
Json Translator::constant(const Node *node) const {
    if (const char *number = number_in(node); number != nullptr && Amount::parse(number).exists())
        return Json(Sum(Amount::parse(number)).to_numeric());
    if (const auto *cast = reinterpret_cast<const TypeCast *>(node);
        IsA(node, TypeCast) && is_one_of(strVal(llast(cast->typeName->names)), {"date", "timestamp"}))
        node = cast->arg;
    const auto *value = reinterpret_cast<const A_Const *>(node);
    if (!IsA(node, A_Const) || value->isnull || !(IsA(&value->val, String) || IsA(&value->val, Boolean)))
        refuse("compares with something other than a number, a string, a date or a boolean");
    if (IsA(&value->val, Boolean))
        return value->val.boolval.boolval ? "true" : "false";
    return value->val.sval.sval;
}

Json Translator::comparison(const char *id, std::string_view symbol, const Node *operand) const {
    constexpr std::array symbols{"=", "<", "<=", ">", ">="};
    constexpr std::array verbs{"eq", "lt", "le", "gt", "ge"};
    const size_t position = std::ranges::find(symbols, symbol) - symbols.begin();
    if (position == symbols.size())
        refuse("has an operator that filters lack");
    const Json value = constant(operand);
    if (value.is_number())
        return rule(verbs[position], id).with({{"num", value}});
    if (symbol != "=" && Amount::parse(value.plain()).exists())
        refuse("would order a number as text, because it is in quotes");
    return rule(psprintf("str%s", verbs[position]), id)
        .with({{"str", value}, {"type", type_of_constant(operand)}});
}

Json Translator::pattern(const char *id, const Node *operand, bool heeds_case) const {
    StringInfo glob = makeStringInfo();
    for (const char *next = constant(operand).plain(); *next != '\0'; ++next) {
        const bool is_escaped = *next == '\\';
        next += is_escaped ? 1 : 0;
        if (*next == '\0' || (*next == '_' && !is_escaped) || (*next == '\\' && next[1] == '%'))
            refuse("has a pattern that filters cannot match; write \\_ for an underscore");
        if (*next == '*')
            appendStringInfoChar(glob, '\\');
        appendStringInfoChar(glob, *next == '%' && !is_escaped ? '*' : *next);
    }
    return rule("matches", id).with({{"glob", glob->data}, {"case_sensitive", heeds_case}});
}

Json Translator::operation(const A_Expr *node, bool is_negated) const {
    const char *name = operator_in(as_node(node));
    std::string_view symbol = name != nullptr ? name : "";
    const bool is_reversed =
        node->kind == AEXPR_OP && node->lexpr != nullptr && name_in(node->lexpr) == nullptr;
    const char *id = id_in(is_reversed ? node->rexpr : node->lexpr);
    const Node *operand = is_reversed ? node->lexpr : node->rexpr;
    const auto *list = reinterpret_cast<const List *>(operand);
    if (symbol == "<>" || (symbol.starts_with("!~~") && node->kind != AEXPR_OP) ||
        node->kind == AEXPR_NOT_BETWEEN) {
        is_negated = !is_negated;
        symbol = "=";
    }
    if (is_reversed && (symbol.starts_with('<') || symbol.starts_with('>')))
        symbol = psprintf("%c%s", symbol.front() == '<' ? '>' : '<', symbol.data() + 1);

    Vector<Json> parts;
    if (node->kind == AEXPR_OP)
        parts = {comparison(id, symbol, operand)};
    else if (node->kind == AEXPR_LIKE || node->kind == AEXPR_ILIKE)
        parts = {pattern(id, operand, node->kind == AEXPR_LIKE)};
    else if (node->kind == AEXPR_BETWEEN || node->kind == AEXPR_NOT_BETWEEN)
        parts = {comparison(id, ">=", nth<Node>(list, 0)), comparison(id, "<=", nth<Node>(list, 1))};
    else if (node->kind == AEXPR_IN)
        std::ranges::transform(each<Node>(list), std::back_inserter(parts),
                               [&](const Node *item) { return comparison(id, "=", item); });
    else
        refuse("has an operator that filters lack");
    return where_known(id, joined(node->kind != AEXPR_IN, parts), is_negated);
}

Json Translator::condition(const Node *node, bool is_negated) const {
    check_stack_depth();
    if (IsA(node, A_Expr))
        return operation(reinterpret_cast<const A_Expr *>(node), is_negated);
    if (const auto *test = reinterpret_cast<const NullTest *>(node); IsA(node, NullTest))
        return rule((test->nulltesttype == IS_NULL) == is_negated ? "exists" : "not-exists",
                    id_in(as_node(test->arg)));
    if (!IsA(node, BoolExpr))
        return where_known(
            id_in(node), rule("streq", id_in(node)).with({{"str", "true"}, {"type", "boolean"}}), is_negated);
    const auto *logic = reinterpret_cast<const BoolExpr *>(node);
    Vector<Json> parts;
    for (const Node *part : each<Node>(logic->args))
        parts.push_back(condition(part, is_negated != (logic->boolop == NOT_EXPR)));
    return joined((logic->boolop == AND_EXPR) != is_negated, parts);
}

} // namespace
} // namespace feature_ext::journeys

SQL_FUNCTION(feature_ext_filter_where) {
    using namespace feature_ext::journeys;
    const char *text = feature_ext::required_text(fcinfo, 0, "condition");
    Json test;
    read_expression(text, [&](Node *tree) { test = Translator(text).condition(tree, false); });
    // In a wider container, each rule would be judged on the whole group by itself.
    return Json::object({{"func", "container"}, {"context", "hits"}, {"pred", test}}).datum();
}
