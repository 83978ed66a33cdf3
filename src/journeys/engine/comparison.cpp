#include "journeys/engine/comparison.h"

#include "journeys/errors.h"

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
            fail_setting(psprintf("verb \"%s\" needs %s in \"%s\", not %s", verb.full_name(),
                                  verb.takes_list() ? "an array of values" : "one value", verb.operand,
                                  operand.printed()));
    }
    return operands;
}

} // namespace

Comparison::Comparison(const Json &rule, const Verb &verb, Values &values, Calendar *dates)
    : verb_(verb), values_(values), dates_(dates) {
    verb_.ignores_case = !rule.flag_or("case_sensitive", !verb.ignores_case);
    // A date has many spellings.
    if (dates != nullptr && verb.operation >= equals && verb.operation <= at_least)
        verb_.compares_numbers = true;

    if (const char *ago = rule.text_or("ago", nullptr)) {
        if (dates == nullptr || !verb_.compares_numbers)
            fail_setting(psprintf("verb \"%s\" cannot take the interval \"%s\" here", verb.full_name(), ago),
                         "An interval can only be compared with a date dimension, such as daterangeday.");
        numbers_.push_back(Amount::whole(dates->local_before_now(ago)));
        return;
    }
    for (const Json &operand : operands_of(rule, verb))
        verb_.compares_numbers ? add_number(operand) : add_text(operand);

    std::ranges::sort(numbers_, [](Amount a, Amount b) { return Sum(a).compare(b) < 0; });
    if (verb.operation == matches)
        texts_ = between_stars(texts_.front());
    else
        std::ranges::sort(texts_);
}

void Comparison::add_number(const Json &operand) {
    if (dates_ != nullptr && !operand.is_string())
        fail_setting(psprintf("a date dimension cannot be compared with %s", operand.printed()),
                     "Give a date, a timestamp, or an interval that means that long ago.");
    const Amount number = dates_ != nullptr ? Amount::whole(dates_->local_from_text(operand.plain()))
                                            : Amount::parse(operand.plain());
    if (!number.exists())
        fail_setting(
            psprintf("verb \"%s\" compares numbers, and %s is none", verb_.full_name(), operand.printed()),
            "The verbs for text are streq, streq-in, strlt and their like.");
    numbers_.push_back(number);
}

void Comparison::add_text(const Json &operand) {
    const ValueId id = values_.add(operand.plain());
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
    if (verb_.operation != equals)
        return is_in_order(number.compare(numbers_.front()));
    const auto found =
        std::ranges::partition_point(numbers_, [&](Amount operand) { return number.compare(operand) > 0; });
    return found != numbers_.end() && number.compare(*found) == 0;
}

bool Comparison::judge(ValueId id) const {
    if (verb_.operation == exists)
        return true;
    if (!verb_.compares_numbers)
        return judge_text(values_.bytes_of(verb_.ignores_case ? values_.lower_case(id) : id));
    const Amount number =
        dates_ != nullptr ? Amount::whole(time_from_text(values_.string_of(id))) : values_.number_of(id);
    return number.exists() && passes(Sum(number));
}

bool Comparison::judge_text(Text text) const {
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
