#include "journeys/engine/comparison.h"

#include "pg/durations.h"
#include "pg/scoped_value.h"

extern "C" {
#include <parser/parse_coerce.h>
#include <utils/builtins.h>
}

namespace feature_ext::journeys {
namespace {

using enum Verb::Operation;
using Text = std::string_view;

Vector<Text> between_stars(Text glob) {
    char *next = make_array<char>(CurrentMemoryContext, glob.size() + 1);
    Vector<Text> pieces{Text(next, next)};
    for (size_t at = 0; at < glob.size(); ++at) {
        if (glob[at] == '*') {
            pieces.emplace_back(next, next);
            continue;
        }
        at += glob.substr(at).starts_with("\\*") ? 1 : 0;
        *next++ = glob[at];
        pieces.back() = {pieces.back().data(), next};
    }
    return pieces;
}

bool matches_glob(Text text, std::span<const Text> pieces) {
    if (pieces.size() == 1)
        return text == pieces.front();
    if (!text.starts_with(pieces.front()))
        return false;
    text.remove_prefix(pieces.front().size());
    for (const Text piece : pieces.subspan(1, pieces.size() - 2)) {
        const size_t at = text.find(piece);
        if (at == Text::npos)
            return false;
        text.remove_prefix(at + piece.size());
    }
    return text.ends_with(pieces.back());
}

Vector<Json> operands_of(const Json &rule, const Verb &verb) {
    if (verb.operation == exists)
        return {};
    const Json operand = rule[verb.operand];
    const Vector<Json> operands =
        verb.takes_list() && operand.is_array() ? operand.items() : Vector<Json>{operand};
    for (const Json &one : operands) {
        if (one.is_null() || one.is_array() || one.is_object())
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("verb \"%s\" needs %s in \"%s\", not %s", verb.full_name(),
                           verb.takes_list() ? "an array of values" : "one value", verb.operand,
                           operand.printed()));
    }
    return operands;
}

bool is_date(Oid type) {
    return type == DATEOID || type == TIMESTAMPOID || type == TIMESTAMPTZOID;
}

bool is_number(Oid type) {
    return TypeCategory(type) == TYPCATEGORY_NUMERIC;
}

// The microseconds in an interval or a time of day.
Amount microseconds_from(Oid type, const char *text) {
    Datum value = 0;
    with_value(IntervalStyle, INTSTYLE_POSTGRES, [&] {
        value = DirectFunctionCall3(type == TIMEOID ? time_in : interval_in, CStringGetDatum(text),
                                    ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1));
    });
    return Amount::whole(type == TIMEOID ? DatumGetInt64(value) : microseconds_in(value));
}

// The values of a timestamptz dimension are local times. So this refuses a bound that the clock shows twice,
// and shifts one that the clock skips.
Timestamp as_one_moment(Timestamp time, const char *text, LocalClock &clock) {
    if (TIMESTAMP_NOT_FINITE(time))
        return time;
    const auto offset_at = [&](TimestampTz instant) { return clock.local(instant) - instant; };
    const int64 before = offset_at(time - USECS_PER_DAY);
    const int64 after = offset_at(time + USECS_PER_DAY);
    if (clock.local(time - after) != time)
        return clock.local(time - before);
    if (before != after && clock.local(time - before) == time)
        ereport(
            ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("the data view's clock shows the time of \"%s\" twice", text),
            errhint(
                "Add a dimension whose expression reads the field AT TIME ZONE 'UTC', and compare that."));
    return time;
}

// The text of a constant, as a dimension of this type would print it.
const char *usual_spelling(Oid type, const char *text) {
    if (type == BOOLOID)
        return DatumGetBool(DirectFunctionCall1(boolin, CStringGetDatum(text))) ? "true" : "false";
    if (type == UUIDOID)
        return DatumGetCString(
            DirectFunctionCall1(uuid_out, DirectFunctionCall1(uuid_in, CStringGetDatum(text))));
    return text;
}

} // namespace

bool is_from_sql(const Json &rule) {
    return strcmp(rule["val"]["func"].plain(), "component") == 0;
}

Comparison::Comparison(const Json &rule, const Verb &verb, Oid type, ValueDictionary &values,
                       LocalClock &clock)
    : verb_(verb), type_(type), values_(values), clock_(clock) {
    verb_.ignores_case = !rule.flag_or("case_sensitive", !verb.ignores_case);
    const bool compares = verb.operation >= equals && verb.operation <= at_least;
    // One value can be spelled in many ways. Adobe's verbs for text allow for that only with dates, and
    // otherwise compare the text.
    if (!compares || (!is_date(type) && !is_from_sql(rule)))
        type_ = JSONBOID;
    else if (is_from_sql(rule))
        check_constant(rule);
    verb_.compares_numbers |= is_date(type_) || type_ == TIMEOID || type_ == INTERVALOID || is_number(type_);

    if (const char *ago = rule.text_or("ago", nullptr)) {
        if (!is_date(type_))
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("verb \"%s\" cannot take the interval \"%s\" here", verb.full_name(), ago),
                    errhint("An interval can only be compared with a date dimension, such as daterangeday."));
        numbers_.push_back(Amount::whole(clock.local_before_now(ago)));
        return;
    }
    for (const Json &operand : operands_of(rule, verb))
        verb_.compares_numbers ? add_number(operand, rule) : add_text(operand);

    std::ranges::sort(numbers_, [](Amount a, Amount b) { return Sum(a).compare(b) < 0; });
    if (verb.operation == matches)
        texts_ = between_stars(texts_.front());
    else
        std::ranges::sort(texts_);
}

void Comparison::check_constant(const Json &rule) const {
    const char *written_as = verb_.compares_numbers ? "number" : rule.text_or("type", nullptr);
    if (written_as == nullptr)
        return;
    const bool fits = verb_.compares_numbers               ? type_ == JSONBOID || is_number(type_)
                      : strcmp(written_as, "boolean") == 0 ? type_ == JSONBOID || type_ == BOOLOID
                                                           : is_date(type_);
    if (!fits)
        ereport(
            ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
            errmsg("\"%s\" is of type %s, and cannot be compared with a %s", rule["val"].text("name"),
                   format_type_be(type_ == JSONBOID ? TEXTOID : type_), written_as),
            errhint("Write the constant as a string, or add a dimension whose expression casts the field."));
}

void Comparison::add_number(const Json &operand, const Json &rule) {
    const Text written_as = rule.text_or("type", "");
    const char *text = operand.plain();
    Amount number = Amount::parse(text);
    if (is_date(type_)) {
        if (!operand.is_string())
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("a date dimension cannot be compared with %s", operand.printed()),
                    errhint("Give a date, a timestamp, or an interval that means that long ago."));
        // As in SQL, a string takes the dimension's type.
        Timestamp time = clock_.local_from_text(text, written_as.empty() && type_ == TIMESTAMPTZOID);
        if ((written_as.empty() ? type_ == DATEOID : written_as == "date") && !TIMESTAMP_NOT_FINITE(time))
            time = floor_divide(time, USECS_PER_DAY) * USECS_PER_DAY;
        number = Amount::whole(
            type_ == TIMESTAMPTZOID && is_from_sql(rule) ? as_one_moment(time, text, clock_) : time);
    } else if (type_ == TIMEOID || type_ == INTERVALOID) {
        if (type_ == INTERVALOID)
            require_units(text);
        number = microseconds_from(type_, text);
    }
    if (!number.exists())
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("verb \"%s\" compares numbers, and %s is none", verb_.full_name(), operand.printed()),
                errhint("The verbs for text are streq, streq-in, strlt and their like."));
    numbers_.push_back(number);
}

void Comparison::add_text(const Json &operand) {
    const ValueId id = values_.add(usual_spelling(type_, operand.plain()));
    texts_.push_back(values_.bytes_of(verb_.ignores_case ? values_.lower_case(id) : id));
}

bool Comparison::is_in_order(int comparison) const {
    switch (verb_.operation) {
    case less:
        return comparison < 0;
    case at_most:
        return comparison <= 0;
    case greater:
        return comparison > 0;
    default:
        return comparison >= 0;
    }
}

bool Comparison::passes(const Sum &number) const {
    Assert(verb_.compares_numbers);
    if (verb_.operation != equals)
        return is_in_order(number.compare(numbers_.front()));
    const auto found =
        std::ranges::partition_point(numbers_, [&](Amount operand) { return number.compare(operand) > 0; });
    return found != numbers_.end() && number.compare(*found) == 0;
}

Amount Comparison::number_in(ValueId id) const {
    if (is_date(type_))
        return Amount::whole(time_from_text(values_.string_of(id)));
    return type_ == TIMEOID || type_ == INTERVALOID ? microseconds_from(type_, values_.string_of(id))
                                                    : values_.number_of(id);
}

bool Comparison::evaluate(ValueId id) const {
    if (verb_.operation == exists)
        return true;
    if (!verb_.compares_numbers)
        return evaluate_text(values_.bytes_of(verb_.ignores_case ? values_.lower_case(id) : id));
    if (const Amount number = number_in(id); number.exists())
        return passes(Sum(number));
    // SQL puts NaN, like infinity, above all numbers.
    return verb_.operation != equals && is_number(type_) &&
           is_in_order(values_.bytes_of(id).starts_with('-') ? -1 : 1);
}

bool Comparison::evaluate_text(Text text) const {
    const auto is_contained = [text](Text operand) {
        CHECK_FOR_INTERRUPTS();
        return text.find(operand) != Text::npos;
    };
    switch (verb_.operation) {
    case equals:
        return std::ranges::binary_search(texts_, text);
    case contains:
        return std::ranges::any_of(texts_, is_contained);
    case contains_all:
        return std::ranges::all_of(texts_, is_contained);
    case starts_with:
        return text.starts_with(texts_.front());
    case ends_with:
        return text.ends_with(texts_.front());
    case matches:
        return matches_glob(text, texts_);
    default:
        return is_in_order(text.compare(texts_.front()));
    }
}

} // namespace feature_ext::journeys
