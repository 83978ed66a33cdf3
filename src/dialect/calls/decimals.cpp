#include "dialect/calls/decimals.h"

#include "dialect/lookup.h"
#include "dialect/names/origin.h"

extern "C" {
#include <optimizer/tlist.h>
#include <parser/parse_coerce.h>
#include <parser/parse_relation.h>
#include <utils/builtins.h>
#include <utils/fmgroids.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::dialect {
namespace {

constexpr int most_digits = 38;
constexpr int least_kept_scale = 6;

struct Decimal {
    int whole; // the digits before the point
    int scale;

    // Fits the type into 38 digits, by dropping decimals first.
    Decimal limited() const {
        const int kept = std::min(scale, std::max(most_digits - whole, least_kept_scale));
        return {std::min(whole, most_digits - kept), kept};
    }
};

Decimal digits_of(const Const *constant) {
    Oid output = InvalidOid;
    bool is_varlena = false;
    getTypeOutputInfo(constant->consttype, &output, &is_varlena);
    std::string_view text = OidOutputFunctionCall(output, constant->constvalue);
    text.remove_prefix(text.starts_with('-') ? 1 : 0);
    const size_t point = text.find('.');
    if (point == std::string_view::npos)
        return {static_cast<int>(text.size()), 0};
    return {text.starts_with("0.") ? 0 : static_cast<int>(point), static_cast<int>(text.size() - point - 1)};
}

std::optional<Decimal> decimal_for(Oid type) {
    const int whole = type == INT2OID ? 5 : type == INT4OID ? 10 : type == INT8OID ? 20 : 0;
    return whole > 0 ? std::optional(Decimal{whole, 0}) : std::nullopt;
}

std::optional<Decimal> decimal_of(Node *value) {
    value = strip_implicit_coercions(value);
    while (IsA(value, OpExpr) && castNode(OpExpr, value)->opfuncid == F_NUMERIC_UMINUS)
        value = nth<Node>(castNode(OpExpr, value)->args, 0);
    const Oid type = exprType(value);
    if (const int32 modifier = exprTypmod(value) - VARHDRSZ; type == NUMERICOID && modifier >= 0) {
        const int scale = modifier & 0xffff;
        const int precision = modifier >> 16;
        return scale <= precision && precision <= most_digits
                   ? std::optional(Decimal{precision - scale, scale})
                   : std::nullopt;
    }
    if (IsA(value, Const) && !castNode(Const, value)->constisnull) {
        const Decimal digits = digits_of(castNode(Const, value));
        return digits.whole + digits.scale <= most_digits ? std::optional(digits) : std::nullopt;
    }
    return decimal_for(type);
}

std::optional<Decimal> result_of_operator(const OpExpr *operation) {
    const std::optional<Decimal> a = decimal_of(nth<Node>(operation->args, 0));
    const std::optional<Decimal> b = decimal_of(as_node(llast(operation->args)));
    if (!a || !b)
        return std::nullopt;
    switch (operation->opfuncid) {
    case F_NUMERIC_ADD:
    case F_NUMERIC_SUB:
        return Decimal{std::max(a->whole, b->whole) + 1, std::max(a->scale, b->scale)}.limited();
    case F_NUMERIC_MUL:
        return Decimal{a->whole + b->whole + 1, a->scale + b->scale}.limited();
    case F_NUMERIC_MOD:
        return Decimal{std::min(a->whole, b->whole), std::max(a->scale, b->scale)};
    case F_NUMERIC_DIV:
        return Decimal{a->whole + b->scale, std::max(least_kept_scale, a->scale + b->whole + b->scale + 1)}
            .limited();
    default:
        return std::nullopt;
    }
}

std::optional<Decimal> result_of_function(Oid function, Node *argument) {
    const std::optional<Decimal> given =
        exprType(argument) == NUMERICOID ? decimal_of(argument) : std::nullopt;
    if (!given)
        return std::nullopt;
    switch (function) {
    case F_SUM_NUMERIC:
        return Decimal{std::min(given->whole + 10, most_digits - given->scale), given->scale};
    case F_AVG_NUMERIC: {
        const int scale = std::min(given->scale + 4, most_digits);
        return Decimal{std::min(given->whole, most_digits - scale), scale};
    }
    case F_MIN_NUMERIC:
    case F_MAX_NUMERIC:
    case F_ABS_NUMERIC:
        return given;
    case F_ROUND_NUMERIC:
    case F_FLOOR_NUMERIC:
    case F_CEIL_NUMERIC:
    case F_CEILING_NUMERIC:
        return Decimal{given->whole + 1, 0}.limited();
    default:
        return std::nullopt;
    }
}

std::optional<Decimal> result_of(Node *value) {
    if (IsA(value, OpExpr))
        return result_of_operator(castNode(OpExpr, value));
    if (IsA(value, Aggref) && castNode(Aggref, value)->args != NIL)
        return result_of_function(castNode(Aggref, value)->aggfnoid,
                                  as_node(nth<TargetEntry>(castNode(Aggref, value)->args, 0)->expr));
    if (IsA(value, WindowFunc) && castNode(WindowFunc, value)->args != NIL)
        return result_of_function(castNode(WindowFunc, value)->winfnoid,
                                  nth<Node>(castNode(WindowFunc, value)->args, 0));
    if (IsA(value, FuncExpr) && list_length(castNode(FuncExpr, value)->args) == 1)
        return result_of_function(castNode(FuncExpr, value)->funcid,
                                  nth<Node>(castNode(FuncExpr, value)->args, 0));
    if (!IsA(value, FuncExpr) || castNode(FuncExpr, value)->funcid != F_ROUND_NUMERIC_INT4)
        return std::nullopt;
    const std::optional<Decimal> given = decimal_of(nth<Node>(castNode(FuncExpr, value)->args, 0));
    const auto *digits = reinterpret_cast<const Const *>(lsecond(castNode(FuncExpr, value)->args));
    if (!given || !IsA(digits, Const) || digits->constisnull)
        return std::nullopt;
    return Decimal{given->whole + 1, std::clamp(DatumGetInt32(digits->constvalue), 0, given->scale)}
        .limited();
}

constexpr Decimal bigquery_numeric{29, 9};

// The arguments whose type an expression returns, without their precision. NIL for any other expression.
List *passed_arguments(Node *value) {
    if (IsA(value, OpExpr) && (castNode(OpExpr, value)->opfuncid == F_NUMERIC_UMINUS ||
                               castNode(OpExpr, value)->opfuncid == F_NUMERIC_UPLUS))
        return castNode(OpExpr, value)->args;
    Oid function = InvalidOid;
    const List *arguments = NIL;
    if (const auto *call = reinterpret_cast<const FuncExpr *>(value); IsA(value, FuncExpr))
        std::tie(function, arguments) = std::pair(call->funcid, call->args);
    else if (const auto *window = reinterpret_cast<const WindowFunc *>(value); IsA(value, WindowFunc))
        std::tie(function, arguments) = std::pair(window->winfnoid, window->args);
    else if (const auto *total = reinterpret_cast<const Aggref *>(value); IsA(value, Aggref))
        std::tie(function, arguments) = std::pair(total->aggfnoid, get_tlist_exprs(total->args, false));
    if (!OidIsValid(function) || !IsPolymorphicType(get_func_rettype(function)))
        return NIL;
    List *decimals = NIL;
    for (Node *argument : each<Node>(arguments)) {
        if (exprType(argument) == NUMERICOID || exprType(argument) == NUMERICARRAYOID)
            decimals = lappend(decimals, argument);
    }
    return decimals;
}

bool modifier_fits_bigquery_numeric(const Node *value) {
    const int32 modifier = exprTypmod(value) - VARHDRSZ;
    return modifier >= 0 && fits_bigquery_numeric(modifier >> 16, modifier & 0xffff);
}

// In BigQuery's order: values of several types together have the greatest.
enum class ExactType { integer, numeric, bignumeric };

ExactType exact_type_of(Node *value, ParseState *state) {
    const Vector<Origin> origins = origins_of(value, state);
    ExactType type = origins.empty() ? ExactType::bignumeric : ExactType::integer;
    for (const Origin &origin : origins) {
        Node *source = strip_implicit_coercions(origin.expression);
        const Node *declared =
            calls_extension(source, "cast_or_null") ? nth<Node>(castNode(FuncExpr, source)->args, 1) : source;
        if (is_bigquery_numeric(declared) ||
            (exprType(declared) == NUMERICARRAYOID && modifier_fits_bigquery_numeric(declared))) {
            type = ExactType::numeric;
        } else if (!is_integer_type(exprType(source)) &&
                   !(IsA(source, Const) && castNode(Const, source)->constisnull)) {
            const List *arguments = passed_arguments(source);
            if (arguments == NIL)
                return ExactType::bignumeric;
            for (Node *argument : each<Node>(arguments))
                type = std::max(type, exact_type_of(argument, origin.state));
        }
        if (type == ExactType::bignumeric)
            break;
    }
    return type;
}

Node *with_modifier(ParseState *state, Node *value, int precision, int scale) {
    return coerce_to_target_type(state, value, exprType(value), NUMERICOID,
                                 (precision << 16) + scale + VARHDRSZ, COERCION_EXPLICIT,
                                 COERCE_EXPLICIT_CAST, -1);
}

std::optional<Decimal> common_decimal(const List *values) {
    Decimal common{0, 0};
    for (Node *value : each<Node>(values)) {
        if (IsA(value, Const) && castNode(Const, value)->constisnull && exprTypmod(value) < 0 &&
            (exprType(value) == UNKNOWNOID || exprType(value) == NUMERICOID))
            continue;
        const std::optional<Decimal> own =
            exprType(value) == NUMERICOID ? decimal_of(value) : decimal_for(exprType(value));
        if (!own)
            return std::nullopt;
        common = {std::max(common.whole, own->whole), std::max(common.scale, own->scale)};
    }
    common.scale = std::min(common.scale, most_digits - common.whole);
    return common;
}

} // namespace

Node *with_spark_scale(const Statement &statement, ParseState *state, Node *value) {
    if (!statement.switches->spark_values || exprType(value) != NUMERICOID)
        return value;
    const std::optional<Decimal> result = result_of(value);
    if (!result)
        return value;
    // PostgreSQL gives a quotient at least as many decimals as the dividend has, but perhaps no more.
    if (IsA(value, OpExpr) && castNode(OpExpr, value)->opfuncid == F_NUMERIC_DIV) {
        void *&dividend = linitial(castNode(OpExpr, value)->args);
        dividend = with_modifier(state, as_node(dividend), 3 * most_digits, 2 * most_digits);
    }
    return with_modifier(state, value, result->whole + result->scale, result->scale);
}

List *with_common_spark_scale(ParseState *state, List *values) {
    if (std::ranges::count(each<Node>(values), NUMERICOID, exprType) == 0)
        return values;
    const std::optional<Decimal> common = common_decimal(values);
    if (!common)
        return values;
    List *results = NIL;
    for (Node *value : each<Node>(values))
        results = lappend(results, with_modifier(state, value, common->whole + common->scale, common->scale));
    return results;
}

Node *with_scale_of_union(ParseState *state, Node *value) {
    const List *branches = exprType(value) == NUMERICOID ? branches_behind(value, state) : NIL;
    const std::optional<Decimal> common = branches != NIL ? common_decimal(branches) : std::nullopt;
    return common ? with_modifier(state, value, common->whole + common->scale, common->scale) : value;
}

void cast_union_outputs(Query *query) {
    // PostgreSQL allows a WITH query that modifies data only at the top level. Spark has none.
    if (query->commandType != CMD_SELECT || query->hasModifyingCTE)
        return;
    ParseState *state = make_parsestate(nullptr);
    addRangeTableEntryForSubquery(state, make<Query>(*query), makeAlias("united", NIL), false, true);
    List *outputs = NIL;
    bool has_cast = false;
    for (TargetEntry *column : each<TargetEntry>(query->targetList)) {
        if (column->resjunk)
            continue;
        Node *value = as_node(makeVarFromTargetEntry(1, column));
        Node *scaled = with_scale_of_union(state, value);
        has_cast = has_cast || scaled != value;
        outputs =
            lappend(outputs, makeTargetEntry(as_expression(scaled), column->resno, column->resname, false));
    }
    if (!has_cast)
        return;

    auto *from = makeNode(RangeTblRef);
    from->rtindex = 1;
    auto *outer = makeNode(Query);
    outer->commandType = CMD_SELECT;
    outer->querySource = query->querySource;
    outer->canSetTag = query->canSetTag;
    outer->rtable = state->p_rtable;
    outer->jointree = makeFromExpr(list_of(from), nullptr);
    outer->targetList = outputs;
    outer->stmt_location = query->stmt_location;
    outer->stmt_len = query->stmt_len;
    *query = *outer;
}

bool fits_bigquery_numeric(int precision, int scale) {
    return scale <= bigquery_numeric.scale && precision - scale <= bigquery_numeric.whole;
}

bool is_bigquery_numeric(const Node *value) {
    return exprType(value) == NUMERICOID && modifier_fits_bigquery_numeric(value);
}

Node *as_bigquery_numeric(ParseState *state, Node *value) {
    return with_modifier(state, value, bigquery_numeric.whole + bigquery_numeric.scale,
                         bigquery_numeric.scale);
}

Node *with_restored_precision(ParseState *state, Node *value) {
    return exprType(value) == NUMERICOID && exprTypmod(value) < 0 &&
                   exact_type_of(value, state) == ExactType::numeric
               ? as_bigquery_numeric(state, value)
               : value;
}

} // namespace feature_ext::dialect
