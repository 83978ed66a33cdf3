// The other systems' syntax for intervals and for the current time.
#include "dialect/actions.h"
#include "dialect/tokens.h"

namespace feature_ext::dialect {

// INTERVAL 24 hour, INTERVAL n + 1 DAY, INTERVAL 1 day 2 hours: numbers of units.

namespace {

struct Unit {
    std::string_view singular;
    std::string_view plural;
    const char *length;
    bool is_standard; // PostgreSQL has INTERVAL '1' unit
};

constexpr std::array units{Unit{"microsecond", "microseconds", "1 microsecond", false},
                           Unit{"millisecond", "milliseconds", "1 millisecond", false},
                           Unit{"second", "seconds", "1 second", true},
                           Unit{"minute", "minutes", "1 minute", true},
                           Unit{"hour", "hours", "1 hour", true},
                           Unit{"day", "days", "1 day", true},
                           Unit{"week", "weeks", "7 days", false},
                           Unit{"month", "months", "1 month", true},
                           Unit{"quarter", "quarters", "3 months", false},
                           Unit{"year", "years", "1 year", true}};

const Unit *unit_at(const Tokens &tokens, int at) {
    const auto *unit = std::ranges::find_if(units, [&](const Unit &one) {
        return tokens[at].is_any({one.singular, one.plural});
    });
    return unit != units.end() && tokens.ends_operand(at - 1) ? unit : nullptr;
}

// The unit that ends the amount starting at `at`.
int find_unit(const Tokens &tokens, int at) {
    const int level = tokens.enclosing(at);
    while (at < tokens.count() && tokens.enclosing(at) == level &&
           !tokens[at].is_any({",", ";", "interval"}) &&
           (!tokens.is_reserved(at) || tokens[at].is_any({"cast", "null"}))) {
        at = tokens.after(at);
        if (unit_at(tokens, at) != nullptr)
            return at;
    }
    return Tokens::none;
}

bool is_keyword(const Tokens &tokens, int at) {
    return !tokens[at - 1].is_any({".", "::", "as"}) && tokens.starts_operand(at + 1);
}

void multiply(Tokens &tokens, int at, int unit) {
    tokens.replace(at, "((");
    for (bool more = true; more; unit += 2) {
        more = tokens[unit + 1].kind == TokenKind::number && unit_at(tokens, unit + 2) != nullptr;
        tokens.replace(unit,
                       psprintf(") * interval '%s' %s", unit_at(tokens, unit)->length, more ? "+ (" : ")"));
    }
}

// PostgreSQL reads INTERVAL '1' week as one second, with the alias week.
void replace_quoted_amount(Tokens &tokens, int at) {
    const Unit *unit = unit_at(tokens, at + 2);
    if (is_keyword(tokens, at) && tokens[at + 1].kind == TokenKind::string && unit != nullptr &&
        !(unit->is_standard && tokens[at + 2].is(unit->singular)) &&
        tokens[at + 1].text.find_first_not_of("'+-.0123456789") == std::string_view::npos)
        multiply(tokens, at, at + 2);
}

} // namespace

void replace_interval(Tokens &tokens, int at) {
    if (tokens[at + 1].kind == TokenKind::string)
        return replace_quoted_amount(tokens, at);
    if (!is_keyword(tokens, at))
        return;
    if (const int unit = find_unit(tokens, at + 1); unit != Tokens::none)
        multiply(tokens, at, unit);
    else if (tokens[at + 1].kind == TokenKind::number)
        tokens.fail(tokens.after(at + 1), "INTERVAL needs a unit after its number",
                    "The units are MICROSECOND, MILLISECOND, SECOND, MINUTE, HOUR, DAY, WEEK, MONTH, QUARTER "
                    "and YEAR.");
}

// In INTERVAL -1 week, PostgreSQL sees a column, a subtraction and an alias.
void replace_ambiguous_interval(Tokens &tokens, int at) {
    if (tokens[at + 1].kind == TokenKind::string || tokens[at + 1].is_any({"-", "+"}))
        replace_interval(tokens, at);
}

// Spark applies the sign of INTERVAL '-1 02' DAY TO HOUR to all the fields, and PostgreSQL only to the days.
void negate_whole_interval(Tokens &tokens, int at) {
    const std::string_view text = tokens[at + 1].text;
    if (tokens[at + 1].kind != TokenKind::string || !text.starts_with("'-") || !is_keyword(tokens, at) ||
        !tokens[at + 2].is("day") || !tokens[at + 3].is("to") ||
        !tokens[at + 4].is_any({"hour", "minute", "second"}))
        return;
    tokens.insert_before(at, "(- ");
    tokens.replace(at + 1, psprintf("'%.*s", static_cast<int>(text.size() - 2), text.substr(2).data()));
    tokens.insert_after(at + 4, ")");
}

// current_timestamp() and its kin, with empty parentheses, and the date in UTC or in a zone.

void spell_current_time_call(Tokens &tokens, int at) {
    if (!tokens.is_reserved(at - 1))
        return;
    if (tokens[at + 1].is(")") && tokens[at - 1].is_any({"current_timestamp", "current_date", "current_time",
                                                         "current_user", "localtimestamp"}))
        tokens.replace(at, at + 1, "");
    else if (tokens[at - 1].is("current_date"))
        tokens.replace(at - 1, "\"current_date\"");
}

// PostgreSQL's CURRENT_DATE would follow TimeZone.
void take_date_in_utc(Tokens &tokens, int at) {
    const bool has_parentheses = tokens[at + 1].is("(");
    if (!tokens[at - 1].is_any({".", "as"}) && (!has_parentheses || tokens[at + 2].is(")")))
        tokens.replace(at, has_parentheses ? at + 2 : at,
                       "pg_catalog.date(pg_catalog.timezone('UTC', CURRENT_TIMESTAMP))");
}

} // namespace feature_ext::dialect
