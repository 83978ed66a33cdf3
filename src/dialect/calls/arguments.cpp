#include "dialect/calls/arguments.h"

#include "dialect/actions.h"
#include "dialect/calls/decimals.h"
#include "dialect/deferred.h"
#include "dialect/lookup.h"
#include "dialect/names/paths.h"
#include "pg/names.h"

#include <cfloat>
#include <cmath>

extern "C" {
#include <access/transam.h>
#include <optimizer/optimizer.h>
#include <parser/parse_coerce.h>
#include <utils/fmgroids.h>
#include <utils/lsyscache.h>
#include <utils/timestamp.h>
}

namespace feature_ext::dialect {
namespace {

using Words = std::initializer_list<const char *>;

bool is_among(const char *word, Words words) {
    return std::ranges::any_of(words, [&](const char *one) { return same_name(word, one); });
}

bool is_clock_part(const char *word) {
    return is_among(word, {"microsecond", "millisecond", "second", "minute", "hour"});
}

bool is_calendar_part(const char *word) {
    return is_among(word, {"day", "week", "isoweek", "month", "quarter", "year", "isoyear"});
}

template <Oid... types>
bool has_type(const Argument &argument) {
    return ((argument.type == types) || ...);
}

bool is_scalar(const Argument &argument) {
    return !type_is_array(argument.type);
}

bool is_typed_text(const Argument &argument) {
    return argument.type == TEXTOID || TypeCategory(argument.type) == TYPCATEGORY_STRING;
}

bool is_text(const Argument &argument) {
    return argument.type == UNKNOWNOID || is_typed_text(argument);
}

bool is_literal(const Argument &argument) {
    return argument.word != nullptr;
}

bool is_whole_number(Node *factor) {
    const Node *value = strip_implicit_coercions(factor);
    if (const auto *constant = reinterpret_cast<const Const *>(value);
        IsA(value, Const) && constant->consttype == FLOAT8OID && !constant->constisnull)
        return std::fmod(DatumGetFloat8(constant->constvalue), 1) == 0;
    return is_integer_type(exprType(value));
}

// Whether an interval is made of days and months alone, whatever the row.
bool is_whole_days(const Node *interval) {
    check_stack_depth();
    if (const auto *constant = reinterpret_cast<const Const *>(interval); IsA(interval, Const))
        return constant->constisnull || DatumGetIntervalP(constant->constvalue)->time == 0;
    const auto *call = reinterpret_cast<const FuncExpr *>(interval);
    if (IsA(interval, FuncExpr) && call->funcid == F_MAKE_INTERVAL)
        return true;
    if (IsA(interval, OpExpr) && reinterpret_cast<const OpExpr *>(interval)->opfuncid == F_INTERVAL_DIV)
        return false;
    const List *operands = IsA(interval, FuncExpr) ? call->args
                           : IsA(interval, OpExpr) ? reinterpret_cast<const OpExpr *>(interval)->args
                                                   : NIL;
    const auto is_interval = [](const Node *operand) { return exprType(operand) == INTERVALOID; };
    return std::ranges::any_of(each<Node>(operands), is_interval) &&
           std::ranges::all_of(each<Node>(operands), [&](Node *operand) {
               return is_interval(operand) ? is_whole_days(operand) : is_whole_number(operand);
           });
}

bool has_months(const Argument &argument) {
    return argument.type == INTERVALOID && any_node(argument.value, [](Node *part) {
               const auto *constant = reinterpret_cast<const Const *>(part);
               return IsA(part, Const) && constant->consttype == INTERVALOID && !constant->constisnull &&
                      DatumGetIntervalP(constant->constvalue)->month != 0;
           });
}

// Any value but a whole row, since PostgreSQL reads f(t) as t.f.
bool is_any(const Argument &argument) {
    return !IsA(argument.value, Var) || castNode(Var, argument.value)->varattno != InvalidAttrNumber;
}

bool is_date_literal(const Argument &argument) {
    return argument.word != nullptr && strspn(argument.word, "0123456789") == 4 && argument.word[4] == '-';
}

bool is_integer(const Argument &argument) {
    return is_integer_type(argument.type) ||
           (argument.type == UNKNOWNOID &&
            (argument.word == nullptr || argument.word[strspn(argument.word, "-0123456789")] == '\0') &&
            !is_date_literal(argument));
}

bool is_json(const Argument &argument) {
    const Oid type = exprType(Path::as_container(argument.value));
    return type == JSONBOID || type == JSONOID;
}

bool is_number(const Argument &argument) {
    return has_type<INT2OID, INT4OID, INT8OID, FLOAT4OID, FLOAT8OID, NUMERICOID>(argument);
}

// BigQuery's NUMERIC.
bool is_small_decimal(const Argument &argument) {
    return is_bigquery_numeric(argument.value);
}

// BigQuery's BIGNUMERIC.
bool is_big_decimal(const Argument &argument) {
    return argument.type == NUMERICOID && !argument.is_fraction && !is_small_decimal(argument);
}

bool may_be_nan(const Argument &argument) {
    const auto *constant = reinterpret_cast<const Const *>(argument.value);
    if (IsA(constant, Const) && argument.type == FLOAT8OID)
        return !constant->constisnull && std::isnan(DatumGetFloat8(constant->constvalue));
    return is_float_type(argument.type);
}

// Whether a form may name the argument twice. An argument that holds an AND may itself come from such a form,
// and would then double in size again.
bool is_plain(const Argument &argument) {
    return !any_node(argument.value, [](Node *part) { return IsA(part, SubLink) || IsA(part, BoolExpr); }) &&
           !contain_volatile_functions(argument.value) && !expression_returns_set(argument.value);
}

struct Kind {
    std::string_view name;
    bool (*fits)(const Argument &);
};

// A string constant, a NULL or a parameter has no type yet. It fits array, text, integer and time.
constexpr std::array kinds{
    Kind{"any", is_any},
    Kind{"branch", is_any},
    Kind{"scalar_branch", is_scalar},
    Kind{"scalar", is_scalar},
    Kind{"array", [](const Argument &one) { return one.type == UNKNOWNOID || type_is_array(one.type); }},
    Kind{"typed_array", [](const Argument &one) { return type_is_array(one.type); }},
    Kind{"texts", has_type<TEXTARRAYOID>},
    Kind{"integers", has_type<INT4ARRAYOID, INT8ARRAYOID>},
    Kind{"fractions", has_type<FLOAT4ARRAYOID, FLOAT8ARRAYOID, NUMERICARRAYOID>},
    Kind{"struct", [](const Argument &one) { return type_is_rowtype(one.type); }},
    Kind{"map", [](const Argument &one) { return exprType(Path::as_container(one.value)) == JSONBOID; }},
    Kind{"json", is_json},
    Kind{"text", is_text},
    Kind{"typed_text", is_typed_text},
    Kind{"literal", is_literal},
    Kind{"string", [](const Argument &one) { return is_literal(one) || is_typed_text(one); }},
    Kind{"bytes", has_type<BYTEAOID>},
    Kind{"boolean", has_type<BOOLOID>},
    Kind{"integer", is_integer},
    Kind{"narrow", has_type<INT2OID, INT4OID>},
    Kind{"bigint", has_type<INT8OID>},
    Kind{"real", has_type<FLOAT4OID>},
    Kind{"float", has_type<FLOAT4OID, FLOAT8OID>},
    Kind{"numeric", has_type<NUMERICOID>},
    Kind{"nine_decimals",
         [](const Argument &one) {
             return one.type == NUMERICOID && exprTypmod(one.value) == (38 << 16) + 9 + VARHDRSZ;
         }},
    Kind{"small_decimal", is_small_decimal},
    Kind{"big_decimal", is_big_decimal},
    Kind{"fraction", [](const Argument &one) { return one.is_fraction; }},
    Kind{"number", is_number},
    Kind{"plain_number", [](const Argument &one) { return is_plain(one) && is_number(one); }},
    Kind{"maybe_nan", may_be_nan},
    Kind{"plain_maybe_nan", [](const Argument &one) { return is_plain(one) && may_be_nan(one); }},
    Kind{"date", has_type<DATEOID>},
    Kind{"clock", has_type<TIMEOID>},
    Kind{"timestamp", has_type<TIMESTAMPOID>},
    Kind{"timestamptz", has_type<TIMESTAMPTZOID>},
    Kind{"instant", has_type<DATEOID, TIMESTAMPOID, TIMESTAMPTZOID>},
    Kind{"time",
         [](const Argument &one) {
             return has_type<DATEOID, TIMESTAMPOID, TIMESTAMPTZOID>(one) || is_text(one);
         }},
    Kind{"zoned_column",
         [](const Argument &one) { return one.type == TIMESTAMPTZOID && IsA(one.value, Var); }},
    Kind{"interval", has_type<INTERVALOID>},
    Kind{"days", [](const Argument &one) { return one.type == INTERVALOID && is_whole_days(one.value); }},
    Kind{"months", has_months},
    Kind{"error", [](const Argument &one) { return calls_extension(one.value, "raise_error"); }},
    Kind{"date_literal", is_date_literal},
    Kind{"part", [](const Argument &one) { return one.is_part; }},
    Kind{"calendar_part", [](const Argument &one) { return one.is_part && !is_clock_part(one.word); }},
    Kind{"fixed_part",
         [](const Argument &one) {
             return one.is_part && (is_clock_part(one.word) || is_among(one.word, {"day", "week"}));
         }},
    Kind{"month_part",
         [](const Argument &one) {
             return one.is_part && is_among(one.word, {"month", "quarter", "year"});
         }},
};
static_assert(kinds.size() <= 64);

constexpr auto types = std::to_array<std::pair<std::string_view, Oid>>({{"text", TEXTOID},
                                                                        {"bytea", BYTEAOID},
                                                                        {"bool", BOOLOID},
                                                                        {"int2", INT2OID},
                                                                        {"int4", INT4OID},
                                                                        {"int8", INT8OID},
                                                                        {"float4", FLOAT4OID},
                                                                        {"float8", FLOAT8OID},
                                                                        {"numeric", NUMERICOID},
                                                                        {"date", DATEOID},
                                                                        {"timestamp", TIMESTAMPOID},
                                                                        {"timestamptz", TIMESTAMPTZOID}});

template <typename Table, typename Name>
size_t index_in(const Table &table, std::string_view name, Name name_of) {
    const auto *found = std::ranges::find(table, name, name_of);
    if (found == table.end())
        elog(ERROR, "unknown word in a signature: %.*s", static_cast<int>(name.size()), name.data());
    return found - table.begin();
}

const char *string_of(const Node *value) {
    const auto *constant = reinterpret_cast<const Const *>(value);
    return IsA(value, Const) && constant->consttype == UNKNOWNOID && !constant->constisnull
               ? DatumGetCString(constant->constvalue)
               : nullptr;
}

bool is_in_units(const Statement &statement, const Node *raw) {
    if (const Node *content = deferred_content(raw))
        raw = content;
    const Edit *edit = IsA(raw, A_Expr)
                           ? statement.source.edit_at(reinterpret_cast<const A_Expr *>(raw)->location)
                           : nullptr;
    return edit != nullptr && std::string_view(edit->construct) == interval_construct;
}

} // namespace

const char *date_part_of(const Node *raw) {
    if (const Node *content = deferred_content(raw); is_plain_call(content, "week")) {
        const List *arguments = reinterpret_cast<const FuncCall *>(content)->args;
        const char *day = list_length(arguments) == 1 ? bare_name(nth<Node>(arguments, 0)) : nullptr;
        return is_among(day, {"sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"})
                   ? day
                   : nullptr;
    }
    const char *word = bare_name(raw);
    return is_clock_part(word) || is_calendar_part(word) ? word : nullptr;
}

bool is_fraction(const Node *raw) {
    const auto *constant = reinterpret_cast<const A_Const *>(raw);
    if (!IsA(raw, A_Const) || constant->isnull || !IsA(&constant->val, Float))
        return false;
    const std::string_view text = constant->val.fval.fval;
    const auto digits = std::ranges::count_if(text.substr(0, text.find_first_of("eE")),
                                              [](char one) { return one >= '0' && one <= '9'; });
    // The scanner also calls a large integer a Float, which may be hexadecimal.
    return text.find_first_of(".eE") != std::string_view::npos &&
           text.find_first_of("xX") == std::string_view::npos && digits <= DBL_DIG;
}

Argument::Argument(Node *analysed_value)
    : value(analysed_value), type(exprType(value)), word(string_of(value)) {
    if (type >= FirstGenbkiObjectId)
        type = getBaseType(type);
}

Argument analyse_argument(Statement &statement, ParseState *state, Node *raw, bool may_be_part) {
    const char *part = may_be_part ? date_part_of(raw) : nullptr;
    const bool in_units = is_in_units(statement, raw);
    Argument argument(analyse_expression(state, part != nullptr ? string_constant(part, -1) : raw));
    if (statement.switches->spark_values)
        argument.value = with_scale_of_union(state, argument.value);
    else if (statement.switches->bigquery_values)
        argument.value = with_restored_precision(state, argument.value);
    argument.is_part = part != nullptr;
    argument.is_in_units = in_units;
    argument.is_fraction = is_fraction(raw);
    return argument;
}

Parameter::Parameter(std::string_view text) : repeats_(text.ends_with("...")) {
    text = text.substr(0, text.find("..."));
    kinds_text_ = text.substr(0, text.find("::"));
    if (kinds_text_ != text)
        cast_to_ =
            types[index_in(types, text.substr(kinds_text_.size() + 2), &decltype(types)::value_type::first)]
                .second;
    for_each_piece(kinds_text_, "|", [&](std::string_view name) {
        if (!name.starts_with('\''))
            kinds_ |= uint64{1} << index_in(kinds, name, &Kind::name);
    });
}

bool Parameter::fits(const Argument &argument) const {
    for (uint64 left = kinds_; left != 0; left &= left - 1) {
        if (kinds[std::countr_zero(left)].fits(argument))
            return true;
    }
    bool found = false;
    if (argument.word != nullptr && kinds_text_.starts_with('\''))
        for_each_piece(kinds_text_, "|", [&](std::string_view word) {
            found = found || same_name(argument.word, unquote(word));
        });
    return found;
}

bool Parameter::has_kind(std::string_view name) const {
    return kinds_text_ == name;
}

} // namespace feature_ext::dialect
