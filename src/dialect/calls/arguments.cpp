#include "dialect/calls/arguments.h"

#include "dialect/deferred.h"
#include "dialect/lookup.h"
#include "dialect/names/paths.h"
#include "pg/names.h"

extern "C" {
#include <parser/parse_coerce.h>
#include <utils/lsyscache.h>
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

bool is_text(const Argument &argument) {
    return argument.type == UNKNOWNOID || TypeCategory(argument.type) == TYPCATEGORY_STRING;
}

// PostgreSQL reads f(t) as t.f.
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

struct Kind {
    std::string_view name;
    bool (*fits)(const Argument &);
    bool is_foreign = false;
};

constexpr std::array kinds{
    Kind{"any", is_any},
    Kind{"scalar", is_scalar},
    Kind{"as_text", is_scalar}, // is cast to text
    Kind{"array", [](const Argument &one) { return one.type == UNKNOWNOID || type_is_array(one.type); }},
    Kind{"map", [](const Argument &one) { return exprType(Path::as_container(one.value)) == JSONBOID; }},
    Kind{"text", is_text},
    Kind{"integer", is_integer},
    Kind{"float", has_type<FLOAT4OID, FLOAT8OID>},
    Kind{"timestamp", has_type<TIMESTAMPOID>},
    Kind{"timestamptz", has_type<TIMESTAMPTZOID>},
    Kind{"instant", has_type<DATEOID, TIMESTAMPOID, TIMESTAMPTZOID>},
    Kind{"interval", has_type<INTERVALOID>},
    Kind{"time",
         [](const Argument &one) {
             return has_type<DATEOID, TIMESTAMPOID, TIMESTAMPTZOID>(one) || is_text(one);
         }},
    Kind{"error", [](const Argument &one) { return calls_extension(one.value, "raise_error"); }},
    Kind{"date_literal", is_date_literal, true},
    Kind{"part", [](const Argument &one) { return one.is_part; }, true},
    Kind{"calendar_part", [](const Argument &one) { return one.is_part && !is_clock_part(one.word); }, true},
    Kind{"fixed_part",
         [](const Argument &one) {
             return one.is_part && (is_clock_part(one.word) || is_among(one.word, {"day", "week"}));
         },
         true},
};

const Kind &kind_named(std::string_view name) {
    const auto *kind = std::ranges::find(kinds, name, &Kind::name);
    if (kind == kinds.end())
        elog(ERROR, "unknown kind of argument: %.*s", static_cast<int>(name.size()), name.data());
    return *kind;
}

const char *string_of(const Node *value) {
    const auto *constant = reinterpret_cast<const Const *>(value);
    return IsA(value, Const) && constant->consttype == UNKNOWNOID && !constant->constisnull
               ? DatumGetCString(constant->constvalue)
               : nullptr;
}

bool is_in_units(const Statement &statement, const Node *raw) {
    const Edit *edit = IsA(raw, A_Expr)
                           ? statement.source.edit_at(reinterpret_cast<const A_Expr *>(raw)->location)
                           : nullptr;
    return edit != nullptr && std::string_view(edit->construct) == "INTERVAL";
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

Argument analyse_argument(Statement &statement, ParseState *state, Node *raw, bool may_be_part) {
    const char *part = may_be_part ? date_part_of(raw) : nullptr;
    const bool in_units = is_in_units(statement, raw);
    Node *value = analyse_expression(state, part != nullptr ? string_constant(part, -1) : raw);
    return {value, getBaseType(exprType(value)), string_of(value), part != nullptr, in_units};
}

bool fits(std::string_view kind, const Argument &argument) {
    if (kind.starts_with('\''))
        return same_name(argument.word, unquote(kind));
    return kind_named(kind).fits(argument);
}

bool is_foreign(std::string_view kind) {
    return !kind.starts_with('\'') && kind_named(kind).is_foreign;
}

} // namespace feature_ext::dialect
